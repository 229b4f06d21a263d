//! A self-service namespace can take the finalizer off its own resources. This ends the users that it leaves that way.

use kube::api::{Api, ListParams};
use tenantry_api::{Declared, TenantUser};
use tenantry_minio::Client;
use tenantry_runtime::error::failed_to;
use tenantry_runtime::{NamespacedName, Runtime};

use super::grant;
use crate::calls::Call;
use crate::error::Result;
use crate::name_ownership::{MinioName, NameOwners};

/// Every self-service user is in this group. It grants nothing, and lists them in one cheap call.
pub const SELF_SERVICE_GROUP: &str = "tenantry-guests";

/// A self-service user that no TenantUser holds.
pub struct OrphanedUser {
    pub name: String,
    /// Why it is disabled, unless it already is.
    pub note: Option<String>,
}

impl OrphanedUser {
    /// The user is never removed, since in a rebuilt cluster its resource may be yet to come.
    pub fn calls(&self) -> Vec<Call> {
        let disable = self.note.as_ref().map(|_| Call::DisableUser(self.name.clone()));
        disable.into_iter().chain([Call::RemoveMember(SELF_SERVICE_GROUP.into(), self.name.clone())]).collect()
    }
}

/// Adds to `orphaned`, which so keeps those that were found before a call failed.
pub async fn find(
    runtime: &Runtime,
    owners: &NameOwners,
    tenant: &NamespacedName,
    client: &Client,
    orphaned: &mut Vec<OrphanedUser>,
) -> Result<()> {
    for name in client.group(SELF_SERVICE_GROUP).await?.unwrap_or_default().members {
        let Some(namespace) = grant::owner(&name).filter(|it| runtime.scope.contains(it)) else { continue };
        let wanted = MinioName { kind: TenantUser::KIND, tenant: tenant.clone(), name: name.clone() };
        if owners.candidates(&wanted).iter().all(|each| !each.holds) {
            let enabled = client.user(&name).await?.is_some_and(|user| user.enabled);
            let note = if enabled { Some(explain(runtime, &name, namespace).await?) } else { None };
            orphaned.push(OrphanedUser { name, note });
        }
    }
    Ok(())
}

/// A namespace without the Role cannot be told from a deleted one. Nor may its owner keep a key by removing the Role.
async fn explain(runtime: &Runtime, user: &str, namespace: &str) -> Result<String> {
    let users = Api::<TenantUser>::namespaced(runtime.client.clone(), namespace);
    match users.list_metadata(&ListParams::default().limit(1)).await {
        Ok(_) => Ok(format!("user {user} has no TenantUser, and is disabled")),
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(format!(
            "user {user} is disabled, since the operator may not read namespace {namespace}; \
             if that still exists, restore the operator's Role and RoleBinding there"
        )),
        Err(error) => Err(failed_to(format!("list the TenantUsers of namespace {namespace}"))(error).into()),
    }
}
