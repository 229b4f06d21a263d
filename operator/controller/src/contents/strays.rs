//! Guests can take the finalizer off their own resources. This ends the users that they leave behind that way.

use kube::api::{Api, ListParams};
use tenantry_api::TenantUser;
use tenantry_minio::Client;

use crate::runtime::claims::Claim;
use crate::runtime::error::{Result, failed_to};
use crate::runtime::managed::Kind;
use crate::runtime::pass::{Pass, Severity};

/// Every guest's user is in this group. It grants nothing, and lists them in one cheap call.
pub const GUESTS: &str = "tenantry-guests";

/// Part of a Tenant's pass. It only disables, since in a rebuilt cluster the resource may be yet to come.
pub async fn disable_strays(pass: &Pass, client: &Client) -> Result<()> {
    for name in client.group(GUESTS).await?.unwrap_or_default().members {
        let Some(namespace) = super::grant::owner(&name).filter(|it| pass.context.settings.watches(it)) else {
            continue;
        };
        let claim = Claim { kind: Kind::TenantUser, tenant: pass.key().clone(), name: name.clone() };
        if pass.context.claims.claimants(&claim).iter().any(|each| each.holds) {
            continue;
        }
        if client.user(&name).await?.is_some_and(|user| user.enabled) {
            let note = explain(pass, &name, namespace).await?;
            client.set_user_enabled(&name, false).await?;
            pass.event(Severity::Warning, "Disabled", note).await;
        }
        client.remove_member(GUESTS, &name).await?;
    }
    Ok(())
}

/// A namespace without the Role cannot be told from a deleted one. Nor may its owner keep a key by removing the Role.
async fn explain(pass: &Pass, user: &str, namespace: &str) -> Result<String> {
    let users = Api::<TenantUser>::namespaced(pass.context.client.clone(), namespace);
    match users.list_metadata(&ListParams::default().limit(1)).await {
        Ok(_) => Ok(format!("user {user} has no TenantUser, and is disabled")),
        Err(kube::Error::Api(status)) if status.code == 403 => Ok(format!(
            "user {user} is disabled, since the operator may not read namespace {namespace}; \
             if that still exists, restore the operator's Role and RoleBinding there"
        )),
        Err(error) => Err(failed_to(format!("list the TenantUsers of namespace {namespace}"))(error)),
    }
}
