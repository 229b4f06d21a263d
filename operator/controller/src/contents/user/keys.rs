//! Settles which key pair a user has, rotates it when due, and writes it to the connection Secret.

use k8s_openapi::api::core::v1::Secret;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tenantry_api::Reason;
use tenantry_api::iam::UserStatus;
use tenantry_api::{TenantUser, keys};
use tenantry_minio::Credentials;

use super::account::replace_access_key;
use super::keyring::Keyring;
use super::{connection_secret, handover};
use crate::contents::Content;
use crate::contents::site::Site;
use crate::runtime::error::{Error, Result};
use crate::runtime::pass::Severity;

/// The keys that should work.
#[derive(Hash)]
pub struct Keys {
    /// The pair in the connection Secret: the user's own, or an access key after a rotation.
    pub current: Credentials,
    /// The access key that is still within its overlap.
    pub outgoing: Option<String>,
}

pub async fn publish(
    user: &TenantUser,
    site: &mut Site<'_>,
    status: &mut UserStatus,
    given: Option<Credentials>,
    first_bucket: Option<&str>,
    can_rotate: bool,
) -> Result<Keys> {
    let inherited = handover::predecessors_secret(site).await?;
    let secret = site.pass.secret(&user.connection_secret_name()).await?;
    // A retained predecessor's Secret of the very name that this resource wants.
    let takes_over = secret.is_some() && secret == inherited;
    secret
        .iter()
        .filter(|_| !takes_over)
        .try_for_each(|secret| site.pass.check_ownership("Secret", &secret.metadata))?;
    let renamed = match status.secret_name.as_ref().filter(|old| **old != user.connection_secret_name()) {
        Some(old) => site.pass.secret(old).await?.filter(|old| site.pass.made(&old.metadata)),
        None => inherited.filter(|_| !takes_over),
    };
    let (now, request) = (site.pass.now, site.pass.annotation(keys::ROTATE).map(str::to_owned));
    let stored = secret.as_ref().or(renamed.as_ref());
    // A damaged Secret gets its key back from memory. A deleted one asks for a new key.
    let intact = stored.and_then(|stored| Keyring::read(stored).or(site.notes.keyring.as_deref().cloned()));
    let mut keyring = match (given, intact.filter(|keyring| keyring.belongs_to(&site.name))) {
        (Some(key), _) => Keyring::given(key),
        (None, Some(keyring)) => keyring,
        (None, None) => Keyring::generate(&site.name, request.clone(), now)?,
    };
    let rotation = user.spec.rotation.clone().unwrap_or_default();
    let rotating = can_rotate && keyring.is_due(&rotation, request.as_deref(), now);
    if rotating {
        keyring = keyring.next(&site.name, request, now)?;
    }
    let bucket = first_bucket.or_else(|| connection_secret::bucket(stored?));
    let wanted = connection_secret::build(user, site, &keyring, bucket, user.deletes(status.ownership, None))?;
    if rotating {
        // Before the Secret shows it. If the process dies here, the next pass finds the key in its slot.
        replace_access_key(site, &keyring.current).await?;
    }
    let written = match secret.as_ref().map(|secret| &secret.metadata) {
        Some(live) if takes_over => site.pass.seize(&wanted, live).await,
        live => site.pass.apply(&wanted, live).await,
    };
    if rotating && matches!(&written, Err(Error::Outcome(refusal)) if refusal.reason != Reason::KubernetesError) {
        site.client().remove_access_key(&keyring.current.access_key).await?;
    }
    written?;
    site.notes.keyring = keyring.is_generated().then(|| Box::new(keyring.clone()));
    if let Some(old) = renamed.filter(|old| site.pass.made(&old.metadata)) {
        site.pass.delete::<Secret>(&old.metadata).await?;
    }
    if rotating {
        let note = format!("Secret {} has a new key pair; the old one works for {}", wanted.name, rotation.overlap.0);
        site.pass.event(Severity::Normal, "KeyRotated", note).await;
    }
    let next = keyring.next_rotation(&rotation).filter(|_| !user.spec.disabled);
    let overlap_end = keyring.overlap_end(&rotation).filter(|end| *end > now);
    overlap_end.into_iter().chain(next).for_each(|time| site.pass.again_at(time));
    status.secret_name = Some(wanted.name);
    (status.last_rotation, status.next_rotation) = (keyring.rotated_at().map(Time), next.map(Time));
    Ok(Keys { outgoing: overlap_end.and(keyring.previous()).map(str::to_owned), current: keyring.current })
}
