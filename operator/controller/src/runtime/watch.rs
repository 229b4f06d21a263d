//! Watches: our own kinds into stores, and everything else into wake-ups only.

use std::collections::HashSet;
use std::fmt::Debug;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use futures::stream::BoxStream;
use futures::{FutureExt, StreamExt, TryStreamExt};
use k8s_openapi::NamespaceResourceScope;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{ConfigMap, Namespace, PersistentVolumeClaim, Pod, Secret, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{ApiResource, DynamicObject};
use kube::core::PartialObjectMeta;
use kube::runtime::WatchStreamExt;
use kube::runtime::reflector::{Store, store::Writer};
use kube::runtime::utils::Backoff;
use kube::runtime::watcher::{self, DefaultBackoff, Event};
use kube::{Api, Resource, ResourceExt};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use tenantry_api::keys;

use super::context::Context;
use super::decode::{PRUNED, count_values, decode, mark_if_pruned};
use super::managed::{Key, Managed};
use super::topics::Topic;

/// Even metadata can hold a whole Secret, in the annotation of client-side apply, so lists come in small pages.
const PAGE_SIZE: u32 = 25;

/// The API server ends a watch after this many seconds, even a silent one.
const WATCH_SECONDS: u32 = 120;
/// A call that has been silent for longer is lost. Below the liveness limit, so that a hung list is tried again first.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 10);

/// One kind's store, fed by one watch for each watched namespace.
pub struct Cache<K: Managed>(Arc<Mutex<Writer<K>>>);

impl<K: Managed> Cache<K> {
    pub fn new() -> Self {
        let mut writer = Writer::default();
        // Relists are merged object by object below, since several watches share the store.
        writer.apply_watcher_event(&Event::Init);
        writer.apply_watcher_event(&Event::InitDone);
        Self(Arc::new(Mutex::new(writer)))
    }

    pub fn reader(&self) -> Store<K> {
        self.0.lock().as_reader()
    }

    /// Starts the watches, and returns once each has listed.
    pub async fn fill(&self, context: &Arc<Context>) {
        let resource = ApiResource::erase::<K>(&());
        let started = scopes(context).into_iter().map(|namespace| {
            let api = match &namespace {
                Some(namespace) => Api::namespaced_with(context.client.clone(), namespace, &resource),
                None => Api::all_with(context.client.clone(), &resource),
            };
            let (listed, wait) = tokio::sync::oneshot::channel();
            let events = events(api, watcher::Config::default().page_size(100));
            tokio::spawn(Self(self.0.clone()).follow(context.clone(), namespace, events, listed));
            wait
        });
        join_all(started.collect::<Vec<_>>()).await;
    }

    async fn follow(
        self,
        context: Arc<Context>,
        namespace: Option<String>,
        mut events: BoxStream<'static, Event<DynamicObject>>,
        listed: tokio::sync::oneshot::Sender<()>,
    ) {
        let (mut listed, mut unlisted) = (Some(listed), HashSet::new());
        // A deletion must not be seen before the successor that a later page of the list holds.
        let mut deleting = Vec::new();
        while let Some(event) = events.next().await {
            match event {
                Event::Init => {
                    deleting.clear();
                    let known = self.reader().state().into_iter().map(|object| Key::of(&*object));
                    unlisted =
                        known.filter(|key| namespace.as_deref().is_none_or(|only| *key.namespace == *only)).collect();
                }
                Event::InitApply(object) => {
                    let (terminating, key) = (object.metadata.deletion_timestamp.is_some(), Key::of(&object));
                    unlisted.remove(&key);
                    match terminating {
                        true => deleting.push((key, read(object))),
                        false => self.replace(&context, key, read(object)),
                    }
                }
                Event::Apply(object) => self.replace(&context, Key::of(&object), read(object)),
                Event::Delete(object) => self.replace(&context, Key::of(&object), None),
                Event::InitDone => {
                    std::mem::take(&mut deleting).into_iter().for_each(|(key, new)| self.replace(&context, key, new));
                    std::mem::take(&mut unlisted).into_iter().for_each(|key| self.replace(&context, key, None));
                    listed.take().map(|listed| listed.send(()));
                }
            }
        }
    }

    fn replace(&self, context: &Context, key: Key, mut new: Option<K>) {
        let old = K::cached(&context.stores, &key);
        if let Some(new) = &mut new {
            remember_orphaning(old.as_deref(), new);
            notice_pruning(old.as_deref(), new);
        }
        let (before, after) = (old.as_deref().and_then(K::claimant), new.as_ref().and_then(K::claimant));
        let edited = old.as_deref().map(intent) != new.as_ref().map(intent);
        let gone = old.as_ref().is_some_and(|old| old.meta().uid != new.as_ref().and_then(ResourceExt::uid));
        let settled = old.as_deref().map(K::is_usable) != new.as_ref().map(K::is_usable);
        // The store first, so that whoever finds a claimant finds its resource.
        match (new, old) {
            (Some(new), _) => self.0.lock().apply_watcher_event(&Event::Apply(new)),
            (None, Some(old)) => self.0.lock().apply_watcher_event(&Event::Delete(Arc::unwrap_or_clone(old))),
            (None, None) => {}
        }
        context.claims.update(before.as_ref(), after.clone());
        if gone {
            context.forget(&(K::KIND, key.clone()));
        }
        if before != after {
            before.iter().chain(&after).for_each(|each| context.topics.publish(Topic::Claim(&each.claim)));
        }
        if edited || settled || before != after {
            context.topics.publish(Topic::Resource(K::KIND, &key));
        }
        if edited {
            context.topics.wake(K::KIND, key);
        }
    }
}

fn read<K: Managed>(object: DynamicObject) -> Option<K> {
    let key = Key::of(&object);
    let report = |fault: &String| {
        tracing::error!(kind = %K::KIND, resource = %key, "cannot read it: {fault}");
    };
    decode(object).inspect_err(report).ok()
}

/// An annotation that exists only in the store: the resource was deleted with `--cascade=orphan`.
pub const ORPHANED: &str = "orphaned";

/// The garbage collector removes its finalizer at once, often before a pass has seen it.
fn remember_orphaning<K: Resource>(old: Option<&K>, new: &mut K) {
    let known = old.is_some_and(|old| old.uid() == new.uid() && old.annotations().contains_key(ORPHANED));
    if known || new.finalizers().iter().any(|finalizer| finalizer == "orphan") {
        new.annotations_mut().insert(ORPHANED.into(), String::new());
    }
}

/// Asks the last version in the store too, since the oldest CRDs also prune the count from status.
fn notice_pruning<K: Managed>(old: Option<&K>, new: &mut K) {
    let count_in_status = |object: &K| {
        let mut status = object.stored_status()?.clone();
        let progress = K::progress(&mut status);
        Some((progress.observed_generation, progress.observed_values?))
    };
    let old = old.filter(|old| old.uid() == new.uid() && old.meta().generation == new.meta().generation);
    let in_store = old.and_then(|old| {
        let still_pruned = old.annotations().contains_key(PRUNED);
        Some((old.meta().generation?, count_values(old) + usize::from(still_pruned)))
    });
    let seen = count_in_status(new).into_iter().chain(in_store);
    mark_if_pruned(new, seen);
}

/// What a user can change about an object. Our own writes of status and finalizers leave it alone.
fn intent<K: Resource>(object: &K) -> u64 {
    let meta = object.meta();
    super::hash::fingerprint(&(&meta.uid, meta.generation, meta.deletion_timestamp.is_some(), &meta.annotations))
}

/// Turns changes to everything that passes depend on into wake-ups. Nothing is stored.
pub async fn dependencies(context: &Context) {
    let everything = watcher::Config::default().page_size(PAGE_SIZE);
    let mut watches = vec![
        metadata::<Secret>(context, &everything, |c, secret| c.topics.publish(Topic::Secret(&Key::of(secret)))).boxed(),
        metadata::<ConfigMap>(context, &everything, |c, map| c.topics.publish(Topic::ConfigMap(&Key::of(map)))).boxed(),
        children::<Pod>(context).boxed(),
        children::<PersistentVolumeClaim>(context).boxed(),
        children::<StatefulSet>(context).boxed(),
        children::<Service>(context).boxed(),
        children::<PodDisruptionBudget>(context).boxed(),
    ];
    if context.settings.is_cluster_wide() {
        let api = Api::<PartialObjectMeta<Namespace>>::all(context.client.clone());
        let changes = events(api, everything.clone()).filter_map(|event| async { touched(event) });
        watches.push(
            changes.for_each(|it| async move { context.topics.publish(Topic::Namespace(&it.name_any())) }).boxed(),
        );
    }
    join_all(watches).await;
}

async fn children<K>(context: &Context)
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Send + Sync + 'static,
{
    let ours = watcher::Config::default().labels(&format!("{}={}", keys::MANAGED_BY, keys::MANAGER));
    metadata::<K>(context, &ours, |context, child| {
        if let Some(tenant) = child.labels().get(keys::TENANT).or(child.labels().get(keys::HELPER_OF)) {
            context.topics.publish(Topic::Children(&Key::of(child).beside(tenant)));
        }
    })
    .await;
}

async fn metadata<K>(context: &Context, config: &watcher::Config, changed: fn(&Context, &PartialObjectMeta<K>))
where
    K: Resource<DynamicType = (), Scope = NamespaceResourceScope> + Clone + Debug + Send + Sync + 'static,
{
    let api = |namespace: Option<String>| match namespace {
        Some(namespace) => Api::namespaced(context.client.clone(), &namespace),
        None => Api::all(context.client.clone()),
    };
    let streams = scopes(context).into_iter().map(|namespace| events(api(namespace), config.clone()));
    let mut all = futures::stream::select_all(streams);
    while let Some(event) = all.next().await {
        touched(event).inspect(|object| changed(context, object));
    }
}

pub fn touched<K>(event: Event<K>) -> Option<K> {
    match event {
        Event::Apply(object) | Event::InitApply(object) | Event::Delete(object) => Some(object),
        Event::Init | Event::InitDone => None,
    }
}

/// Where to watch: in each watched namespace, or once for all.
fn scopes(context: &Context) -> Vec<Option<String>> {
    match context.settings.is_cluster_wide() {
        true => vec![None],
        false => context.settings.namespaces.iter().cloned().map(Some).collect(),
    }
}

pub fn events<K>(api: Api<K>, config: watcher::Config) -> BoxStream<'static, Event<K>>
where
    K: Resource + Clone + Debug + DeserializeOwned + Send + 'static,
{
    // A watched namespace that was deleted took its Role along. It counts as empty, or it would hold up all others.
    let namespaced = api.namespace().is_some();
    let stand_in = move |error| match error {
        watcher::Error::InitialListFailed(kube::Error::Api(status)) if namespaced && status.code == 403 => {
            Some(Event::InitDone)
        }
        _ => None,
    };
    let path = api.resource_url().to_owned();
    kube::runtime::watcher(api, config.timeout(WATCH_SECONDS))
        .backoff(SteadyBackoff::default())
        .inspect_err(move |error| tracing::warn!(%path, %error, "a watch failed and is retried"))
        .filter_map(move |event| async move { event.map_or_else(stand_in, Some) })
        .boxed()
}

/// kube's backoff starts over at any event, and each retry of a list is one. This does so after two quiet minutes only.
#[derive(Default)]
struct SteadyBackoff(DefaultBackoff);

impl Iterator for SteadyBackoff {
    type Item = Duration;

    fn next(&mut self) -> Option<Duration> {
        self.0.next()
    }
}

impl Backoff for SteadyBackoff {
    fn reset(&mut self) {}
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use tenantry_api::TenantBucket;

    use super::*;
    use crate::process::metrics::Metrics;
    use crate::runtime::context::{Settings, Stores};
    use crate::runtime::topics::Topics;

    #[tokio::test]
    async fn a_relist_shows_a_deletion_only_after_every_possible_successor() {
        let (buckets, (topics, [_, mut woken, ..])) = (Cache::<TenantBucket>::new(), Topics::new(Arc::default()));
        let stores = Stores {
            tenants: Cache::new().reader(),
            buckets: buckets.reader(),
            users: Cache::new().reader(),
            groups: Cache::new().reader(),
            policies: Cache::new().reader(),
            volumes: Writer::default().as_reader(),
        };
        let settings = Settings::default();
        let client = kube::Client::new(axum::Router::new(), "n");
        let context = Arc::new(Context::new(client, settings, stores, topics, Arc::new(Metrics::new())));
        let listed = |name: &str, deleted: Option<&str>| {
            let metadata = json!({"namespace": "n", "name": name, "uid": name, "deletionTimestamp": deleted});
            let bucket = json!({"metadata": metadata, "spec": {"tenantRef": {"name": "t"}}});
            Event::InitApply(serde_json::from_value(bucket).unwrap())
        };
        let old = || listed("old", Some("2027-01-01T00:00:00Z"));
        // The first list breaks off.
        let events = [Event::Init, old(), Event::Init, old(), listed("successor", None), Event::InitDone];
        let events = futures::stream::iter(events).boxed();
        buckets.follow(context, None, events, tokio::sync::oneshot::channel().0).await;
        let order: Vec<_> = std::iter::from_fn(|| woken.try_recv().ok()).map(|key| key.name.to_string()).collect();
        assert_eq!(order, ["successor", "old"]);
    }

    #[test]
    fn a_list_that_keeps_failing_is_tried_ever_less_often() {
        let mut backoff = SteadyBackoff::default();
        let delays = [(); 8].map(|()| {
            backoff.reset();
            backoff.next().unwrap().as_secs()
        });
        assert!(delays[0] < 2 && (29..=60).contains(&delays[7]), "{delays:?}");
    }
}
