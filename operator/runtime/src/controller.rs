//! Runs reconcilers: feeds their stores and queues, and gives each reconcile a deadline, a span and a next time.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use futures::future::{BoxFuture, join_all, select_all};
use jiff::Timestamp;
use kube::Api;
use kube::api::{ApiResource, DynamicObject};
use kube::runtime::watcher;
use parking_lot::Mutex;
use tenantry_api::{Declared, Outcome, Reason};
use tokio::sync::oneshot;
use tracing::Instrument;

use crate::cache::Cache;
use crate::error::Failure;
use crate::hash::fingerprint;
use crate::plan::elapsed;
use crate::queue::{self, Queue, Requested};
use crate::report::report;
use crate::watch::{self, Mirror, Watchable};
use crate::{Dependency, Index, NamespacedName, ReconcileContext, Reconciled, Reconciler, Runtime, Store, Stored};

const RECONCILE_DEADLINE: Duration = Duration::from_secs(60);
const REPORT_DEADLINE: Duration = Duration::from_secs(15);
/// The requeue that a failed reconcile asked for can cut its backoff to this, and no further.
const SOONEST_AFTER_FAILURE: Duration = Duration::from_secs(5);

/// Everything that runs while this replica leads.
pub struct Controllers {
    runtime: Arc<Runtime>,
    first_lists: Vec<oneshot::Receiver<()>>,
    tasks: Vec<BoxFuture<'static, ()>>,
}

impl Controllers {
    pub fn new(runtime: Arc<Runtime>) -> Self {
        Self { runtime, first_lists: Vec::new(), tasks: Vec::new() }
    }

    /// Starts to watch the reconciler's kind.
    pub fn add<R: Reconciler>(&mut self, reconciler: R) {
        let (runtime, kind) = (self.runtime.clone(), R::Resource::KIND);
        // A leader that never gets its first lists is as stuck as one whose reconciles hang.
        runtime.watchdog.expect_progress(kind);
        let (queue, requests) = Queue::new(kind, runtime.watchdog.clone());
        runtime.dependencies.register(queue.clone());
        let resource = ApiResource::erase::<R::Resource>(&());
        let apis = runtime.in_scope(
            |client| Api::all_with(client, &resource),
            |client, namespace| Api::namespaced_with(client, namespace, &resource),
        );
        let (store, caches) = (runtime.store(), Mutex::default());
        let controller = Arc::new(Controller { runtime, reconciler, store, queue, caches });
        self.watch::<DynamicObject>(apis, watcher::Config::default().page_size(100), controller.clone());
        self.add_task(async move {
            controller.runtime.watchdog.progressed(kind, false);
            queue::work(requests, move |name, requested| controller.clone().next(name, requested).boxed()).await;
        });
    }

    /// Keeps `index` filled with the objects that match `labels`. `place` names an object's parent and gives what is
    /// kept of it, and `changed` is told each parent whose children have changed.
    pub fn add_index<K: Watchable, T: Clone + Send + Sync + 'static>(
        &mut self,
        (apis, labels): (Vec<Api<K>>, &str),
        index: Arc<Index<T>>,
        place: fn(K) -> Option<(NamespacedName, T)>,
        changed: impl Fn(&NamespacedName) + Send + Sync + 'static,
    ) {
        let config = watcher::Config::default().labels(labels).page_size(100);
        self.watch(apis, config, Arc::new(Indexer { index, place, changed: Box::new(changed) }));
    }

    /// `task` starts once everything has been listed, and must not end.
    pub fn add_task(&mut self, task: impl Future<Output = ()> + Send + 'static) {
        self.tasks.push(task.boxed());
    }

    fn watch<K: Watchable>(&mut self, apis: Vec<Api<K>>, config: watcher::Config, mirror: Arc<impl Mirror<K>>) {
        for api in apis {
            let ((listed, first_list), mirror) = (oneshot::channel(), mirror.clone());
            let (namespace, events) = (api.namespace().map(str::to_owned), watch::events(api, config.clone()));
            tokio::spawn(async move { watch::follow(&*mirror, namespace, events, listed).await });
            self.first_lists.push(first_list);
        }
    }

    /// Returns only if a task has stopped.
    pub async fn run(mut self) {
        // A reconcile must not take an object that is merely not listed yet for absent.
        join_all(std::mem::take(&mut self.first_lists)).await;
        tracing::info!("reconciling");
        let runtime = self.runtime.clone();
        self.add_task(async move { watch::announce_changes(&runtime).await });
        select_all(self.tasks).await;
    }
}

