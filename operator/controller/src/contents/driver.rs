//! The steps that every content kind shares.

use std::sync::Arc;

use kube::api::{Api, ApiResource, DynamicObject};
use tenantry_api::condition::{self, READY};
use tenantry_api::tenant::{Grant, Limits};
use tenantry_api::{Outcome, Reason, Tenant, keys};

use super::mark::{self, Mark};
use super::site::Site;
use super::{Content, finalizer, grant};
use crate::runtime::claims::Claim;
use crate::runtime::decode::decode;
use crate::runtime::error::{Error, Result, caught, failed_to};
use crate::runtime::managed::{Key, Kind, Managed};
use crate::runtime::pass::Pass;
use crate::runtime::topics::Topic;

const AS_DECLARED: &str = "MinIO matches the spec";

/// With the backoff between them, these last about a minute.
const SILENT_PASSES: u32 = 12;

pub async fn reconcile<K: Content>(object: &K, pass: &mut Pass, status: &mut K::Status) -> Result<Outcome> {
    let progress = K::holding(status).progress;
    let was_ready =
        Some(progress.observed_generation) == pass.meta.generation && condition::is_true(&progress.conditions, READY);
    let (tenant, findings) = (find_tenant(pass, &object.tenant_key()), object.validate());
    // Before anything that the guest controls, so that neither suspend nor a broken spec keeps a right alive.
    let granted = match &tenant {
        Ok(tenant) => {
            enforce_limits(object, pass, tenant, object.declaration().suspend || !findings.0.is_empty()).await?
        }
        Err(_) => None,
    };
    // The last release set the finalizer without its dependent.
    if pass.has_finalizer(keys::FINALIZER) {
        finalizer::set(pass, true).await?;
    }
    if object.declaration().suspend {
        return Ok(Reason::Suspended.because(""));
    }
    findings.into_result()?;
    // A change of policy must count while the Tenant is down, too.
    if object.ownership().is_some() && object.deletes(object.ownership(), granted.as_ref()) {
        finalizer::set(pass, true).await?;
    }
    let tenant = tenant?;
    if tenant.spec.hibernate && was_ready {
        pass.depend_on(Topic::Connection(&object.tenant_key()));
        return Ok(Reason::Reconciled.because(AS_DECLARED));
    }
    let mut site = Site::open(pass, object, tenant, granted)?;
    object.follow_name(&mut site, status).await?;
    *K::holding(status).name = Some(site.name.clone());
    let limits = site.grant.as_ref().map(|grant| grant.limits.clone()).unwrap_or_default();
    let _counting = match limits {
        Limits { buckets: None, users: None, quota: None, .. } => None,
        _ => site.pass.context.limit_slots.take(site.pass.key().beside(&site.host.to_string())).await,
    };
    if K::KIND == Kind::TenantUser {
        grant::admit_user(&mut site, &limits)?;
    }
    let claim = Claim { kind: K::KIND, tenant: site.host.clone(), name: site.name.clone() };
    site.pass.depend_on(Topic::Claim(&claim));
    site.mark = Mark::read(&site.client(), K::KIND, &site.name).await?;
    let marked = site.mark.as_ref().map(Mark::holder);
    if let Err(holder) = site.pass.context.claims.elect(&claim, site.pass.key(), marked.as_ref()).ok_or(Error::Stale)? {
        *K::holding(status).ownership = None;
        finalizer::set(site.pass, false).await?;
        let message = format!(
            "{} {holder} holds the name {} in Tenant {}; rename or delete one of the two",
            K::KIND,
            site.name,
            site.host
        );
        return Err(Reason::Conflict.because(message).into());
    }
    let converged = object.converge(&mut site, status).await;
    // Resources that are applied together would each report a wait that is about to end.
    if site.early
        && site.pass.memory.failures < SILENT_PASSES
        && object.is_new()
        && K::holding(status).ownership.is_none()
    {
        return Err(Error::Stale);
    }
    site.report_changes(object.ownership().is_some(), was_ready, converged.is_ok()).await;
    converged.map(|()| Reason::Reconciled.because(AS_DECLARED))
}

/// What applies whatever the resource says: its grant, and for a `halted` one the removal of what destroys data.
pub async fn enforce_limits<K: Content>(
    object: &K,
    pass: &mut Pass,
    tenant: &Arc<Tenant>,
    halted: bool,
) -> Result<Option<Grant>> {
    let granted = enforce_grant(object, pass, tenant, halted).await;
    if halted && (object.ownership().is_some() || granted.is_ok()) {
        object.remove_harmful(pass).await?;
    }
    granted
}

/// A guest's grant. Takes away what it no longer allows, and for a `halted` guest what others no longer share.
async fn enforce_grant<K: Content>(
    object: &K,
    pass: &mut Pass,
    tenant: &Arc<Tenant>,
    halted: bool,
) -> Result<Option<Grant>> {
    let place = object.placement();
    let Some(namespace) = place.guest() else { return Ok(None) };
    let granted = grant::find(pass, tenant, namespace).await?;
    let verdict =
        granted.as_ref().map_or_else(|| Err(grant::absent(tenant, namespace)), |it| object.check_limits(&it.limits));
    if let Err(refusal) = verdict {
        if object.ownership().is_some() {
            object.withdraw(&mut Site::open(pass, object, tenant.clone(), granted)?).await?;
        }
        return Err(refusal.into());
    }
    if halted
        && object.ownership().is_some()
        && let Ok(mut site) = caught(Site::open(pass, object, tenant.clone(), granted.clone()))?
    {
        object.confine(&mut site).await?;
    }
    Ok(granted)
}

