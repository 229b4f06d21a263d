//! Creates, updates and deletes the Kubernetes objects that belong to a resource, and no others.

use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry, OwnerReference};
use kube::api::{
    ApiResource, DeleteParams, DynamicObject, ObjectMeta, Patch, PostParams, Preconditions, PropagationPolicy,
};
use kube::{Api, Resource};
use serde_json::{Value, json};
use tenantry_api::common::StringMap;
use tenantry_api::{Reason, keys};

use super::error::{Error, Result, failed_to, unless_gone};
use super::hash::fingerprint;
use super::managed::{Key, Kind};
use super::pass::{Pass, patch_params};
use super::topics::Topic;

/// An object as the operator wants it.
#[derive(Clone)]
pub struct Child {
    pub resource: ApiResource,
    pub name: String,
    pub labels: StringMap,
    pub annotations: StringMap,
    /// Everything beside `metadata`, such as `spec`.
    pub body: Value,
    /// It has no owner reference, so that garbage collection leaves it.
    pub outlives_owner: bool,
}

impl Child {
    pub fn new<K: Resource<DynamicType = ()>>(name: impl Into<String>, body: Value) -> Self {
        let (labels, annotations) = Default::default();
        Self {
            resource: ApiResource::erase::<K>(&()),
            name: name.into(),
            labels,
            annotations,
            body,
            outlives_owner: false,
        }
    }

    pub fn secret<K: Into<String>, V: AsRef<[u8]>>(
        name: impl Into<String>,
        data: impl IntoIterator<Item = (K, V)>,
    ) -> Self {
        let data: BTreeMap<String, String> =
            data.into_iter().map(|(key, value)| (key.into(), STANDARD.encode(value))).collect();
        Self::new::<Secret>(name, json!({"data": data}))
    }

    pub fn labelled(mut self, key: &str, value: &str) -> Self {
        self.labels.insert(key.into(), value.into());
        self
    }

    pub fn annotated(mut self, key: &str, value: &str) -> Self {
        self.annotations.insert(key.into(), value.into());
        self
    }

    /// Adds a user's labels and annotations, without displacing the operator's.
    pub fn decorated(mut self, labels: &StringMap, annotations: &StringMap) -> Self {
        self.labels = labels.clone().into_iter().chain(self.labels).collect();
        self.annotations = annotations.clone().into_iter().chain(self.annotations).collect();
        self
    }

    pub fn manifest(&self) -> Value {
        let mut manifest = self.body.clone();
        manifest["apiVersion"] = json!(self.resource.api_version);
        manifest["kind"] = json!(self.resource.kind);
        manifest["metadata"] = json!({"name": self.name, "labels": self.labels, "annotations": self.annotations});
        manifest
    }
}

pub fn label<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.labels.as_ref()?.get(key).map(String::as_str)
}

pub fn annotation<'a>(meta: &'a ObjectMeta, key: &str) -> Option<&'a str> {
    meta.annotations.as_ref()?.get(key).map(String::as_str)
}

pub fn name(meta: &ObjectMeta) -> &str {
    meta.name.as_deref().unwrap_or_default()
}

pub fn has_owner(meta: &ObjectMeta) -> bool {
    meta.owner_references.as_ref().is_some_and(|owners| !owners.is_empty())
}

pub fn is_owned_by(meta: &ObjectMeta, uid: &str) -> bool {
    meta.owner_references.iter().flatten().any(|owner| owner.uid == uid)
}

/// The value of [`keys::OWNER`] on a resource's children.
pub fn owner_mark(kind: Kind, key: &Key) -> String {
    format!("{kind}/{}", key.name)
}

fn owner_reference(kind: Kind, name: &str, uid: &str) -> OwnerReference {
    OwnerReference {
        api_version: tenantry_api::API_VERSION.into(),
        kind: kind.to_string(),
        name: name.into(),
        uid: uid.into(),
        controller: Some(true),
        block_owner_deletion: Some(true),
    }
}

impl Pass {
    /// Whether the operator made this object for this resource, or for an earlier one of the same name.
    pub fn made(&self, meta: &ObjectMeta) -> bool {
        is_owned_by(meta, self.uid()) || annotation(meta, keys::OWNER) == Some(&owner_mark(self.kind(), self.key()))
    }

    /// Fails unless the operator may write to this object.
    pub fn check_ownership(&self, kind: &str, meta: &ObjectMeta) -> Result<()> {
        let object = format!("{kind} {}", name(meta));
        if !self.made(meta) {
            let message =
                format!("{object} exists and does not belong to this {}; rename or delete one of them", self.kind());
            return Err(Reason::Conflict.because(message).into());
        }
        if meta.deletion_timestamp.is_some() || (has_owner(meta) && !is_owned_by(meta, self.uid())) {
            return Err(Reason::Starting.because(format!("waiting for the old {object} to go")).into());
        }
        Ok(())
    }

