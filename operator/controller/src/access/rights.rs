//! Turns `buckets[]`, `policies[]` and `groups[]` into names and statements. Pure.

use std::collections::BTreeSet;

use serde_json::Value;
use tenantry_api::access::{self, BucketAccess};
use tenantry_api::bucket::Share;
use tenantry_api::{Outcome, Reason, condition};
use tenantry_runtime::NamespacedName;

use super::document::{self, merge, narrowed, statements_of};
use super::grant;

/// The resources that a spec refers to, each with its name in MinIO or why it cannot be used.
#[derive(Default)]
pub struct Referents {
    pub buckets: Vec<(BucketAccess, Result<ReferredBucket, Outcome>)>,
    pub policies: Vec<Result<String, Outcome>>,
    pub groups: Vec<Result<String, Outcome>>,
}

pub struct ReferredBucket {
    pub resource: NamespacedName,
    pub name: String,
    /// `None` if `sharedWith` cannot be read.
    pub shares: Option<Vec<Share>>,
}

/// What could be resolved.
#[derive(Clone, Default)]
pub struct Rights {
    pub statements: Vec<Value>,
    /// The name in MinIO of the first of `buckets[]`.
    pub first_bucket: Option<String>,
    pub policies: BTreeSet<String>,
    pub groups: BTreeSet<String>,
    /// Why the rest could not.
    pub unresolved: Option<Outcome>,
    /// A policy or group is missing, and may hold a Deny, or a share cannot be read. Nothing new may be allowed then.
    incomplete: bool,
}

impl Rights {
    /// `namespace` is that of the resource that asks.
    pub fn resolve(namespace: &str, referents: Referents) -> Self {
        let (mut rights, mut faults) = (Self::default(), Vec::new());
        rights.policies.extend(referents.policies.into_iter().filter_map(|it| it.map_err(|it| faults.push(it)).ok()));
        rights.groups.extend(referents.groups.into_iter().filter_map(|it| it.map_err(|it| faults.push(it)).ok()));
        rights.incomplete = !faults.is_empty();
        for (index, (wanted, bucket)) in referents.buckets.into_iter().enumerate() {
            let shared = bucket.and_then(|bucket| Ok((check_share(&bucket, namespace, &wanted)?, bucket.name)));
            let Ok((doubt, name)) = shared.map_err(|fault| faults.push(fault)) else { continue };
            rights.incomplete |= doubt.is_some();
            faults.extend(doubt);
            for statement in access::statements(&name, wanted.access, &wanted.prefix) {
                merge(&mut rights.statements, statement);
            }
            rights.first_bucket = rights.first_bucket.or((index == 0).then_some(name));
        }
        Self { unresolved: condition::worst(faults), ..rights }
    }

    /// Of `wanted`, what may be attached to something that has `live` now.
    pub fn attachable(&self, mut wanted: BTreeSet<String>, live: &BTreeSet<String>) -> BTreeSet<String> {
        wanted.retain(|name| !self.incomplete || live.contains(name));
        wanted
    }

    /// The statements for a policy that is `live` now. While the rights are incomplete, nothing is added to it.
    pub fn grantable(&self, live: Option<&Value>) -> Vec<Value> {
        match self.incomplete {
            true => narrowed(&self.statements, live.map_or(&[], statements_of), |_| false),
            false => self.statements.clone(),
        }
    }

    /// `live` without the buckets of other namespaces that are no longer shared with `namespace`.
    pub fn without_lost_shares(&self, live: &Value, namespace: &str) -> Value {
        let is_own = |arn: &str| {
            arn.trim_start_matches("arn:aws:s3:::").split('/').next().and_then(grant::owner) == Some(namespace)
        };
        document::with_statements(narrowed(statements_of(live), &self.statements, is_own))
    }
}

