//! The TenantGroup. Users keep their own memberships.

mod plan;

use std::collections::BTreeSet;
use std::convert::Infallible;

use tenantry_api::common::Ownership;
use tenantry_api::policy::RESERVED_PREFIX;
use tenantry_api::tenant::Grant;
use tenantry_api::{Declared, TenantGroup, TenantUser};
use tenantry_runtime::Stored;

use self::plan::{Live, generated_policy};
use super::action::Plan;
use super::kind::{Effects, TenantResource};
use super::references;
use super::session::Session;
use super::target::deletes_identity;
use crate::access::grant::Restriction;
use crate::declaration::InTenant;
use crate::error::{Result, reading};
use crate::name_ownership::MinioName;

/// The members that were added by hand. A user that the operator made and then retained keeps its groups.
async fn unmanaged(session: &Session<'_>, members: &BTreeSet<String>) -> Result<Vec<String>> {
    let mut found = Vec::new();
    for member in members {
        let user = MinioName { kind: TenantUser::KIND, tenant: session.target.tenant.clone(), name: member.clone() };
        if session.operator.name_owners.candidates(&user).is_empty() {
            let policies = session.client.user(member).await?.unwrap_or_default().policies;
            found.extend(policies.iter().all(|name| !name.starts_with(RESERVED_PREFIX)).then(|| member.clone()));
        }
    }
    Ok(found)
}

impl TenantResource for TenantGroup {
    type Action = Infallible;
    type Cache = ();

    async fn plan(&self, session: &mut Session<'_>, (): &()) -> Result<Plan<Infallible>> {
        let rights = references::rights(session, &self.spec.buckets, &self.spec.policies, &[]);
        let target = &session.target;
        let mut live = Live { group: session.client.group(&target.name).await?, ..Live::default() };
        if !rights.statements.is_empty() {
            live.generated_policy = session.policy(&generated_policy(&target.name)).await?;
        }
        if let Some(group) = live.group.as_ref().filter(|_| target.ownership != Some(Ownership::Adopted)) {
            let members = reading(unmanaged(session, &group.members).await);
            live.unmanaged_members = members.map_err(|failure| live.failure = Some(failure)).unwrap_or_default();
        }
        Ok(plan::plan(target, &rights, live, |ownership| self.deletes(Some(ownership), None)))
    }

    fn deletes(&self, ownership: Option<Ownership>, _: Option<&Grant>) -> bool {
        deletes_identity(self.spec.deletion_policy, ownership, self.is_self_service())
    }

    async fn plan_removal(&self, session: &mut Session<'_>, _: Ownership) -> Result<Plan<Infallible>> {
        let name = &session.target.name;
        Ok(plan::removal(name, session.client.group(name).await?.unwrap_or_default().members))
    }

    /// A group grants nothing once its users are disabled, so only lost shares matter.
    async fn plan_restriction(
        stored: &Stored<Self>,
        session: &mut Session<'_>,
        restriction: Restriction,
    ) -> Result<Plan<Infallible>> {
        if restriction != Restriction::RevokeShares {
            return Ok(Plan::default());
        }
        let rights = references::rights(session, &stored.partial().spec.buckets, &[], &[]);
        let name = generated_policy(&session.target.name);
        Ok(session.target.revoke_shares(&name, session.client.policy(&name).await?.as_ref(), &rights))
    }

    async fn perform(action: Infallible, _: Effects<'_, Self>) -> Result<()> {
        match action {}
    }
}
