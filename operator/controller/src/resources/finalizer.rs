//! The finalizer, with the dependent that shows `--cascade=orphan`.
//!
//! Kubernetes keeps no trace of that choice on the deleted object: it only takes the owner reference off the dependents.
//! So each resource with a cleanup has one. It is a ControllerRevision, which usual quotas and `edit` do not reach.

use k8s_openapi::api::apps::v1::ControllerRevision;
use k8s_openapi::apimachinery::pkg::runtime::RawExtension;
use kube::api::{ApiResource, ObjectMeta};
use tenantry_runtime::ReconcileContext;
use tenantry_runtime::child::{Child, Delete};
use tenantry_runtime::error::Result;
use tenantry_runtime::meta::is_owned_by;

fn dependent_name(context: &ReconcileContext) -> String {
    format!("tenantry-{}", context.owner.uid)
}

async fn dependent(context: &mut ReconcileContext) -> Result<Option<ObjectMeta>> {
    context.look_up(&ApiResource::erase::<ControllerRevision>(&()), &dependent_name(context)).await
}

/// `has_dependent` remembers that the dependent exists.
pub async fn set(context: &mut ReconcileContext, has_dependent: &mut bool, wanted: bool) -> Result<()> {
    let present = context.has_finalizer();
    if wanted && !*has_dependent {
        if !present || dependent(context).await?.is_none() {
            let data = Some(RawExtension(serde_json::Map::new().into()));
            let empty = ControllerRevision { revision: 1, data, ..Default::default() };
            context.create(&Child::new(dependent_name(context), empty)).await?;
        }
        *has_dependent = true;
    }
    // The dependent comes first and goes last, or a crash in between would leave a cleanup that cannot be called off.
    context.set_finalizer(wanted).await?;
    if present && !wanted {
        *has_dependent = false;
        if let Some(delete) = dependent(context).await?.as_ref().and_then(Delete::of::<ControllerRevision>) {
            context.delete(&delete).await?;
        }
    }
    Ok(())
}

pub async fn is_orphaned(context: &mut ReconcileContext) -> Result<bool> {
    Ok(dependent(context).await?.is_some_and(|it| !is_owned_by(&it, &context.owner.uid)))
}
