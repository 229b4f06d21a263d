//! Under `Retain`, keeps the volumes and the KMS key beyond the reach of the namespace's deletion.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{PersistentVolume, Secret};
use kube::api::Patch;
use kube::runtime::reflector::ObjectRef;
use kube::{Api, Resource, ResourceExt};
use serde_json::json;
use tenantry_api::common::DeletionPolicy;
use tenantry_api::{Outcome, Reason, keys, units};

use super::environment::KMS_KEY;
use super::observe::{Claim, Observed};
use super::record::Record;
use super::{Work, guard};
use crate::runtime::children::{Child, label};
use crate::runtime::error::{Result, failed_to};
use crate::runtime::hash::{fingerprint, short_digest};
use crate::runtime::pass::{Pass, patch_params};
use crate::volumes::patch;
use crate::volumes::protection::{self, Protection};

/// The Secret, in the operator's namespace, with a copy of the KMS key of the data that `record` describes.
pub fn key_copy_name(namespace: &str, record: &Record) -> Option<String> {
    let identity = json!([namespace, record.tenant, record.data.as_ref()?.kms.as_ref()?]);
    Some(format!("tenantry-kms-{}", short_digest(&identity.to_string(), 20)))
}

/// The bound claims that this Tenant has accepted, each with its record and its volume's name.
fn accepted<'a>(observed: &'a Observed, uid: &'a str) -> impl Iterator<Item = (&'a Claim, &'a Record, &'a str)> {
    observed.claims.values().filter(|claim| claim.phase() == "Bound").filter_map(move |claim| {
        let record = claim.record().filter(|record| record.uid == uid)?;
        Some((claim, record, claim.object.spec.as_ref()?.volume_name.as_deref()?))
    })
}

async fn read(pass: &Pass, name: &str) -> Result<PersistentVolume> {
    Api::all(pass.context.client.clone()).get(name).await.map_err(failed_to(format!("read volume {name}")))
}

/// Gives the volumes their own reclaim policy back.
pub async fn unprotect(pass: &Pass, observed: &Observed) -> Result<()> {
    for (_, _, name) in accepted(observed, pass.uid()) {
        if let Some(volume) = pass.context.stores.volumes.get(&ObjectRef::new(name))
            && let Some(protection) = Protection::read(&volume)
        {
            // The policy may have just been changed back to Retain.
            pass.confirm_current().await?;
            patch(&pass.context, &volume, protection.removal()).await?;
        }
    }
    Ok(())
}

impl Work<'_> {
    /// Returns the `VolumesProtected` condition's reason, which only a `Retain` Tenant with bound claims has.
    pub(super) async fn protect_volumes(&mut self) -> Result<Option<Outcome>> {
        if self.tenant.spec.deletion_policy == DeletionPolicy::Delete {
            if !self.tenant.spec.suspend {
                unprotect(self.pass, &self.observed).await?;
            }
            return Ok(None);
        }
        if !self.pass.context.settings.protects_volumes() {
            let cause = if self.pass.context.settings.is_cluster_wide() {
                "protectVolumes is off"
            } else {
                "watchNamespaces is set"
            };
            return Ok(Some(Reason::Unprotected.because(format!(
                "the operator may not touch volumes, because {cause}, so deleting the namespace can delete the data; \
                 set persistentVolumeReclaimPolicy: Retain on the volumes"
            ))));
        }
        let mut volumes = Vec::new();
        for (claim, record, name) in accepted(&self.observed, self.pass.uid()) {
            volumes.extend(self.protect(claim, record, name).await?);
        }
        self.copy_kms_key(&volumes).await?;
        let protected =
            Reason::Protected.because("the volumes outlive the namespace, unless their claims are deleted first");
        Ok((!volumes.is_empty()).then_some(protected))
    }

    async fn protect(&self, claim: &Claim, record: &Record, name: &str) -> Result<Option<Arc<PersistentVolume>>> {
        let (claim_uid, namespace) = (claim.object.uid().unwrap_or_default(), &self.names.namespace);
        let wanted = |volume: &PersistentVolume, namespace_uid: String| {
            let capacity = volume.spec.as_ref().and_then(|spec| spec.capacity.as_ref()?.get("storage"));
            let size = guard::requested(&claim.object).into_iter().chain(capacity).min_by_key(|it| units::bytes(it));
            Protection {
                reclaim_policy: protection::own_policy(volume),
                namespace: namespace.clone(),
                namespace_uid,
                claim: claim.object.name_any(),
                claim_uid: claim_uid.clone(),
                size: size.cloned().unwrap_or_default(),
                pool: label(&claim.object.metadata, keys::POOL).unwrap_or_default().into(),
                record: record.clone(),
            }
        };
        // A claim never changes its namespace, so that UID is right if the claim's is.
        let in_force = |volume: &Arc<PersistentVolume>| {
            Protection::read(volume).is_some_and(|noted| wanted(volume, noted.namespace_uid).is_in_force(volume))
        };
        if let Some(cached) = self.pass.context.stores.volumes.get(&ObjectRef::new(name)).filter(in_force) {
            return Ok(Some(cached));
        }
        let volume = read(self.pass, name).await?;
        // Anyone who can write a claim can name a volume in it.
        if protection::bound_uid(&volume) != Some(&claim_uid) {
            return Ok(None);
        }
        let protection = wanted(&volume, self.pass.read_namespace(namespace).await?.uid.unwrap_or_default());
        if !protection.is_in_force(&volume) {
            patch(&self.pass.context, &volume, protection.patch()).await?;
        }
        Ok(Some(volume.into()))
    }

    /// The volumes own the copy, so Kubernetes deletes it with the last of them.
    async fn copy_kms_key(&mut self, volumes: &[Arc<PersistentVolume>]) -> Result<()> {
        let record = Record { data: self.state.data.clone(), ..Record::blank(&self.names.tenant, "") };
        let copy = key_copy_name(&self.names.namespace, &record).zip(self.state.bound_kms_key());
        let Some((name, key)) = copy.filter(|_| !volumes.is_empty()) else { return Ok(()) };
        let mut secret = Child::secret(&name, [(KMS_KEY, key)])
            .labelled(protection::LABEL, &self.names.namespace)
            .labelled(keys::TENANT, &self.names.tenant)
            .manifest();
        secret["metadata"]["ownerReferences"] = volumes.iter().map(|volume| json!(volume.owner_ref(&()))).collect();
        let api = Api::<Secret>::default_namespaced(self.pass.context.client.clone());
        let action = format!("keep the KMS key in Secret {name} of the operator's namespace");
        let stamp = |version: Option<String>| Some(fingerprint(&(&secret, version)));
        let live = api.get_metadata_opt(&name).await.map_err(failed_to(&action))?;
        if live.is_none_or(|live| self.notes.key_copy != stamp(live.resource_version())) {
            let written = api.patch_metadata(&name, &patch_params().force(), &Patch::Apply(&secret)).await;
            self.notes.key_copy = stamp(written.map_err(failed_to(action))?.resource_version());
        }
        Ok(())
    }
}
