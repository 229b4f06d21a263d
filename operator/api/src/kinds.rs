//! The one list of kinds.

use std::fmt::Debug;

use k8s_openapi::NamespaceResourceScope;
use kube::Resource;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::common::CommonStatus;
use crate::validate::{self, Findings};
use crate::{bucket, iam, tenant};

/// What every kind has.
pub trait Declared:
    Resource<DynamicType = (), Scope = NamespaceResourceScope>
    + Clone
    + Debug
    + DeserializeOwned
    + Serialize
    + Send
    + Sync
    + 'static
{
    const KIND: &'static str;
    type Status: AsRef<CommonStatus>
        + AsMut<CommonStatus>
        + Clone
        + Debug
        + Default
        + PartialEq
        + Serialize
        + Send
        + Sync;

    fn status(&self) -> Option<&Self::Status>;
    fn validate(&self) -> Findings;
}

/// Work that is generic over the kind, for [`Kind::visit`].
pub trait Visitor {
    type Output;

    fn visit<K: Declared>(self) -> Self::Output;
}

macro_rules! kinds {
    ($($module:ident::{$kind:ident, $status:ident} => $validate:path;)*) => {
        /// Match on this wherever each kind needs a line, so that a forgotten kind does not compile.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
        pub enum Kind {
            $($kind),*
        }

        impl Kind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn visit<V: Visitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Self::$kind => visitor.visit::<$module::$kind>()),*
                }
            }
        }

        $(
            impl Declared for $module::$kind {
                const KIND: &'static str = stringify!($kind);
                type Status = $module::$status;

                fn status(&self) -> Option<&Self::Status> {
                    self.status.as_ref()
                }

                fn validate(&self) -> Findings {
                    $validate(self)
                }
            }

            impl AsRef<CommonStatus> for $module::$status {
                fn as_ref(&self) -> &CommonStatus {
                    &self.common
                }
            }

            impl AsMut<CommonStatus> for $module::$status {
                fn as_mut(&mut self) -> &mut CommonStatus {
                    &mut self.common
                }
            }
        )*
    };
}

kinds! {
    tenant::{Tenant, TenantStatus} => validate::tenant;
    bucket::{TenantBucket, BucketStatus} => validate::bucket;
    iam::{TenantUser, UserStatus} => validate::user;
    iam::{TenantGroup, GroupStatus} => validate::group;
    iam::{TenantPolicy, PolicyStatus} => validate::policy;
}
