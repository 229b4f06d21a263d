//! What is known about servers that have just started. The Tenant's reconciler says how to ask them, and the serving
//! reconciler says what they answered.
//!
//! A server starts as soon as it reaches half of the drives, and looks for the rest only every 15 seconds.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use tenantry_api::Outcome;
use tenantry_api::tenant::Pool;
use tenantry_minio::Credentials;
use tenantry_runtime::NamespacedName;

use super::names::Names;
use super::pod::ServerPod;

/// For how long a pod that is not ready is asked about its drives.
const ASKED_FOR: SignedDuration = SignedDuration::from_secs(60);

/// How to call each server of a Tenant that has several.
#[derive(PartialEq)]
pub struct Peers {
    pub names: Names,
    pub pools: Vec<Pool>,
    /// By pool: the hash on the pods that take `root`.
    pub hashes: BTreeMap<String, String>,
    pub root: Credentials,
    /// Empty without HTTPS.
    pub ca: String,
    pub https: bool,
}

#[derive(Clone, Default, PartialEq)]
pub struct Startup {
    pub peers: Option<Arc<Peers>>,
    /// The IDs of the containers that have found every drive, and need no more asking.
    pub all_online: BTreeSet<String>,
    /// Why a pod could not be labelled, for the Tenant's status.
    pub label_failure: Option<Outcome>,
}

#[derive(Default)]
pub struct Startups(Mutex<HashMap<NamespacedName, Startup>>);

impl Startups {
    pub fn get(&self, tenant: &NamespacedName) -> Startup {
        self.0.lock().get(tenant).cloned().unwrap_or_default()
    }

    /// Returns whether `change` made a difference.
    pub fn update(&self, tenant: &NamespacedName, change: impl FnOnce(&mut Startup)) -> bool {
        let mut all = self.0.lock();
        let before = all.remove(tenant).unwrap_or_default();
        let mut after = before.clone();
        change(&mut after);
        let differs = before != after;
        all.extend((after != Startup::default()).then(|| (tenant.clone(), after)));
        differs
    }
}

pub fn settled_by(server: &ServerPod, time: Timestamp) -> bool {
    server.settles_at().is_some_and(|settled| settled <= time)
}

/// Whether `server` joined a peer that had settled, and that can take its requests.
pub fn is_rejoining(server: &ServerPod, all: &[ServerPod], now: Timestamp) -> bool {
    let joined = server.changed.filter(|_| server.ready).unwrap_or(now);
    all.iter().any(|other| other.peers == server.peers && settled_by(other, joined))
}

pub fn is_running(server: &ServerPod) -> bool {
    server.launched && !server.terminating && server.failure.is_none()
}

/// Whether `server` started together with its peers, so recently that it may lack drives.
pub fn is_in_doubt(server: &ServerPod, all: &[ServerPod], now: Timestamp) -> bool {
    let recent = server.changed.is_some_and(|changed| now.duration_since(changed) < ASKED_FOR);
    is_running(server) && recent && !settled_by(server, now) && !is_rejoining(server, all, now)
}
