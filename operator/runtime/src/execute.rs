//! Carries out a plan's stages.

use tenantry_api::Outcome;
use tracing::Instrument;

use crate::error::Failure;
use crate::plan::{Execution, Stage};

pub trait Executor: Send {
    type Action: Send;
    type Error: Failure;

    fn perform(&mut self, action: Self::Action) -> impl Future<Output = Result<(), Self::Error>> + Send;
}

/// What went wrong in a plan.
#[derive(Debug, Default)]
pub struct Failures {
    /// Those after which the plan went on, each with its stage's reason.
    pub tolerated: Vec<(&'static str, Outcome)>,
    /// The one that ended the plan.
    pub fatal: Option<Outcome>,
}

/// Fails only on a conflict, after which nothing of the plan can be trusted.
pub async fn execute<E: Executor>(executor: &mut E, stages: Vec<Stage<E::Action>>) -> Result<Failures, E::Error> {
    let (mut execution, mut failures) = (Execution::new(stages), Failures::default());
    while let Some((action, reason)) = execution.next() {
        let Err(error) = executor.perform(action).instrument(tracing::debug_span!("action", reason)).await else {
            continue;
        };
        if error.is_conflict() {
            return Err(error);
        }
        let outcome = execution.fail(error.outcome());
        match execution.stopped {
            true => failures.fatal = failures.fatal.or(Some(outcome)),
            false => failures.tolerated.push((reason, outcome)),
        }
    }
    Ok(failures)
}
