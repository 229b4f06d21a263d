//! The kinds that live inside a Tenant. One driver finds the Tenant, settles conflicts, and runs finalizers and
//! drift reports; each kind adds what is its own.

mod bucket;
mod changes;
pub mod chores;
mod driver;
mod finalizer;
mod grant;
mod group;
mod mark;
mod policy;
mod rights;
mod site;
pub mod strays;
mod user;

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use kube::runtime::reflector::Store;
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tenantry_api::Outcome;
use tenantry_api::common::{DeletionPolicy, Ownership, CommonStatus, TenantRef};
use tenantry_api::tenant::{Grant, Limits};
use tenantry_api::validate::{Findings, Placement};

use self::site::Site;
use crate::runtime::claims::{Claim, Claimant};
use crate::runtime::context::Stores;
use crate::runtime::decode::{Field, UNREADABLE, lacks};
use crate::runtime::error::Result;
use crate::runtime::managed::{Key, Kind, Managed};
use crate::runtime::pass::Pass;

/// The parts of status that every content kind has.
pub struct Holding<'a> {
    pub progress: &'a mut CommonStatus,
    pub name: &'a mut Option<String>,
    pub ownership: &'a mut Option<Ownership>,
}

/// The parts of a spec that every content kind has.
pub struct Declaration<'a> {
    pub tenant: &'a TenantRef,
    pub name: Option<&'a str>,
    pub suspend: bool,
}

pub trait Content:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Serialize
    + Send
    + Sync
    + 'static
{
    const KIND: Kind;
    type Status: Clone + Default + PartialEq + Serialize + Send + Sync;

    fn store(stores: &Stores) -> &Store<Self>;
    fn status(&self) -> Option<&Self::Status>;
    fn holding(status: &mut Self::Status) -> Holding<'_>;
    fn declaration(&self) -> Declaration<'_>;
    fn validate(&self) -> Findings;

    /// Makes MinIO match the spec.
    fn converge(&self, site: &mut Site, status: &mut Self::Status) -> impl Future<Output = Result<()>> + Send;

    /// Whether deleting the resource removes something from its Tenant.
    fn deletes(&self, ownership: Option<Ownership>, grant: Option<&Grant>) -> bool;

    fn clean_up(&self, site: &mut Site, ownership: Ownership) -> impl Future<Output = Result<()>> + Send;

    /// Ends what must not go on untended once the resource is gone. A Tenant that is down is not waited for.
    fn release(&self, _: &mut Pass) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Gives `successor`, which takes over the name, what would otherwise go with this resource.
    fn hand_over(&self, _: &mut Pass, _successor: &Self) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// For a resource that is suspended or invalid: takes out of MinIO what is destroying data meanwhile.
    fn remove_harmful(&self, _: &mut Pass) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// For a guest that is suspended or invalid: takes away what others have stopped allowing.
    fn confine(&self, _: &mut Site) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// Whether a grant's limits allow this spec at all.
    fn check_limits(&self, _: &Limits) -> std::result::Result<(), Outcome> {
        Ok(())
    }

    /// Takes away what the grant, or its absence, no longer allows. Data is kept.
    fn withdraw(&self, _: &mut Site) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    /// The name in MinIO, if it is known yet.
    fn claimed_name(&self) -> Option<String> {
        Some(self.placement().name(self.declaration().name))
    }

    /// Brings status up to date where the name comes from outside the spec.
    fn follow_name(&self, _: &mut Site, _: &mut Self::Status) -> impl Future<Output = Result<()>> + Send {
        async { Ok(()) }
    }

    fn placement(&self) -> Placement<'_> {
        Placement { meta: self.meta(), tenant: self.declaration().tenant }
    }

    fn tenant_key(&self) -> Key {
        let tenant = self.declaration().tenant;
        Key::new(tenant.namespace.as_ref().or(self.meta().namespace.as_ref()).map_or("", String::as_str), &tenant.name)
    }

    /// No pass has reported on it yet.
    fn is_new(&self) -> bool {
        self.status().is_none_or(|status| Self::holding(&mut status.clone()).progress.conditions.is_empty())
    }

    fn ownership(&self) -> Option<Ownership> {
        let stored = *Self::holding(&mut self.status()?.clone()).ownership;
        // Every value means that the name is held, and nothing is deleted while the value is unknown.
        stored.or(lacks(self, Field::Ownership).then_some(Ownership::Created))
    }
}

/// Unset, the policy deletes what the operator created. A guest's users and groups never outlive their resource.
fn deletes_identity(policy: Option<DeletionPolicy>, ownership: Option<Ownership>, place: &Placement) -> bool {
    place.guest().is_some() || policy.map_or(ownership != Some(Ownership::Adopted), |it| it == DeletionPolicy::Delete)
}

impl<K: Content> Managed for K {
    const KIND: Kind = <K as Content>::KIND;
    type Status = <K as Content>::Status;

    fn store(stores: &Stores) -> &Store<Self> {
        <K as Content>::store(stores)
    }

    fn stored_status(&self) -> Option<&Self::Status> {
        self.status()
    }

    fn progress(status: &mut Self::Status) -> &mut CommonStatus {
        K::holding(status).progress
    }

    fn claimant(&self) -> Option<Claimant> {
        Some(Claimant {
            claim: Claim { kind: <K as Content>::KIND, tenant: self.tenant_key(), name: self.claimed_name()? },
            resource: Key::of(self),
            created: self.meta().creation_timestamp.as_ref()?.0,
            holds: self.ownership().is_some(),
            able: !self.declaration().suspend
                && !self.annotations().contains_key(UNREADABLE)
                && self.validate().0.is_empty(),
            terminating: self.meta().deletion_timestamp.is_some(),
        })
    }

    fn is_usable(&self) -> bool {
        matches!(self.ownership(), Some(Ownership::Created | Ownership::Adopted))
            && self.meta().deletion_timestamp.is_none()
    }

    fn host(&self) -> Option<Key> {
        Some(self.tenant_key())
    }

    async fn reconcile(&self, pass: &mut Pass, status: &mut Self::Status) -> Result<Outcome> {
        match self.meta().deletion_timestamp {
            Some(_) => driver::finalize(self, pass).await,
            None => driver::reconcile(self, pass, status).await,
        }
    }

    async fn set_aside(&self, pass: &mut Pass, _: &mut Self::Status) -> Result<()> {
        let tenant = driver::find_tenant(pass, &self.tenant_key())?;
        driver::enforce_limits(self, pass, &tenant, true).await.map(drop)
    }
}
