//! Carries a generated key from a TenantUser to the one that takes over its name, so that a rename breaks no client.

use k8s_openapi::api::core::v1::Secret;
use kube::ResourceExt;
use tenantry_api::iam::{ACCESS_KEY_ID, SECRET_ACCESS_KEY};
use tenantry_api::{TenantUser, keys};

use super::keyring;
use crate::contents::site::{Notes, Site};
use crate::runtime::children::{Child, annotation, owner_mark};
use crate::runtime::error::Result;
use crate::runtime::managed::{Key, Kind};
use crate::runtime::pass::Pass;

/// Makes `successor` the owner of the connection Secret, which would otherwise go with `user`.
pub async fn give(user: &TenantUser, pass: &mut Pass, successor: &TenantUser) -> Result<()> {
    let name = user.status.as_ref().and_then(|status| status.secret_name.as_deref());
    let Some(name) = name.filter(|_| successor.namespace() == user.namespace()) else { return Ok(()) };
    let notes: Notes = pass.take_notes();
    let remembered = notes.keyring.clone();
    pass.keep_notes(notes);
    match (pass.secret(name).await?, remembered) {
        (Some(secret), _) if pass.made(&secret.metadata) => {
            pass.transfer::<Secret>(&secret.metadata, &successor.metadata).await
        }
        // A foreground deletion takes the Secret first. This one has no owner at first, so that it is not taken too.
        (None, Some(keyring)) => {
            let pair = [(ACCESS_KEY_ID, &keyring.current.access_key), (SECRET_ACCESS_KEY, &keyring.current.secret_key)];
            let secret =
                Child::secret(name, pair).annotated(keyring::ANNOTATION, &keyring.encode().unwrap_or_default());
            let written = pass.apply(&Child { outlives_owner: true, ..secret }, None).await?;
            pass.transfer::<Secret>(&written, &successor.metadata).await
        }
        _ => Ok(()),
    }
}

/// The connection Secret of the resource that held the name before this one.
pub async fn predecessors_secret(site: &mut Site<'_>) -> Result<Option<Secret>> {
    let is_predecessor = |holder: &Key| holder != site.pass.key() && holder.namespace == site.pass.key().namespace;
    let marked = site.mark.as_ref().and_then(|mark| Some((mark.holder(), mark.secret_name.clone()?)));
    let Some((holder, name)) = marked.filter(|(holder, _)| is_predecessor(holder)) else { return Ok(None) };
    let secret = site.pass.secret(&name).await?;
    let retained = owner_mark(Kind::TenantUser, &holder);
    Ok(secret.filter(|it| site.pass.made(&it.metadata) || annotation(&it.metadata, keys::OWNER) == Some(&retained)))
}
