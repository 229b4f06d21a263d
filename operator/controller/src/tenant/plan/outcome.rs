//! How a Tenant stands, when nothing graver is to be said.

use tenantry_api::{Outcome, Reason};

use super::restart;
use crate::tenant::failure;
use crate::tenant::observed::{Health, Observed};
use crate::tenant::revision::Revision;
use crate::tenant::server_pods::ServerPods;
use crate::tenant::state::State;
use crate::workload::pod::PodFailure;

pub fn hibernation(pods: usize) -> Outcome {
    match pods {
        0 => Reason::Hibernated.because("hibernate is set; the pods are stopped and the data is kept"),
        _ => Reason::Stopping.because("hibernate is set; waiting for the pods to stop"),
    }
}

/// How things stand when no pod is outdated.
pub fn steady(observed: &Observed, state: &State, current: &Revision, health: &Health) -> Outcome {
    let pods = ServerPods::new(current, &observed.children.servers);
    let (serving, drives) = (health.serving, health.drives(current, &observed.children.servers));
    let unverified = state.unverified.as_ref();
    let failing = pods.servers.iter().find(|server| server.failure.is_some());
    let failure = failing.and_then(|server| failure::describe(server, &current.inputs.environment));
    let ready = format!("{} of {} servers are ready", pods.count(|server| server.ready), pods.expected());
    let unready = || Some(format!("waiting for pod {}", pods.first_unready(&observed.names)?));
    let detail = failure.or_else(unready).or(health.error.clone());
    let summary = detail.map_or_else(|| ready.clone(), |detail| format!("{ready}; {detail}"));
    let may_roll_back = unverified.is_some_and(|unverified| unverified.fallback.is_some());
    match failing.and_then(|server| server.failure.as_ref()) {
        Some(PodFailure::ImagePull(_)) if !serving => {
            return Reason::ImageFailed.because(format!("{summary}; correct image or imagePullSecrets"));
        }
        Some(PodFailure::Failing(_)) if !serving && !may_roll_back => {
            return Reason::ServerFailed.because(format!("{summary}; correct the configuration"));
        }
        _ => {}
    }
    match unverified.map(|unverified| unverified.cause.as_str()) {
        Some("") => Reason::Starting.because(summary),
        Some(cause) if serving => Reason::Rolling.because(format!("finishing a change to {cause}; {summary}")),
        Some(cause) => Reason::Restarting.because(format!("{}; {summary}", restart::restarting(cause))),
        None if !serving => Reason::Starting.because(summary),
        None if !pods.all_ready() => Reason::Degraded.because(summary),
        None if let Some(pod) = &health.lagging => {
            Reason::Degraded.because(format!("server {pod} cannot write yet; if this lasts, see its log"))
        }
        None if let Some(pod) = &health.searching => {
            Reason::Starting.because(format!("{ready}; waiting for server {pod} to find every drive"))
        }
        None if drives.online < drives.total => {
            Reason::Degraded.because(format!("{} drives are online; see the servers' logs", drives.summary))
        }
        None => Reason::Reconciled.because("the servers run as declared"),
    }
}
