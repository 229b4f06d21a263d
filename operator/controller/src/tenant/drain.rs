//! Starts, follows and cancels the decommissioning of pools.

use tenantry_api::Reason;
use tenantry_api::tenant::TenantSpec;
use tenantry_minio::DecommissionState;

use super::Work;
use super::revision::Revision;
use crate::runtime::error::Result;
use crate::runtime::pass::Severity;

#[derive(Debug, PartialEq)]
pub enum Move {
    Nothing,
    Start,
    Follow,
    Cancel,
    Finish,
    GiveUp,
}

/// `started` says that the operator has seen this drain run. MinIO reports a cancelled one as failed too.
pub fn next_move(wanted: bool, started: bool, state: DecommissionState) -> Move {
    match (wanted, state) {
        (_, DecommissionState::Complete) if wanted || started => Move::Finish,
        (true, DecommissionState::Running) => Move::Follow,
        (false, DecommissionState::Running) => Move::Cancel,
        (true, DecommissionState::Failed) if started => Move::GiveUp,
        (true, _) => Move::Start,
        (false, _) => Move::Nothing,
    }
}

impl Work<'_> {
    pub(super) async fn follow_drains(&mut self, spec: &TenantSpec, current: &Revision) -> Result<()> {
        let pools = &current.inputs.spec.pools;
        let steady = pools.len() > 1 && self.state.probation.is_none();
        let Some(client) = self.health.client.clone().filter(|_| steady) else { return Ok(()) };
        let drains = client.decommissions().await?;
        // MinIO drains one pool at a time, and a drained one must leave before the next begins.
        let mut busy = drains.iter().any(|drain| drain.state == DecommissionState::Running) || !self.state.drained.is_empty();
        for (pool, argument) in pools.iter().map(|pool| &pool.name).zip(current.inputs.pool_arguments(&self.names)) {
            let Some(drain) = drains.iter().find(|drain| drain.pool == argument) else { continue };
            let wanted = spec.pools.iter().any(|each| each.name == *pool && each.decommission);
            let next = next_move(wanted, self.state.draining.remove(pool), drain.state);
            let progress = match next {
                Move::Nothing => continue,
                Move::Start if busy => "waits for another pool to drain",
                // A start that fails for want of quorum leaves a drain that exists in one server's memory only.
                Move::Start if !self.is_settled() => {
                    "starts to drain once all servers and drives have been online for a moment"
                }
                Move::Start => {
                    if let Err(refusal) = client.start_decommission(&argument).await {
                        if refusal.code() != "XMinioDecommissionNotAllowed" {
                            return Err(refusal.into());
                        }
                        client.cancel_decommission(&argument).await?;
                        client.start_decommission(&argument).await?;
                    }
                    self.state.draining.insert(pool.clone());
                    busy = true;
                    "is draining"
                }
                Move::Follow => {
                    self.state.draining.insert(pool.clone());
                    self.drains.insert(pool.clone(), drain.clone());
                    "is draining"
                }
                Move::Cancel => {
                    client.cancel_decommission(&argument).await?;
                    self.pass.event(Severity::Normal, "DecommissionCancelled", format!("pool {pool} stays")).await;
                    continue;
                }
                Move::Finish => {
                    self.state.drained.insert(pool.clone());
                    busy = true;
                    "is drained, and is taken out next"
                }
                Move::GiveUp => {
                    self.state.draining.insert(pool.clone());
                    let fix = "make room in the other pools, then turn decommission off and on";
                    self.problems
                        .push(Reason::DecommissionFailed.because(format!("MinIO gave up draining pool {pool}; {fix}")));
                    continue;
                }
            };
            self.problems.push(Reason::Decommissioning.because(format!("pool {pool} {progress}")));
        }
        self.save_state().await
    }
}
