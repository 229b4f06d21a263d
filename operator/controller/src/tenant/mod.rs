//! The Tenant's reconciler.
//!
//! ```text
//! observe   observe, health, footing  Kubernetes' objects, and what the servers say
//! validate  guard, desired            the spec and its Secrets become the next revision, or a refusal
//! plan      verdict, gates, state     prove or roll back the current revision; let the next one in
//! apply     traffic, children, volumes, restart, drain, monitoring
//! report    status
//! ```

mod children;
mod defaults;
mod delete;
mod deployment;
mod desired;
mod drain;
pub mod drives;
mod environment;
#[cfg(test)]
mod fixtures;
mod footing;
#[cfg(test)]
mod format_tests;
mod gates;
mod guard;
mod health;
mod manifests;
mod monitoring;
mod names;
mod observe;
mod protect;
mod quota;
mod rebind;
pub mod record;
mod restart;
mod revision;
mod rollout;
mod state;
mod status;
mod takeover;
#[cfg(test)]
mod tests;
mod tls;
mod traffic;
mod verdict;
mod volumes;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use kube::api::ObjectMeta;
use kube::runtime::reflector::Store;
use tenantry_api::common::{DeletionPolicy, CommonStatus};
use tenantry_api::condition::VOLUMES_PROTECTED;
use tenantry_api::tenant::{TenantSpec, TenantStatus};
use tenantry_api::{Outcome, Reason, Tenant, condition, validate};
use tenantry_minio::{Client, Decommission};

use self::health::Health;
use self::names::Names;
use self::observe::Observed;
use self::state::State;
use self::traffic::{Directed, Traffic, WholeContainers};
use crate::contents::{chores, strays};
use crate::runtime::children::is_owned_by;
use crate::runtime::connection::Address;
use crate::runtime::context::Stores;
use crate::runtime::decode::UNREADABLE;
use crate::runtime::error::{Result, caught};
use crate::runtime::hash::HashKey;
use crate::runtime::managed::{Kind, Managed};
use crate::runtime::pass::Pass;
use crate::runtime::sources::secret_text;

/// Kept in memory between passes. Losing it costs only time.
#[derive(Default)]
struct Notes {
    /// The stored state, from which a deleted state Secret is put back.
    state: Option<State>,
    client: Option<(Address, Client)>,
    /// What the servers last said while serving, with the mark of what they agree on.
    info: Option<(String, tenantry_minio::ServerInfo)>,
    /// The revision that waits for further edits, and since when.
    pending: Option<(String, Instant)>,
    /// Since when every server and drive has been online.
    whole_since: Option<Instant>,
    /// Since when pods have been ready without the Tenant serving.
    silent_since: Option<Instant>,
    whole_containers: WholeContainers,
    /// The StatefulSets whose pods the quota has refused.
    refused_sets: BTreeSet<String>,
    /// The peers hash of the servers that have been seen to decrypt the data.
    key_checked: Option<String>,
    /// The hash of the copy of the KMS key as it was applied, with the version that it got.
    key_copy: Option<u64>,
}

/// One pass over one Tenant.
struct Work<'a> {
    pass: &'a mut Pass,
    notes: &'a mut Notes,
    tenant: &'a Tenant,
    names: Names,
    observed: Observed,
    state: State,
    state_secret: Option<ObjectMeta>,
    health: Health,
    /// By pool.
    drains: BTreeMap<String, Decommission>,
    /// The helper pods that this pass still needs.
    helpers: BTreeSet<String>,
    /// What is wrong, but did not stop the pass.
    problems: Vec<Outcome>,
}

impl Managed for Tenant {
    const KIND: Kind = Kind::Tenant;
    type Status = TenantStatus;

    fn store(stores: &Stores) -> &Store<Self> {
        &stores.tenants
    }

    fn stored_status(&self) -> Option<&TenantStatus> {
        self.status.as_ref()
    }

