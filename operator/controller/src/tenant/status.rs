//! Turns what a pass found into the Tenant's status.

use std::time::Duration;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tenantry_api::condition::{AVAILABLE, Conditions};
use tenantry_api::tenant::{Capacity, Count, Pool, PoolState, PoolStatus, ROOT_PASSWORD, TenantStatus};
use tenantry_api::{Outcome, Reason, units};
use tenantry_minio::ServerInfo;

use super::observe::Trouble;
use super::revision::Revision;
use super::rollout::Fleet;
use super::{Work, restart};

pub fn hibernation(pods: usize) -> Outcome {
    match pods {
        0 => Reason::Hibernated.because("hibernate is set; the pods are stopped and the data is kept"),
        _ => Reason::Stopping.because("hibernate is set; waiting for the pods to stop"),
    }
}

fn capacity(info: &ServerInfo) -> Option<Capacity> {
    let (total, used) = info.online_drives().fold((0u64, 0u64), |(total, used), drive| {
        (total.saturating_add(drive.total_bytes), used.saturating_add(drive.used_bytes))
    });
    let twentieths = (u128::from(used) * 20).checked_div(total.into())?.min(20);
    Some(Capacity { total: units::coarse(total), used_percent: u8::try_from(twentieths * 5).ok()? })
}

impl Work<'_> {
    /// How things stand when no pod is outdated.
    pub(super) fn steady_outcome(&self, current: &Revision) -> Outcome {
        let fleet = Fleet::new(current, &self.observed.servers);
        let (serving, drives) = (self.health.client.is_some(), self.drives(current));
        let probation = self.state.probation.as_ref();
        let troubled = fleet.servers.iter().find(|server| server.trouble.is_some());
        let trouble = troubled.and_then(|server| server.describe_trouble(&current.inputs.environment));
        let ready = format!("{} of {} servers are ready", fleet.count(|server| server.ready), fleet.expected());
        let unready = || Some(format!("waiting for pod {}", fleet.first_unready(&self.names)?));
        let detail = trouble.or_else(unready).or(self.health.error.clone());
        let summary = detail.map_or_else(|| ready.clone(), |detail| format!("{ready}; {detail}"));
        let may_roll_back = probation.is_some_and(|probation| probation.fallback.is_some());
        match troubled.and_then(|server| server.trouble.as_ref()) {
            Some(Trouble::ImagePull(_)) if !serving => {
                return Reason::ImageFailed.because(format!("{summary}; correct image or imagePullSecrets"));
            }
            Some(Trouble::Failing(_)) if !serving && !may_roll_back => {
                return Reason::ServerFailed.because(format!("{summary}; correct the configuration"));
            }
            _ => {}
        }
        match probation.map(|probation| probation.cause.as_str()) {
            Some("") => Reason::Starting.because(summary),
            Some(cause) if serving => Reason::Rolling.because(format!("finishing a change to {cause}; {summary}")),
            Some(cause) => Reason::Restarting.because(format!("{}; {summary}", restart::restarting(cause))),
            None if !serving => Reason::Starting.because(summary),
            None if !fleet.all_ready() => Reason::Degraded.because(summary),
            None if let Some(pod) = &self.health.lagging => {
                Reason::Degraded.because(format!("server {pod} cannot write yet; if this lasts, see its log"))
            }
            None if let Some(pod) = &self.health.searching => {
                Reason::Starting.because(format!("{ready}; waiting for server {pod} to find every drive"))
            }
            None if drives.online < drives.total => {
                Reason::Degraded.because(format!("{} drives are online; see the servers' logs", drives.summary))
            }
            None => Reason::Reconciled.because("the servers run as declared"),
        }
    }

    pub(super) fn report(&mut self, status: &mut TenantStatus, outcome: &Outcome) {
        let (current, data) = (self.state.current.as_ref(), self.state.data.as_ref());
        let expiry = current.and_then(|current| current.inputs.tls.expiry());
        status.endpoint = current.map(|current| self.endpoint(current));
        status.root_credentials = current.map(|current| current.inputs.environment.origin(ROOT_PASSWORD).into());
        status.image = current.map(|current| current.inputs.image.clone());
        status.version =
            self.health.info.as_ref().and_then(|info| info.version().map(str::to_owned)).or(status.version.take());
        status.deployment_id = data.and_then(|data| data.deployment_id.clone());
        let fleet = current.map(|current| Fleet::new(current, &self.observed.servers));
        status.servers = fleet.map(|fleet| Count::new(fleet.count(|server| server.ready), fleet.expected()));
        status.drives = current.map(|current| self.drives(current));
        status.capacity = self.health.info.as_ref().and_then(capacity).or(status.capacity.take());
        status.certificate_expiry = expiry.map(Time);
        status.pools = self.tenant.spec.pools.iter().map(|pool| self.pool_status(pool)).collect();

        let serving = self.health.client.is_some();
        let why = match (serving, &self.health.error) {
            (true, _) => Reason::Serving.because("the Tenant answers signed calls and can write"),
            (false, _) if outcome.reason == Reason::Hibernated => outcome.clone(),
            (false, error) => Reason::Starting.because(error.as_deref().unwrap_or("no server is ready")),
        };
        self.set_condition(status, AVAILABLE, Some((serving, why)));
        self.pass.context.metrics.set_certificate_expiry(self.pass.key(), expiry);
        // Drives, drains, providers and other people's objects change without a watch telling us.
        use Reason::*;
        let waits = |problem: &Outcome| {
            matches!(problem.reason, Rolling | ChangeHeld | Degraded | Decommissioning | WaitingForData)
        };
        if waits(outcome) {
            self.pass.again_within(Duration::from_secs(2));
        }
    }

    /// Sets a condition in its place, or removes it.
    pub(super) fn set_condition(&self, status: &mut TenantStatus, kind: &str, value: Option<(bool, Outcome)>) {
        let (conditions, generation) = (&mut status.progress.conditions, self.pass.meta.generation.unwrap_or_default());
        let builder = Conditions { previous: conditions, generation, now: self.pass.now };
        let new = value.map(|(holds, why)| builder.one(kind, holds, &why));
        let place = conditions.iter().position(|condition| condition.type_ == kind);
        conditions.splice(place.map_or(conditions.len()..conditions.len(), |place| place..place + 1), new);
    }

    fn drives(&self, current: &Revision) -> Count {
        let pools = &current.inputs.spec.pools;
        let of_ready_pods = |pool: &Pool| {
            let ready = self.observed.servers.iter().filter(|server| server.ready && server.pool == pool.name);
            ready.map(|_| pool.volumes_per_server).sum::<u32>()
        };
        let reported: u32 = self.health.info.iter().flat_map(ServerInfo::online_drives).map(|_| 1).sum();
        Count::new(reported.min(pools.iter().map(of_ready_pods).sum()), super::names::drive_count(pools))
    }

    fn pool_status(&self, pool: &Pool) -> PoolStatus {
        let holds_data = self.state.binding_data().is_some_and(|data| data.has_pool(&pool.name));
        let state = match (holds_data, pool.decommission) {
            (true, _) if self.state.draining.contains(&pool.name) || self.state.drained.contains(&pool.name) => {
                PoolState::Draining
            }
            (true, _) => PoolState::Active,
            (false, true) => PoolState::Decommissioned,
            (false, false) => PoolState::Pending,
        };
        let drain = self.drains.get(&pool.name);
        let (objects_moved, bytes_moved) = drain.map(|drain| (drain.objects, units::coarse(drain.bytes))).unzip();
        PoolStatus { name: pool.name.clone(), state, objects_moved, bytes_moved }
    }
}
