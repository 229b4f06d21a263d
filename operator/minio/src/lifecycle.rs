//! A bucket's lifecycle rules.

use std::collections::BTreeMap;

use aws_sdk_s3::error::BuildError;
use aws_sdk_s3::types as sdk;

use crate::bucket::add_content_md5;
use crate::error::{optional, s3};
use crate::settings::{from_sdk_tags, to_sdk_tags};
use crate::{Client, Error, Result};

const PUT_LIFECYCLE: &str = "PutBucketLifecycle";

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LifecycleRule {
    pub id: String,
    pub prefix: String,
    pub tags: BTreeMap<String, String>,
    pub expire_days: Option<i32>,
    pub noncurrent_days: Option<i32>,
    pub keep_noncurrent: Option<i32>,
    pub expire_delete_markers: bool,
    /// Read back: the rule is disabled, or uses something that these fields cannot say.
    pub has_more: bool,
}

/// The ID, with enough of the rule to write it again.
impl std::fmt::Display for LifecycleRule {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [
            (!self.prefix.is_empty()).then(|| format!("prefix {:?}", self.prefix)),
            (!self.tags.is_empty()).then(|| format!("tags {:?}", self.tags)),
            self.expire_days.map(|days| format!("expires after {days} days")),
            self.noncurrent_days.map(|days| format!("noncurrent versions expire after {days} days")),
            self.keep_noncurrent.map(|count| format!("keeps {count} noncurrent versions")),
            self.expire_delete_markers.then(|| "expires delete markers".into()),
            self.has_more.then(|| "disabled, or with a transition, a date or a size".into()),
        ];
        write!(f, "{:?} ({})", self.id, parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }
}

impl LifecycleRule {
    fn to_sdk(&self) -> std::result::Result<sdk::LifecycleRule, BuildError> {
        let prefix = (!self.prefix.is_empty()).then(|| self.prefix.clone());
        let mut tags = to_sdk_tags(&self.tags)?;
        let filter = sdk::LifecycleRuleFilter::builder();
        // MinIO refuses an `And` of one condition.
        let filter = match (tags.len(), prefix) {
            (0, prefix) => filter.set_prefix(prefix),
            (1, None) => filter.set_tag(tags.pop()),
            (_, prefix) => {
                filter.and(sdk::LifecycleRuleAndOperator::builder().set_prefix(prefix).set_tags(Some(tags)).build())
            }
        };
        let expiration = (self.expire_days.is_some() || self.expire_delete_markers).then(|| {
            let markers = self.expire_delete_markers.then_some(true);
            sdk::LifecycleExpiration::builder()
                .set_days(self.expire_days)
                .set_expired_object_delete_marker(markers)
                .build()
        });
        let noncurrent = self.noncurrent_days.or(self.keep_noncurrent).map(|_| {
            let days = sdk::NoncurrentVersionExpiration::builder().set_noncurrent_days(self.noncurrent_days);
            days.set_newer_noncurrent_versions(self.keep_noncurrent).build()
        });
        let rule =
            sdk::LifecycleRule::builder().id(&self.id).status(sdk::ExpirationStatus::Enabled).filter(filter.build());
        rule.set_expiration(expiration).set_noncurrent_version_expiration(noncurrent).build()
    }

    fn from_sdk(rule: &sdk::LifecycleRule) -> Self {
        let (filter, expiration, noncurrent) = (rule.filter(), rule.expiration(), rule.noncurrent_version_expiration());
        let and = filter.and_then(|filter| filter.and());
        #[expect(deprecated, reason = "other clients still write the old Prefix element")]
        let prefix = and.and_then(|and| and.prefix()).or(filter.and_then(|filter| filter.prefix())).or(rule.prefix());
        let tags = and.into_iter().flat_map(|and| and.tags()).chain(filter.and_then(|filter| filter.tag()));
        let sized = filter.is_some_and(|f| f.object_size_greater_than.or(f.object_size_less_than).is_some())
            || and.is_some_and(|and| and.object_size_greater_than.or(and.object_size_less_than).is_some());
        Self {
            id: rule.id().unwrap_or_default().into(),
            prefix: prefix.unwrap_or_default().into(),
            tags: from_sdk_tags(tags),
            expire_days: expiration.and_then(|expiration| expiration.days).filter(|days| *days > 0),
            noncurrent_days: noncurrent.and_then(|versions| versions.noncurrent_days).filter(|days| *days > 0),
            keep_noncurrent: noncurrent.and_then(|versions| versions.newer_noncurrent_versions).filter(|n| *n > 0),
            expire_delete_markers: expiration.and_then(|e| e.expired_object_delete_marker).unwrap_or_default(),
            has_more: sized
                || rule.status != sdk::ExpirationStatus::Enabled
                || expiration.is_some_and(|expiration| expiration.date.is_some())
                || !rule.transitions().is_empty()
                || !rule.noncurrent_version_transitions().is_empty(),
        }
    }
}

impl Client {
    pub async fn lifecycle(&self, bucket: &str) -> Result<Vec<LifecycleRule>> {
        Ok(self.stored_lifecycle(bucket).await?.iter().map(LifecycleRule::from_sdk).collect())
    }

    pub async fn set_lifecycle(&self, bucket: &str, rules: &[LifecycleRule]) -> Result<()> {
        let rules: std::result::Result<_, _> = rules.iter().map(LifecycleRule::to_sdk).collect();
        self.store_lifecycle(bucket, rules.map_err(|error| Error::failed(PUT_LIFECYCLE, &error))?).await
    }

    /// Keeps the other rules as they are, with what [`LifecycleRule`] cannot say.
    pub async fn remove_lifecycle_rules(&self, bucket: &str, ids: &[String]) -> Result<()> {
        let mut rules = self.stored_lifecycle(bucket).await?;
        rules.retain(|rule| !rule.id.as_ref().is_some_and(|id| ids.contains(id)));
        self.store_lifecycle(bucket, rules).await
    }

    async fn stored_lifecycle(&self, bucket: &str) -> Result<Vec<sdk::LifecycleRule>> {
        let reply = self.s3.get_bucket_lifecycle_configuration().bucket(bucket).send().await;
        let reply = optional(reply.map_err(s3("GetBucketLifecycle")), &["NoSuchLifecycleConfiguration"])?;
        Ok(reply.and_then(|reply| reply.rules).unwrap_or_default())
    }

    async fn store_lifecycle(&self, bucket: &str, rules: Vec<sdk::LifecycleRule>) -> Result<()> {
        if rules.is_empty() {
            return self.s3.delete_bucket_lifecycle().bucket(bucket).send().await.map(drop).map_err(s3(PUT_LIFECYCLE));
        }
        let configuration = sdk::BucketLifecycleConfiguration::builder().set_rules(Some(rules)).build();
        let configuration = configuration.map_err(|error| Error::failed(PUT_LIFECYCLE, &error))?;
        let request =
            self.s3.put_bucket_lifecycle_configuration().bucket(bucket).lifecycle_configuration(configuration);
        request.customize().mutate_request(add_content_md5).send().await.map(drop).map_err(s3(PUT_LIFECYCLE))
    }
}