    pub async fn look_up(&mut self, resource: &ApiResource, name: &str) -> Result<Option<ObjectMeta>> {
        if resource.kind == "Secret" {
            self.depend_on(Topic::Secret(&self.key().beside(name)));
        }
        let found = unless_gone(self.dynamic(resource).get_metadata(name).await);
        Ok(found.map_err(failed_to(format!("read {} {name}", resource.kind)))?.map(|object| object.metadata))
    }

    /// Applies `child`. `listed` is its metadata if a list by label found it; if not, it is looked up by name.
    pub async fn apply_listed(&mut self, child: &Child, listed: Option<&ObjectMeta>) -> Result<ObjectMeta> {
        match listed {
            Some(live) => self.apply(child, Some(live)).await,
            None => {
                let live = self.look_up(&child.resource, &child.name).await?;
                self.apply(child, live.as_ref()).await
            }
        }
    }

    /// Applies `child` over `live`, which was just read by name, and returns its new metadata.
    pub async fn apply(&mut self, child: &Child, live: Option<&ObjectMeta>) -> Result<ObjectMeta> {
        if let Some(live) = live {
            self.check_ownership(&child.resource.kind, live)?;
        }
        // `kubectl rollout restart` is a request, not a hand edit.
        self.write(child, live, |manager| manager.starts_with("kubectl") && manager != "kubectl-rollout").await
    }

    /// Makes someone else's object ours, keeping its labels, annotations and allocated addresses.
    pub async fn seize(&mut self, child: &Child, live: &ObjectMeta) -> Result<ObjectMeta> {
        self.write(child, Some(live), |manager| manager != keys::MANAGER).await
    }

    /// Applies without the check of ownership, for claims, which are ours by their record.
    pub async fn apply_accepted(&mut self, child: &Child, live: Option<&ObjectMeta>) -> Result<ObjectMeta> {
        self.write(child, live, |_| false).await
    }

