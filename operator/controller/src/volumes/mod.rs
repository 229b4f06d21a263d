//! Keeps a `Retain` Tenant's volumes through the deletion of its namespace, and frees them when a claim is deleted.
//!
//! This runs apart from the Tenant's reconciler, because the claims outlive the Tenant.

pub mod protection;

use std::collections::HashSet;
use std::time::Duration;

use futures::StreamExt;
use k8s_openapi::api::core::v1::{Namespace, PersistentVolume};
use kube::api::Patch;
use kube::runtime::reflector::store::Writer;
use kube::runtime::watcher;
use kube::{Api, ResourceExt};
use serde_json::Value;

use self::protection::{LABEL, Protection};
use crate::runtime::context::Context;
use crate::runtime::error::{Result, failed_to};
use crate::runtime::managed::Key;
use crate::runtime::pass::patch_params;
use crate::runtime::topics::Topic;
use crate::runtime::watch;

const RETRY: Duration = Duration::from_secs(10);

/// Fills the store of protected volumes, and runs for ever.
pub async fn run(context: &Context, mut store: Writer<PersistentVolume>) {
    if !context.settings.protects_volumes() {
        return std::future::pending().await;
    }
    let mut changes = watch::events(Api::all(context.client.clone()), watcher::Config::default().labels(LABEL));
    let mut retry = tokio::time::interval(RETRY);
    // By claim. A namespace that has gone never comes back with the same UID.
    let mut outlived = HashSet::new();
    loop {
        let due = tokio::select! {
            Some(event) = changes.next() => {
                store.apply_watcher_event(&event);
                let Some(volume) = watch::touched(event) else { continue };
                if let Some(protection) = Protection::read(&volume) {
                    context.topics.publish(Topic::Children(&Key::new(&protection.namespace, &protection.record.tenant)));
                }
                vec![volume.into()]
            }
            _ = retry.tick() => context.stores.volumes.state(),
        };
        for volume in due.iter().filter(|volume| volume.metadata.deletion_timestamp.is_none()) {
            let released = Protection::read(volume).filter(|it| it.is_released(volume));
            let Some(protection) = released.filter(|it| !outlived.contains(&it.claim_uid)) else { continue };
            match free_if_deliberate(context, volume, &protection).await {
                Ok(true) => {}
                Ok(false) => drop(outlived.insert(protection.claim_uid)),
                Err(error) => tracing::debug!(volume = volume.name_any(), ?error, "cannot free a volume yet"),
            }
        }
    }
}

/// Asks the server: Kubernetes marks a namespace as deleted before it deletes the claims in it.
async fn free_if_deliberate(context: &Context, volume: &PersistentVolume, protection: &Protection) -> Result<bool> {
    let namespace = Api::<Namespace>::all(context.client.clone()).get_metadata_opt(&protection.namespace).await;
    let namespace = namespace.map_err(failed_to(format!("read Namespace {}", protection.namespace)))?;
    if !protection.has_namespace(namespace.as_ref().map(|it| &it.metadata)) {
        return Ok(false);
    }
    patch(context, volume, protection.removal()).await?;
    tracing::info!(volume = volume.name_any(), "its claim was deleted, so it has its own reclaim policy again");
    Ok(true)
}

/// Changes exactly the version that was read.
pub async fn patch(context: &Context, volume: &PersistentVolume, mut patch: Value) -> Result<()> {
    patch["metadata"]["resourceVersion"] = volume.resource_version().into();
    let (api, name) = (Api::<PersistentVolume>::all(context.client.clone()), volume.name_any());
    let written = api.patch_metadata(&name, &patch_params(), &Patch::Merge(patch)).await;
    written.map(drop).map_err(failed_to(format!("change volume {name}")))
}
