//! Creates, updates and deletes the Kubernetes objects that belong to a resource, and no others.

use kube::api::{ApiResource, DeleteParams, DynamicObject, ObjectMeta, Patch, PostParams, Preconditions};
use kube::{Api, Resource};
use serde_json::{Value, json};
use tenantry_api::keys;

use crate::child::{Apply, Child, Delete, Permit};
use crate::error::{Error, Failure, Result, failed_to, unless_gone};
use crate::field_ownership::take_field_ownership;
use crate::meta::{has_owner, name};
use crate::{ReconcileContext, patch_params};

impl ReconcileContext {
    /// Returns the object's new metadata.
    pub async fn apply(&mut self, Apply { child, permit, expected }: &Apply) -> Result<ObjectMeta> {
        self.forget_secret(&self.name().with_name(&child.name));
        let live = match expected {
            // The plan has only just asked the API server.
            Some(None) if !self.caches_reads => None,
            _ => self.look_up(&child.resource, &child.name).await?,
        };
        if let Some(live) = &live {
            if *permit == Permit::Owned {
                self.owner.check(&child.resource.kind, live)?;
            }
            if self.cache.applied.contains(child, live) {
                return Ok(live.clone());
            }
        }
        let version = live.as_ref().and_then(|live| live.resource_version.clone());
        if expected.as_ref().is_some_and(|expected| *expected != version) {
            return Err(Error::Outdated { object: format!("{child:?}") });
        }
        // Creating or adopting on behalf of a deleted owner would undo that deletion.
        if live.as_ref().is_none_or(|live| !child.outlives_owner && !has_owner(live)) {
            self.confirm_current().await?;
        }
        let written = self.write(child, live.as_ref(), *permit).await.map_err(failed_to(format!("apply {child:?}")))?;
        self.cache.applied.insert(child, &written);
        Ok(written)
    }

    async fn write(&self, child: &Child, live: Option<&ObjectMeta>, permit: Permit) -> kube::Result<ObjectMeta> {
        let displaced: fn(&str) -> bool = match permit {
            // `kubectl rollout restart` is a request, not a hand edit.
            Permit::Owned => |manager| manager.starts_with("kubectl") && manager != "kubectl-rollout",
            Permit::Adopt => |manager| manager != keys::MANAGER,
            Permit::Accepted => |_| false,
        };
        let (api, mut manifest) = (self.dynamic(&child.resource), self.owner.manifest(child));
        if let Some(live) = live {
            let mut version = live.resource_version.clone();
            if let Some(entries) = take_field_ownership(live, &child.resource.api_version, displaced) {
                let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version, "managedFields": entries}}));
                version = api.patch_metadata(&child.name, &patch_params(), &patch).await?.metadata.resource_version;
            }
            // With a UID, the apply fails rather than re-creates an object that has just gone.
            manifest["metadata"]["uid"] = json!(live.uid);
            manifest["metadata"]["resourceVersion"] = json!(version);
        }
        Ok(api.patch_metadata(&child.name, &patch_params().force(), &Patch::Apply(manifest)).await?.metadata)
    }

    /// Creates `child` unless it exists. Later applies do not hold its fields, and so may leave out immutable ones.
    pub async fn create(&self, child: &Child) -> Result<()> {
        let (api, object) = (self.dynamic(&child.resource), serde_json::from_value(self.owner.manifest(child)));
        let params = PostParams { field_manager: Some(keys::MANAGER.into()), ..Default::default() };
        let created = async { api.create(&params, &object.map_err(kube::Error::SerdeError)?).await };
        unless_conflict(created.await.map_err(failed_to(format!("create {child:?}"))))
    }

    /// Merges `changes` into the metadata of exactly the version that was read, and returns the new metadata.
    pub async fn patch_metadata<K: Resource<DynamicType = ()>>(
        &self,
        live: &ObjectMeta,
        mut changes: Value,
    ) -> Result<ObjectMeta> {
        if let Some(version) = &live.resource_version {
            changes["resourceVersion"] = json!(version);
        }
        let (client, namespace) = (self.runtime.client.clone(), live.namespace.as_deref().unwrap_or_default());
        let api = Api::<DynamicObject>::namespaced_with(client, namespace, &ApiResource::erase::<K>(&()));
        let (object, patch) = (format!("{} {}", K::kind(&()), name(live)), Patch::Merge(json!({"metadata": changes})));
        let written = unless_gone(api.patch_metadata(name(live), &patch_params(), &patch).await);
        Ok(written.map_err(failed_to(format!("annotate {object}")))?.ok_or(Error::Outdated { object })?.metadata)
    }

    pub async fn delete(&self, Delete { resource, name, uid, cascade }: &Delete) -> Result<()> {
        let preconditions = Some(Preconditions { uid: uid.clone(), resource_version: None });
        let params = DeleteParams { preconditions, propagation_policy: Some(cascade.clone()), ..Default::default() };
        let deleted = unless_gone(self.dynamic(resource).delete(name, &params).await);
        unless_conflict(deleted.map_err(failed_to(format!("delete {} {name}", resource.kind))))
    }
}

fn unless_conflict<T>(result: Result<T>) -> Result<()> {
    match result {
        Err(error) if !error.is_conflict() => Err(error),
        _ => Ok(()),
    }
}
