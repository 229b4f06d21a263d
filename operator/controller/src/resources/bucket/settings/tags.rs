//! The bucket's tags.

use tenantry_api::Outcome;
use tenantry_api::bucket::TenantBucketSpec;
use tenantry_api::common::StringMap;
use tenantry_minio::Client;

use super::change::{Change, Input};
use crate::calls::BucketCall;

pub type Live = StringMap;

pub fn is_declared(spec: &TenantBucketSpec) -> bool {
    spec.tags.is_some()
}

pub async fn read(client: &Client, bucket: &str) -> tenantry_minio::Result<Live> {
    client.tags(bucket).await
}

pub fn plan(input: &Input, live: &Live) -> Result<Option<Change>, Outcome> {
    let wanted = input.spec.tags.clone().unwrap_or_default();
    let lost = live.iter().filter(|(key, value)| wanted.get(*key) != Some(value));
    let removed = lost.map(|(key, value)| format!("tag {key}={value}"));
    Ok((*live != wanted).then(|| Change::new(BucketCall::SetTags(wanted.clone()), removed)))
}
