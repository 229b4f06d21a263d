//! Which resources are enqueued when something changes. A reconcile depends on each thing before it reads it, so no
//! change can fall in between.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use parking_lot::Mutex;
use tenantry_api::Declared;

use crate::NamespacedName;
use crate::hash::fingerprint;
use crate::queue::Queue;

/// Something that can change. It is kept as a hash: a collision costs one needless reconcile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dependency(u64);

impl Dependency {
    pub fn on(what: &str, which: &impl Hash) -> Self {
        Self(fingerprint(&(what, which)))
    }

    pub fn secret(name: &NamespacedName) -> Self {
        Self::on("Secret", name)
    }

    pub fn config_map(name: &NamespacedName) -> Self {
        Self::on("ConfigMap", name)
    }

    pub fn namespace(name: &str) -> Self {
        Self::on("Namespace", &name)
    }

    /// A resource's spec, annotations or deletion.
    pub fn resource<K: Declared>(name: &NamespacedName) -> Self {
        Self::on(K::KIND, name)
    }
}

/// A queue's name, and a resource in that queue.
pub type Dependent = (&'static str, NamespacedName);

/// Differs after every change of a dependency, so what was read under the same epoch is still current.
pub type Epoch = u64;

#[derive(Default)]
pub struct Dependencies(Mutex<Graph>);

#[derive(Default)]
struct Graph {
    /// Only what has a dependent, so an unreferenced Secret costs nothing.
    edges: HashMap<Dependency, (Epoch, HashSet<Dependent>)>,
    queues: HashMap<&'static str, Queue>,
    latest: Epoch,
    relisted: Epoch,
}

impl Dependencies {
    pub(crate) fn register(&self, queue: Queue) {
        self.0.lock().queues.insert(queue.name, queue);
    }

    pub(crate) fn add(&self, dependent: &Dependent, dependency: Dependency) -> Epoch {
        let graph = &mut *self.0.lock();
        graph.latest += 1;
        let (epoch, dependents) = graph.edges.entry(dependency).or_insert_with(|| (graph.latest, HashSet::new()));
        dependents.insert(dependent.clone());
        graph.relisted.max(*epoch)
    }

    pub(crate) fn remove(&self, dependent: &Dependent, dependencies: impl IntoIterator<Item = Dependency>) {
        let edges = &mut self.0.lock().edges;
        for dependency in dependencies {
            if edges.get_mut(&dependency).is_some_and(|(_, set)| set.remove(dependent) && set.is_empty()) {
                edges.remove(&dependency);
            }
        }
    }

    /// Enqueues every dependent.
    pub fn changed(&self, dependency: Dependency) {
        let graph = &mut *self.0.lock();
        let Some((epoch, dependents)) = graph.edges.get_mut(&dependency) else { return };
        graph.latest += 1;
        *epoch = graph.latest;
        for (queue, name) in dependents.iter() {
            graph.queues.get(queue).inspect(|queue| queue.enqueue(name.clone()));
        }
    }

    /// Starts a new epoch for everything, since a new list does not name what was deleted while the watch was down.
    pub(crate) fn relisted(&self) {
        let graph = &mut *self.0.lock();
        graph.latest += 1;
        graph.relisted = graph.latest;
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::watchdog::Watchdog;

    #[test]
    fn a_change_enqueues_its_dependents_and_the_watchdog_expects_their_reconciles() {
        let (dependencies, watchdog) = (Dependencies::default(), Arc::new(Watchdog::new(Duration::ZERO)));
        let (queue, mut requests) = Queue::new("q", watchdog.clone());
        dependencies.register(queue);
        let (name, later) = (NamespacedName::new("n", "a"), Instant::now() + Duration::from_secs(3600));
        dependencies.add(&("q", name.clone()), Dependency::secret(&name));
        dependencies.changed(Dependency::config_map(&name));
        assert_eq!((requests.try_recv().ok(), watchdog.stuck(later)), (None, None));
        dependencies.changed(Dependency::secret(&name));
        assert_eq!((requests.try_recv().ok(), watchdog.stuck(later)), (Some(name), Some("q")));
    }

    #[test]
    fn the_epoch_moves_whenever_a_change_may_have_happened() {
        let (dependencies, name) = (Dependencies::default(), NamespacedName::new("n", "a"));
        let (dependent, secret) = (("q", name.clone()), Dependency::secret(&name));
        let moves = |between: &dyn Fn()| {
            let before = dependencies.add(&dependent, secret);
            between();
            dependencies.add(&dependent, secret) != before
        };
        assert!(!moves(&|| dependencies.changed(Dependency::config_map(&name))));
        assert!(moves(&|| dependencies.changed(secret)));
        assert!(moves(&|| dependencies.relisted()));
        assert!(moves(&|| dependencies.remove(&dependent, [secret])));
    }
}
