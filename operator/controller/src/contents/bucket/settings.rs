//! Compares each of a bucket's settings with the spec, and writes those that differ. Undeclared means "undo".

use std::collections::BTreeSet;

use serde_json::Value;
use tenantry_api::bucket::{self, RetentionMode, Setting, TenantBucketSpec, Versioning};
use tenantry_api::policy::{self, Subject};
use tenantry_api::{Outcome, Reason, access, units};
use tenantry_minio::{Encryption, LifecycleRule, Notification, Retention};

use crate::contents::site::Site;
use crate::runtime::error::{Error, Result};

pub fn declared(spec: &TenantBucketSpec) -> Vec<Setting> {
    let all = [
        (Setting::Versioning, spec.versioning.is_some()),
        (Setting::ObjectLock, spec.object_lock.is_some()),
        (Setting::Quota, spec.quota.is_some()),
        (Setting::Lifecycle, spec.lifecycle.is_some()),
        (Setting::Tags, spec.tags.is_some()),
        (Setting::Policy, spec.policy.is_some() || spec.anonymous.is_some()),
        (Setting::Encryption, spec.encryption.is_some()),
        (Setting::Notifications, spec.notifications.is_some()),
        (Setting::Replication, spec.replication.is_some()),
    ];
    all.into_iter().filter_map(|(setting, given)| given.then_some(setting)).collect()
}

pub async fn converge(setting: Setting, spec: &TenantBucketSpec, site: &mut Site<'_>) -> Result<()> {
    let (client, name) = (&site.client(), &site.name.clone());
    let written = match setting {
        Setting::Versioning => {
            let wanted = spec.versioning == Some(Versioning::Enabled) || spec.object_lock.is_some();
            let live = client.versioning(name).await?.unwrap_or(false);
            write_if(live != wanted, client.set_versioning(name, wanted)).await?;
            site.removed("versioning", (live && !wanted).then_some("Enabled"));
            live != wanted
        }
        Setting::ObjectLock => match (client.object_lock(name).await?, &spec.object_lock) {
            (None, None) => false,
            (None, Some(_)) => {
                return Err(rejected(
                    "the bucket exists without it, and MinIO turns it on only at creation; use a new bucket",
                ));
            }
            (Some(_), None) => {
                return Err(rejected("it cannot be turned off; keep objectLock: {}, which sets no default retention"));
            }
            (Some(live), Some(lock)) => {
                let wanted = lock.default_retention.as_ref();
                let wanted =
                    wanted.map(|it| Retention { compliance: it.mode == RetentionMode::Compliance, days: it.days });
                write_if(live != wanted, client.set_retention(name, wanted)).await?;
                let mode = |it: Retention| if it.compliance { "Compliance" } else { "Governance" };
                let old = live.filter(|_| live != wanted);
                site.removed("default retention", old.map(|it| format!("{}, {} days", mode(it), it.days)));
                live != wanted
            }
        },
        Setting::Quota => {
            let wanted = spec.quota.as_ref().and_then(units::bytes);
            let live = client.quota(name).await?;
            write_if(live != wanted, client.set_quota(name, wanted)).await?;
            site.removed("quota", live.filter(|_| live != wanted).map(|bytes| format!("of {bytes} bytes")));
            live != wanted
        }
        Setting::Lifecycle => {
            let wanted: Vec<_> = spec.lifecycle.iter().flatten().map(lifecycle_rule).collect();
            let live = client.lifecycle(name).await?;
            write_if(live != wanted, client.set_lifecycle(name, &wanted)).await?;
            site.removed("lifecycle rule", live.iter().filter(|rule| !wanted.contains(rule)));
            live != wanted
        }
        Setting::Tags => {
            let wanted = spec.tags.clone().unwrap_or_default();
            let live = client.tags(name).await?;
            write_if(live != wanted, client.set_tags(name, &wanted)).await?;
            let lost = live.iter().filter(|(key, value)| wanted.get(*key) != Some(value));
            site.removed("tag", lost.map(|(key, value)| format!("{key}={value}")));
            live != wanted
        }
        Setting::Policy => {
            let wanted = bucket_policy(spec, name)?;
            let live = client.bucket_policy(name).await?;
            let differs = !site.same_document(live.as_ref(), wanted.as_ref());
            write_if(differs, client.set_bucket_policy(name, wanted.as_ref())).await?;
            site.removed_statements(live.as_ref().filter(|_| differs), wanted.as_ref());
            if let Some(wanted) = wanted.filter(|_| differs) {
                let stored = client.bucket_policy(name).await?;
                site.note_echo(stored.as_ref(), &wanted);
            }
            differs
        }
        Setting::Encryption => {
            let wanted = spec
                .encryption
                .as_ref()
                .map(|it| it.kms_key_id.clone().map_or(Encryption::DefaultKey, Encryption::Key));
            let live = client.encryption(name).await?;
            match write_if(live != wanted, client.set_encryption(name, wanted.as_ref())).await {
                Err(error) if error.code() == "NotImplemented" => {
                    return Err(rejected(&format!("Tenant {} has no KMS; set its spec.kms", site.host)));
                }
                other => other?,
            };
            let key = live.as_ref().filter(|_| live != wanted).map(|old| match old {
                Encryption::DefaultKey => "the default key",
                Encryption::Key(id) => id,
            });
            site.removed("encryption with", key);
            live != wanted
        }
        Setting::Notifications => {
            let wanted = notifications(spec, site)?;
            site.intend(&wanted);
            let live = client.notifications(name).await?;
            write_if(live != wanted, client.set_notifications(name, &wanted)).await?;
            let describe = |Notification { arn, events, prefix, suffix }: &Notification| {
                format!("to {arn} (events {events:?}, prefix {prefix:?}, suffix {suffix:?})")
            };
            site.removed("notification", live.difference(&wanted).map(describe));
            live != wanted
        }
        Setting::Replication => false,
    };
    if written {
        site.changed(setting.to_string());
    }
    Ok(())
}

