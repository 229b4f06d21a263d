//! The kinds that live inside a Tenant. One driver finds the Tenant, settles who holds a name, and applies plans; each
//! kind's folder reads what is live and makes those plans.

mod action;
mod apply;
mod bucket;
mod changes;
mod deletion;
mod driver;
mod finalizer;
#[cfg(test)]
mod fixtures;
mod group;
mod kind;
mod mark;
mod policy;
mod references;
mod removal;
mod session;
mod target;
#[cfg(test)]
mod tests;
mod user;

use std::marker::PhantomData;
use std::sync::Arc;
use std::time::Duration;

use tenantry_runtime::{Controllers, Dependency, NamespacedName, ReconcileContext, Reconciled, Reconciler, Stored};

use self::apply::{Applier, Cache};
use self::kind::TenantResource;
use crate::declaration::{self, InTenant};
use crate::error::{Error, Result};
use crate::name_ownership::{Candidate, MinioName};
use crate::operator::Operator;

const DRIFT_CHECK: Duration = Duration::from_secs(55);
/// Past this many resources in a Tenant, drift checks spread out so that their rate stays the same.
const DRIFT_CHECK_RESOURCES: usize = 200;

pub fn register<K: TenantResource>(operator: Arc<Operator>, controllers: &mut Controllers) {
    controllers.add(ResourceReconciler::<K> { operator, kind: PhantomData });
}

struct ResourceReconciler<K> {
    operator: Arc<Operator>,
    kind: PhantomData<K>,
}

impl<K: TenantResource> Reconciler for ResourceReconciler<K> {
    type Resource = K;
    type Cache = Cache<K::Cache>;
    type Error = Error;

    async fn reconcile(
        &self,
        context: &mut ReconcileContext,
        stored: &Stored<K>,
        status: &mut K::Status,
        cache: &mut Self::Cache,
    ) -> Result<Reconciled> {
        let applier = &mut Applier::<K>::new(&self.operator, context, status, cache);
        match stored.whole() {
            Ok(object) if object.meta().deletion_timestamp.is_some() => {
                Box::pin(removal::finalize(stored, applier)).await
            }
            _ => driver::reconcile(stored, applier).await,
        }
    }

    fn resync(&self, stored: &Stored<K>) -> Duration {
        drift_interval(self.operator.name_owners.count(&stored.partial().tenant_name()))
    }

    fn concurrency_group(&self, stored: &Stored<K>) -> Option<NamespacedName> {
        Some(stored.partial().tenant_name())
    }

    fn store_changed(&self, name: &NamespacedName, old: Option<&Stored<K>>, new: Option<&Stored<K>>) {
        let (before, after) = (old.and_then(candidate), new.and_then(candidate));
        let dependencies = &self.operator.runtime.dependencies;
        self.operator.name_owners.update(before.as_ref(), after.clone());
        if before != after {
            before.iter().chain(&after).for_each(|each| dependencies.changed(each.wanted.dependency()));
        }
        if before != after || old.map(declaration::is_usable) != new.map(declaration::is_usable) {
            dependencies.changed(Dependency::resource::<K>(name));
        }
    }
}

fn candidate<K: InTenant>(stored: &Stored<K>) -> Option<Candidate> {
    let object = stored.partial();
    Some(Candidate {
        wanted: MinioName { kind: K::KIND, tenant: object.tenant_name(), name: object.minio_name()? },
        resource: NamespacedName::of(object),
        created: object.meta().creation_timestamp.as_ref()?.0,
        holds: declaration::ownership(stored).is_some(),
        eligible: stored.whole().is_ok_and(|object| !object.is_suspended() && object.validate().0.is_empty()),
        terminating: object.meta().deletion_timestamp.is_some(),
    })
}

fn drift_interval(resources: usize) -> Duration {
    DRIFT_CHECK.mul_f64(resources.max(DRIFT_CHECK_RESOURCES) as f64 / DRIFT_CHECK_RESOURCES as f64)
}