pub fn find_tenant(pass: &mut Pass, key: &Key) -> std::result::Result<Arc<Tenant>, Outcome> {
    pass.depend_on(Topic::Resource(Kind::Tenant, key));
    let fault = match Tenant::cached(&pass.context.stores, key) {
        Some(tenant) if tenant.metadata.deletion_timestamp.is_none() => return Ok(tenant),
        Some(_) => "is being deleted",
        None if pass.context.settings.watches(&key.namespace) => "does not exist; create it, or correct tenantRef",
        None => "is in a namespace that the operator does not watch; add it to watchNamespaces",
    };
    Err(Reason::TenantNotFound.because(format!("Tenant {key} {fault}")))
}

pub async fn finalize<K: Content>(object: &K, pass: &mut Pass) -> Result<Outcome> {
    // A manifest can bring the finalizer along, so it does not prove that the name was ever this resource's.
    if pass.has_finalizer(keys::FINALIZER) && (object.ownership().is_some() || object.validate().0.is_empty()) {
        clean_up(object, pass).await?;
    }
    finalizer::set(pass, false).await?;
    Ok(Reason::Deleting.because("nothing is left to clean up"))
}

async fn clean_up<K: Content>(object: &K, pass: &mut Pass) -> Result<()> {
    // A guest's key must never stay in force with no resource through which the grant could end it.
    let guest_identity = object.placement().guest().is_some() && K::KIND != Kind::TenantBucket;
    let Some(name) = object.claimed_name() else { return Ok(()) };
    let successor = successor(object, pass, name);
    let orphaned = !guest_identity && finalizer::is_orphaned(pass).await?;
    if orphaned || (successor.is_some() && !guest_identity) {
        if let Some(successor) = successor.filter(|_| !orphaned && object.ownership().is_some()) {
            object.hand_over(pass, &successor).await?;
        }
        // A guest's bucket keeps its data then, but not what its grant must be able to end.
        let untended = object.placement().guest().is_some() && object.ownership().is_some();
        return if untended { object.release(pass).await } else { Ok(()) };
    }
    if let Some(tenant) = living_tenant(pass, &object.tenant_key()).await? {
        let granted = match object.placement().guest() {
            Some(namespace) => grant::find(pass, &tenant, namespace).await?,
            None => None,
        };
        if object.deletes(object.ownership(), granted.as_ref()) && (successor.is_none() || object.ownership().is_some())
        {
            pass.confirm_current().await?;
            let mut site = caught(Site::open(pass, object, tenant, granted))?.map_err(|outage| {
                let way_out = if guest_identity { "" } else { "; deletionPolicy Retain lets go at once" };
                Reason::Deleting.because(format!("the cleanup waits, since {outage}{way_out}"))
            })?;
            let mark = Mark::read(&site.client(), K::KIND, &site.name).await?;
            let ownership = mark::ownership_at_deletion(object.ownership(), mark.as_ref(), site.pass.key());
            if let Some(ownership) = ownership.filter(|it| object.deletes(Some(*it), site.grant.as_ref())) {
                object.clean_up(&mut site, ownership).await?;
                site.remove_mark(Reason::Deleting).await?;
            }
        }
    }
    object.release(pass).await
}

/// The resource that takes over `name`.
fn successor<K: Content>(object: &K, pass: &mut Pass, name: String) -> Option<Arc<K>> {
    let claim = Claim { kind: <K as Content>::KIND, tenant: object.tenant_key(), name };
    pass.depend_on(Topic::Claim(&claim));
    let others =
        pass.context.claims.claimants(&claim).into_iter().filter(|it| it.resource != *pass.key() && !it.terminating);
    let next = others.min_by_key(|other| (!other.holds, !other.able, other.created, other.resource.clone()))?;
    K::cached(&pass.context.stores, &next.resource)
}

/// Asks the server, since the answer decides whether data is destroyed.
async fn living_tenant(pass: &mut Pass, key: &Key) -> Result<Option<Arc<Tenant>>> {
    pass.depend_on(Topic::Resource(Kind::Tenant, key));
    if !pass.context.settings.watches(&key.namespace)
        || pass.namespace(&key.namespace).await?.deletion_timestamp.is_some()
    {
        return Ok(None);
    }
    let api = Api::namespaced_with(pass.context.client.clone(), &key.namespace, &ApiResource::erase::<Tenant>(&()));
    let tenant: Option<DynamicObject> =
        api.get_opt(&key.name).await.map_err(failed_to(format!("read Tenant {key}")))?;
    let living = tenant.filter(|tenant| tenant.metadata.deletion_timestamp.is_none()).map(decode).transpose();
    let unreadable =
        |fault| Reason::Deleting.because(format!("the cleanup waits, since Tenant {key} cannot be read: {fault}"));
    Ok(living.map_err(unreadable)?.map(Arc::new))
}
