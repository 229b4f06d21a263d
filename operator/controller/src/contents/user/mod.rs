//! The TenantUser.

mod account;
mod connection_secret;
mod handover;
pub mod keyring;
mod keys;

use kube::runtime::reflector::Store;
use tenantry_api::common::Ownership;
use tenantry_api::iam::{self, UserStatus};
use tenantry_api::tenant::Grant;
use tenantry_api::validate::{self, Findings};
use tenantry_api::{Reason, TenantUser};
use tenantry_minio::Credentials;

use self::account::{Account, generated_policy};
use super::rights::Rights;
use super::site::{Site, confirm_removal, mark_created};
use super::{Content, Declaration, Holding, deletes_identity, finalizer, mark};
use crate::runtime::context::Stores;
use crate::runtime::error::{Error, Result, caught};
use crate::runtime::managed::Kind;
use crate::runtime::pass::{Pass, Severity};
use crate::runtime::sources::Source;

/// The key pair that the user's own Secret gives.
async fn given_key(user: &TenantUser, site: &mut Site<'_>, given: &iam::Credentials) -> Result<Credentials> {
    let source = Source::Secret(given.secret_name.clone());
    let sources = site.pass.sources([source.clone()]).await?;
    let invalid = |key: &str, fault: &str| Reason::InvalidSource.because(format!("key {key} of {source}: {fault}"));
    let mut access_key = site.name.clone();
    if let Some(key) = &given.access_key_key {
        access_key = sources.credential(&source, key)?.into();
        if let Some(fault) = validate::user_name(&user.placement(), Some(&access_key)).0.first() {
            return Err(invalid(key, &fault.message).into());
        }
    }
    let secret_key = sources.credential(&source, &given.secret_key_key)?.to_owned();
    if secret_key.len() < 8 {
        return Err(invalid(&given.secret_key_key, "a secret key has at least 8 characters; give a longer one").into());
    }
    Ok(Credentials { access_key, secret_key })
}

fn is_root(site: &Site, name: &str) -> bool {
    name == site.connection.address.root.access_key
}

async fn find_ownership(
    user: &TenantUser,
    site: &Site<'_>,
    status: Option<Ownership>,
    exists: bool,
) -> Result<Ownership> {
    let ownership = mark::ownership(status, site.mark.as_ref(), exists);
    if status.is_some() || !exists {
        return Ok(ownership);
    }
    // The name of the user's policy says who made it. Format 1 has no mark, and leaves a later one behind.
    if site.mark.as_ref().is_none_or(|mark| !mark.adopted)
        && site.client().policy(&generated_policy(&site.name, Ownership::Created)).await?.is_some()
    {
        return Ok(Ownership::Creating);
    }
    let refusal = format!(
        "user {} exists in MinIO and the operator did not create it; give its key in credentials to adopt it, \
         or choose another name",
        site.name
    );
    user.spec
        .credentials
        .as_ref()
        .map(|_| Ownership::Adopted)
        .ok_or_else(|| Reason::AdoptionRefused.because(refusal).into())
}

impl Content for TenantUser {
    const KIND: Kind = Kind::TenantUser;
    type Status = UserStatus;

    fn store(stores: &Stores) -> &Store<Self> {
        &stores.users
    }

    fn status(&self) -> Option<&UserStatus> {
        self.status.as_ref()
    }

