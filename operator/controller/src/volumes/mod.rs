//! Keeps a `Retain` Tenant's volumes through the deletion of its namespace, and frees them when a claim is deleted.
//!
//! This runs apart from the Tenant's reconciler, because the claims outlive the Tenant.

pub mod protection;
pub mod record;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::{Namespace, PersistentVolume};
use kube::api::Patch;
use kube::{Api, Client, ResourceExt};
use serde_json::Value;
use tenantry_api::keys;
use tenantry_runtime::error::{Result, failed_to};
use tenantry_runtime::{Controllers, Index, NamespacedName, Runtime, patch_params};
use tokio::sync::Notify;

use self::protection::{LABEL, Protection};
use crate::workload;

const RETRY: Duration = Duration::from_secs(10);

/// The protected volumes, by Tenant.
pub type Volumes = Arc<Index<PersistentVolume>>;

pub fn watch(runtime: &Arc<Runtime>, volumes: Volumes, controllers: &mut Controllers) {
    let place = |mut volume: PersistentVolume| {
        volume.metadata.managed_fields = None;
        Some((NamespacedName::new(volume.labels().get(LABEL)?, volume.labels().get(keys::TENANT)?), volume))
    };
    let (changed, client) = (Arc::new(Notify::new()), runtime.client.clone());
    controllers.add_task(free_released(client.clone(), volumes.clone(), changed.clone()));
    let runtime = runtime.clone();
    controllers.add_index((vec![Api::all(client)], LABEL), volumes, place, move |tenant| {
        runtime.dependencies.changed(workload::dependency(tenant));
        changed.notify_one();
    });
}

async fn free_released(client: Client, volumes: Volumes, changed: Arc<Notify>) {
    // By claim. A namespace that has gone never comes back with the same UID.
    let mut outlived = HashSet::new();
    loop {
        let all = volumes.parents().into_iter().flat_map(|tenant| volumes.of(&tenant));
        for volume in all.filter(|volume| volume.metadata.deletion_timestamp.is_none()) {
            let released = Protection::read(&volume).filter(|it| it.is_released(&volume));
            let Some(protection) = released.filter(|it| !outlived.contains(&it.claim_uid)) else { continue };
            match free_if_deliberate(&client, &volume, &protection).await {
                Ok(true) => {}
                Ok(false) => drop(outlived.insert(protection.claim_uid)),
                Err(error) => tracing::debug!(volume = volume.name_any(), ?error, "cannot free a volume yet"),
            }
        }
        tokio::time::timeout(RETRY, changed.notified()).await.ok();
    }
}

/// Asks the server: Kubernetes marks a namespace as deleted before it deletes the claims in it.
async fn free_if_deliberate(client: &Client, volume: &PersistentVolume, protection: &Protection) -> Result<bool> {
    let namespace = Api::<Namespace>::all(client.clone()).get_metadata_opt(&protection.namespace).await;
    let namespace = namespace.map_err(failed_to(format!("read Namespace {}", protection.namespace)))?;
    if !protection.has_namespace(namespace.as_ref().map(|it| &it.metadata)) {
        return Ok(false);
    }
    VolumePatch::new(volume, protection.removal()).send(client).await?;
    tracing::info!(volume = volume.name_any(), "its claim was deleted, so it has its own reclaim policy again");
    Ok(true)
}

/// A change to exactly the version that was read.
#[derive(Clone, Debug, PartialEq)]
pub struct VolumePatch {
    pub name: String,
    pub patch: Value,
}

impl VolumePatch {
    pub fn new(volume: &PersistentVolume, mut patch: Value) -> Self {
        patch["metadata"]["resourceVersion"] = volume.resource_version().into();
        Self { name: volume.name_any(), patch }
    }

    pub async fn send(&self, client: &Client) -> Result<()> {
        let api = Api::<PersistentVolume>::all(client.clone());
        let written = api.patch_metadata(&self.name, &patch_params(), &Patch::Merge(&self.patch)).await;
        written.map(drop).map_err(failed_to(format!("change volume {}", self.name)))
    }
}
