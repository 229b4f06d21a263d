//! What the runtime keeps between one resource's reconciles. All of it may be lost at any time.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Secret;

use crate::child::Applied;
use crate::dependencies::{Dependency, Epoch};

#[derive(Default)]
pub struct Memory {
    pub uid: String,
    pub dependencies: Vec<Dependency>,
    /// Reconciles in a row that ended in a failed call or a requeue.
    pub retries: u32,
    /// Versions that our own writes have replaced, which the store may still show.
    pub superseded: Vec<String>,
    pub applied: Applied,
    /// Secrets and ConfigMaps as they were read, with the epoch and the resource's generation at that time.
    pub reads: BTreeMap<Dependency, Box<(Epoch, Option<i64>, Option<Secret>)>>,
}
