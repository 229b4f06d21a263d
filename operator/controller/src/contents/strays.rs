//! Guests can take the finalizer off their own resources. This ends the users that they leave behind that way.

use tenantry_minio::Client;

use crate::runtime::claims::Claim;
use crate::runtime::error::Result;
use crate::runtime::managed::Kind;
use crate::runtime::pass::{Pass, Severity};

/// Every guest's user is in this group. It grants nothing, and lists them in one cheap call.
pub const GUESTS: &str = "tenantry-guests";

/// Part of a Tenant's pass. It only disables, since in a rebuilt cluster the resource may be yet to come.
pub async fn disable_strays(pass: &Pass, client: &Client) -> Result<()> {
    for name in client.group(GUESTS).await?.unwrap_or_default().members {
        let watched = super::grant::owner(&name).is_some_and(|namespace| pass.context.settings.watches(namespace));
        let claim = Claim { kind: Kind::TenantUser, tenant: pass.key().clone(), name };
        if !watched || pass.context.claims.claimants(&claim).iter().any(|each| each.holds) {
            continue;
        }
        if client.user(&claim.name).await?.is_some_and(|user| user.enabled) {
            client.set_user_enabled(&claim.name, false).await?;
            pass.event(
                Severity::Warning,
                "Disabled",
                format!("user {} has no TenantUser, and is disabled", claim.name),
            )
            .await;
        }
        client.remove_member(GUESTS, &claim.name).await?;
    }
    Ok(())
}
