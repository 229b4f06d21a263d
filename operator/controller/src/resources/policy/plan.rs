//! From a policy's spec and live state to calls. Pure.

use std::convert::Infallible;

use serde_json::Value;
use tenantry_api::common::Ownership;

use crate::access::document::{self, removed_statements};
use crate::access::rights::Rights;
use crate::calls::Call;
use crate::error::Reading;
use crate::resources::action::{Action, Document, Plan};
use crate::resources::target::Target;

pub struct Live {
    /// From `document` or `documentFrom`.
    pub written: Reading<Option<Value>>,
    /// What MinIO has.
    pub stored: Option<Value>,
}

pub fn plan(target: &Target, rights: &Rights, live: Live, deletes: impl Fn(Ownership) -> bool) -> Plan<Infallible> {
    let (name, stored) = (&target.name, live.stored.as_ref());
    let wanted = match (rights.unresolved.clone().filter(|_| target.ownership.is_none()), live.written) {
        (Some(fault), _) | (None, Err(fault)) => return fault.into(),
        (None, Ok(written)) => written.unwrap_or_else(|| document::with_statements(rights.grantable(stored))),
    };
    let (ownership, mut plan) = target.take_name(stored.is_some(), deletes);
    let mut actions = vec![Action::input(&wanted)];
    if !target.same_document(stored, Some(&wanted)) {
        actions.push(Call::PutPolicy(name.clone(), wanted.clone()).into());
        actions.push(Action::changed(if stored.is_some() { "the document" } else { "the policy" }));
        actions.extend(removed_statements(stored, Some(&wanted)).into_iter().map(Action::Removed));
        actions.push(Action::NoteNormalized(Document::Policy(name.clone()), wanted));
    }
    plan.require("the policy must match the spec", actions.into_iter().chain([Action::established(ownership)]));
    plan.findings.extend(rights.unresolved.clone());
    plan
}

#[cfg(test)]
mod tests {
    use tenantry_api::{Reason, access, policy};

    use super::*;
    use crate::resources::fixtures::{call_names, target};
    use crate::resources::target::normalization;

    #[test]
    fn a_document_is_written_only_if_it_can_be_read_and_means_something_else() {
        let [a, b] = ["a", "b"].map(|bucket| Some(policy::document(vec![access::allow(&["s3:GetObject"], bucket)])));
        let normalized = Some(normalization(b.as_ref(), a.as_ref()));
        let cases = [
            (Ok(a.clone()), None, None, 1),
            (Ok(a.clone()), b.clone(), None, 1),
            (Ok(a.clone()), a.clone(), None, 0),
            (Ok(a.clone()), b.clone(), normalized, 0),
            (Err(Reason::SourceNotFound.because("")), b.clone(), None, 0),
        ];
        for (written, stored, normalized, writes) in cases {
            let plan = plan(&Target { normalized, ..target() }, &Rights::default(), Live { written, stored }, |_| true);
            assert_eq!(call_names(&plan), vec!["PutPolicy"; writes]);
        }
    }
}
