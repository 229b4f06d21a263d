//! Self-service: which grant applies to a namespace, and its limits.

use std::time::Duration;

use kube::ResourceExt;
use kube::core::{Selector, SelectorExt};
use tenantry_api::common::StringMap;
use tenantry_api::tenant::{Grant, Limits};
use tenantry_api::{Outcome, Reason, Tenant, units};

use super::site::Site;
use crate::runtime::decode::{Field, lacks};
use crate::runtime::error::Result;
use crate::runtime::managed::{Key, Kind};
use crate::runtime::pass::Pass;

pub async fn find(pass: &mut Pass, tenant: &Tenant, namespace: &str) -> Result<Option<Grant>> {
    let grants = &tenant.spec.self_service;
    // Guests must not lose their access to a mistake in another manifest.
    if lacks(tenant, Field::SelfService) {
        let message = format!("the operator cannot read Tenant {}; see its conditions", Key::of(tenant));
        return Err(Reason::TenantUnavailable.because(message).into());
    }
    let labels = match grants.iter().any(|grant| grant.namespace_selector.is_some()) {
        true => pass.namespace(namespace).await?.labels.unwrap_or_default(),
        false => StringMap::new(),
    };
    Ok(grants.iter().find(|grant| matches(grant, namespace, &labels)).cloned())
}

fn matches(grant: &Grant, namespace: &str, labels: &StringMap) -> bool {
    let selector = grant.namespace_selector.clone().and_then(|selector| Selector::try_from(selector).ok());
    grant.namespaces.iter().any(|each| each == namespace) || selector.is_some_and(|selector| selector.matches(labels))
}

pub fn absent(tenant: &Tenant, namespace: &str) -> Outcome {
    let fix = format!("ask its owner to add the namespace to spec.selfService of {}", tenant.name_any());
    Reason::NotGranted.because(format!("Tenant {} grants nothing to namespace {namespace}; {fix}", Key::of(tenant)))
}

fn exceeded(site: &mut Site, what: String) -> Result<()> {
    // No watch tells when room is made in MinIO.
    site.pass.again_within(Duration::from_secs(10));
    let message = format!("Tenant {} allows this namespace {what}; make room, or ask its owner for more", site.host);
    Err(Reason::LimitExceeded.because(message).into())
}

pub fn admit_user(site: &mut Site, limits: &Limits) -> Result<()> {
    let Some(most) = limits.users else { return Ok(()) };
    let own = site.pass.key();
    let users = site.pass.context.claims.of_namespace(&site.host, Kind::TenantUser, &own.namespace);
    let holders: Vec<_> = users.iter().filter(|user| user.holds).collect();
    if holders.len() >= most as usize && !holders.iter().any(|user| user.resource == *own) {
        return exceeded(site, format!("{most} users"));
    }
    Ok(())
}

/// Checks that there is room for this bucket, or for its larger quota.
pub async fn admit_bucket(site: &mut Site<'_>, exists: bool, quota: Option<u64>) -> Result<()> {
    let Some(limits) = site.grant.as_ref().map(|grant| grant.limits.clone()) else { return Ok(()) };
    let (client, most_buckets) = (site.client(), limits.buckets.filter(|_| !exists));
    let grows = limits.quota.is_some() && (!exists || quota > client.quota(&site.name).await?);
    if most_buckets.is_none() && !grows {
        return Ok(());
    }
    let mut others = client.buckets().await?;
    others.retain(|bucket| *bucket != site.name && owner(bucket) == Some(&site.pass.key().namespace));
    if let Some(most) = most_buckets.filter(|most| others.len() >= *most as usize) {
        return exceeded(site, format!("{most} buckets, retained ones included"));
    }
    let Some(most) = limits.quota.filter(|_| grows) else { return Ok(()) };
    let mut total = quota.unwrap_or_default();
    for bucket in &others {
        total = total.saturating_add(client.quota(bucket).await?.unwrap_or_default());
    }
    if Some(total) > units::bytes(&most) {
        return exceeded(site, format!("quotas of {} in all, and this would make {}", most.0, units::coarse(total)));
    }
    Ok(())
}

/// The namespace that a name in MinIO belongs to. A namespace may contain `--`, and the rest may not.
pub fn owner(name: &str) -> Option<&str> {
    name.rsplit_once("--").map(|(namespace, _)| namespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_has_one_owner() {
        assert_eq!(["a--b", "a--b--c", "plain"].map(owner), [Some("a"), Some("a--b"), None]);
    }

    #[test]
    fn a_grant_matches_by_name_or_label_and_a_broken_selector_matches_nothing() {
        let labels = StringMap::from([("team".into(), "a".into())]);
        let cases = [
            ("namespaces: [x]", true),
            ("namespaces: [z]", false),
            ("namespaceSelector: {}", true),
            ("namespaceSelector: {matchLabels: {team: b}}", false),
            ("namespaceSelector: {matchExpressions: [{key: team, operator: Near}]}", false),
        ];
        for (grant, expected) in cases {
            assert_eq!(matches(&serde_saphyr::from_str(grant).unwrap(), "x", &labels), expected, "{grant}");
        }
    }
}