struct Indexer<K, T> {
    index: Arc<Index<T>>,
    place: fn(K) -> Option<(NamespacedName, T)>,
    changed: Box<dyn Fn(&NamespacedName) + Send + Sync>,
}

impl<K: 'static, T: Clone + Send + Sync + 'static> Mirror<K> for Indexer<K, T> {
    fn names(&self) -> Vec<NamespacedName> {
        self.index.names()
    }

    fn replace(&self, name: NamespacedName, object: Option<K>) {
        self.index.set(name, object.and_then(self.place)).iter().for_each(&self.changed);
    }
}

type Caches<R> = HashMap<NamespacedName, Box<(Cache, <R as Reconciler>::Cache)>>;

struct Controller<R: Reconciler> {
    runtime: Arc<Runtime>,
    reconciler: R,
    store: Arc<Store<R::Resource>>,
    queue: Queue,
    caches: Mutex<Caches<R>>,
}

impl<R: Reconciler> Mirror<DynamicObject> for Controller<R> {
    fn names(&self) -> Vec<NamespacedName> {
        self.store.names()
    }

    fn replace(&self, name: NamespacedName, object: Option<DynamicObject>) {
        let old = self.store.get(&name);
        let log =
            |cause: &String| tracing::error!(kind = R::Resource::KIND, resource = %name, "cannot read it: {cause}");
        let new = object.and_then(|object| Stored::decode(object, old.as_deref()).inspect_err(log).ok()).map(Arc::new);
        self.store.set(name.clone(), new.clone());
        if old.as_ref().is_some_and(|old| new.as_ref().is_none_or(|new| new.meta().uid != old.meta().uid)) {
            self.forget(&name);
        }
        self.reconciler.store_changed(&name, old.as_deref(), new.as_deref());
        if old.as_deref().map(intent) != new.as_deref().map(intent) {
            self.runtime.dependencies.changed(Dependency::resource::<R::Resource>(&name));
            self.queue.enqueue(name);
        }
    }
}

/// What a user can change about a resource. Our own writes of status and finalizers leave it alone.
fn intent<K: Declared>(stored: &Stored<K>) -> u64 {
    let (meta, unreadable) = (stored.meta(), stored.whole().err().map(|it| &it.cause));
    let deletion = (meta.deletion_timestamp.is_some(), stored.orphaned);
    fingerprint(&(&meta.uid, meta.generation, deletion, &meta.annotations, unreadable))
}

impl<R: Reconciler> Controller<R> {
    const KIND: &'static str = R::Resource::KIND;

    fn forget(&self, name: &NamespacedName) {
        if let Some(cache) = self.caches.lock().remove(name) {
            self.runtime.dependencies.remove(&(Self::KIND, name.clone()), cache.0.dependencies);
        }
        self.runtime.metrics.forget(Self::KIND, name);
        self.reconciler.forget(name);
    }

    /// Runs one reconcile, and returns when the next is due.
    async fn next(self: Arc<Self>, name: NamespacedName, requested: Requested) -> Option<Duration> {
        let (runtime, mut delay) = (&self.runtime, None);
        let slot = match self.store.get(&name).and_then(|stored| self.reconciler.concurrency_group(&stored)) {
            Some(group) => runtime.watchdog.wait_for_slot(Self::KIND, runtime.slots.take(group)).await,
            None => None,
        };
        requested.take();
        if let Some(stored) = self.store.get(&name) {
            let span = tracing::error_span!("reconcile", kind = Self::KIND, resource = %name);
            // Boxed, so that thousands of reconciles waiting for a slot stay small.
            delay = Some(Box::pin(self.run(&name, &stored).instrument(span)).await);
        }
        runtime.watchdog.progressed(Self::KIND, slot.is_some());
        if self.store.get(&name).is_none() {
            self.forget(&name);
            return None;
        }
        delay
    }

