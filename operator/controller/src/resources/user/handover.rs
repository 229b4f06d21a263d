//! Carries a generated key from a TenantUser to the one that takes over its name, so that a rename breaks no client.

use k8s_openapi::api::core::v1::Secret;
use tenantry_api::iam::{ACCESS_KEY_ID, SECRET_ACCESS_KEY};
use tenantry_runtime::child::{Apply, Child, Owner, Permit};

use super::action::Transferred;
use super::keyring::{self, Keyring};

/// What the successor gets of the connection Secret `name`.
pub fn secret(owner: &Owner, name: &str, live: Option<Secret>, remembered: Option<&Keyring>) -> Option<Transferred> {
    match (live, remembered) {
        (Some(secret), _) if owner.owns(&secret.metadata) => Some(Transferred::Live(secret.metadata.into())),
        // A foreground deletion takes the Secret first. This one has no owner at first, so that it is not taken too.
        (None, Some(keyring)) => {
            let pair = [(ACCESS_KEY_ID, &keyring.current.access_key), (SECRET_ACCESS_KEY, &keyring.current.secret_key)];
            let secret = Child::secret(name, pair).annotated(keyring::ANNOTATION, &keyring.encode()?);
            Some(Transferred::Restored(
                Apply::over(Child { outlives_owner: true, ..secret }, None, Permit::Owned).into(),
            ))
        }
        _ => None,
    }
}
