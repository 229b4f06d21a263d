//! Reads a Tenant's volumes, and the copies of its KMS key.

use k8s_openapi::api::core::v1::PersistentVolume;
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use tenantry_api::common::DeletionPolicy;
use tenantry_api::keys;
use tenantry_runtime::error::{Result, failed_to};
use tenantry_runtime::{NamespacedName, ReconcileContext};

use crate::operator::Operator;
use crate::tenant::observed::{Observed, Volumes};
use crate::volumes::protection::{LABEL, Protection};
use crate::volumes::record::key_copy_name;

pub async fn read(operator: &Operator, context: &mut ReconcileContext, observed: &Observed<'_>) -> Result<Volumes> {
    let (spec, names, children) = (&observed.tenant.spec, &observed.names, &observed.children);
    let watched = operator.volumes.of(&observed.owner.name).into_iter().map(|volume| (volume.name_any(), volume));
    let mut volumes = Volumes { bound: watched.collect(), ..Volumes::default() };
    if !observed.settings.protects_volumes() {
        return Ok(volumes);
    }
    let (api, retains) =
        (Api::<PersistentVolume>::all(operator.runtime.client.clone()), spec.deletion_policy == DeletionPolicy::Retain);
    let mut needs_namespace = false;
    for (claim, _, name) in children.bound_claims(&observed.owner.uid).filter(|_| retains) {
        if !volumes.bound.contains_key(name) {
            volumes.bound.insert(name.into(), api.get(name).await.map_err(failed_to(format!("read volume {name}")))?);
        }
        // A claim never changes its namespace, so the noted namespace UID is right if the claim's is.
        let noted = volumes.bound.get(name).and_then(Protection::read);
        needs_namespace |= noted.is_none_or(|noted| Some(noted.claim_uid) != claim.object.uid());
    }
    let has_data = children.claims.values().any(|claim| claim.record().is_some_and(|it| it.data.is_some()));
    if children.stateful_sets.is_empty() && (spec.existing_data.is_some() || (retains && !has_data)) {
        // From the API server, since the answer decides whether the Tenant starts empty.
        let ours =
            ListParams::default().labels(&format!("{LABEL}={},{}={}", names.namespace, keys::TENANT, names.tenant));
        volumes.labelled = api.list(&ours).await.map_err(failed_to("list retained volumes"))?.items;
    }
    if needs_namespace || !volumes.labelled.is_empty() {
        volumes.namespace_uid = context.namespace(&names.namespace).await?.uid;
    }
    let layouts = volumes.labelled.iter().filter_map(|volume| Protection::read(volume)?.record.data);
    let layouts: Vec<_> = layouts.chain(observed.state.layout.clone().filter(|_| retains)).collect();
    for name in layouts.iter().filter_map(|layout| key_copy_name(&names.namespace, &names.tenant, Some(layout))) {
        match context.secret_in(&NamespacedName::new(&observed.settings.namespace, &name)).await {
            Ok(copy) => volumes.key_copies.extend(copy.map(|copy| (name, copy))),
            // The plan writes the copy again, after it has protected the volumes.
            Err(_) if volumes.labelled.is_empty() => {}
            Err(error) => return Err(error),
        }
    }
    Ok(volumes)
}
