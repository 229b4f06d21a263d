//! The hard quota.

use tenantry_api::Outcome;
use tenantry_api::bucket::TenantBucketSpec;
use tenantry_api::units;
use tenantry_minio::Client;

use super::change::{Change, Input};
use crate::calls::BucketCall;

pub type Live = Option<u64>;

pub fn is_declared(spec: &TenantBucketSpec) -> bool {
    spec.quota.is_some()
}

pub async fn read(client: &Client, bucket: &str) -> tenantry_minio::Result<Live> {
    client.quota(bucket).await
}

pub fn plan(input: &Input, live: &Live) -> Result<Option<Change>, Outcome> {
    let wanted = input.spec.quota.as_ref().and_then(units::bytes);
    let removed = live.map(|bytes| format!("quota of {bytes} bytes"));
    Ok((*live != wanted).then(|| Change::new(BucketCall::SetQuota(wanted), removed)))
}