async fn write_if(
    differs: bool,
    write: impl Future<Output = tenantry_minio::Result<()>>,
) -> tenantry_minio::Result<()> {
    if differs { write.await } else { Ok(()) }
}

fn rejected(message: &str) -> Error {
    Reason::Rejected.because(message).into()
}

fn lifecycle_rule(rule: &bucket::LifecycleRule) -> LifecycleRule {
    LifecycleRule {
        id: rule.id.clone(),
        prefix: rule.prefix.clone(),
        tags: rule.tags.clone(),
        expire_days: rule.expire_after_days,
        noncurrent_days: rule.noncurrent_expire_after_days,
        keep_noncurrent: rule.keep_noncurrent_versions,
        expire_delete_markers: rule.expire_delete_markers,
        has_more: false,
    }
}

fn bucket_policy(spec: &TenantBucketSpec, name: &str) -> std::result::Result<Option<Value>, Outcome> {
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

/// Whether `arn` is the target that a bucket names as `<id>` or `<id>:<type>`.
pub fn is_target(arn: &str, target: &str) -> bool {
    arn.ends_with(&format!(":{target}{}", if target.contains(':') { "" } else { ":webhook" }))
}

fn notifications(spec: &TenantBucketSpec, site: &Site) -> std::result::Result<BTreeSet<Notification>, Outcome> {
    let one = |rule: &bucket::Notification| {
        let arn = site.connection.target_arns.iter().find(|arn| is_target(arn, &rule.target)).ok_or_else(|| {
            let message =
                format!("Tenant {} has no target {}; add it to its notificationTargets", site.host, rule.target);
            Reason::ReferenceNotReady.because(message)
        })?;
        let (events, prefix, suffix) =
            (rule.events.iter().cloned().collect(), rule.prefix.clone(), rule.suffix.clone());
        Ok(Notification { arn: arn.clone(), events, prefix, suffix })
    };
    spec.notifications.iter().flatten().map(one).collect()
}
