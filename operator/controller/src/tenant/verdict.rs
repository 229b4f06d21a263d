//! Learns from the running servers: proves the current revision, or returns to the last good one.

use std::time::Duration;

use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use tenantry_api::{Reason, keys};
use tenantry_minio::ServerInfo;

use super::environment::{Environment, KMS_KEY};
use super::observe::Server;
use super::revision::Revision;
use super::rollout::Fleet;
use super::{Work, deployment};
use crate::runtime::pass::Severity;

impl Work<'_> {
    pub(super) async fn judge_current(&mut self) {
        let Some(current) = self.state.current.clone() else { return };
        let servers = self.observed.servers.clone();
        let fleet = Fleet::new(&current, &servers);
        self.state.untouched &= fleet.count(|server| server.launched) == 0;
        // A server encrypts its IAM store as it starts, before anything can ask it.
        let launched = fleet.count(|server| server.launched && fleet.agrees(server)) > 0;
        if self.health.wrong_key {
            self.state.update_data(|data| data.kms = None);
        } else if launched && current.inputs.environment.get(KMS_KEY).is_some() && !self.state.is_taking_over() {
            self.state.bind_kms();
        }
        let serving = self.health.info.clone().filter(|_| self.health.client.is_some());
        if let Some(info) = &serving {
            self.record_data(&current, info).await;
        }
        if serving.is_some() && fleet.works() {
            self.state.probation = None;
        }
        let failing = fleet.failing().or(fleet.servers.first().copied().filter(|_| self.health.locked_out));
        let awake = !self.tenant.spec.hibernate;
        let refused = if awake { self.follow_quota(&current, &fleet).await } else { None };
        self.count_down(&current, failing.or(refused.as_ref()).filter(|_| awake)).await;
    }

    async fn record_data(&mut self, current: &Revision, info: &ServerInfo) {
        let pools = &current.inputs.spec.pools;
        if let Some(replacement) = deployment::replacement(self.state.data.as_ref(), info, pools) {
            self.pass.event(Severity::Warning, "DataReplaced", replacement.description).await;
        }
        self.state.accepted_new = self.pass.annotation(keys::ACCEPT_DEPLOYMENT) == Some(keys::ACCEPT_NEW);
        self.state.update_data(|data| {
            data.set_layout(&current.inputs.spec);
            deployment::record(data, info, pools);
            data.image = Some(current.inputs.image.clone());
            data.release = info.version().map(str::to_owned);
        });
        self.state.bind_kms();
    }

    /// Rolls back once a server has been failing on an unproven revision for `rollbackAfter`.
    async fn count_down(&mut self, current: &Revision, failing: Option<&Server>) {
        let now = self.pass.now;
        let Some(probation) = self.state.probation.as_mut().filter(|it| it.fallback.is_some()) else { return };
        probation.failing_since = failing.and(probation.failing_since.or(Some(now)));
        let Some((server, since)) = failing.zip(probation.failing_since) else { return };
        let timeout = self.tenant.spec.rollback_after.duration().unwrap_or(Duration::from_secs(120));
        let deadline = since.checked_add(timeout).unwrap_or(now);
        if now < deadline {
            return self.pass.again_at(deadline);
        }
        let error = summarize(&self.last_words(current, server).await, &current.inputs.environment);
        if self.state.roll_back(&error, &self.names) {
            self.health = Default::default();
        } else {
            let message =
                format!("server {} does not start, and no earlier configuration is safe: {error}", server.name);
            self.problems.push(Reason::ServerFailed.because(message));
        }
    }

    async fn last_words(&self, current: &Revision, server: &Server) -> String {
        if let Some(output) = Fleet::new(current, &self.observed.servers).last_failure() {
            return output.into();
        }
        let trouble = match (server.cause(), &self.health.error) {
            (Some(cause), _) if server.fails_in_silence => cause,
            // An error in the server's log would be beside the point, and take the place of this.
            (Some(cause), _) => return cause.into(),
            (_, Some(error)) if self.health.locked_out => return error.clone(),
            _ => "",
        };
        let tail = LogParams { container: Some("minio".into()), tail_lines: Some(30), ..Default::default() };
        format!("{}\n{trouble}", self.pass.api::<Pod>().logs(&server.name, &tail).await.unwrap_or_default())
    }
}

/// The telling lines of a server's output, without secret values.
pub fn summarize(output: &str, environment: &Environment) -> String {
    let output = environment.redact(output);
    let lines: Vec<&str> = output.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    let telling = |line: &&str| ["FATAL", "ERROR", "Error:", "(container "].iter().any(|mark| line.contains(mark));
    let mut chosen: Vec<&str> = lines.iter().copied().filter(telling).collect();
    if chosen.iter().all(|line| line.starts_with("(container ")) {
        chosen = lines;
    }
    chosen.dedup();
    let text: String = chosen[chosen.len().saturating_sub(3)..].join(" ").chars().filter(|c| !c.is_control()).collect();
    if text.is_empty() { "nothing".into() } else { text }
}
