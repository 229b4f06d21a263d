//! The TenantBucket.

pub mod removal;
pub mod replication;
mod settings;

use kube::runtime::reflector::Store;
use tenantry_api::bucket::{BucketDeletionPolicy, BucketStatus, MAX_LIFECYCLE_DAYS, Setting, TenantBucketSpec};
use tenantry_api::common::Ownership;
use tenantry_api::tenant::{Grant, Limits};
use tenantry_api::validate::{self, Findings};
use tenantry_api::{Outcome, Reason, TenantBucket, condition, units};

use super::chores::Chore;
use super::mark::{self, Mark};
use super::site::{Site, connect, mark_created};
use super::{Content, Declaration, Holding, finalizer, grant};
use crate::runtime::context::Stores;
use crate::runtime::decode::{Field, lacks};
use crate::runtime::error::{Result, caught};
use crate::runtime::managed::Kind;
use crate::runtime::pass::{Pass, Severity};

/// The settings that a guest has only while its grant allows them.
const GRANTED: [Setting; 2] = [Setting::Policy, Setting::Notifications];

/// A guest without a grant keeps its data, whatever it asks for.
fn deletion_policy(bucket: &TenantBucket, grant: Option<&Grant>) -> BucketDeletionPolicy {
    let allowed = grant.is_some() || bucket.placement().guest().is_none();
    bucket
        .spec
        .deletion_policy
        .filter(|_| allowed)
        .or(grant.and_then(|grant| grant.bucket_deletion_policy))
        .unwrap_or_default()
}

/// A failed call ends the pass, so access comes first. Replication needs versions, so it is set last and undone early.
fn in_order(mut settings: Vec<Setting>, spec: &TenantBucketSpec) -> Vec<Setting> {
    settings.sort_by_key(|setting| match setting {
        Setting::Policy => 0,
        Setting::Replication if !spec.keeps_versions() => 1,
        Setting::Replication => 3,
        _ => 2,
    });
    settings
}

async fn report_vanished(site: &mut Site<'_>) {
    site.pass.context.metrics.bucket_vanished();
    site.vanished = true;
    let note = format!(
        "bucket {} was gone from MinIO with all its objects, and has been made again, empty; restore them from a backup",
        site.name
    );
    site.pass.event(Severity::Warning, "BucketVanished", note).await;
}

/// What the operator has set. Without status, as after a restore, the spec is the best guess.
fn managed(bucket: &TenantBucket) -> Vec<Setting> {
    let status = bucket.status.as_ref().filter(|status| status.bucket_name.is_some());
    status.map_or_else(|| settings::declared(&bucket.spec), |status| status.managed.clone())
}

impl Content for TenantBucket {
    const KIND: Kind = Kind::TenantBucket;
    type Status = BucketStatus;

    fn store(stores: &Stores) -> &Store<Self> {
        &stores.buckets
    }

    fn status(&self) -> Option<&BucketStatus> {
        self.status.as_ref()
    }

