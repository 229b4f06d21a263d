//! A plan: actions in stages, each with its reason and with what follows from its success or failure. Pure.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;
use tenantry_api::Outcome;

#[derive(Debug)]
pub struct Plan<A> {
    pub stages: Vec<Stage<A>>,
    /// What is wrong or under way, whatever becomes of the actions.
    pub findings: Vec<Outcome>,
    pub requeue: Option<Timestamp>,
}

/// Actions that run in order until one fails.
#[derive(Debug)]
pub struct Stage<A> {
    pub reason: &'static str,
    pub actions: Vec<A>,
    pub on_failure: OnFailure,
    /// Runs next if every action succeeded.
    pub then: Vec<Stage<A>>,
    /// Runs next if one failed.
    pub otherwise: Vec<Stage<A>>,
}

/// Whether the later stages run after an action has failed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnFailure {
    Stop,
    Continue,
    /// Stop after a call that is retried. Continue after a refusal, and report it under the stage's reason.
    ContinueIfRefused,
}

impl<A> Stage<A> {
    pub fn new(reason: &'static str, on_failure: OnFailure, actions: impl IntoIterator<Item = A>) -> Self {
        Self { reason, actions: actions.into_iter().collect(), on_failure, then: Vec::new(), otherwise: Vec::new() }
    }

    fn flatten<'a>(&'a self, all: &mut Vec<&'a A>) {
        all.extend(&self.actions);
        self.then.iter().for_each(|stage| stage.flatten(all));
    }
}

impl<A> Default for Plan<A> {
    fn default() -> Self {
        Self { stages: Vec::new(), findings: Vec::new(), requeue: None }
    }
}

impl<A> From<Outcome> for Plan<A> {
    fn from(finding: Outcome) -> Self {
        Self { findings: vec![finding], ..Self::default() }
    }
}

impl<A> Plan<A> {
    /// Adds a stage without which the later ones must not run.
    pub fn require(&mut self, reason: &'static str, actions: impl IntoIterator<Item = A>) {
        self.push(Stage::new(reason, OnFailure::Stop, actions));
    }

    /// Adds a stage whose failure is reported and holds up nothing.
    pub fn attempt(&mut self, reason: &'static str, actions: impl IntoIterator<Item = A>) {
        self.push(Stage::new(reason, OnFailure::Continue, actions));
    }

    pub fn push(&mut self, stage: Stage<A>) {
        if !stage.actions.is_empty() || !stage.then.is_empty() {
            self.stages.push(stage);
        }
    }

    pub fn append(&mut self, other: Self) {
        self.stages.extend(other.stages);
        self.findings.extend(other.findings);
        other.requeue.into_iter().for_each(|time| self.requeue_at(time));
    }

    pub fn requeue_at(&mut self, time: Timestamp) {
        self.requeue = Some(self.requeue.map_or(time, |sooner| sooner.min(time)));
    }

    /// The actions that run if none fails.
    pub fn actions(&self) -> Vec<&A> {
        let mut all = Vec::new();
        self.stages.iter().for_each(|stage| stage.flatten(&mut all));
        all
    }
}

/// Hands out a plan's actions one at a time. The operator and the simulation both run plans through this.
pub struct Execution<A> {
    pending: VecDeque<Stage<A>>,
    /// A failure has ended the plan early.
    pub stopped: bool,
}

impl<A> Execution<A> {
    pub fn new(stages: Vec<Stage<A>>) -> Self {
        Self { pending: stages.into(), stopped: false }
    }

    /// Call it when the last action has failed with `outcome`. Returns what to report.
    pub fn fail(&mut self, outcome: Outcome) -> Outcome {
        let Some(stage) = self.pending.pop_front() else { return outcome };
        let refused = stage.on_failure == OnFailure::ContinueIfRefused && !outcome.reason.is_failed_call();
        if stage.on_failure != OnFailure::Continue && !refused {
            (self.pending, self.stopped) = (VecDeque::new(), true);
        }
        self.prepend(stage.otherwise);
        if refused { outcome.reason.because(format!("{}: {outcome}", stage.reason)) } else { outcome }
    }

    fn prepend(&mut self, stages: Vec<Stage<A>>) {
        stages.into_iter().rev().for_each(|stage| self.pending.push_front(stage));
    }
}

impl<A> Iterator for Execution<A> {
    /// An action with its reason.
    type Item = (A, &'static str);

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let stage = self.pending.front_mut()?;
            if !stage.actions.is_empty() {
                return Some((stage.actions.remove(0), stage.reason));
            }
            let then = self.pending.pop_front()?.then;
            self.prepend(then);
        }
    }
}

/// `time` plus `delay`, saturating.
pub fn later(time: Timestamp, delay: Duration) -> Timestamp {
    time.checked_add(delay).unwrap_or(Timestamp::MAX)
}

/// How long ago `time` was. Zero if it is yet to come.
pub fn elapsed(time: Timestamp, now: Timestamp) -> Duration {
    Duration::try_from(now.duration_since(time)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use tenantry_api::Reason;

    use super::*;

    #[test]
    fn a_failure_ends_its_stage_and_the_plan_only_if_the_stage_says_so() {
        use OnFailure::*;
        let cases = [
            (Stop, None, "abtz"),
            (Stop, Some(Reason::Rejected), "ao"),
            (Continue, Some(Reason::KubernetesError), "aoz"),
            (ContinueIfRefused, Some(Reason::Rejected), "aoz"),
            (ContinueIfRefused, Some(Reason::KubernetesError), "ao"),
        ];
        for (on_failure, failure, expected) in cases {
            let stage = |actions: &str| Stage::new("", on_failure, actions.chars());
            let first = Stage { then: vec![stage("t")], otherwise: vec![stage("o")], ..stage("ab") };
            let (mut execution, mut ran) = (Execution::new(vec![first, stage("z")]), String::new());
            while let Some((action, _)) = execution.next() {
                ran.push(action);
                failure.filter(|_| action == 'a').inspect(|reason| drop(execution.fail(reason.because(""))));
            }
            assert_eq!((&*ran, execution.stopped), (expected, !expected.ends_with('z')));
        }
    }
}
