//! Under `Retain`, keeps the volumes and the KMS key beyond the reach of the namespace's deletion.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::PersistentVolume;
use kube::{Resource, ResourceExt};
use tenantry_api::common::DeletionPolicy;
use tenantry_api::{Outcome, Reason, keys, units};
use tenantry_runtime::child::Child;
use tenantry_runtime::meta::label;

use crate::sources::secret_text;
use crate::tenant::action::{Action, Plan};
use crate::tenant::environment::KMS_KEY;
use crate::tenant::observed::{Children, Observed, Volumes};
use crate::volumes::VolumePatch;
use crate::volumes::protection::{self, Protection};
use crate::volumes::record::key_copy_name;

/// The reason of the stage whose failure leaves the volumes unprotected.
pub const PROTECT: &str = "the volumes must outlive the namespace";

/// Gives the volumes their own reclaim policy back.
pub fn unprotect(children: &Children, uid: &str, volumes: &BTreeMap<String, PersistentVolume>) -> Vec<Action> {
    let volumes = children.bound_claims(uid).filter_map(|(_, _, name)| volumes.get(name));
    volumes
        .filter_map(|volume| Some(Action::PatchVolume(VolumePatch::new(volume, Protection::read(volume)?.removal()))))
        .collect()
}

/// Returns what the condition `VolumesProtected` says, which only a `Retain` Tenant with bound claims has.
pub fn plan(observed: &Observed, plan: &mut Plan) -> Option<Outcome> {
    let (spec, settings) = (&observed.tenant.spec, observed.settings);
    let volumes = match &observed.volumes {
        _ if observed.unreadable => return None,
        Ok(volumes) => volumes,
        Err(failure) => {
            plan.findings.push(failure.clone());
            return Some(Reason::Unprotected.because("see the Ready condition"));
        }
    };
    if spec.deletion_policy == DeletionPolicy::Delete {
        let actions = unprotect(&observed.children, &observed.owner.uid, &volumes.bound);
        plan.attempt("deletionPolicy is Delete", Action::confirmed(actions.into_iter().filter(|_| !spec.suspend)));
        return None;
    }
    if !settings.protects_volumes() {
        let cause = if settings.scope.is_cluster_wide() { "protectVolumes is off" } else { "watchNamespaces is set" };
        return Some(Reason::Unprotected.because(format!(
            "the operator may not touch volumes, because {cause}, so deleting the namespace can delete the data; \
             set persistentVolumeReclaimPolicy: Retain on the volumes"
        )));
    }
    let wanted = protections(observed, volumes);
    let outdated = wanted.iter().filter(|(volume, protection)| !protection.is_in_force(volume));
    let patches =
        outdated.map(|(volume, protection)| Action::PatchVolume(VolumePatch::new(volume, protection.patch())));
    plan.attempt(PROTECT, patches.chain(copy_key(observed, volumes, &wanted)));
    (!wanted.is_empty())
        .then(|| Reason::Protected.because("the volumes outlive the namespace, unless their claims are deleted first"))
}

fn protections<'a>(observed: &Observed, volumes: &'a Volumes) -> Vec<(&'a PersistentVolume, Protection)> {
    let bound = observed.children.bound_claims(&observed.owner.uid).filter_map(|(claim, record, name)| {
        let claim_uid = claim.object.uid()?;
        // Anyone who can write a claim can name a volume in it.
        let volume = volumes.bound.get(name).filter(|volume| protection::bound_uid(volume) == Some(&claim_uid))?;
        let capacity = volume.spec.as_ref().and_then(|spec| spec.capacity.as_ref()?.get("storage"));
        let protection = Protection {
            reclaim_policy: protection::own_policy(volume),
            namespace: observed.names.namespace.clone(),
            namespace_uid: volumes.namespace_uid.clone().or_else(|| Some(Protection::read(volume)?.namespace_uid))?,
            claim: claim.object.name_any(),
            claim_uid,
            size: claim
                .requested()
                .into_iter()
                .chain(capacity)
                .min_by_key(|it| units::bytes(it))
                .cloned()
                .unwrap_or_default(),
            pool: label(&claim.object.metadata, keys::POOL).unwrap_or_default().into(),
            record: record.clone(),
        };
        Some((volume, protection))
    });
    bound.collect()
}

/// The volumes own the copy, so Kubernetes deletes it with the last of them.
fn copy_key(observed: &Observed, volumes: &Volumes, protected: &[(&PersistentVolume, Protection)]) -> Option<Action> {
    let (names, key) = (&observed.names, observed.state.bound_kms_key()?);
    let name = key_copy_name(&names.namespace, &names.tenant, observed.state.layout.as_ref())?;
    let owners: Vec<_> = protected.iter().filter_map(|(volume, _)| volume.owner_ref(&())).collect();
    let kept = volumes.key_copies.get(&name).filter(|copy| secret_text(copy, KMS_KEY) == Some(key));
    if owners.iter().all(|owner| kept.is_some_and(|copy| copy.owner_references().contains(owner))) {
        return None;
    }
    let secret = Child::secret(name, [(KMS_KEY, key)]).labelled(protection::LABEL, &names.namespace);
    Some(Action::CopyKey(secret.labelled(keys::TENANT, &names.tenant), owners))
}