    async fn run(&self, name: &NamespacedName, stored: &Stored<R::Resource>) -> Duration {
        let (started, uid) = (Instant::now(), stored.meta().uid.clone().unwrap_or_default());
        let (mut cache, mut own) = *self.caches.lock().remove(name).unwrap_or_default();
        if cache.uid != uid {
            (cache, own) = (Cache { uid, dependencies: cache.dependencies, ..Cache::default() }, Default::default());
        }
        let mut context = ReconcileContext::begin(self.runtime.clone(), stored.partial(), cache, R::CACHES_READS);
        let reason = self.reconcile_and_report(&mut context, stored, &mut own).await;
        let failed = reason.is_none_or(Reason::is_failed_call);
        context.cache.retries = if failed { context.retries().saturating_add(1) } else { 0 };
        reason.inspect(|reason| self.runtime.metrics.reconciled(Self::KIND, name, *reason, started.elapsed()));
        let delay = match reason {
            None => backoff(Duration::from_millis(20), context.retries()),
            Some(_) if failed => backoff(Duration::from_millis(250), context.retries()),
            Some(_) => self.reconciler.resync(stored).mul_f64(0.8 + 0.2 * fastrand::f64()),
        };
        let soonest = if failed { SOONEST_AFTER_FAILURE } else { Duration::ZERO };
        let delay = context.requeue.map_or(delay, |asked| elapsed(Timestamp::now(), asked).max(soonest).min(delay));
        self.caches.lock().insert(name.clone(), Box::new((context.end(!failed), own)));
        delay
    }

    /// `None` asks for a requeue.
    async fn reconcile_and_report(
        &self,
        context: &mut ReconcileContext,
        stored: &Stored<R::Resource>,
        cache: &mut R::Cache,
    ) -> Option<Reason> {
        if context.meta.resource_version.as_ref().is_some_and(|seen| context.cache.superseded.contains(seen)) {
            return None;
        }
        context.cache.superseded = Vec::new();
        let mut status = stored.partial().status().cloned().unwrap_or_default();
        let reconcile = self.reconciler.reconcile(context, stored, &mut status, cache);
        let mut outcome = match tokio::time::timeout(RECONCILE_DEADLINE, reconcile).await {
            Ok(Ok(Reconciled::Report(outcome))) => outcome,
            Ok(Ok(Reconciled::Requeue)) => return None,
            Ok(Err(error)) => unless_conflict(&error)?,
            Err(_) => Reason::KubernetesError.because("the work did not finish within a minute and is taken up again"),
        };
        if let Some(unreadable) = stored.whole().err().filter(|_| !outcome.reason.is_failed_call()) {
            outcome =
                Reason::InvalidSpec.because(format!("the operator cannot read this resource: {}", unreadable.cause));
        }
        let reported = report(context, stored, status, &outcome, R::ANNOUNCES_PROGRESS);
        let failure = match tokio::time::timeout(REPORT_DEADLINE, reported).await {
            Ok(Ok(())) => return Some(outcome.reason),
            Ok(Err(error)) => unless_conflict(&error)?,
            Err(_) => Reason::KubernetesError.because("the API server did not take the status in time"),
        };
        tracing::warn!(kind = Self::KIND, resource = %context.name(), "{failure}");
        Some(Reason::KubernetesError)
    }
}

fn unless_conflict(error: &impl Failure) -> Option<Outcome> {
    if error.is_conflict() {
        tracing::debug!(%error, "requeued after a conflict");
        return None;
    }
    Some(error.outcome())
}

/// Doubles with each failure up to half a minute, less up to a half at random.
fn backoff(first: Duration, failures: u32) -> Duration {
    let full = first.saturating_mul(1 << failures.saturating_sub(1).min(16)).min(Duration::from_secs(30));
    full.mul_f64(0.5 + 0.5 * fastrand::f64())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_with_jitter_and_is_capped() {
        let first = Duration::from_millis(250);
        for (failures, most) in [(1, 250), (3, 1000), (u32::MAX, 30_000)] {
            let delays: Vec<_> = (0..20).map(|_| backoff(first, failures).as_micros()).collect();
            assert!(delays.iter().all(|delay| (most * 500..=most * 1000).contains(delay)), "{delays:?}");
            assert!(delays.iter().any(|delay| *delay != delays[0]));
        }
    }
}
