//! A bucket's replication rules, their remote targets, and the users that the operator makes at the destinations.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use tenantry_api::bucket::{BucketStatus, Remote, Replication};
use tenantry_api::iam::{ACCESS_KEY_ID, SECRET_ACCESS_KEY};
use tenantry_api::policy::{self, RESERVED_PREFIX};
use tenantry_api::{Outcome, Reason, TenantBucket, access, condition};
use tenantry_minio::{Client, Credentials, KeyState, Principal, RemoteTarget, ReplicationRule};

use crate::contents::Content;
use crate::contents::chores::Chore;
use crate::contents::driver::find_tenant;
use crate::contents::rights::referent;
use crate::contents::site::{Site, confirm_removal, connect};
use crate::runtime::connection::Connection;
use crate::runtime::decode::{Field, lacks};
use crate::runtime::error::Result;
use crate::runtime::hash::{fingerprint, short_digest};
use crate::runtime::managed::{Key, Managed};
use crate::runtime::pass::{Pass, Severity};
use crate::runtime::sources::Source;

const ON_BUCKET: [&str; 7] = [
    "s3:GetBucketLocation",
    "s3:GetBucketObjectLockConfiguration",
    "s3:GetBucketVersioning",
    "s3:GetEncryptionConfiguration",
    "s3:GetReplicationConfiguration",
    "s3:ListBucket",
    "s3:ListBucketMultipartUploads",
];
const ON_OBJECTS: [&str; 10] = [
    "s3:AbortMultipartUpload",
    "s3:GetObject",
    "s3:GetObjectVersion",
    "s3:GetObjectVersionTagging",
    "s3:PutObject",
    "s3:PutObjectLegalHold",
    "s3:PutObjectRetention",
    "s3:ReplicateDelete",
    "s3:ReplicateObject",
    "s3:ReplicateTags",
];
const TO_DELETE: [&str; 2] = ["s3:DeleteObject", "s3:DeleteObjectVersion"];

struct Destination<'a> {
    rule: &'a Replication,
    target: RemoteTarget,
    key: Credentials,
    /// Where the operator keeps the user.
    tenant: Option<(Key, Arc<Connection>)>,
}

/// The name of both the user and its policy, in each Tenant that this bucket replicates to.
pub fn user_name(bucket: &TenantBucket) -> String {
    let source = format!("{}/{}", bucket.tenant_key(), bucket.claimed_name().unwrap_or_default());
    user_prefix() + &short_digest(&source, 16)
}

fn user_prefix() -> String {
    format!("{RESERVED_PREFIX}repl-")
}

fn target(address: &str, bucket: String) -> RemoteTarget {
    let (scheme, rest) = address.split_once("://").unwrap_or_default();
    RemoteTarget { arn: String::new(), endpoint: rest.trim_end_matches('/').into(), secure: scheme == "https", bucket }
}

pub async fn converge(bucket: &TenantBucket, site: &mut Site<'_>, status: &mut BucketStatus) -> Result<()> {
    let (user, mut destinations, mut missing) = (user_name(bucket), Vec::new(), Vec::new());
    for rule in bucket.spec.replication.iter().flatten() {
        if let Some(remote) = &rule.remote {
            destinations.push(remote_destination(site.pass, rule, remote).await?);
            continue;
        }
        // A destination that is gone loses its rule. One that is merely down leaves everything as it is.
        let Ok((tenant, name)) = declared_bucket(site, rule).map_err(|problem| missing.push(problem)) else {
            continue;
        };
        let connection = connect(site.pass, &tenant)?;
        let key = Credentials { access_key: user.clone(), secret_key: connection.key.digest(&user, 40) };
        destinations.push(Destination {
            rule,
            target: target(&connection.address.endpoint, name),
            key,
            tenant: Some((tenant, connection)),
        });
    }
    let mut by_tenant = BTreeMap::<String, Vec<&Destination>>::new();
    for destination in &destinations {
        destination
            .tenant
            .iter()
            .for_each(|(tenant, _)| by_tenant.entry(tenant.to_string()).or_default().push(destination));
    }
    let unrecorded: Vec<_> =
        by_tenant.keys().filter(|tenant| !status.replicates_to.contains(tenant)).cloned().collect();
    if !unrecorded.is_empty() {
        status.replicates_to.extend(unrecorded);
        site.pass.save_status(status).await?;
    }
    for group in by_tenant.values() {
        keep_user(site, group).await?;
    }
    keep_rules(site, &destinations).await?;
    let mut left = status.replicates_to.clone();
    left.retain(|tenant| !by_tenant.contains_key(tenant));
    for tenant in left {
        let key = Key::parse(&tenant);
        if find_tenant(site.pass, &key).is_ok() {
            Chore::RemoveUser(user.clone()).run(&connect(site.pass, &key)?.client).await?;
            confirm_removal(site.pass, &key, Reason::TenantUnavailable)?;
        }
        status.replicates_to.retain(|each| *each != tenant);
    }
    condition::worst(missing).map_or(Ok(()), |problem| Err(problem.into()))
}

