//! Resolves `buckets[]`, `policies[]` and `groups[]` into names and statements.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::{Value, json};
use tenantry_api::access::{self, BucketAccess};
use tenantry_api::bucket::Share;
use tenantry_api::policy::{self, BUILT_IN};
use tenantry_api::{Outcome, Reason, TenantBucket, TenantGroup, TenantPolicy, condition};

use super::Content;
use super::site::Site;
use crate::runtime::decode::{Field, lacks};
use crate::runtime::managed::{Key, Managed};
use crate::runtime::pass::Pass;
use crate::runtime::topics::Topic;

/// What could be resolved.
#[derive(Default)]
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
    pub fn resolve(site: &mut Site, buckets: &[BucketAccess], policies: &[String], groups: &[String]) -> Self {
        let (mut rights, mut problems) = (Self::default(), Vec::new());
        let own = site.pass.key().clone();
        for name in policies {
            let found = match BUILT_IN.contains(&name.as_str()) {
                true => Ok(name.clone()),
                false => neighbour::<TenantPolicy>(site, &own.beside(name)).map(|(_, name)| name),
            };
            rights.policies.extend(found.map_err(|problem| problems.push(problem)));
        }
        for name in groups {
            let found = neighbour::<TenantGroup>(site, &own.beside(name)).map(|(_, name)| name);
            rights.groups.extend(found.map_err(|problem| problems.push(problem)));
        }
        rights.incomplete = !problems.is_empty();
        for (index, wanted) in buckets.iter().enumerate() {
            let Ok((bucket, doubt)) = bucket(site, wanted).map_err(|problem| problems.push(problem)) else { continue };
            rights.incomplete |= doubt.is_some();
            problems.extend(doubt);
            access::statements(&bucket, wanted.access, &wanted.prefix)
                .into_iter()
                .for_each(|each| merge(&mut rights.statements, each));
            rights.first_bucket = rights.first_bucket.or((index == 0).then_some(bucket));
        }
        rights.unresolved = condition::worst(problems);
        site.intend(&(&rights.policies, &rights.groups));
        rights
    }

    /// Of `wanted`, what may be attached to something that has `live` now.
    pub fn attachable(&self, mut wanted: BTreeSet<String>, live: &BTreeSet<String>) -> BTreeSet<String> {
        wanted.retain(|name| !self.incomplete || live.contains(name));
        wanted
    }

    /// The statements for the policy `name`. While the rights are incomplete, nothing is added to what it has.
    pub async fn grantable(&self, site: &Site<'_>, name: &str) -> crate::runtime::error::Result<Vec<Value>> {
        if !self.incomplete {
            return Ok(self.statements.clone());
        }
        let live = site.client().policy(name).await?.unwrap_or_default();
        Ok(narrowed(&self.statements, statements_of(&live), |_| false))
    }

    pub fn into_result(self) -> Result<(), Outcome> {
        self.unresolved.map_or(Ok(()), Err)
    }
}

fn statements_of(document: &Value) -> &[Value] {
    document["Statement"].as_array().map_or(&[], Vec::as_slice)
}

/// `statements` with only the resources that are `exempt`, or for which `limit` has the same rule.
fn narrowed(statements: &[Value], limit: &[Value], exempt: impl Fn(&str) -> bool) -> Vec<Value> {
    let rule = |statement: &Value| {
        policy::canonical(&json!({"Statement": {"Action": statement["Action"], "Condition": statement["Condition"]}}))
    };
    let narrow = |statement: &Value| {
        let Some(resources) = statement["Resource"].as_array() else { return Some(statement.clone()) };
        let twins = limit.iter().filter(|other| rule(other) == rule(statement));
        let allowed: Vec<&Value> = twins.filter_map(|other| other["Resource"].as_array()).flatten().collect();
        let kept: Vec<_> =
            resources.iter().filter(|it| allowed.contains(it) || it.as_str().is_some_and(&exempt)).collect();
        let mut statement = statement.clone();
        statement["Resource"] = json!(kept);
        (!kept.is_empty()).then_some(statement)
    };
    statements.iter().filter_map(narrow).collect()
}