    fn holding(status: &mut UserStatus) -> Holding<'_> {
        Holding { progress: &mut status.progress, name: &mut status.user_name, ownership: &mut status.ownership }
    }

    fn declaration(&self) -> Declaration<'_> {
        Declaration { tenant: &self.spec.tenant_ref, name: self.spec.user_name.as_deref(), suspend: self.spec.suspend }
    }

    fn validate(&self) -> Findings {
        validate::user(self)
    }

    /// Status leads, since a name that comes from a Secret is known only there.
    fn claimed_name(&self) -> Option<String> {
        let from_secret = self.spec.credentials.as_ref().is_some_and(|given| given.access_key_key.is_some());
        let declared = || (!from_secret).then(|| self.placement().name(self.spec.user_name.as_deref()));
        self.status.as_ref().and_then(|status| status.user_name.clone()).or_else(declared)
    }

    async fn follow_name(&self, site: &mut Site<'_>, status: &mut UserStatus) -> Result<()> {
        let name = match self.spec.credentials.as_ref().filter(|given| given.access_key_key.is_some()) {
            // A holder keeps its name meanwhile, and `converge` reports the fault.
            Some(given) => match caught(given_key(self, site, given).await)? {
                Err(_) if status.ownership.is_some() => return Ok(()),
                key => key?.access_key,
            },
            None => self.placement().name(self.spec.user_name.as_deref()),
        };
        if is_root(site, &name) {
            return Err(Reason::InvalidSpec
                .because(format!("this is the name of Tenant {}'s root; choose another", site.host))
                .into());
        }
        if name == site.name {
            return Ok(());
        }
        if let Some(ownership) = status.ownership {
            site.pass.confirm_current().await?;
            if self.deletes(status.ownership, None) {
                self.clean_up(site, ownership).await?;
                site.remove_mark(Reason::TenantUnavailable).await?;
            } else {
                self.withdraw(site).await?;
                confirm_removal(site.pass, &site.host, Reason::TenantUnavailable)?;
            }
            site.pass.event(Severity::Normal, "Renamed", "the user's name changed, and the old key is revoked").await;
        }
        finalizer::set(site.pass, false).await?;
        (status.user_name, status.ownership) = (Some(name), None);
        site.pass.save_status(status).await?;
        // The claim on the new name follows from the stored status.
        Err(Error::Stale)
    }

    async fn converge(&self, site: &mut Site<'_>, status: &mut UserStatus) -> Result<()> {
        let rights = Rights::resolve(site, &self.spec.buckets, &self.spec.policies, &self.spec.groups);
        if status.ownership.is_none() && rights.unresolved.is_some() {
            return Ok(rights.into_result()?);
        }
        let given = match &self.spec.credentials {
            Some(given) => caught(given_key(self, site, given).await)?.map(Some),
            None => Ok(None),
        };
        match &given {
            Ok(Some(key)) if key.access_key != site.name => return Err(Error::Stale),
            Err(fault) if status.ownership.is_none() => return Err(fault.clone().into()),
            _ => {}
        }
        let live = site.client().user(&site.name).await?;
        let ownership = find_ownership(self, site, status.ownership, live.is_some()).await?;
        // A withdrawn grant must find the user, whatever happens to the rest of this pass.
        if status.ownership.replace(ownership).is_none() && site.grant.is_some() {
            site.pass.save_status(status).await?;
        }
        finalizer::set(site.pass, self.deletes(Some(ownership), None)).await?;
        let can_rotate = live.as_ref().is_some_and(|live| live.enabled) && !self.spec.disabled;
        let keys = match given {
            Ok(given) => {
                caught(keys::publish(self, site, status, given, rights.first_bucket.as_deref(), can_rotate).await)?
            }
            Err(fault) => Err(fault),
        };
        let fault = keys.as_ref().err().cloned();
        // Until this resource has a Secret of its own, the mark must go on naming its predecessor's.
        if fault.is_none() || (live.is_some() && site.mark.is_none()) {
            site.keep_mark(ownership, false, status.secret_name.clone()).await?;
        }
        if fault.is_none() || live.is_some() {
            Account { live, ownership, keys: keys.ok(), disabled: self.spec.disabled, rights: &rights }
                .converge(site)
                .await?;
            mark_created(&mut status.ownership);
        }
        Ok(fault.map_or(rights.into_result(), Err)?)
    }

    async fn confine(&self, site: &mut Site<'_>) -> Result<()> {
        let name = generated_policy(&site.name, self.ownership().unwrap_or(Ownership::Created));
        super::rights::drop_lost_shares(site, &name, &self.spec.buckets).await
    }

    fn deletes(&self, ownership: Option<Ownership>, _: Option<&Grant>) -> bool {
        deletes_identity(self.spec.deletion_policy, ownership, &self.placement())
    }

    async fn clean_up(&self, site: &mut Site<'_>, ownership: Ownership) -> Result<()> {
        // A user whose name root has since taken can be neither used nor removed.
        if is_root(site, &site.name) {
            return Ok(());
        }
        site.client().remove_user(&site.name).await?;
        Ok(site.client().remove_policy(&generated_policy(&site.name, ownership)).await?)
    }

    async fn hand_over(&self, pass: &mut Pass, successor: &Self) -> Result<()> {
        handover::give(self, pass, successor).await
    }

    async fn withdraw(&self, site: &mut Site<'_>) -> Result<()> {
        if site.client().user(&site.name).await?.is_some_and(|user| user.enabled) {
            site.client().set_user_enabled(&site.name, false).await?;
            site.pass.event(Severity::Warning, "Disabled", format!("user {} is disabled", site.name)).await;
        }
        Ok(())
    }
}
