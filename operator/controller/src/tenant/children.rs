//! Applies the current revision's Kubernetes objects, and removes those that nothing needs any more.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{Secret, Service};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::PropagationPolicy;
use tenantry_api::tenant::{Pool, ROOT_PASSWORD, ROOT_USER, TenantSpec};
use tenantry_api::{Reason, keys};

use super::Work;
use super::manifests::{network, secrets, workload};
use super::observe::named;
use super::revision::Revision;
use super::rollout::Fleet;
use crate::runtime::children::{Child, annotation, label, name};
use crate::runtime::error::Result;
use crate::runtime::sources::secret_text;

impl Work<'_> {
    /// Returns whether Kubernetes has seen every StatefulSet as it is now, so that a deleted pod comes back current.
    pub(super) async fn apply_children(&mut self, spec: &TenantSpec, current: &Revision) -> Result<bool> {
        self.apply_secret(&secrets::config(current, &self.names)).await?;
        if let Some(authority) = &self.state.authority {
            self.apply_secret(&secrets::authority(authority, &self.names, self.pass.uid())).await?;
        }
        if current.inputs.generated_root {
            self.keep_root_secret(current).await?;
        }
        if let Some(key) = self.state.bound_kms_key() {
            let live = self.pass.secret(&self.names.child(secrets::RETAINED_KMS)).await?;
            let kept = self.apply_secret(&secrets::kms(key, live.as_ref(), &self.names, self.pass.uid())).await;
            self.tolerate(kept)?;
        }
        for service in network::services(spec, &self.names) {
            let applied = self.apply_service(&service).await;
            if applied.is_ok() && service.name == self.names.tenant && self.state.service_port != spec.service.port {
                self.state.service_port = spec.service.port;
                self.save_state().await?;
            }
            // Servers cannot work without these two, but can with an outdated one.
            let exists = named(&self.observed.services, &service.name).is_some_and(|live| self.pass.made(live));
            if !exists && self.names.essential_services().contains(&service.name) {
                applied?;
            } else {
                self.tolerate(applied)?;
            }
        }
        let mut settled = true;
        for running in &current.inputs.spec.pools {
            // Storage changes need no restart, so they do not wait for the next revision.
            let pool = spec.pools.iter().find(|pool| pool.name == running.name && pool.shape() == running.shape());
            let applied = self.apply_pool(pool.unwrap_or(running), current).await;
            settled &= self.tolerate(applied)? == Some(true);
            if let Some(budget) = workload::budget(&current.inputs, running, &self.names) {
                let applied = self.pass.apply_listed(&budget, named(&self.observed.budgets, &budget.name)).await;
                self.tolerate(applied)?;
            }
        }
        Ok(settled)
    }

    pub(super) async fn apply_secret(&mut self, secret: &Child) -> Result<()> {
        self.pass.apply_listed(secret, named(&self.observed.secrets, &secret.name)).await.map(drop)
    }

    /// Writes the generated root Secret if it is missing, and accepts a retained one. Edits are never overwritten.
    async fn keep_root_secret(&mut self, current: &Revision) -> Result<()> {
        let listed = named(&self.observed.secrets, &self.names.child("root"));
        if listed.is_some_and(|secret| annotation(secret, secrets::ACCEPTED_BY) == Some(self.pass.uid())) {
            return Ok(());
        }
        let (live, mut root) = (self.pass.secret(&self.names.child("root")).await?, current.inputs.environment.root()?);
        if let Some(live) = &live {
            let pair = secret_text(live, ROOT_USER).zip(secret_text(live, ROOT_PASSWORD));
            let Some((user, password)) = pair.filter(|_| self.pass.made(&live.metadata)) else { return Ok(()) };
            (root.access_key, root.secret_key) = (user.into(), password.into());
        }
        let secret = secrets::root(&root, &self.names, self.pass.uid());
        self.pass.apply(&secret, live.as_ref().map(|live| &live.metadata)).await.map(drop)
    }

    async fn apply_service(&mut self, service: &Child) -> Result<()> {
        let listed = named(&self.observed.services, &service.name).cloned();
        if listed.is_none() && self.take_over_service(service).await? {
            return Ok(());
        }
        self.pass.apply_listed(service, listed.as_ref()).await.map(drop)
    }

    /// Applies a pool's claims and StatefulSet. Returns whether Kubernetes has seen that StatefulSet as it is now.
    pub(super) async fn apply_pool(&mut self, pool: &Pool, revision: &Revision) -> Result<bool> {
        let Some(template) = revision.templates.get(&pool.name) else { return Ok(true) };
        let replicas = if self.tenant.spec.hibernate { 0 } else { pool.servers };
        let set = workload::stateful_set(pool, template, replicas, &self.names, self.pass.uid());
        self.apply_claims(pool).await?;
        let Some(live) = self.observed.stateful_set(&set.name).cloned() else {
            self.retire_predecessor(&set).await?;
            return self.pass.apply_listed(&set, None).await.map(|_| false);
        };
        let templates = set.annotations.get(workload::CLAIM_TEMPLATES).map(String::as_str);
        if annotation(&live.metadata, workload::CLAIM_TEMPLATES) != templates {
            // Claim templates are immutable. The pods stay, and the next StatefulSet adopts them.
            self.pass.check_ownership("StatefulSet", &live.metadata)?;
            self.pass.confirm_current().await?;
            self.pass.delete_as(&set.resource, &live.metadata, PropagationPolicy::Orphan).await?;
            return Err(Reason::Starting
                .because(format!("giving StatefulSet {} new claim templates", set.name))
                .into());
        }
        let applied = self.pass.apply(&set, Some(&live.metadata)).await?;
        Ok(applied.generation == live.status.and_then(|status| status.observed_generation))
    }

    pub(super) async fn remove_pools_except(&self, wanted: &[Pool]) -> Result<()> {
        for live in self.observed.stateful_sets.iter().map(|set| &set.metadata).filter(|live| self.pass.made(live)) {
            if wanted.iter().all(|pool| label(live, keys::POOL) != Some(&pool.name)) {
                self.pass.delete::<StatefulSet>(live).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn prune(&mut self, spec: &TenantSpec, current: &Revision, up_to_date: bool) -> Result<()> {
        let services = network::services(spec, &self.names);
        for live in self.observed.services.iter().filter(|live| self.pass.made(live)) {
            if !services.iter().any(|wanted| wanted.name == name(live)) {
                self.pass.delete::<Service>(live).await?;
            }
        }
        let pools = &current.inputs.spec.pools;
        let budgets: Vec<_> =
            pools.iter().filter_map(|pool| workload::budget(&current.inputs, pool, &self.names)).collect();
        for live in self.observed.budgets.iter().filter(|live| self.pass.made(live)) {
            if !budgets.iter().any(|wanted| wanted.name == name(live)) {
                self.pass.delete::<PodDisruptionBudget>(live).await?;
            }
        }
        self.remove_pools_except(&[&pools[..], &spec.pools].concat()).await?;
        // Until then, a pod or the fallback may still need the rest.
        if !(up_to_date && self.state.probation.is_none() && Fleet::new(current, &self.observed.servers).works()) {
            return Ok(());
        }
        for live in self.observed.secrets.iter().filter(|live| self.pass.made(live)) {
            if name(live).starts_with(&self.names.child("config-")) && name(live) != current.config_secret {
                self.pass.delete::<Secret>(live).await?;
            }
        }
        self.release_claims(current).await
    }
}
