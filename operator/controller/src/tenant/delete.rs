//! Cleans up after a Tenant whose policy is `Delete`.

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Secret};
use kube::api::ObjectMeta;
use tenantry_api::common::DeletionPolicy;
use tenantry_api::{Outcome, Reason, Tenant, keys};

use super::manifests::secrets::ACCEPTED_BY;
use super::names::Names;
use super::observe::{Observed, named};
use crate::runtime::children::{annotation, has_owner, is_owned_by, name};
use crate::runtime::error::Result;
use crate::runtime::pass::Pass;
use crate::runtime::watch::ORPHANED;

pub async fn clean_up(tenant: &Tenant, pass: &mut Pass, names: &Names) -> Result<Outcome> {
    let asked = tenant.spec.deletion_policy == DeletionPolicy::Delete && pass.annotation(ORPHANED).is_none();
    if asked && pass.has_finalizer(keys::FINALIZER) {
        let observed = Observed::read(pass, names, &[]).await?;
        if !was_orphaned(&observed, names)
            && let Some(remaining) = remove(pass, &observed).await?
        {
            let message = format!("waiting for {remaining} to go; set deletionPolicy: Retain to let go at once");
            return Ok(Reason::Deleting.because(message));
        }
    }
    pass.set_finalizer(false).await?;
    Ok(Reason::Deleting.because("nothing is left to clean up"))
}

/// `--cascade=orphan` leaves only this trace once the garbage collector is done.
fn was_orphaned(observed: &Observed, names: &Names) -> bool {
    let sets = observed.stateful_sets.iter().map(|set| &set.metadata);
    sets.chain(named(&observed.secrets, &names.child("state"))).any(|child| !has_owner(child))
}

/// Deletes what is this Tenant's, and names something that is still there.
async fn remove(pass: &Pass, observed: &Observed) -> Result<Option<String>> {
    let uid = pass.uid();
    let sets: Vec<_> =
        observed.stateful_sets.iter().map(|set| &set.metadata).filter(|set| is_owned_by(set, uid)).collect();
    let ours = |claim: &&super::observe::Claim| claim.record().is_some_and(|it| it.uid == uid && !it.external);
    let claims: Vec<&ObjectMeta> = observed.claims.values().filter(ours).map(|claim| &claim.object.metadata).collect();
    let servers = observed.servers.iter().map(|server| &server.meta).filter(|_| !sets.is_empty() || !claims.is_empty());
    let helpers = observed.helpers.iter().map(|pod| &pod.metadata).filter(|pod| is_owned_by(pod, uid));
    // The policy may have just been changed to Retain.
    pass.confirm_current().await?;
    super::protect::unprotect(pass, observed).await?;
    try_join_all(sets.iter().map(|set| pass.delete::<StatefulSet>(set))).await?;
    try_join_all(servers.chain(helpers).map(|pod| pass.delete::<Pod>(pod))).await?;
    try_join_all(claims.iter().map(|claim| pass.delete::<PersistentVolumeClaim>(claim))).await?;
    if let Some(claim) = claims.first() {
        let finalizers = claim.finalizers.as_deref().unwrap_or_default().join(", ");
        return Ok(Some(format!(
            "claim {}, which has the finalizers [{finalizers}] and goes when no pod uses it,",
            name(claim)
        )));
    }
    if let Some(set) = sets.first() {
        return Ok(Some(format!("StatefulSet {}", name(set))));
    }
    // Last, so that data is never left without its credentials.
    let ours = |secret: &&ObjectMeta| annotation(secret, ACCEPTED_BY) == Some(uid) || is_owned_by(secret, uid);
    try_join_all(observed.secrets.iter().filter(ours).map(|secret| pass.delete::<Secret>(secret))).await?;
    Ok(None)
}
