//! One pass over one resource, and the writes that it may make to that resource.

use std::any::Any;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::core::v1::ObjectReference;
use k8s_openapi::api::events::v1::Event;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use kube::api::{ApiResource, DynamicObject, ObjectMeta, Patch, PatchParams, PostParams};
use kube::{Api, Resource};
use serde::Serialize;
use serde_json::{Value, json};
use tenantry_api::common::CommonStatus;
use tenantry_api::{Reason, condition, keys};

use super::context::Context;
use super::error::{Error, Result, failed_to, unless_gone};
use super::managed::{Key, Kind, Managed};
use super::topics::{Subscriber, Topic};

/// What is kept between a resource's passes. All of it may be lost at any time.
#[derive(Default)]
pub struct Memory {
    pub uid: String,
    pub topics: Vec<u64>,
    /// Passes in a row that ended in a failed call.
    pub failures: u32,
    /// Versions that our own writes have replaced, which the store may still show.
    pub superseded: Vec<String>,
    /// For each child, the hash of what was applied together with the version that it got.
    pub applied: BTreeMap<u64, u64>,
    /// The dependent that shows `--cascade=orphan` is known to exist.
    pub has_dependent: bool,
    /// The kind's own notes.
    notes: Option<Box<dyn Any + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Severity {
    Normal,
    Warning,
}

pub struct Pass {
    pub context: Arc<Context>,
    pub subscriber: Subscriber,
    /// The resource's metadata, as of our last write to it.
    pub meta: ObjectMeta,
    pub now: Timestamp,
    pub memory: Memory,
    /// The soonest time that the pass asked to be repeated at.
    pub again: Option<Duration>,
    resource: ApiResource,
    stored_status: Value,
    topics: Vec<u64>,
}

impl Pass {
    pub fn begin<K: Managed>(context: &Arc<Context>, meta: &ObjectMeta, status: Option<&K::Status>) -> Self {
        let key = Key::new(meta.namespace.as_deref().unwrap_or_default(), meta.name.as_deref().unwrap_or_default());
        let subscriber = (K::KIND, key);
        let uid = meta.uid.clone().unwrap_or_default();
        let kept = context.memories.lock().remove(&subscriber).unwrap_or_default();
        let memory = if kept.uid == uid { kept } else { Memory { uid, topics: kept.topics, ..Memory::default() } };
        Self {
            context: context.clone(),
            subscriber,
            meta: meta.clone(),
            now: Timestamp::now(),
            memory,
            again: None,
            resource: ApiResource::erase::<K>(&()),
            stored_status: json!(status),
            topics: Vec::new(),
        }
    }

    /// Keeps the memory. A pass that got through also drops the subscriptions that it no longer needed.
    pub fn end(mut self, complete: bool) {
        let (unused, used): (Vec<u64>, _) =
            self.memory.topics.iter().partition(|id| complete && !self.topics.contains(id));
        self.context.topics.unsubscribe(&self.subscriber, unused);
        self.memory.topics = [used, self.topics].concat();
        self.memory.topics.sort_unstable();
        self.memory.topics.dedup();
        self.memory.topics.shrink_to_fit();
        self.context.memories.lock().insert(self.subscriber, self.memory);
    }

    pub fn kind(&self) -> Kind {
        self.subscriber.0
    }

    pub fn key(&self) -> &Key {
        &self.subscriber.1
    }

    pub fn uid(&self) -> &str {
        &self.memory.uid
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.meta.annotations.as_ref()?.get(key).map(String::as_str)
    }

    /// Runs the pass again when `topic` changes. Call it before reading.
    pub fn depend_on(&mut self, topic: Topic) {
        self.topics.push(self.context.topics.subscribe(&self.subscriber, topic));
    }

    pub fn again_within(&mut self, delay: Duration) {
        self.again = Some(self.again.map_or(delay, |sooner| sooner.min(delay)));
    }

    pub fn again_at(&mut self, time: Timestamp) {
        self.again_within(Duration::try_from(time.duration_since(self.now)).unwrap_or_default());
    }

    /// How long ago the resource was deleted.
    pub fn deleting_for(&self) -> Duration {
        let since = self.meta.deletion_timestamp.as_ref().map_or(self.now, |time| time.0);
        Duration::try_from(self.now.duration_since(since)).unwrap_or_default()
    }

    /// Takes out the notes that an earlier pass left with [`Self::keep_notes`].
    pub fn take_notes<T: Any + Default>(&mut self) -> T {
        self.memory.notes.take().and_then(|notes| notes.downcast().ok()).map_or_else(T::default, |notes| *notes)
    }

    pub fn keep_notes(&mut self, notes: impl Any + Send + Sync) {
        self.memory.notes = Some(Box::new(notes));
    }

    /// A kind in this resource's namespace.
    pub fn api<K: Resource<DynamicType = (), Scope = NamespaceResourceScope>>(&self) -> Api<K> {
        Api::namespaced(self.context.client.clone(), &self.key().namespace)
    }

    pub fn dynamic(&self, resource: &ApiResource) -> Api<DynamicObject> {
        Api::namespaced_with(self.context.client.clone(), &self.key().namespace, resource)
    }

