//! The TenantPolicy.

use std::time::Duration;

use kube::runtime::reflector::Store;
use serde_json::Value;
use tenantry_api::common::Ownership;
use tenantry_api::iam::PolicyStatus;
use tenantry_api::policy::{self, Subject};
use tenantry_api::tenant::Grant;
use tenantry_api::validate::{self, Findings};
use tenantry_api::{Reason, TenantPolicy, access};

use super::rights::Rights;
use super::site::{Site, mark_created, stored_policy};
use super::{Content, Declaration, Holding, deletes_identity};
use crate::runtime::context::Stores;
use crate::runtime::error::Result;
use crate::runtime::managed::Kind;
use crate::runtime::sources::Source;

/// A document with these statements. MinIO refuses an empty one, so that gets a statement on a bucket that cannot exist.
pub fn document(mut statements: Vec<Value>) -> Value {
    if statements.is_empty() {
        statements.push(access::allow(&["s3:GetBucketLocation"], "_"));
    }
    policy::document(statements)
}

async fn written_document(object: &TenantPolicy, site: &mut Site<'_>) -> Result<Option<Value>> {
    if let Some(from) = object.spec.document_from.as_ref().map(|from| &from.config_map_key_ref) {
        let source = Source::ConfigMap(from.name.clone());
        let sources = site.pass.sources([source.clone()]).await?;
        let unusable = |cause| Reason::InvalidSource.because(format!("key {} of {source}: {cause}", from.key));
        return Ok(Some(policy::parse(sources.bytes(&source, &from.key)?, Subject::Identity).map_err(unusable)?));
    }
    let normal = object.spec.document.as_ref().map(|written| policy::normalize(written, Subject::Identity));
    Ok(normal.transpose().map_err(|cause| Reason::InvalidSpec.because(format!("spec.document: {cause}")))?)
}

impl Content for TenantPolicy {
    const KIND: Kind = Kind::TenantPolicy;
    type Status = PolicyStatus;

    fn store(stores: &Stores) -> &Store<Self> {
        &stores.policies
    }

    fn status(&self) -> Option<&PolicyStatus> {
        self.status.as_ref()
    }

    fn holding(status: &mut PolicyStatus) -> Holding<'_> {
        Holding { progress: &mut status.progress, name: &mut status.policy_name, ownership: &mut status.ownership }
    }

    fn declaration(&self) -> Declaration<'_> {
        Declaration {
            tenant: &self.spec.tenant_ref,
            name: self.spec.policy_name.as_deref(),
            suspend: self.spec.suspend,
        }
    }

    fn validate(&self) -> Findings {
        validate::policy(self)
    }

    async fn converge(&self, site: &mut Site<'_>, status: &mut PolicyStatus) -> Result<()> {
        let rights = Rights::resolve(site, &self.spec.buckets, &[], &[]);
        if status.ownership.is_none() && rights.unresolved.is_some() {
            return Ok(rights.into_result()?);
        }
        let wanted = match written_document(self, site).await? {
            Some(written) => written,
            None => document(rights.grantable(site, &site.name).await?),
        };
        site.intend(&wanted);
        let client = site.client();
        let live = stored_policy(&client, &site.name).await?;
        site.take_name(self, status, live.is_some()).await?;
        if !site.same_document(live.as_ref(), Some(&wanted)) {
            client.put_policy(&site.name, &wanted).await?;
            site.changed(if live.is_some() { "the document" } else { "the policy" });
            site.removed_statements(live.as_ref(), Some(&wanted));
            site.note_echo(client.policy(&site.name).await?.as_ref(), &wanted);
        }
        mark_created(&mut status.ownership);
        Ok(rights.into_result()?)
    }

    fn deletes(&self, ownership: Option<Ownership>, _: Option<&Grant>) -> bool {
        deletes_identity(self.spec.deletion_policy, ownership, &self.placement())
    }

    async fn clean_up(&self, site: &mut Site<'_>, _: Ownership) -> Result<()> {
        match site.client().remove_policy(&site.name).await {
            Err(error) if error.code() == "XMinioIAMPolicyInUse" => {
                // Declared users and groups have been woken, and are detaching it.
                site.pass.again_within((site.pass.deleting_for() / 4).max(Duration::from_millis(200)));
                let message = format!(
                    "policy {} is still attached; detach it from any undeclared or suspended user or group, or set deletionPolicy: Retain",
                    site.name
                );
                Err(Reason::Deleting.because(message).into())
            }
            other => Ok(other?),
        }
    }
}
