//! What the runtime needs to know about a kind.

use std::fmt::{self, Debug};
use std::sync::Arc;

use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use kube::runtime::reflector::{ObjectRef, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tenantry_api::Outcome;
use tenantry_api::common::CommonStatus;

use super::claims::Claimant;
use super::context::Stores;
use super::error::Result;
use super::pass::Pass;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::IntoStaticStr, strum::EnumIter)]
pub enum Kind {
    Tenant,
    TenantBucket,
    TenantUser,
    TenantGroup,
    TenantPolicy,
}

/// A namespaced name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Key {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), name: name.into() }
    }

    pub fn of(object: &impl Resource) -> Self {
        let meta = object.meta();
        Self::new(meta.namespace.as_deref().unwrap_or_default(), meta.name.as_deref().unwrap_or_default())
    }

    /// From `<namespace>/<name>`.
    pub fn parse(text: &str) -> Self {
        let (namespace, name) = text.split_once('/').unwrap_or_default();
        Self::new(namespace, name)
    }

    /// Another name in the same namespace.
    pub fn beside(&self, name: &str) -> Self {
        Self { namespace: self.namespace.clone(), name: name.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

/// One of the five kinds.
pub trait Managed:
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
    fn stored_status(&self) -> Option<&Self::Status>;
    fn progress(status: &mut Self::Status) -> &mut CommonStatus;

    /// The name that this resource holds or wants inside a Tenant.
    fn claimant(&self) -> Option<Claimant> {
        None
    }

    /// Whether other resources can refer to this one.
    fn is_usable(&self) -> bool {
        true
    }

    /// The Tenant whose share of concurrency a pass uses.
    fn host(&self) -> Option<Key> {
        None
    }

    /// One pass. Fills in `status`, all but the summary conditions, which follow from the result.
    fn reconcile(&self, pass: &mut Pass, status: &mut Self::Status) -> impl Future<Output = Result<Outcome>> + Send;

    /// All that a pass does for a resource that is not read whole: what other resources depend on. Of `status`, only
    /// the conditions are saved.
    fn set_aside(&self, pass: &mut Pass, status: &mut Self::Status) -> impl Future<Output = Result<()>> + Send;

    fn cached(stores: &Stores, key: &Key) -> Option<Arc<Self>> {
        Self::store(stores).get(&ObjectRef::new(&key.name).within(&key.namespace))
    }
}
