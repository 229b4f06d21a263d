//! From a user's spec and live state to calls. Pure.

use tenantry_api::TenantUser;
use tenantry_runtime::hash::Seed;
use tenantry_runtime::plan::{OnFailure, Stage};

use super::account::Account;
use super::action::UserAction;
use super::keys;
use super::live::Live;
use crate::access::rights::Rights;
use crate::declaration::InTenant;
use crate::resources::action::{Action, Plan};
use crate::resources::mark::Mark;
use crate::resources::target::{Target, deletes_identity};

pub fn plan(user: &TenantUser, target: &Target, rights: &Rights, live: &Live, seed: &Seed) -> Plan<UserAction> {
    let blocked = rights.unresolved.clone().or(live.given.clone().err()).filter(|_| target.ownership.is_none());
    let ownership = match blocked.map_or_else(|| live.ownership(user, target), Err) {
        Ok(ownership) => ownership,
        Err(refusal) => return refusal.into(),
    };
    let (deletes, mut plan) =
        (deletes_identity(user.spec.deletion_policy, Some(ownership), user.is_self_service()), Plan::default());
    plan.require("the resource holds the name", target.hold(ownership, deletes));
    let mark = |secret_name| target.keep_mark(Mark { secret_name, ..target.new_mark(ownership) });
    let stage = |mark: Option<_>, account: Account| {
        let actions = mark.into_iter().chain(account.actions()).chain([Action::established(ownership)]);
        Stage::new("the user must match the spec", OnFailure::Stop, actions)
    };
    let account =
        Account { target, live, ownership, keys: None, rotating: false, disabled: user.spec.disabled, rights };
    // Until this resource has a Secret of its own, a mark must go on naming its predecessor's.
    let first_mark = mark(user.status.as_ref().and_then(|it| it.secret_name.clone())).filter(|_| target.mark.is_none());
    let without_keys = live.user.is_some().then(|| stage(first_mark, account));
    match keys::publish(user, target, live, rights.first_bucket.as_deref(), deletes, seed) {
        Ok(keys::Publication { keys, rotating, actions, due }) => {
            let secret = user.connection_secret_name();
            let then = vec![stage(mark(Some(secret.clone())), Account { keys: Some(&keys), rotating, ..account })];
            let revoke = UserAction::RevokeUnpublished { secret, access_key: keys.current.access_key.clone() };
            let revoke = rotating
                .then(|| Stage::new("the new key was not published", OnFailure::Continue, [Action::Own(revoke)]));
            let otherwise = revoke.into_iter().chain(without_keys).collect();
            plan.push(Stage {
                then,
                otherwise,
                ..Stage::new("the Secret must hold the key", OnFailure::Continue, actions)
            });
            plan.requeue = due;
        }
        Err(fault) => {
            plan.stages.extend(without_keys);
            plan.findings.push(fault);
        }
    }
    plan.findings.extend(rights.unresolved.clone());
    plan
}

#[cfg(test)]
mod tests {
    use tenantry_api::Reason;
    use tenantry_api::common::Ownership;
    use tenantry_minio::{Credentials, UserInfo};

    use super::*;
    use crate::access::document;
    use crate::access::rights::Referents;
    use crate::resources::fixtures::{call_names, resource, target};

    fn key() -> Credentials {
        Credentials { access_key: "app".into(), secret_key: "given key".into() }
    }

    /// A user that is as `credentials` declares it.
    fn settled() -> Live {
        Live {
            user: Some(UserInfo { enabled: true, policies: ["tenantry-user-app".into()].into(), ..Default::default() }),
            has_created_policy: true,
            generated_policy: Some(document::with_statements(Vec::new())),
            given: Ok(Some(key())),
            secrets: Ok(Default::default()),
            working: vec![key()],
            other_slots: Default::default(),
        }
    }

    fn with(change: impl Fn(&mut Live)) -> Live {
        let mut live = settled();
        change(&mut live);
        live
    }

    #[test]
    fn a_user_gets_what_is_declared_and_loses_rights_even_while_its_secret_is_broken() {
        let broken = || Err(Reason::SourceNotFound.because(""));
        let admin = |live: &mut Live| live.user.as_mut().unwrap().policies.extend(["consoleAdmin".into()]);
        let disable = |live: &mut Live| live.user.as_mut().unwrap().enabled = false;
        let cases: [(_, _, &[&str]); 9] = [
            ("", settled(), &[]),
            (
                "",
                with(|it| (it.user, it.generated_policy) = (None, None)),
                &["PutPolicy", "PutUser", "SetUserPolicies"],
            ),
            ("", with(|it| it.working.clear()), &["PutUser"]),
            ("", with(|it| it.other_slots.extend(["rka-a172cedcae47474b".into()])), &["RemoveAccessKey"]),
            ("", Live { given: broken(), ..with(admin) }, &["SetUserPolicies"]),
            ("", Live { given: broken(), ..with(disable) }, &[]),
            ("", Live { given: broken(), user: None, ..settled() }, &[]),
            ("disabled: true", Live { given: broken(), ..settled() }, &["DisableUser"]),
            (
                "disabled: true",
                with(|it| [&admin as &dyn Fn(&mut Live), &disable].iter().for_each(|change| change(it))),
                &["RemoveAccessKey", "RemoveAccessKey", "PutUser", "SetUserPolicies", "DisableUser"],
            ),
        ];
        let target = Target { ownership: Some(Ownership::Created), ..target() };
        for (index, (fields, live, expected)) in cases.into_iter().enumerate() {
            let plan = plan(&resource(fields), &target, &Rights::default(), &live, &Seed([7; 32]));
            assert_eq!(call_names(&plan), expected, "case {index}");
        }
    }

    #[test]
    fn a_new_resource_touches_no_user_that_it_may_not_adopt_or_cannot_complete() {
        let foreign = || with(|it| (it.has_created_policy, it.working) = (false, Vec::new()));
        let missing = Referents { groups: vec![Err(Reason::ReferenceNotReady.because(""))], ..Default::default() };
        let cases = [
            ("", foreign(), Rights::default(), Some(Reason::AdoptionRefused)),
            ("credentials: {secretName: s}", foreign(), Rights::default(), None),
            ("", with(|it| it.user = None), Rights::resolve("prod", missing), Some(Reason::ReferenceNotReady)),
        ];
        for (fields, live, rights, refusal) in cases {
            let plan = plan(&resource(fields), &target(), &rights, &live, &Seed([7; 32]));
            assert_eq!(
                (plan.findings.first().map(|it| it.reason), plan.stages.is_empty()),
                (refusal, refusal.is_some())
            );
        }
    }
}