/// Takes out of a guest's generated policy the buckets of other namespaces that are no longer shared with it.
pub async fn drop_lost_shares(
    site: &mut Site<'_>,
    name: &str,
    buckets: &[BucketAccess],
) -> crate::runtime::error::Result<()> {
    let (shared, own) = (Rights::resolve(site, buckets, &[], &[]).statements, site.pass.key().namespace.clone());
    let Some(live) = site.client().policy(name).await? else { return Ok(()) };
    let is_own = |arn: &str| {
        arn.trim_start_matches("arn:aws:s3:::").split('/').next().and_then(super::grant::owner) == Some(&own)
    };
    let kept = super::policy::document(narrowed(statements_of(&live), &shared, is_own));
    site.keep_generated_policy(name, &kept).await
}

/// Statements that differ only in their resources become one, since MinIO takes 20 KiB at most.
fn merge(statements: &mut Vec<Value>, mut new: Value) {
    let twin =
        statements.iter_mut().find(|old| (&old["Action"], &old["Condition"]) == (&new["Action"], &new["Condition"]));
    match twin.and_then(|twin| twin["Resource"].as_array_mut()).zip(new["Resource"].as_array_mut()) {
        Some((resources, more)) => resources.append(more),
        None => statements.push(new),
    }
}

/// The name in MinIO, and why it is in doubt whether the access is shared.
fn bucket(site: &mut Site, wanted: &BucketAccess) -> Result<(String, Option<Outcome>), Outcome> {
    let own = site.pass.key().namespace.clone();
    let key = Key::new(wanted.namespace.as_deref().unwrap_or(&own), &wanted.name);
    let (bucket, name) = neighbour::<TenantBucket>(site, &key)?;
    if key.namespace == own || bucket.spec.shared_with.iter().any(|share| allows(share, &own, wanted)) {
        return Ok((name, None));
    }
    if lacks(&*bucket, Field::SharedWith) {
        let message = format!("the operator cannot read sharedWith of TenantBucket {key}; ask its owner to correct it");
        return Ok((name, Some(Reason::ReferenceNotReady.because(message))));
    }
    let (access, prefix) = (wanted.access, &wanted.prefix);
    Err(Reason::NotGranted.because(format!(
        "TenantBucket {key} does not share {access:?} on prefix {prefix:?} with namespace {own}; ask its owner to add that to sharedWith"
    )))
}

fn allows(share: &Share, namespace: &str, wanted: &BucketAccess) -> bool {
    share.namespaces.iter().any(|each| each == namespace)
        && share.access.covers(wanted.access)
        && wanted.prefix.starts_with(&share.prefix)
}

/// A resource of the same Tenant, with its name in MinIO.
fn neighbour<K: Content>(site: &mut Site, key: &Key) -> Result<(Arc<K>, String), Outcome> {
    site.early |= K::cached(&site.pass.context.stores, key).is_some_and(|object| object.is_new());
    let (object, name) = referent::<K>(site.pass, key)?;
    if object.tenant_key() != site.host {
        let message = format!("{} {key} is in another Tenant; name one in Tenant {}", <K as Content>::KIND, site.host);
        return Err(Reason::InvalidSpec.because(message));
    }
    Ok((object, name))
}

/// A resource that is set up in its Tenant, with its name there.
pub fn referent<K: Content>(pass: &mut Pass, key: &Key) -> Result<(Arc<K>, String), Outcome> {
    let kind = <K as Content>::KIND;
    pass.depend_on(Topic::Resource(kind, key));
    let fault = match K::cached(&pass.context.stores, key) {
        Some(object) if object.is_usable() => return Ok((object.clone(), object.claimed_name().unwrap_or_default())),
        Some(object) if object.meta().deletion_timestamp.is_some() => "is being deleted; remove the reference",
        Some(_) => "is not set up yet; see its conditions",
        None => "does not exist; declare it, or remove the reference",
    };
    Err(Reason::ReferenceNotReady.because(format!("{kind} {key} {fault}")))
}

#[cfg(test)]
mod tests {
    use tenantry_api::access::Access;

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

    #[test]
    fn a_hundred_buckets_fit_one_policy() {
        let mut statements = Vec::new();
        let all = (0..100).flat_map(|n| access::statements(&format!("{n:030}"), Access::ReadWrite, ""));
        all.for_each(|each| merge(&mut statements, each));
        assert!(policy::document(statements).to_string().len() < policy::MAX_BYTES);
    }
}
