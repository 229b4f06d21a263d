//! Default encryption.

use tenantry_api::Outcome;
use tenantry_api::bucket::TenantBucketSpec;
use tenantry_minio::Client;
use tenantry_minio::Encryption;

use super::change::{Change, Input};
use crate::calls::BucketCall;

pub type Live = Option<Encryption>;

pub fn is_declared(spec: &TenantBucketSpec) -> bool {
    spec.encryption.is_some()
}

pub async fn read(client: &Client, bucket: &str) -> tenantry_minio::Result<Live> {
    client.encryption(bucket).await
}

pub fn plan(input: &Input, live: &Live) -> Result<Option<Change>, Outcome> {
    let wanted =
        input.spec.encryption.as_ref().map(|it| it.kms_key_id.clone().map_or(Encryption::DefaultKey, Encryption::Key));
    let removed = live.as_ref().map(|old| match old {
        Encryption::DefaultKey => "encryption with the default key".into(),
        Encryption::Key(id) => format!("encryption with {id}"),
    });
    Ok((*live != wanted).then(|| Change::new(BucketCall::SetEncryption(wanted), removed)))
}