async fn remote_destination<'a>(pass: &mut Pass, rule: &'a Replication, remote: &Remote) -> Result<Destination<'a>> {
    let source = Source::Secret(remote.secret_name.clone());
    let sources = pass.sources([source.clone()]).await?;
    let read = |key| sources.credential(&source, key).map(str::to_owned);
    let key = Credentials { access_key: read(ACCESS_KEY_ID)?, secret_key: read(SECRET_ACCESS_KEY)? };
    Ok(Destination { rule, target: target(&remote.url, remote.bucket.clone()), key, tenant: None })
}

fn declared_bucket(site: &mut Site, rule: &Replication) -> std::result::Result<(Key, String), Outcome> {
    let pass = &mut *site.pass;
    let key = pass.key().beside(rule.bucket_ref.as_ref().map_or("", |to| &to.name));
    let (other, name) = referent::<TenantBucket>(pass, &key)?;
    // A Tenant of a guest's own could be any program at all, and would be given a key or a connection.
    if (site.grant.is_some() || other.placement().guest().is_some())
        && other.tenant_key().namespace != site.host.namespace
    {
        let (tenant, allowed) = (other.tenant_key(), &site.host.namespace);
        return Err(Reason::NotGranted
            .because(format!("the destination is in Tenant {tenant}; name one in a Tenant of namespace {allowed}")));
    }
    find_tenant(pass, &other.tenant_key())?;
    // MinIO checks this too, so a destination that cannot be read keeps its rule.
    let unknown = lacks(&*other, Field::Versioning) || lacks(&*other, Field::ObjectLock);
    if !other.spec.keeps_versions() && !unknown {
        return Err(Reason::Rejected
            .because(format!("the destination keeps no versions; set versioning: Enabled on TenantBucket {key}")));
    }
    Ok((other.tenant_key(), name))
}

/// `group` has the destinations in one Tenant.
async fn keep_user(site: &mut Site<'_>, group: &[&Destination<'_>]) -> Result<()> {
    let Some(Destination { key, tenant: Some((_, connection)), .. }) = group.first() else { return Ok(()) };
    let (client, name, mut statements) = (&connection.client, &key.access_key, Vec::new());
    for Destination { rule, target, .. } in group {
        let deleting = TO_DELETE.into_iter().filter(|_| rule.deletes || rule.delete_markers);
        let on_objects: Vec<_> = ON_OBJECTS.into_iter().chain(deleting).collect();
        statements.extend([
            access::allow(&ON_BUCKET, &target.bucket),
            access::allow(&on_objects, &format!("{}/*", target.bucket)),
        ]);
    }
    let (document, policies) = (policy::document(statements), BTreeSet::from([name.clone()]));
    let intact = site.same_document(client.policy(name).await?.as_ref(), Some(&document))
        && client.user(name).await?.is_some_and(|user| user.policies == policies)
        && client.try_key(key).await? == KeyState::Works;
    if !intact {
        client.put_policy(name, &document).await?;
        client.put_user(key, true).await?;
        client.set_policies(Principal::User(name), &policies).await?;
        site.changed("the replication user");
    }
    Ok(())
}

async fn keep_rules(site: &mut Site<'_>, destinations: &[Destination<'_>]) -> Result<()> {
    let (client, name) = (site.client(), site.name.clone());
    let keys = fingerprint(&destinations.iter().map(|each| (&each.target, &each.key)).collect::<Vec<_>>());
    site.intend(&keys);
    let (mut targets, mut rules) = (client.remote_targets(&name).await?, Vec::new());
    let same_place = |a: &RemoteTarget, b: &RemoteTarget| (&a.endpoint, &a.bucket) == (&b.endpoint, &b.bucket);
    // MinIO keeps one target for each endpoint, and can change neither its bucket nor its scheme.
    let in_the_way = |live: &RemoteTarget| {
        destinations.iter().any(|it| it.target.endpoint == live.endpoint)
            && !destinations.iter().any(|it| same_place(live, &it.target) && live.secure == it.target.secure)
    };
    let blocking: BTreeSet<String> = targets.iter().filter(|it| in_the_way(it)).map(|it| it.arn.clone()).collect();
    if !blocking.is_empty() {
        note_removed(site, drop_targets(&client, &name, &blocking).await?.iter());
        targets = client.remote_targets(&name).await?;
    }
    for Destination { rule, target, key, .. } in destinations {
        let known = targets.iter().find(|live| same_place(live, target)).map(|live| live.arn.clone());
        let mut target = RemoteTarget { arn: known.unwrap_or_default(), ..target.clone() };
        if target.arn.is_empty() || site.notes.sent != Some(keys) {
            target.arn = put_target(&client, &name, &target, key, &rule.id).await?;
            targets.push(target.clone());
        }
        let Replication { existing_objects, deletes, delete_markers, .. } = **rule;
        let (id, prefix) = (rule.id.clone(), rule.prefix.clone());
        rules.push(ReplicationRule {
            id,
            arn: target.arn,
            prefix,
            enabled: true,
            existing_objects,
            deletes,
            delete_markers,
        });
    }
    site.notes.sent = Some(keys);
    let live = client.replication(&name).await?;
    if live != rules {
        client.set_replication(&name, &rules).await?;
        site.changed("replication");
        note_removed(
            site,
            live.iter().filter(|old| {
                !rules.iter().any(|new| (&new.id, &new.prefix, &new.arn) == (&old.id, &old.prefix, &old.arn))
            }),
        );
        warn_of_skipped_objects(site, &live, &rules).await?;
    }
    targets.retain(|target| rules.iter().all(|rule| rule.arn != target.arn));
    for unused in targets {
        client.remove_remote_target(&name, &unused.arn).await?;
    }
    Ok(())
}

