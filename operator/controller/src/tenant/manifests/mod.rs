//! Builds a Tenant's objects from plain values.

pub mod helper;
mod merge;
pub mod network;
pub mod pod;
pub mod secrets;
pub mod workload;

use tenantry_api::keys;

use super::names::Names;
use crate::runtime::children::Child;

fn of_tenant(child: Child, names: &Names) -> Child {
    child.labelled(keys::TENANT, &names.tenant)
}

#[cfg(test)]
mod tests;