    /// Fails unless the server still has the very resource that this pass works from.
    pub async fn confirm_current(&self) -> Result<()> {
        let live = self.dynamic(&self.resource).get_metadata_opt(&self.key().name).await;
        let live =
            live.map_err(failed_to(format!("read {} {}", self.kind(), self.key().name)))?.ok_or(Error::Stale)?.metadata;
        let identity = |meta: &ObjectMeta| (meta.uid.clone(), meta.generation, meta.deletion_timestamp.is_some());
        if identity(&live) == identity(&self.meta) { Ok(()) } else { Err(Error::Stale) }
    }

    pub fn has_finalizer(&self, name: &str) -> bool {
        self.meta.finalizers.iter().flatten().any(|each| each == name)
    }

    pub async fn set_finalizer(&mut self, wanted: bool) -> Result<()> {
        if wanted == self.has_finalizer(keys::FINALIZER) {
            return Ok(());
        }
        let others = self.meta.finalizers.iter().flatten().map(String::as_str).filter(|each| *each != keys::FINALIZER);
        let finalizers: Vec<&str> = others.chain(wanted.then_some(keys::FINALIZER)).collect();
        let patch = json!({"metadata": {"resourceVersion": self.meta.resource_version, "finalizers": finalizers}});
        let (api, patch) = (self.dynamic(&self.resource), Patch::Merge(patch));
        let written = unless_gone(api.patch_metadata(&self.key().name, &patch_params(), &patch).await);
        let written = written.map_err(failed_to("set the finalizer"))?.ok_or(Error::Stale)?.metadata;
        self.meta.finalizers = Some(finalizers.into_iter().map(str::to_owned).collect());
        self.advance(written.resource_version);
        Ok(())
    }

    /// Writes the whole status if it changed, provided that nobody else has written since we read.
    pub async fn save_status(&mut self, status: &impl Serialize) -> Result<()> {
        let status = json!(status);
        if status == self.stored_status {
            return Ok(());
        }
        let operations = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": self.meta.resource_version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        let patch =
            serde_json::from_value(operations).map_err(|error| Reason::KubernetesError.because(error.to_string()))?;
        self.patch_status(Patch::Json(patch)).await?;
        self.stored_status = status;
        Ok(())
    }

    /// Writes only the conditions, and so keeps the fields of status that could not be read.
    pub async fn save_progress(&mut self, progress: &CommonStatus) -> Result<()> {
        let patch = json!({"metadata": {"resourceVersion": self.meta.resource_version}, "status": progress});
        self.patch_status(Patch::Merge(patch)).await
    }

    async fn patch_status(&mut self, patch: Patch<Value>) -> Result<()> {
        let written = self.dynamic(&self.resource).patch_status(&self.key().name, &patch_params(), &patch).await;
        let written = unless_gone(written).map_err(failed_to("write status"))?.ok_or(Error::Stale)?;
        self.advance(written.metadata.resource_version);
        Ok(())
    }

    fn advance(&mut self, version: Option<String>) {
        if version != self.meta.resource_version {
            self.memory.superseded.extend(std::mem::replace(&mut self.meta.resource_version, version));
        }
    }

    pub fn reference(&self) -> ObjectReference {
        ObjectReference {
            api_version: Some(self.resource.api_version.clone()),
            kind: Some(self.resource.kind.clone()),
            namespace: self.meta.namespace.clone(),
            name: self.meta.name.clone(),
            uid: self.meta.uid.clone(),
            ..Default::default()
        }
    }

    pub async fn event(&self, severity: Severity, reason: &str, note: impl Into<String>) {
        self.event_on(self.reference(), severity, reason, note.into()).await;
    }

    /// Events mark changes only, so each is written as it is; kube's recorder would fold different notes into one.
    pub async fn event_on(&self, regarding: ObjectReference, severity: Severity, reason: &str, note: String) {
        tracing::info!(kind = %self.kind(), resource = %self.key(), reason, "{note}");
        let api =
            Api::<Event>::namespaced(self.context.client.clone(), regarding.namespace.as_deref().unwrap_or_default());
        let name: String = regarding.name.iter().flat_map(|name| name.chars()).take(200).collect();
        let name = format!("{}.{:x}", name.trim_end_matches(['-', '.']), Timestamp::now().as_nanosecond());
        let event = Event {
            metadata: ObjectMeta { name: Some(name), ..Default::default() },
            event_time: Some(MicroTime(Timestamp::now())),
            type_: Some(severity.to_string()),
            action: Some("Reconcile".into()),
            reason: Some(reason.into()),
            note: Some(condition::shorten(note)),
            regarding: Some(regarding),
            reporting_controller: Some(keys::MANAGER.into()),
            reporting_instance: Some(self.context.settings.identity.clone()),
            ..Default::default()
        };
        // A terminating namespace takes no Events, and that must not fail the pass.
        if let Err(error) = api.create(&PostParams::default(), &event).await {
            tracing::debug!(%error, "cannot write an Event");
        }
    }
}

pub fn patch_params() -> PatchParams {
    PatchParams { field_manager: Some(keys::MANAGER.into()), ..Default::default() }
}