    fn progress(status: &mut TenantStatus) -> &mut CommonStatus {
        &mut status.progress
    }

    async fn reconcile(&self, pass: &mut Pass, status: &mut TenantStatus) -> Result<Outcome> {
        if self.metadata.deletion_timestamp.is_some() {
            health::publish(pass, None);
            return delete::clean_up(self, pass, &names_of(pass)).await;
        }
        pass.set_finalizer(self.spec.deletion_policy == DeletionPolicy::Delete).await?;
        work(self, pass, status).await
    }

    /// The state Secret is enough to reach the servers, so traffic and contents are still looked after.
    async fn set_aside(&self, pass: &mut Pass, status: &mut TenantStatus) -> Result<()> {
        Err(work(self, pass, status).await?.into())
    }
}

async fn work(tenant: &Tenant, pass: &mut Pass, status: &mut TenantStatus) -> Result<Outcome> {
    let (names, mut notes): (_, Notes) = (names_of(pass), pass.take_notes());
    let outcome = async { Work::observe(tenant, pass, &mut notes, names).await?.run(status).await }.await;
    pass.keep_notes(notes);
    outcome
}

fn names_of(pass: &Pass) -> Names {
    let (key, domain) = (pass.key(), pass.context.settings.cluster_domain.clone());
    Names { tenant: key.name.to_string(), namespace: key.namespace.to_string(), domain }
}

impl<'a> Work<'a> {
    async fn observe(tenant: &'a Tenant, pass: &'a mut Pass, notes: &'a mut Notes, names: Names) -> Result<Self> {
        let loaded = async {
            let observed = Observed::read(pass, &names, &tenant.spec.pools).await?;
            let secret = pass.secret(&names.child("state")).await?;
            secret.iter().try_for_each(|secret| pass.check_ownership("Secret", &secret.metadata))?;
            let text = secret.as_ref().map(|secret| secret_text(secret, state::KEY).unwrap_or_default());
            let stored = text.map(|text| State::decode(text, &names.child("state"))).transpose()?;
            let state = match stored.or_else(|| notes.state.clone()) {
                Some(state) => state,
                None => State::new(HashKey::generate()?),
            };
            Result::Ok((observed, state, secret.map(|secret| secret.metadata)))
        };
        let loaded = loaded.await;
        let (observed, mut state, state_secret) = loaded.inspect_err(|_| health::publish_if_unknown(pass))?;
        let records = observed.claims.values().filter_map(|claim| claim.record());
        let ours = records.filter(|record| record.tenant == names.tenant && !record.retired);
        state.learn(ours.filter_map(|record| record.data.as_ref()));
        state.forget_unproven_kms();
        // A state that came from a backup says nothing about the drives that came with it.
        let restored = state_secret.as_ref().is_some_and(|secret| !is_owned_by(secret, pass.uid()));
        if restored && tenant.spec.existing_data.is_some() && observed.stateful_sets.is_empty() {
            (state.current, state.probation) = (None, None);
        }
        let (health, drains, helpers, problems) = Default::default();
        Ok(Self { pass, notes, tenant, names, observed, state, state_secret, health, drains, helpers, problems })
    }

    async fn run(mut self, status: &mut TenantStatus) -> Result<Outcome> {
        let (traffic, mut whole) = (Traffic::new(&self), std::mem::take(&mut self.notes.whole_containers));
        let directed = traffic.direct(&self.observed.servers, &mut whole).await;
        let outcome = tokio::select! {
            outcome = self.finish(directed, status) => outcome,
            never = traffic.keep_directing(&mut whole) => match never {},
        };
        self.notes.whole_containers = whole;
        outcome
    }

