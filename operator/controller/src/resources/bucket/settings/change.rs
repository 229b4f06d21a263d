//! What each setting's plan takes and gives.

use tenantry_api::bucket::TenantBucketSpec;

use crate::calls::BucketCall;
use crate::resources::target::Target;

pub struct Input<'a> {
    pub spec: &'a TenantBucketSpec,
    pub target: &'a Target,
    /// The same plan creates the bucket.
    pub creating: bool,
}

pub struct Change {
    pub call: BucketCall,
    /// What the call takes out of MinIO.
    pub removed: Vec<String>,
}

impl Change {
    pub fn new(call: BucketCall, removed: impl IntoIterator<Item = String>) -> Self {
        Self { call, removed: removed.into_iter().collect() }
    }
}
