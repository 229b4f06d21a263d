//! Self-service: which grant applies to a namespace, and what must be taken away when none does. Pure.

use kube::core::{Selector, SelectorExt};
use tenantry_api::common::StringMap;
use tenantry_api::tenant::{Grant, Limits};
use tenantry_api::{Outcome, Reason, Tenant};
use tenantry_runtime::{NamespacedName, Stored};

use crate::declaration::Field;

/// What a Tenant allows one resource.
#[derive(Clone, Debug, PartialEq)]
pub enum Permission {
    /// The resource is in the Tenant's own namespace.
    Unlimited,
    Granted(Grant),
    /// There is no grant, or the spec exceeds this one.
    Refused(Option<Grant>, Outcome),
    /// The grants cannot be read. A namespace must not lose its access to a mistake in another's manifest.
    Unknown(Outcome),
}

/// What is taken out of MinIO whatever the resource says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Restriction {
    /// What the grant, or its absence, does not allow. Data is kept.
    RevokeGrant,
    /// What other namespaces have stopped allowing.
    RevokeShares,
    /// What destroys data.
    RemoveHarmful,
}

impl Permission {
    /// `check` says whether a grant's limits allow the resource's spec at all.
    pub fn of_namespace(
        tenant: &Stored<Tenant>,
        namespace: &str,
        labels: &StringMap,
        check: impl FnOnce(&Limits) -> Result<(), Outcome>,
    ) -> Self {
        let name = NamespacedName::of(tenant.partial());
        if tenant.lacks(Field::SelfService) {
            let message = format!("the operator cannot read Tenant {name}; see its conditions");
            return Self::Unknown(Reason::TenantUnavailable.because(message));
        }
        let Some(grant) = tenant.partial().spec.self_service.iter().find(|grant| matches(grant, namespace, labels))
        else {
            let fix = format!("ask its owner to add the namespace to spec.selfService of {}", name.name);
            let message = format!("Tenant {name} grants nothing to namespace {namespace}; {fix}");
            return Self::Refused(None, Reason::NotGranted.because(message));
        };
        match check(&grant.limits) {
            Ok(()) => Self::Granted(grant.clone()),
            Err(refusal) => Self::Refused(Some(grant.clone()), refusal),
        }
    }

    pub fn grant(&self) -> Option<&Grant> {
        match self {
            Self::Granted(grant) | Self::Refused(Some(grant), _) => Some(grant),
            _ => None,
        }
    }

    pub fn refusal(&self) -> Option<&Outcome> {
        match self {
            Self::Refused(_, refusal) | Self::Unknown(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// A `halted` resource is suspended, invalid or unreadable, so its own plan takes nothing away.
    pub fn restrictions(&self, holds_name: bool, halted: bool) -> Vec<Restriction> {
        let all = [
            (Restriction::RevokeGrant, holds_name && matches!(self, Self::Refused(..))),
            (Restriction::RevokeShares, holds_name && halted && matches!(self, Self::Granted(_))),
            (Restriction::RemoveHarmful, halted && (holds_name || self.refusal().is_none())),
        ];
        all.into_iter().filter_map(|(restriction, due)| due.then_some(restriction)).collect()
    }
}

/// Whether the choice of grant depends on a namespace's labels.
pub fn needs_labels(tenant: &Tenant) -> bool {
    tenant.spec.self_service.iter().any(|grant| grant.namespace_selector.is_some())
}

fn matches(grant: &Grant, namespace: &str, labels: &StringMap) -> bool {
    let selector = grant.namespace_selector.clone().and_then(|selector| Selector::try_from(selector).ok());
    grant.namespaces.iter().any(|each| each == namespace) || selector.is_some_and(|selector| selector.matches(labels))
}

pub fn limit_exceeded(tenant: &NamespacedName, limit: String) -> Outcome {
    Reason::LimitExceeded
        .because(format!("Tenant {tenant} allows this namespace {limit}; make room, or ask its owner for more"))
}

/// The namespace that a name in MinIO belongs to. A namespace may contain `--`, and the rest may not.
pub fn owner(name: &str) -> Option<&str> {
    name.rsplit_once("--").map(|(namespace, _)| namespace)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_ends_with_its_grant_whatever_state_the_resource_is_in() {
        use Restriction::*;
        let refusal = || Reason::NotGranted.because("");
        let cases: [(_, _, _, &[_]); 8] = [
            (Permission::Refused(None, refusal()), true, false, &[RevokeGrant]),
            (Permission::Refused(None, refusal()), true, true, &[RevokeGrant, RemoveHarmful]),
            // The name is another resource's, or nobody's.
            (Permission::Refused(None, refusal()), false, true, &[]),
            (Permission::Granted(Grant::default()), true, true, &[RevokeShares, RemoveHarmful]),
            (Permission::Granted(Grant::default()), true, false, &[]),
            (Permission::Unknown(refusal()), true, false, &[]),
            (Permission::Unlimited, false, true, &[RemoveHarmful]),
            (Permission::Unlimited, true, false, &[]),
        ];
        for (permission, holds_name, halted, expected) in cases {
            assert_eq!(permission.restrictions(holds_name, halted), expected, "{permission:?} {holds_name} {halted}");
        }
    }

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
