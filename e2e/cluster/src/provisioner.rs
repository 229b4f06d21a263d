//! Gives each claim a folder at once, grows it on request, and removes it with the claim.

use std::fmt::Debug;

use anyhow::Result;
use futures::StreamExt;
use k8s_openapi::api::core::v1::{PersistentVolume, PersistentVolumeClaim};
use kube::api::{Patch, PatchParams};
use kube::runtime::{WatchStreamExt, watcher};
use kube::{Api, Client, Resource, ResourceExt};
use serde_json::{Value, json};
use xtask::paths::remove;

use crate::settings::state;

const NAME: &str = "tenantry.dev/folders";
/// Each class, and whether it is the default one, which can also expand.
const CLASSES: [(&str, bool); 2] = [("standard", true), ("fixed", false)];

pub fn classes() -> Value {
    let class = |(name, default): (&str, bool)| {
        json!({
            "apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "provisioner": NAME, "allowVolumeExpansion": default,
            "metadata": {"name": name, "annotations": {"storageclass.kubernetes.io/is-default-class": default.to_string()}},
        })
    };
    json!({"apiVersion": "v1", "kind": "List", "items": CLASSES.map(class)})
}

pub async fn run(client: Client) {
    tokio::join!(follow(&client, provide), follow(&client, reclaim));
}

async fn follow<K>(client: &Client, act: impl AsyncFn(&Client, &K) -> Result<()>)
where
    K: Resource<DynamicType = ()> + Clone + Debug + Send + serde::de::DeserializeOwned + 'static,
{
    let mut changes =
        watcher(Api::<K>::all(client.clone()), Default::default()).default_backoff().applied_objects().boxed();
    while let Some(change) = changes.next().await {
        if let Ok(object) = change
            && let Err(error) = act(client, &object).await
        {
            eprintln!("{}: {error:#}", object.name_any());
        }
    }
}

async fn provide(client: &Client, claim: &PersistentVolumeClaim) -> Result<()> {
    let (value, name) = (json!(claim), format!("pvc-{}", claim.uid().unwrap_or_default()));
    let (spec, size) = (&value["spec"], &value["spec"]["resources"]["requests"]);
    if claim.metadata.deletion_timestamp.is_some()
        || !CLASSES.iter().any(|(class, _)| spec["storageClassName"] == *class)
    {
        return Ok(());
    }
    let (volumes, params) = (Api::<PersistentVolume>::all(client.clone()), PatchParams::apply("provisioner"));
    if let Some(volume) = spec["volumeName"].as_str() {
        if value["status"]["phase"] == "Bound" && value["status"]["capacity"] != *size {
            volumes.patch(volume, &params, &Patch::Merge(json!({"spec": {"capacity": size}}))).await?;
            let claims =
                Api::<PersistentVolumeClaim>::namespaced(client.clone(), &claim.namespace().unwrap_or_default());
            claims
                .patch_status(&claim.name_any(), &params, &Patch::Merge(json!({"status": {"capacity": size}})))
                .await?;
        }
    } else if !state("volumes").join(&name).exists() {
        std::fs::create_dir(state("volumes").join(&name))?;
        let anywhere = json!([{"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "Exists"}]}]);
        let volume = json!({
            "apiVersion": "v1", "kind": "PersistentVolume",
            "metadata": {"name": name, "annotations": {"pv.kubernetes.io/provisioned-by": NAME}},
            "spec": {
                "capacity": size, "accessModes": spec["accessModes"], "storageClassName": spec["storageClassName"],
                "persistentVolumeReclaimPolicy": "Delete", "local": {"path": state("volumes").join(&name)},
                "claimRef": {"name": claim.name_any(), "namespace": claim.namespace(), "uid": claim.uid()},
                "nodeAffinity": {"required": {"nodeSelectorTerms": anywhere}},
            },
        });
        volumes.patch(&name, &params, &Patch::Apply(volume)).await?;
    }
    Ok(())
}

async fn reclaim(client: &Client, volume: &PersistentVolume) -> Result<()> {
    let value = json!(volume);
    let released = value["status"]["phase"] == "Released" && value["spec"]["persistentVolumeReclaimPolicy"] == "Delete";
    if released && volume.metadata.deletion_timestamp.is_none() {
        remove(&state("volumes").join(volume.name_any()))?;
        Api::<PersistentVolume>::all(client.clone()).delete(&volume.name_any(), &Default::default()).await?;
    }
    Ok(())
}