    fn holding(status: &mut BucketStatus) -> Holding<'_> {
        Holding { progress: &mut status.progress, name: &mut status.bucket_name, ownership: &mut status.ownership }
    }

    fn declaration(&self) -> Declaration<'_> {
        Declaration {
            tenant: &self.spec.tenant_ref,
            name: self.spec.bucket_name.as_deref(),
            suspend: self.spec.suspend,
        }
    }

    fn validate(&self) -> Findings {
        validate::bucket(self)
    }

    async fn converge(&self, site: &mut Site<'_>, status: &mut BucketStatus) -> Result<()> {
        let (client, spec) = (site.client(), &self.spec);
        let exists = client.bucket_exists(&site.name).await?;
        grant::admit_bucket(site, exists, spec.quota.as_ref().and_then(units::bytes)).await?;
        let replicates =
            !status.replicates_to.is_empty() || spec.replication.iter().flatten().any(|rule| rule.bucket_ref.is_some());
        let declared = settings::declared(spec);
        let exposed = site.grant.is_some() && declared.iter().chain(&status.managed).any(|it| GRANTED.contains(it));
        finalizer::set(site.pass, self.deletes(None, site.grant.as_ref()) || replicates || exposed).await?;
        let ownership = mark::ownership(status.ownership, site.mark.as_ref(), exists);
        site.keep_mark(ownership, false, None).await?;
        // Stored before it is acted on, or a setting that is removed meanwhile would never be undone.
        if declared.iter().any(|setting| !status.managed.contains(setting)) {
            status.managed.extend(&declared);
            status.managed.sort();
            status.managed.dedup();
            site.pass.save_status(status).await?;
        }
        if !exists {
            client.create_bucket(&site.name, spec.object_lock.is_some()).await?;
            if status.ownership.is_some() {
                report_vanished(site).await;
            }
        }
        status.ownership = Some(ownership);
        mark_created(&mut status.ownership);
        let mut problems = Vec::new();
        for setting in in_order(status.managed.clone(), spec) {
            let result = match setting {
                Setting::Replication => Box::pin(replication::converge(self, site, status)).await,
                _ => Box::pin(settings::converge(setting, spec, site)).await,
            };
            match caught(result)? {
                Ok(()) => status.managed.retain(|each| *each != setting || declared.contains(each)),
                Err(failure) if failure.reason == Reason::MinioError => return Err(failure.into()),
                Err(problem) => problems.push(problem.reason.because(format!("{setting}: {problem}"))),
            }
        }
        condition::worst(problems).map_or(Ok(()), |problem| Err(problem.into()))
    }

    fn deletes(&self, _: Option<Ownership>, grant: Option<&Grant>) -> bool {
        deletion_policy(self, grant) != BucketDeletionPolicy::Retain
    }

    async fn clean_up(&self, site: &mut Site<'_>, _: Ownership) -> Result<()> {
        let policy = deletion_policy(self, site.grant.as_ref());
        Box::pin(removal::remove(site, policy)).await
    }

    async fn release(&self, pass: &mut Pass) -> Result<()> {
        let name = self.claimed_name().unwrap_or_default();
        for setting in managed(self).into_iter().filter(|_| self.placement().guest().is_some()) {
            let chore = match setting {
                Setting::Policy => Chore::EndAnonymousAccess(name.clone()),
                Setting::Notifications => Chore::StopNotifications(name.clone()),
                _ => continue,
            };
            chore.run_or_leave(pass, &self.tenant_key()).await?;
        }
        replication::release(self, pass).await
    }

    async fn remove_harmful(&self, pass: &mut Pass) -> Result<()> {
        if !managed(self).contains(&Setting::Lifecycle) {
            return Ok(());
        }
        let Ok(connection) = caught(connect(pass, &self.tenant_key()))? else { return Ok(()) };
        let (client, name) = (&connection.client, self.claimed_name().unwrap_or_default());
        let mark = Mark::read(client, Kind::TenantBucket, &name).await?;
        if mark::ownership_at_deletion(self.ownership(), mark.as_ref(), pass.key()).is_none()
            || !client.bucket_exists(&name).await?
        {
            return Ok(());
        }
        let mut harmful = client.lifecycle(&name).await?;
        harmful.retain(|rule| rule.expire_days.max(rule.noncurrent_days) > Some(MAX_LIFECYCLE_DAYS));
        if !harmful.is_empty() {
            client.remove_lifecycle_rules(&name, &Vec::from_iter(harmful.iter().map(|rule| rule.id.clone()))).await?;
        }
        for rule in harmful {
            let note = format!(
                "removed lifecycle rule {rule} from bucket {name}: MinIO can take more than {MAX_LIFECYCLE_DAYS} days \
                 for a date in the past, and may have deleted objects for it"
            );
            pass.event(Severity::Warning, "HarmfulRuleRemoved", note).await;
        }
        Ok(())
    }

    async fn confine(&self, site: &mut Site<'_>) -> Result<()> {
        self.withdraw(site).await
    }

    fn check_limits(&self, limits: &Limits) -> std::result::Result<(), Outcome> {
        let mut targets = self.spec.notifications.iter().flatten().map(|rule| &rule.target);
        let fault = if self.spec.anonymous.as_ref().is_some_and(|rules| !rules.is_empty()) && !limits.anonymous_access {
            "allows no anonymous access; remove anonymous".into()
        } else if let Some(target) = targets.find(|target| !limits.notification_targets.contains(target)) {
            format!("does not name the notification target {target}; remove it")
        } else if let Some(total) = limits.quota.as_ref().filter(|_| self.spec.quota.is_none()) {
            format!("limits the total quota to {}; give this bucket a quota", total.0)
        } else {
            return Ok(());
        };
        Err(Reason::NotGranted
            .because(format!("the grant of Tenant {} {fault}, or ask the Tenant's owner", self.tenant_key())))
    }

    async fn withdraw(&self, site: &mut Site<'_>) -> Result<()> {
        let (client, limits) =
            (site.client(), site.grant.as_ref().map(|grant| grant.limits.clone()).unwrap_or_default());
        let managed = |setting| {
            lacks(self, Field::Managed) || self.status.as_ref().is_some_and(|status| status.managed.contains(&setting))
        };
        if !client.bucket_exists(&site.name).await? {
            return Ok(());
        }
        if managed(Setting::Policy) && !limits.anonymous_access && client.bucket_policy(&site.name).await?.is_some() {
            client.set_bucket_policy(&site.name, None).await?;
            site.pass
                .event(Severity::Warning, "Withdrawn", "anonymous access is no longer granted, and is removed")
                .await;
        }
        if managed(Setting::Notifications) {
            let mut rules = client.notifications(&site.name).await?;
            let (before, allowed) = (rules.len(), &limits.notification_targets);
            rules.retain(|rule| allowed.iter().any(|target| settings::is_target(&rule.arn, target)));
            if rules.len() < before {
                client.set_notifications(&site.name, &rules).await?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_failing_setting_keeps_a_bucket_public_and_a_failing_remote_holds_up_nothing() {
        use Setting::*;
        let cases = [
            ("versioning: Enabled", [Policy, Versioning, Lifecycle, Replication]),
            ("objectLock: {}", [Policy, Versioning, Lifecycle, Replication]),
            ("versioning: Suspended", [Policy, Replication, Versioning, Lifecycle]),
        ];
        for (field, expected) in cases {
            let spec = serde_saphyr::from_str(&format!("{{tenantRef: {{name: t}}, {field}}}")).unwrap();
            assert_eq!(in_order(vec![Versioning, Lifecycle, Policy, Replication], &spec), expected, "{field}");
        }
    }
}
