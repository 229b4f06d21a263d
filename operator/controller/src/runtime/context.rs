//! What all passes share.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use k8s_openapi::api::core::v1::PersistentVolume;
use kube::runtime::reflector::Store;
use parking_lot::Mutex;
use tenantry_api::{Tenant, TenantBucket, TenantGroup, TenantPolicy, TenantUser};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::claims::Claims;
use super::connection::Connections;
use super::managed::{Key, Kind};
use super::pass::Memory;
use super::topics::{Subscriber, Topics};
use crate::process::metrics::Metrics;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Empty means all.
    pub namespaces: Vec<String>,
    pub cluster_domain: String,
    pub default_image: String,
    /// The operator's own image, which helper pods run to look at drives.
    pub own_image: Option<String>,
    pub identity: String,
    pub protect_volumes: bool,
}

impl Settings {
    /// Whether the operator may read cluster-scoped kinds.
    pub fn is_cluster_wide(&self) -> bool {
        self.namespaces.is_empty()
    }

    pub fn protects_volumes(&self) -> bool {
        self.protect_volumes && self.is_cluster_wide()
    }

    pub fn watches(&self, namespace: &str) -> bool {
        self.is_cluster_wide() || self.namespaces.iter().any(|watched| watched == namespace)
    }
}

pub struct Stores {
    pub tenants: Store<Tenant>,
    pub buckets: Store<TenantBucket>,
    pub users: Store<TenantUser>,
    pub groups: Store<TenantGroup>,
    pub policies: Store<TenantPolicy>,
    /// Only the protected ones.
    pub volumes: Store<PersistentVolume>,
}

pub struct Context {
    pub client: kube::Client,
    pub settings: Settings,
    pub stores: Stores,
    pub topics: Topics,
    pub claims: Claims,
    pub connections: Connections,
    pub metrics: Arc<Metrics>,
    pub memories: Mutex<HashMap<Subscriber, Memory>>,
    /// Bounds the passes that work inside each Tenant, so that a slow one holds up only itself.
    pub tenant_slots: Slots<8>,
    /// Lets one pass at a time check and use a namespace's limits.
    pub limit_slots: Slots<1>,
}

impl Context {
    pub fn new(
        client: kube::Client,
        settings: Settings,
        stores: Stores,
        topics: Topics,
        metrics: Arc<Metrics>,
    ) -> Self {
        Self {
            client,
            settings,
            stores,
            topics,
            metrics,
            claims: Claims::default(),
            connections: Connections::default(),
            memories: Mutex::default(),
            tenant_slots: Slots::default(),
            limit_slots: Slots::default(),
        }
    }

    /// Drops all that is kept about a resource that is gone.
    pub fn forget(&self, subscriber: &Subscriber) {
        if let Some(memory) = self.memories.lock().remove(subscriber) {
            self.topics.unsubscribe(subscriber, memory.topics);
        }
        self.metrics.forget(subscriber);
        if subscriber.0 == Kind::Tenant {
            self.connections.forget(&subscriber.1);
        }
    }
}

/// `N` permits for each key. A key that nobody holds or waits for costs nothing.
#[derive(Default)]
pub struct Slots<const N: usize>(Mutex<HashMap<Key, Weak<Semaphore>>>);

impl<const N: usize> Slots<N> {
    pub async fn take(&self, key: Key) -> Option<OwnedSemaphorePermit> {
        let semaphore = {
            let mut all = self.0.lock();
            all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
                all.retain(|_, semaphore| semaphore.strong_count() > 0);
                let semaphore = Arc::new(Semaphore::new(N));
                all.insert(key, Arc::downgrade(&semaphore));
                semaphore
            })
        };
        semaphore.acquire_owned().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_busy_tenant_holds_up_only_itself() {
        let slots = Slots::<2>::default();
        let take = |tenant| slots.take(Key::new("n", tenant)).now_or_never().flatten();
        let held = [take("busy").unwrap(), take("busy").unwrap()];
        assert!(take("busy").is_none() && take("other").is_some());
        drop(held);
        assert!(take("busy").is_some());
    }
}