    async fn finish(&mut self, directed: Result<Directed>, status: &mut TenantStatus) -> Result<Outcome> {
        self.ask_servers().await;
        let directed = self.tolerate(directed)?.unwrap_or_default();
        directed.due.into_iter().for_each(|time| self.pass.again_at(time));
        self.health.searching = directed.searching;
        if let Some(state) = &mut self.state_secret {
            let done = chores::run_left(self.pass, state).await;
            self.tolerate(done)?;
        }
        if self.pass.annotation(UNREADABLE).is_none() {
            let protection = self.protect_volumes().await;
            let failure = protection.as_ref().err().map(|_| Reason::Unprotected.because("see the Ready condition"));
            let protection = self.tolerate(protection)?.flatten().or(failure);
            self.set_condition(status, VOLUMES_PROTECTED, protection.map(|why| (why.reason == Reason::Protected, why)));
        }
        let last = caught(self.act().await)?.unwrap_or_else(|problem| problem);
        let outcome = condition::worst(self.problems.drain(..).chain([last.clone()])).unwrap_or(last);
        self.report(status, &outcome);
        Ok(outcome)
    }

    async fn act(&mut self) -> Result<Outcome> {
        if self.tenant.spec.suspend {
            return Ok(Reason::Suspended.because(""));
        }
        if let Some(fault) = self.pass.annotation(UNREADABLE) {
            return self.disable_strays().await.map(|()| Reason::InvalidSpec.because(fault));
        }
        self.judge_current().await;
        let forgotten = self.forget_unformatted_pools().await;
        self.tolerate(forgotten)?;
        self.rebind_volumes().await?;
        let spec = self.accepted_spec()?;
        let advanced = caught(self.advance(&spec).await)?;
        let up_to_date = advanced == Ok(true);
        self.problems.extend(advanced.err());
        self.remove_spent_helpers().await?;
        let Some(current) = self.state.current.clone() else {
            return Ok(Reason::Starting.because("no server has been started yet"));
        };
        self.save_state().await?;
        let sets_settled = self.apply_children(&spec, &current).await?;
        if self.tenant.spec.hibernate {
            self.remove_pools_except(&current.inputs.spec.pools).await?;
            return Ok(status::hibernation(self.observed.servers.len()));
        }
        let restarting = self.restart_outdated(&current, sets_settled).await?;
        self.prune(&spec, &current, up_to_date).await?;
        self.follow_drains(&spec, &current).await?;
        self.apply_monitoring(&spec, &current).await?;
        self.disable_strays().await?;
        Ok(restarting.unwrap_or_else(|| self.steady_outcome(&current)))
    }

    async fn disable_strays(&self) -> Result<()> {
        let Some(client) = &self.health.client else { return Ok(()) };
        strays::disable_strays(self.pass, client).await
    }

    /// The declared spec. If that is refused, the last accepted one, so that running servers are still looked after.
    fn accepted_spec(&mut self) -> Result<TenantSpec> {
        let spec = guard::running_spec(&self.tenant.spec, &self.state);
        let checked = validate::tenant(self.tenant)
            .into_result()
            .and_then(|()| guard::layout(&spec, &self.state))
            .and_then(|()| guard::claims(&spec, &self.names, &self.observed));
        let Err(refusal) = checked else { return Ok(spec) };
        // A refused Tenant must not come to own what an earlier one of its name left behind.
        let inherited = self.state_secret.as_ref().is_some_and(|secret| !is_owned_by(secret, self.pass.uid()));
        let current = self.state.current.as_ref().filter(|_| !inherited).ok_or(refusal.clone())?;
        self.problems.push(refusal);
        Ok(guard::running_spec(&current.inputs.spec, &self.state))
    }

    async fn save_state(&mut self) -> Result<()> {
        let secret = manifests::secrets::state(&self.state, &self.names);
        self.state_secret = Some(self.pass.apply(&secret, self.state_secret.as_ref()).await?);
        self.notes.state = Some(self.state.clone());
        Ok(())
    }

    /// Notes a problem and lets the pass go on.
    fn tolerate<T>(&mut self, result: Result<T>) -> Result<Option<T>> {
        Ok(caught(result)?.map_err(|problem| self.problems.push(problem)).ok())
    }
}
