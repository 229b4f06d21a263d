//! The finalizer, with the dependent that shows `--cascade=orphan`.
//!
//! Kubernetes keeps no trace of that choice on the deleted object: it only takes the owner reference off the dependents.
//! So each resource with a cleanup has one. It is a ControllerRevision, which usual quotas and `edit` do not reach.

use k8s_openapi::api::apps::v1::ControllerRevision;
use kube::api::{ApiResource, ObjectMeta};
use serde_json::json;
use tenantry_api::keys;

use crate::runtime::children::{Child, is_owned_by};
use crate::runtime::error::Result;
use crate::runtime::pass::Pass;
use crate::runtime::watch::ORPHANED;

fn dependent_name(pass: &Pass) -> String {
    format!("tenantry-{}", pass.uid())
}

async fn dependent(pass: &mut Pass) -> Result<Option<ObjectMeta>> {
    pass.look_up(&ApiResource::erase::<ControllerRevision>(&()), &dependent_name(pass)).await
}

pub async fn set(pass: &mut Pass, wanted: bool) -> Result<()> {
    let present = pass.has_finalizer(keys::FINALIZER);
    if wanted && !pass.memory.has_dependent {
        if !present || dependent(pass).await?.is_none() {
            pass.create(&Child::new::<ControllerRevision>(dependent_name(pass), json!({"revision": 1, "data": {}})))
                .await?;
        }
        pass.memory.has_dependent = true;
    }
    // The dependent comes first and goes last, or a crash in between would leave a cleanup that cannot be called off.
    pass.set_finalizer(wanted).await?;
    if present && !wanted {
        pass.memory.has_dependent = false;
        if let Some(dependent) = dependent(pass).await? {
            pass.delete::<ControllerRevision>(&dependent).await?;
        }
    }
    Ok(())
}

/// The store knows it first, while the garbage collector has yet to reach the dependent.
pub async fn is_orphaned(pass: &mut Pass) -> Result<bool> {
    Ok(pass.annotation(ORPHANED).is_some() || dependent(pass).await?.is_some_and(|it| !is_owned_by(&it, pass.uid())))
}