    /// Creates `child` once. Its fields are not held by the operator's applies, which may so leave out immutable ones.
    pub async fn create(&self, child: &Child) -> Result<()> {
        let (api, action) = (self.dynamic(&child.resource), format!("create {} {}", child.resource.kind, child.name));
        let object = serde_json::from_value(self.own_manifest(child));
        let params = PostParams { field_manager: Some(keys::MANAGER.into()), ..Default::default() };
        let created = async { api.create(&params, &object.map_err(kube::Error::SerdeError)?).await };
        match created.await.map_err(failed_to(action)) {
            Ok(_) | Err(Error::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }

    /// `child` with the marks that make it this resource's.
    fn own_manifest(&self, child: &Child) -> Value {
        let mut manifest = child
            .clone()
            .labelled(keys::MANAGED_BY, keys::MANAGER)
            .annotated(keys::OWNER, &owner_mark(self.kind(), self.key()))
            .manifest();
        if !child.outlives_owner {
            manifest["metadata"]["ownerReferences"] =
                json!([owner_reference(self.kind(), &self.key().name, self.uid())]);
        }
        manifest
    }

    async fn write(
        &mut self,
        child: &Child,
        live: Option<&ObjectMeta>,
        displaced: fn(&str) -> bool,
    ) -> Result<ObjectMeta> {
        let mut manifest = self.own_manifest(child);
        let (slot, wanted) = (fingerprint(&(&child.resource.kind, &child.name)), fingerprint(&manifest));
        let stamp = |meta: &ObjectMeta| fingerprint(&(wanted, &meta.resource_version));
        if let Some(live) = live.filter(|live| self.memory.applied.get(&slot) == Some(&stamp(live))) {
            return Ok(live.clone());
        }
        // Creating or adopting on behalf of a deleted owner would undo that deletion.
        if live.is_none_or(|live| !child.outlives_owner && !has_owner(live)) {
            self.confirm_current().await?;
        }
        let (api, action) = (self.dynamic(&child.resource), format!("apply {} {}", child.resource.kind, child.name));
        if let Some(live) = live {
            let mut version = live.resource_version.clone();
            if let Some(entries) = absorb(live, &child.resource.api_version, displaced) {
                let patch = Patch::Merge(json!({"metadata": {"resourceVersion": version, "managedFields": entries}}));
                let absorbed = api.patch_metadata(&child.name, &patch_params(), &patch).await;
                version = absorbed.map_err(failed_to(&action))?.metadata.resource_version;
            }
            // With a UID, the apply fails rather than re-creates an object that has just gone.
            manifest["metadata"]["uid"] = json!(live.uid);
            manifest["metadata"]["resourceVersion"] = json!(version);
        }
        let written = api.patch_metadata(&child.name, &patch_params().force(), &Patch::Apply(manifest)).await;
        let written = written.map_err(failed_to(action))?.metadata;
        self.memory.applied.insert(slot, stamp(&written));
        Ok(written)
    }

    /// Sets or removes one annotation on exactly the version that was read, and returns the new metadata.
    pub async fn annotate<K: Resource<DynamicType = ()>>(
        &self,
        meta: &ObjectMeta,
        key: &str,
        value: Option<&str>,
    ) -> Result<ObjectMeta> {
        let patch =
            Patch::Merge(json!({"metadata": {"resourceVersion": meta.resource_version, "annotations": {key: value}}}));
        let (client, namespace) = (self.context.client.clone(), meta.namespace.as_deref().unwrap_or_default());
        let api = Api::<DynamicObject>::namespaced_with(client, namespace, &ApiResource::erase::<K>(&()));
        let written = api.patch_metadata(name(meta), &patch_params(), &patch).await;
        Ok(written.map_err(failed_to(format!("annotate {} {}", K::kind(&()), name(meta))))?.metadata)
    }

    /// Leaves a child, as it was read, to `owner`. That is a resource of this kind, whose own apply sets any reference.
    pub async fn transfer<K: Resource<DynamicType = ()>>(&self, child: &ObjectMeta, owner: &ObjectMeta) -> Result<()> {
        let patch = Patch::Merge(json!({"metadata": {
            "resourceVersion": child.resource_version,
            "annotations": {keys::OWNER: owner_mark(self.kind(), &self.key().beside(name(owner)))},
            "ownerReferences": null,
        }}));
        let written =
            self.dynamic(&ApiResource::erase::<K>(&())).patch_metadata(name(child), &patch_params(), &patch).await;
        unless_gone(written)
            .map_err(failed_to(format!("hand over {} {}", K::kind(&()), name(child))))?
            .ok_or(Error::Stale)
            .map(drop)
    }

    /// Deletes exactly the object that was read, never a later one of the same name.
    pub async fn delete<K: Resource<DynamicType = ()>>(&self, meta: &ObjectMeta) -> Result<()> {
        self.delete_as(&ApiResource::erase::<K>(&()), meta, PropagationPolicy::Background).await
    }

    pub async fn delete_as(&self, resource: &ApiResource, meta: &ObjectMeta, cascade: PropagationPolicy) -> Result<()> {
        if meta.deletion_timestamp.is_some() {
            return Ok(());
        }
        let preconditions = Some(Preconditions { uid: meta.uid.clone(), resource_version: None });
        let params = DeleteParams { preconditions, propagation_policy: Some(cascade), ..Default::default() };
        let deleted = unless_gone(self.dynamic(resource).delete(name(meta), &params).await);
        match deleted.map_err(failed_to(format!("delete {} {}", resource.kind, name(meta)))) {
            Ok(_) | Err(Error::Stale) => Ok(()),
            Err(error) => Err(error),
        }
    }
}

/// Server-side apply removes only fields that its own manager holds. This moves the `spec` and `data` fields of
/// displaced managers to ours, so that the next apply removes what was added by hand. `None` if there are none.
fn absorb(live: &ObjectMeta, api_version: &str, displaced: fn(&str) -> bool) -> Option<Vec<ManagedFieldsEntry>> {
    let mut entries = live.managed_fields.clone()?;
    let mut taken = json!({});
    for entry in entries.iter_mut().filter(|entry| entry.manager.as_deref().is_some_and(displaced)) {
        let Some(FieldsV1(Value::Object(fields))) = &mut entry.fields_v1 else { continue };
        for section in ["f:spec", "f:data"] {
            fields.remove(section).into_iter().for_each(|held| unite(&mut taken[section], held));
        }
    }
    if taken == json!({}) {
        return None;
    }
    let is_ours = |entry: &ManagedFieldsEntry| {
        entry.manager.as_deref() == Some(keys::MANAGER) && entry.operation.as_deref() == Some("Apply")
    };
    let ours = entries.extract_if(.., |entry| is_ours(entry)).next();
    ours.and_then(|entry| entry.fields_v1).into_iter().for_each(|held| unite(&mut taken, held.0));
    entries.push(ManagedFieldsEntry {
        api_version: Some(api_version.into()),
        manager: Some(keys::MANAGER.into()),
        operation: Some("Apply".into()),
        fields_type: Some("FieldsV1".into()),
        fields_v1: Some(FieldsV1(taken)),
        ..Default::default()
    });
    Some(entries)
}

fn unite(set: &mut Value, other: Value) {
    match (set, other) {
        (Value::Object(set), Value::Object(other)) => {
            other.into_iter().for_each(|(key, fields)| unite(set.entry(key).or_insert(Value::Null), fields));
        }
        (set, other) => *set = other,
    }
}
