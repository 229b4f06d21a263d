//! Versioning, which object lock implies.

use tenantry_api::Outcome;
use tenantry_api::bucket::TenantBucketSpec;
use tenantry_api::bucket::Versioning;
use tenantry_minio::Client;

use super::change::{Change, Input};
use crate::calls::BucketCall;

pub type Live = Option<bool>;

pub fn is_declared(spec: &TenantBucketSpec) -> bool {
    spec.versioning.is_some()
}

pub async fn read(client: &Client, bucket: &str) -> tenantry_minio::Result<Live> {
    client.versioning(bucket).await
}

pub fn plan(input: &Input, live: &Live) -> Result<Option<Change>, Outcome> {
    let wanted = input.spec.versioning == Some(Versioning::Enabled) || input.spec.object_lock.is_some();
    let removed = (!wanted).then(|| "versioning Enabled".into());
    Ok((live.unwrap_or(false) != wanted).then(|| Change::new(BucketCall::SetVersioning(wanted), removed)))
}
