//! What is kept in memory between a Tenant's reconciles.

use tenantry_minio::{Client, ServerInfo};

use super::observed::Timers;
use super::state::State;
use crate::connection::Address;

#[derive(Default)]
pub struct Cache {
    /// The state as it was last saved, from which a deleted state Secret is put back. Without it, the servers restart.
    pub state: Option<State>,
    pub timers: Timers,
    pub servers: ServerCache,
}

#[derive(Default)]
pub struct ServerCache {
    pub client: Option<(Address, Client)>,
    /// The peers hash of the servers that last served, with their `info`.
    pub info: Option<(String, ServerInfo)>,
    /// The peers hash of the servers that have been seen to decrypt the data.
    pub key_checked: Option<String>,
}