fn note_removed<'a>(site: &mut Site, rules: impl Iterator<Item = &'a ReplicationRule>) {
    site.removed(
        "replication rule",
        rules.map(|rule| format!("{:?} (prefix {:?}, to {})", rule.id, rule.prefix, rule.arn)),
    );
}

async fn warn_of_skipped_objects(site: &Site<'_>, old: &[ReplicationRule], new: &[ReplicationRule]) -> Result<()> {
    let covered = |rule: &ReplicationRule| {
        old.iter().any(|it| it.enabled && it.arn == rule.arn && rule.prefix.starts_with(&it.prefix))
    };
    for rule in new.iter().filter(|rule| !rule.existing_objects && !covered(rule)) {
        if !site.client().is_empty(&site.name, &rule.prefix).await? {
            let note = format!(
                "replication rule {} copies only new objects, so its destination lacks those already in bucket {}; \
                 set existingObjects: true to copy them too",
                rule.id, site.name
            );
            site.pass.event(Severity::Warning, "ExistingObjectsSkipped", note).await;
        }
    }
    Ok(())
}

async fn put_target(
    client: &Client,
    bucket: &str,
    target: &RemoteTarget,
    key: &Credentials,
    rule: &str,
) -> Result<String> {
    let error = match client.put_remote_target(bucket, target, key).await {
        Ok(arn) => return Ok(arn),
        Err(error) => error,
    };
    let (reason, fault) = match error.code() {
        "RemoteTargetNotVersionedError" => (Reason::MinioError, "keeps no versions; turn on its versioning"),
        "XMinioAdminReplicationRemoteConnectionError" => (
            Reason::MinioError,
            "cannot be reached from the servers; check its address and key, and with TLS that tls.trustedCAs has its CA",
        ),
        "XMinioAdminBucketRemoteAlreadyExists" => {
            (Reason::Rejected, "is a second destination at that address, and MinIO takes one; remove a rule")
        }
        _ => return Err(error.into()),
    };
    Err(reason
        .because(format!("replication rule {rule}: bucket {} at {} {fault}", target.bucket, target.endpoint))
        .into())
}

/// Removes the rules that sign as one of the operator's users. Those to a `remote` need no tending, and go on.
pub async fn stop_own_rules(client: &Client, bucket: &str) -> tenantry_minio::Result<()> {
    let users = client.remote_target_users(bucket).await?;
    let own = users.into_iter().filter(|(_, user)| user.starts_with(&user_prefix())).map(|(arn, _)| arn);
    drop_targets(client, bucket, &own.collect()).await.map(drop)
}

/// Removes these targets with their rules, and leaves the other rules running. Returns the rules that it removed.
async fn drop_targets(
    client: &Client,
    bucket: &str,
    arns: &BTreeSet<String>,
) -> tenantry_minio::Result<Vec<ReplicationRule>> {
    let mut rules = client.replication(bucket).await?;
    let dropped: Vec<_> = rules.extract_if(.., |rule| arns.contains(&rule.arn)).collect();
    if !dropped.is_empty() {
        client.set_replication(bucket, &rules).await?;
    }
    for arn in arns {
        client.remove_remote_target(bucket, arn).await?;
    }
    Ok(dropped)
}

/// Stops replicating with the operator's users, and removes them.
pub async fn release(bucket: &TenantBucket, pass: &mut Pass) -> Result<()> {
    let tenants: Vec<Key> = match bucket.status.as_ref().filter(|status| status.bucket_name.is_some()) {
        Some(status) => status.replicates_to.iter().map(|tenant| Key::parse(tenant)).collect(),
        // Restored without status. A guest's spec proves nothing, since it can name what it is not granted.
        None if bucket.placement().guest().is_none() => {
            let references = bucket.spec.replication.iter().flatten().filter_map(|rule| rule.bucket_ref.as_ref());
            let destinations =
                references.filter_map(|to| TenantBucket::cached(&pass.context.stores, &pass.key().beside(&to.name)));
            destinations.filter(|it| it.placement().guest().is_none()).map(|it| it.tenant_key()).collect()
        }
        None => Vec::new(),
    };
    if !tenants.is_empty() {
        let name = bucket.claimed_name().unwrap_or_default();
        Chore::StopReplication(name).run_or_leave(pass, &bucket.tenant_key()).await?;
    }
    for tenant in tenants {
        Chore::RemoveUser(user_name(bucket)).run_or_leave(pass, &tenant).await?;
    }
    Ok(())
}
