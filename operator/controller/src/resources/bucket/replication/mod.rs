//! A bucket's replication rules, their remote targets, and the users that the operator makes at the destinations.

mod observe;
mod plan;

use tenantry_api::TenantBucket;
use tenantry_runtime::{NamespacedName, Store};

pub use self::observe::observe;
pub use self::plan::{Live, plan, same_place};
use crate::cleanup::{Task, replication_user};
use crate::declaration::InTenant;

/// Stops replicating with the operator's users, and removes them.
pub fn leftovers(bucket: &TenantBucket, buckets: &Store<TenantBucket>) -> Vec<(NamespacedName, Task)> {
    let tenants: Vec<_> = match bucket.status.as_ref().filter(|status| status.bucket_name.is_some()) {
        Some(status) => status.replicates_to.iter().map(|tenant| NamespacedName::parse(tenant)).collect(),
        // Restored without status. A self-service spec proves nothing, since it can name what it is not granted.
        None if !bucket.is_self_service() => {
            let references = bucket.spec.replication.iter().flatten().filter_map(|rule| rule.bucket_ref.as_ref());
            let destinations = references.filter_map(|to| buckets.get(&NamespacedName::of(bucket).with_name(&to.name)));
            destinations.filter(|it| !it.partial().is_self_service()).map(|it| it.partial().tenant_name()).collect()
        }
        None => Vec::new(),
    };
    let stop = (!tenants.is_empty())
        .then(|| (bucket.tenant_name(), Task::StopReplication(bucket.minio_name().unwrap_or_default())));
    stop.into_iter()
        .chain(tenants.into_iter().map(|tenant| (tenant, Task::RemoveUser(replication_user(bucket)))))
        .collect()
}
