//! The TenantGroup. Users keep their own memberships.

use std::collections::BTreeSet;

use kube::runtime::reflector::Store;
use tenantry_api::common::Ownership;
use tenantry_api::iam::GroupStatus;
use tenantry_api::tenant::Grant;
use tenantry_api::validate::{self, Findings};
use tenantry_api::{TenantGroup, policy};
use tenantry_minio::Principal;

use super::rights::Rights;
use super::site::{Site, difference, mark_created};
use super::{Content, Declaration, Holding, deletes_identity};
use crate::runtime::claims::Claim;
use crate::runtime::context::Stores;
use crate::runtime::error::Result;
use crate::runtime::managed::Kind;

fn generated_policy(group: &str) -> String {
    format!("{}group-{group}", policy::RESERVED_PREFIX)
}

/// Removes members that were added by hand. A user that the operator made and then retained keeps its groups.
async fn remove_strangers(site: &mut Site<'_>, members: &BTreeSet<String>) -> Result<()> {
    for member in members {
        let claim = Claim { kind: Kind::TenantUser, tenant: site.host.clone(), name: member.clone() };
        if site.pass.context.claims.claimants(&claim).is_empty() {
            let policies = site.client().user(member).await?.unwrap_or_default().policies;
            if !policies.iter().any(|name| name.starts_with(policy::RESERVED_PREFIX)) {
                site.client().remove_member(&site.name, member).await?;
                site.changed(format!("the members (-{member})"));
            }
        }
    }
    Ok(())
}

impl Content for TenantGroup {
    const KIND: Kind = Kind::TenantGroup;
    type Status = GroupStatus;

    fn store(stores: &Stores) -> &Store<Self> {
        &stores.groups
    }

    fn status(&self) -> Option<&GroupStatus> {
        self.status.as_ref()
    }

    fn holding(status: &mut GroupStatus) -> Holding<'_> {
        Holding { progress: &mut status.progress, name: &mut status.group_name, ownership: &mut status.ownership }
    }

    fn declaration(&self) -> Declaration<'_> {
        Declaration { tenant: &self.spec.tenant_ref, name: self.spec.group_name.as_deref(), suspend: self.spec.suspend }
    }

    fn validate(&self) -> Findings {
        validate::group(self)
    }

    async fn converge(&self, site: &mut Site<'_>, status: &mut GroupStatus) -> Result<()> {
        let rights = Rights::resolve(site, &self.spec.buckets, &self.spec.policies, &[]);
        if status.ownership.is_none() && rights.unresolved.is_some() {
            return Ok(rights.into_result()?);
        }
        let (client, name, generated) = (site.client(), site.name.clone(), generated_policy(&site.name));
        let mut live = client.group(&name).await?;
        site.take_name(self, status, live.is_some()).await?;
        if live.is_none() {
            client.add_members(&name, &[]).await?;
            site.changed("the group");
        } else if live.as_ref().is_some_and(|live| !live.enabled) {
            client.enable_group(&name).await?;
            site.changed("the group's status");
            site.removed("status", ["disabled"]);
            live = client.group(&name).await?;
        }
        let (live, mut wanted) = (live.unwrap_or_default(), rights.policies.clone());
        if !rights.statements.is_empty() {
            let statements = rights.grantable(site, &generated).await?;
            site.keep_generated_policy(&generated, &super::policy::document(statements)).await?;
            wanted.insert(generated.clone());
        }
        let wanted = rights.attachable(wanted, &live.policies);
        if wanted != live.policies {
            client.set_policies(Principal::Group(&name), &wanted).await?;
            site.changed(difference("policies", &live.policies, &wanted));
            site.removed("policy", live.policies.difference(&wanted));
            if rights.statements.is_empty() {
                client.remove_policy(&generated).await?;
            }
        }
        mark_created(&mut status.ownership);
        if status.ownership == Some(Ownership::Created) {
            remove_strangers(site, &live.members).await?;
        }
        Ok(rights.into_result()?)
    }

    fn deletes(&self, ownership: Option<Ownership>, _: Option<&Grant>) -> bool {
        deletes_identity(self.spec.deletion_policy, ownership, &self.placement())
    }

    async fn confine(&self, site: &mut Site<'_>) -> Result<()> {
        super::rights::drop_lost_shares(site, &generated_policy(&site.name), &self.spec.buckets).await
    }

    async fn clean_up(&self, site: &mut Site<'_>, _: Ownership) -> Result<()> {
        let client = site.client();
        for member in client.group(&site.name).await?.unwrap_or_default().members {
            client.remove_member(&site.name, &member).await?;
        }
        client.remove_group(&site.name).await?;
        Ok(client.remove_policy(&generated_policy(&site.name)).await?)
    }
}
