//! The bucket policy, from `policy` or `anonymous`.

use serde_json::Value;
use tenantry_api::Outcome;
use tenantry_api::bucket::TenantBucketSpec;
use tenantry_api::policy::{self, Subject};
use tenantry_api::{Reason, access};
use tenantry_minio::Client;

use super::change::{Change, Input};
use crate::access::document::removed_statements;
use crate::calls::BucketCall;

pub type Live = Option<Value>;

pub fn is_declared(spec: &TenantBucketSpec) -> bool {
    spec.policy.is_some() || spec.anonymous.is_some()
}

pub async fn read(client: &Client, bucket: &str) -> tenantry_minio::Result<Live> {
    client.bucket_policy(bucket).await
}

pub fn plan(input: &Input, live: &Live) -> Result<Option<Change>, Outcome> {
    let wanted = bucket_policy(input.spec, &input.target.name)?;
    let removed = removed_statements(live.as_ref(), wanted.as_ref());
    let differs = !input.target.same_document(live.as_ref(), wanted.as_ref());
    Ok(differs.then(|| Change::new(BucketCall::SetPolicy(wanted), removed)))
}

fn bucket_policy(spec: &TenantBucketSpec, name: &str) -> Result<Option<Value>, Outcome> {
    if let Some(written) = &spec.policy {
        return policy::normalize(written, Subject::Bucket(name))
            .map(Some)
            .map_err(|cause| Reason::InvalidSpec.because(cause));
    }
    let rules = spec.anonymous.iter().flatten();
    let statements: Vec<_> =
        rules.flat_map(|rule| access::anonymous_statements(name, rule.access, &rule.prefix, rule.list)).collect();
    Ok((!statements.is_empty()).then(|| policy::document(statements)))
}
