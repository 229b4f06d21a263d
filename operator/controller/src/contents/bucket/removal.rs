//! Deletes a bucket as its policy says. Locks are reported, never bypassed.

use std::time::Duration;

use kube::Resource;
use tenantry_api::Reason;
use tenantry_api::bucket::BucketDeletionPolicy;
use tenantry_minio::{Client, Emptying};

use crate::contents::site::Site;
use crate::runtime::error::Result;
use crate::runtime::pass::Severity;

pub async fn remove(site: &mut Site<'_>, policy: BucketDeletionPolicy) -> Result<()> {
    let Some(obstacle) = try_removal(&site.client(), &site.name, policy).await? else { return Ok(()) };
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

/// Says what stands in the way, if anything does.
async fn try_removal(client: &Client, name: &str, policy: BucketDeletionPolicy) -> Result<Option<String>> {
    const NOT_EMPTY: &str = "is not empty";
    if !client.bucket_exists(name).await? {
        return Ok(None);
    }
    if policy != BucketDeletionPolicy::Delete {
        if !client.bucket_is_empty(name).await? {
            return Ok(Some(NOT_EMPTY.into()));
        }
    } else {
        // Or the deletes would be copied to the destination.
        if !client.replication(name).await?.is_empty() {
            client.set_replication(name, &[]).await?;
        }
        if client.object_lock(name).await?.is_none() {
            return Ok(client.wipe_bucket(name).await.map(|()| None)?);
        }
        if let Emptying::Locked(versions) = client.empty_bucket(name).await? {
            return Ok(Some(format!("has {versions} object versions under retention or a legal hold")));
        }
    }
    match client.delete_empty_bucket(name).await {
        Err(error) if error.code() == "BucketNotEmpty" => Ok(Some(NOT_EMPTY.into())),
        other => Ok(other.map(|()| None)?),
    }
}
