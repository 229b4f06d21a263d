//! What the runtime keeps between one resource's reconciles. All of it may be lost at any time.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;

use crate::child::Applied;
use crate::dependencies::{Dependency, Epoch};

#[derive(Default)]
pub struct Cache {
    pub uid: String,
    pub dependencies: Vec<Dependency>,
    /// Reconciles in a row that ended in a failed call or a requeue.
    pub retries: u32,
    /// Versions that our own writes have replaced, which the store may still show.
    pub superseded: Vec<String>,
    pub applied: Applied,
    pub reads: BTreeMap<Dependency, Box<Read>>,
}

/// A Secret or ConfigMap, with the epoch and the resource's generation at which it was read.
pub struct Read {
    pub at: (Epoch, Option<i64>),
    pub found: Option<Secret>,
}
