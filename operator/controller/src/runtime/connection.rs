//! How to reach each Tenant. Its own reconciler finds out, and the kinds inside it look it up.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tenantry_minio::{Client, Credentials};

use super::hash::HashKey;
use super::managed::Key;

/// Everything that decides how a Tenant is reached, and what its clients are told.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub endpoint: String,
    pub root: Credentials,
    pub region: String,
    /// Empty without TLS.
    pub ca: String,
}

/// A Tenant that serves.
pub struct Connection {
    pub client: Client,
    pub address: Address,
    pub deployment_id: String,
    pub target_arns: Vec<String>,
    /// Derives the keys of the operator's own users in this Tenant.
    pub key: HashKey,
    /// When the servers will have found each other's drives again after their last start or stop.
    pub steady_at: Option<jiff::Timestamp>,
    /// A server or a drive is offline, and misses what is deleted now.
    pub lacks_drive: bool,
}

impl Connection {
    /// Until then, a server that lacks some of its peers' drives reports a deletion that those drives later undo.
    pub fn unsteady_until(&self, now: jiff::Timestamp) -> Option<jiff::Timestamp> {
        self.steady_at.filter(|time| *time > now)
    }
}

#[derive(Clone)]
pub enum Reach {
    /// No pass has looked yet.
    Unknown,
    Down,
    Up(Arc<Connection>),
}

#[derive(Default)]
pub struct Connections(Mutex<HashMap<Key, Reach>>);

impl Connections {
    pub fn get(&self, tenant: &Key) -> Reach {
        self.0.lock().get(tenant).cloned().unwrap_or(Reach::Unknown)
    }

    /// Returns whether the Tenant's contents should look again. An outage alone does not wake them: a short
    /// restart would otherwise rewrite the status of every one, twice.
    pub fn set(&self, tenant: &Key, connection: Option<Connection>) -> bool {
        let new = connection.map_or(Reach::Down, |connection| Reach::Up(Arc::new(connection)));
        match (self.0.lock().insert(tenant.clone(), new.clone()), new) {
            (Some(Reach::Up(old)), Reach::Up(new)) => {
                (&old.address, &old.deployment_id, &old.target_arns)
                    != (&new.address, &new.deployment_id, &new.target_arns)
            }
            (old, new) => old.is_none() || matches!(new, Reach::Up(_)),
        }
    }

    pub fn forget(&self, tenant: &Key) {
        self.0.lock().remove(tenant);
    }
}