/// Fails if the access is not shared, and says so if that is in doubt.
fn check_share(bucket: &ReferredBucket, namespace: &str, wanted: &BucketAccess) -> Result<Option<Outcome>, Outcome> {
    let (resource, access, prefix) = (&bucket.resource, wanted.access, &wanted.prefix);
    match &bucket.shares {
        _ if *resource.namespace == *namespace => Ok(None),
        Some(shares) if shares.iter().any(|share| allows(share, namespace, wanted)) => Ok(None),
        Some(_) => Err(Reason::NotGranted.because(format!(
            "TenantBucket {resource} does not share {access:?} on prefix {prefix:?} with namespace {namespace}; \
             ask its owner to add that to sharedWith"
        ))),
        None => Ok(Some(Reason::ReferenceNotReady.because(format!(
            "the operator cannot read sharedWith of TenantBucket {resource}; ask its owner to correct it"
        )))),
    }
}

fn allows(share: &Share, namespace: &str, wanted: &BucketAccess) -> bool {
    share.namespaces.iter().any(|each| each == namespace)
        && share.access.covers(wanted.access)
        && wanted.prefix.starts_with(&share.prefix)
}

#[cfg(test)]
mod tests {
    use tenantry_api::access::Access;
    use tenantry_api::policy;

    use super::*;

    #[test]
    fn a_share_bounds_namespace_access_and_prefix() {
        let share = Share { namespaces: vec!["a".into()], access: Access::Read, prefix: "logs/".into() };
        let cases = [
            ("a", Access::Read, "logs/x", true),
            ("b", Access::Read, "logs/", false),
            ("a", Access::ReadWrite, "logs/", false),
            ("a", Access::Read, "", false),
        ];
        for (namespace, access, prefix, expected) in cases {
            let wanted = BucketAccess { name: "b".into(), namespace: None, access, prefix: prefix.into() };
            assert_eq!(allows(&share, namespace, &wanted), expected);
        }
    }

    /// The rights of namespace `a` with one bucket of namespace `b`.
    fn rights(access: Access, shares: Option<Vec<Share>>, policies: Vec<Result<String, Outcome>>) -> Rights {
        let wanted = BucketAccess { name: "logs".into(), namespace: None, access, prefix: String::new() };
        let bucket = ReferredBucket { resource: NamespacedName::new("b", "logs"), name: "b--logs".into(), shares };
        Rights::resolve("a", Referents { buckets: vec![(wanted, Ok(bucket))], policies, groups: Vec::new() })
    }

    #[test]
    fn nothing_is_granted_beyond_a_share_or_while_a_deny_may_be_missing() {
        let shared = |access| Some(vec![Share { namespaces: vec!["a".into()], access, prefix: String::new() }]);
        let missing = || vec![Err(Reason::ReferenceNotReady.because(""))];
        let read = policy::document(rights(Access::Read, shared(Access::Read), vec![]).statements);
        let cases = [
            (rights(Access::ReadWrite, shared(Access::ReadWrite), vec![]), [true, true]),
            (rights(Access::ReadWrite, shared(Access::Read), vec![]), [false, false]),
            (rights(Access::Read, None, vec![]), [true, false]),
            (rights(Access::Read, shared(Access::Read), missing()), [true, false]),
        ];
        for (rights, expected) in cases {
            let granted = policy::document(rights.grantable(Some(&read))).to_string();
            assert_eq!(["s3:GetObject", "s3:PutObject"].map(|action| granted.contains(action)), expected, "{granted}");
        }
        assert_eq!(
            rights(Access::Read, shared(Access::Read), missing()).grantable(None),
            [(); 0].map(|()| Value::Null)
        );
    }

    #[test]
    fn a_lost_share_goes_and_the_namespaces_own_buckets_stay() {
        let live = policy::document(
            ["a--own", "b--logs"].iter().flat_map(|it| access::statements(it, Access::Read, "")).collect(),
        );
        let kept = rights(Access::Read, Some(vec![]), vec![]).without_lost_shares(&live, "a").to_string();
        assert!(kept.contains("a--own") && !kept.contains("b--logs"), "{kept}");
    }

    #[test]
    fn a_hundred_buckets_fit_one_policy() {
        let mut statements = Vec::new();
        let all = (0..100).flat_map(|n| access::statements(&format!("{n:030}"), Access::ReadWrite, ""));
        all.for_each(|each| merge(&mut statements, each));
        assert!(policy::document(statements).to_string().len() < policy::MAX_BYTES);
    }
}
