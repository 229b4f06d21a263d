//! Deletes outdated pods: all together, or one at a time while every other server can write.

use std::collections::BTreeMap;
use std::time::Duration;

use futures::future::try_join_all;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use kube::api::ObjectMeta;
use tenantry_api::{Outcome, Reason, keys};

use super::Work;
use super::observe::Server;
use super::revision::Revision;
use super::rollout::{Fleet, Step};
use crate::runtime::children::{annotation, label};
use crate::runtime::error::Result;
use crate::runtime::pass::Severity;

/// MinIO retries a missing drive every 15 s, and reports health before every server has it back.
pub const SETTLING_TIME: Duration = Duration::from_secs(16);

impl Work<'_> {
    /// Says what is under way, while outdated pods remain.
    pub(super) async fn restart_outdated(&mut self, current: &Revision, sets_settled: bool) -> Result<Option<Outcome>> {
        let (mut servers, sets) = (self.observed.servers.clone(), self.observed.stateful_sets.clone());
        sets.iter().for_each(|set| excuse_old_restart(set, &mut servers));
        let fleet = Fleet::new(current, &servers);
        let revisions: BTreeMap<&str, &str> = sets
            .iter()
            .filter_map(|set| label(&set.metadata, keys::POOL).zip(set.status.as_ref()?.update_revision.as_deref()))
            .collect();
        let mut step = fleet.next_step(&revisions, false);
        if step == Step::Wait && sets_settled && self.is_settled() {
            step = fleet.next_step(&revisions, true);
        }
        let cause = self.state.probation.as_ref().map(|it| it.cause.clone()).filter(|cause| !cause.is_empty());
        let cause = cause.unwrap_or_else(|| "the pod template".into());
        let left = fleet.outdated(&revisions).len();
        let trouble = fleet.servers.iter().find_map(|server| server.describe_trouble(&current.inputs.environment));
        let rolling = Reason::Rolling.because(format!(
            "replacing servers one at a time for a change to {cause}; {left} of {} to go{}",
            fleet.expected(),
            trouble.map(|trouble| format!("; {trouble}")).unwrap_or_default()
        ));
        let (doomed, label, outcome) = match step {
            Step::Done => return Ok(None),
            Step::Wait => return Ok(Some(rolling)),
            Step::RestartTogether(all) => (all, "together", Reason::Restarting.because(restarting(&cause))),
            _ if !sets_settled => return Ok(Some(rolling)),
            Step::ReplaceStuck(all) => (all, "stuck", rolling),
            Step::Replace(one) => {
                self.check_providers(&current.inputs.environment).await?;
                (vec![one], "roll", rolling)
            }
        };
        if sets_settled {
            let pods = fleet.servers.iter().filter(|server| doomed.contains(&server.name.as_str()));
            try_join_all(pods.map(|server| self.pass.delete::<Pod>(&server.meta))).await?;
            self.notes.whole_since = None;
            // A call to a server that is stopping would fail the pass, and leave the Tenant Ready.
            if !fleet.is_ready_without(&doomed) {
                self.health.client = None;
            }
            self.pass.context.metrics.restarted(label, doomed.len());
            let note = format!("restarted {} for a change to {cause}", doomed.join(", "));
            self.pass.event(Severity::Normal, "ServersRestarted", note).await;
        }
        Ok(Some(outcome))
    }

    /// Whether every server has been able to write to every drive for long enough.
    pub(super) fn is_settled(&mut self) -> bool {
        let Some(since) = self.notes.whole_since else { return false };
        let left = SETTLING_TIME.checked_sub(since.elapsed()).inspect(|left| self.pass.again_within(*left));
        left.is_none() && !self.observed.claims.values().any(|claim| claim.is_terminating())
    }
}

/// A StatefulSet that was made anew has lost the mark of `kubectl rollout restart`. Its pods are not outdated by that.
fn excuse_old_restart(set: &StatefulSet, servers: &mut [Server]) {
    let marked = |meta: &ObjectMeta| annotation(meta, "kubectl.kubernetes.io/restartedAt").is_some();
    let asks = set.spec.as_ref().and_then(|spec| spec.template.metadata.as_ref()).is_some_and(marked);
    let Some(revision) = set.status.as_ref().and_then(|it| it.update_revision.as_ref()).filter(|_| !asks) else {
        return;
    };
    let own = servers.iter_mut().filter(|server| label(&set.metadata, keys::POOL) == Some(&server.pool));
    own.filter(|server| marked(&server.meta)).for_each(|server| server.set_revision.clone_from(revision));
}

pub fn restarting(cause: &str) -> String {
    format!("restarting the servers for a change to {cause}")
}
