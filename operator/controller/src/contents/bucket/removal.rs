//! Deletes a bucket as its policy says. Locks are reported, never bypassed.

use std::time::Duration;

use kube::Resource;
use tenantry_api::Reason;
use tenantry_api::bucket::BucketDeletionPolicy;
use tenantry_minio::{Client, Emptying};

use crate::contents::chores::Chore;
use crate::contents::site::{Site, connect};
use crate::runtime::error::Result;
use crate::runtime::pass::Severity;

pub async fn remove(site: &mut Site<'_>, policy: BucketDeletionPolicy) -> Result<()> {
    let lacked_drive = connect(site.pass, &site.host)?.lacks_drive;
    let Some(obstacle) = try_removal(&site.client(), &site.name, policy).await? else {
        // MinIO never tells a returning drive of the deletion. It keeps the data, and can bring the bucket back.
        if lacked_drive || connect(site.pass, &site.host)?.lacks_drive {
            Chore::RemoveRemnant(site.name.clone()).leave(site.pass, &site.host).await?;
        }
        return Ok(());
    };
    let namespace = site.pass.key().namespace.clone();
    if site.pass.namespace(&namespace).await?.deletion_timestamp.is_some() {
        // On the Tenant, because a terminating namespace takes no Events.
        let note = format!("bucket {} {obstacle}, so it outlives its namespace {namespace}", site.name);
        site.pass.event_on(site.tenant.object_ref(&()), Severity::Warning, "BucketRetained", note).await;
        return Ok(());
    }
    site.pass.again_within(Duration::from_secs(10));
    let message = format!("bucket {} {obstacle}; it goes once that changes, or set deletionPolicy: Retain", site.name);
    Err(Reason::BucketNotEmpty.because(message).into())
}

/// Deletes a bucket once more, on the drives that missed it. One that exists has been made again since.
pub async fn remove_remnant(client: &Client, name: &str) -> tenantry_minio::Result<()> {
    if client.bucket_exists(name).await? { Ok(()) } else { client.wipe_bucket(name).await }
}

/// Says what stands in the way, if anything does.
async fn try_removal(client: &Client, name: &str, policy: BucketDeletionPolicy) -> Result<Option<String>> {
    const NOT_EMPTY: &str = "is not empty";
    // A bucket that is gone is deleted again, for the drives that missed it the first time.
    let exists = client.bucket_exists(name).await?;
    if policy == BucketDeletionPolicy::Delete {
        // Or the deletes would be copied to the destination.
        if exists && !client.replication(name).await?.is_empty() {
            client.set_replication(name, &[]).await?;
        }
        if !exists || client.object_lock(name).await?.is_none() {
            return Ok(client.wipe_bucket(name).await.map(|()| None)?);
        }
        if let Emptying::Locked(versions) = client.empty_bucket(name).await? {
            return Ok(Some(format!("has {versions} object versions under retention or a legal hold")));
        }
    } else if exists && !client.is_empty(name, "").await? {
        return Ok(Some(NOT_EMPTY.into()));
    }
    match client.delete_empty_bucket(name).await {
        Err(error) if error.code() == "BucketNotEmpty" => Ok(Some(NOT_EMPTY.into())),
        other => Ok(other.map(|()| None)?),
    }
}
