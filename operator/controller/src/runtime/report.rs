//! Wraps every pass: runs it under a deadline, then turns its outcome into conditions, Events, metrics and a delay.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tenantry_api::common::CommonStatus;
use tenantry_api::condition::{self, Conditions, READY, RECONCILING, STALLED};
use tenantry_api::reason::State;
use tenantry_api::{Outcome, Reason};

use super::context::Context;
use super::decode::{PRUNED, UNREADABLE, count_values};
use super::error::{Error, Result, caught};
use super::managed::{Key, Kind, Managed};
use super::pass::{Pass, Severity};
use super::queue::Woken;

pub const PASS_DEADLINE: Duration = Duration::from_secs(60);
const REPORT_DEADLINE: Duration = Duration::from_secs(15);
/// What a failed pass asked for can cut its backoff to this, and no further.
const SOONEST_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// A resource that was fine stays `Ready` through this many failed calls in a row.
const TOLERATED_FAILURES: u32 = 4;
const TENANT_RESYNC: Duration = Duration::from_secs(20);
const DRIFT_CHECK: Duration = Duration::from_secs(55);
/// Past this many resources in a Tenant, drift checks spread out so that their rate stays the same.
const DRIFT_CHECK_RESOURCES: usize = 200;

/// Runs one pass, and returns when the next is due.
pub async fn reconcile<K: Managed>(key: Key, woken: Woken, context: &Arc<Context>) -> Option<Duration> {
    let host = K::cached(&context.stores, &key)?.host();
    let _slot = match &host {
        Some(tenant) => context.topics.pulse.in_line(K::KIND, context.tenant_slots.take(tenant.clone())).await,
        None => None,
    };
    woken.take();
    let object = K::cached(&context.stores, &key)?;
    let resync = host.map_or(TENANT_RESYNC, |tenant| drift_interval(context.claims.count(&tenant)));
    // Boxed, so that thousands of passes waiting for a slot stay small.
    let delay = Box::pin(run(&*object, context, resync)).await;
    if K::cached(&context.stores, &key).is_none() {
        context.forget(&(K::KIND, key));
        return None;
    }
    Some(delay)
}

async fn run<K: Managed>(object: &K, context: &Arc<Context>, resync: Duration) -> Duration {
    let started = Instant::now();
    let mut pass = Pass::begin::<K>(context, object.meta(), object.stored_status());
    let result = if pass.meta.resource_version.as_ref().is_some_and(|seen| pass.memory.superseded.contains(seen)) {
        Err(Error::Stale)
    } else {
        pass.memory.superseded = Vec::new();
        let unanswered = Reason::KubernetesError.because("the API server did not take the status in time");
        let attempt = tokio::time::timeout(PASS_DEADLINE + REPORT_DEADLINE, attempt(object, &mut pass));
        attempt.await.unwrap_or(Err(unanswered.into()))
    };
    let failed = match &result {
        Ok(reason) => is_failed_call(*reason),
        Err(Error::Outcome(problem)) => {
            tracing::warn!(kind = %K::KIND, resource = %pass.key(), "{problem}");
            true
        }
        Err(Error::Stale) => true,
    };
    pass.memory.failures = if failed { pass.memory.failures.saturating_add(1) } else { 0 };
    let delay = match &result {
        Err(Error::Stale) => backoff(Duration::from_millis(20), pass.memory.failures),
        _ if failed => backoff(Duration::from_millis(250), pass.memory.failures),
        _ => resync.mul_f64(0.8 + 0.2 * fastrand::f64()),
    };
    match result {
        Ok(reason) | Err(Error::Outcome(Outcome { reason, .. })) => {
            context.metrics.pass_ended(&pass.subscriber, reason, started.elapsed())
        }
        Err(Error::Stale) => {}
    }
    let soonest = if failed { SOONEST_AFTER_FAILURE } else { Duration::ZERO };
    let delay = pass.again.map_or(delay, |asked| asked.max(soonest).min(delay));
    pass.end(!failed);
    delay
}

async fn attempt<K: Managed>(object: &K, pass: &mut Pass) -> Result<Reason> {
    let mut status = object.stored_status().cloned().unwrap_or_default();
    let before = K::progress(&mut status).clone();
    let unreadable = pass.annotation(UNREADABLE).map(str::to_owned);
    let work = async {
        match &unreadable {
            Some(fault) => set_aside(object, pass, &mut status, fault).await,
            None => object.reconcile(pass, &mut status).await,
        }
    };
    let outcome = match tokio::time::timeout(PASS_DEADLINE, work).await {
        Ok(Ok(outcome) | Err(Error::Outcome(outcome))) => outcome,
        Ok(Err(Error::Stale)) => return Err(Error::Stale),
        Err(_) => Reason::KubernetesError.because("the work did not finish within a minute and is taken up again"),
    };
    let released = pass.meta.deletion_timestamp.is_some() && !pass.has_finalizer(tenantry_api::keys::FINALIZER);
    let generation = pass.meta.generation.unwrap_or_default();
    let was_fine = before.observed_generation == generation && condition::is_true(&before.conditions, READY);
    if released || (was_fine && is_failed_call(outcome.reason) && pass.memory.failures < TOLERATED_FAILURES) {
        return Ok(outcome.reason);
    }
    summarize(K::progress(&mut status), &outcome, pass);
    let uncounted = before.observed_generation != generation || before.observed_values.is_none();
    if uncounted && pass.annotation(PRUNED).is_none() {
        K::progress(&mut status).observed_values = Some(count_values(object));
    }
    match unreadable {
        Some(_) if *K::progress(&mut status) == before => {}
        Some(_) => pass.save_progress(K::progress(&mut status)).await?,
        None => pass.save_status(&status).await?,
    }
    let previous = condition::find(&before.conditions, READY);
    let same_reason = previous.is_some_and(|ready| ready.reason == outcome.reason.to_string());
    let reason: &str = outcome.reason.into();
    match outcome.reason.state() {
        State::Stalled if !same_reason || before.observed_generation != generation => {
            pass.event(Severity::Warning, reason, &outcome.message).await;
        }
        _ if !same_reason && is_failed_call(outcome.reason) => {
            pass.event(Severity::Warning, reason, &outcome.message).await
        }
        _ if !same_reason && K::KIND == Kind::Tenant => pass.event(Severity::Normal, reason, &outcome.message).await,
        _ => {}
    }
    Ok(outcome.reason)
}

fn summarize(progress: &mut CommonStatus, outcome: &Outcome, pass: &Pass) {
    let generation = pass.meta.generation.unwrap_or_default();
    let conditions = Conditions { previous: &progress.conditions, generation, now: pass.now };
    let mut all =
        if outcome.reason == Reason::Suspended { conditions.suspended() } else { conditions.summary(outcome) };
    let is_summary = |kind: &str| [READY, RECONCILING, STALLED].contains(&kind);
    all.extend(progress.conditions.iter().filter(|each| !is_summary(&each.type_)).cloned());
    // Stored times have whole seconds, and must compare equal to these.
    for each in &mut all {
        let time = &mut each.last_transition_time.0;
        *time = jiff::Timestamp::from_second(time.as_second()).unwrap_or(*time);
    }
    (progress.observed_generation, progress.conditions) = (generation, all);
}

/// What a pass does in place of its work, for a resource that the store has only in part.
async fn set_aside<K: Managed>(object: &K, pass: &mut Pass, status: &mut K::Status, fault: &str) -> Result<Outcome> {
    let failed_call =
        caught(object.set_aside(pass, status).await)?.err().filter(|problem| is_failed_call(problem.reason));
    let message = format!("the operator cannot read this resource: {fault}");
    Ok(failed_call.unwrap_or_else(|| Reason::InvalidSpec.because(message)))
}

fn is_failed_call(reason: Reason) -> bool {
    matches!(reason, Reason::MinioError | Reason::KubernetesError)
}

/// Doubles with each failure up to half a minute, less up to a half at random.
fn backoff(first: Duration, failures: u32) -> Duration {
    let full = first.saturating_mul(1 << failures.saturating_sub(1).min(16)).min(Duration::from_secs(30));
    full.mul_f64(0.5 + 0.5 * fastrand::f64())
}

fn drift_interval(resources: usize) -> Duration {
    DRIFT_CHECK.mul_f64(resources.max(DRIFT_CHECK_RESOURCES) as f64 / DRIFT_CHECK_RESOURCES as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backoff_grows_with_jitter_and_is_capped() {
        let first = Duration::from_millis(250);
        for (failures, most) in [(1, 250), (3, 1000), (u32::MAX, 30_000)] {
            let delays: Vec<_> = (0..20).map(|_| backoff(first, failures).as_micros()).collect();
            assert!(delays.iter().all(|delay| (most * 500..=most * 1000).contains(delay)), "{delays:?}");
            assert!(delays.iter().any(|delay| *delay != delays[0]));
        }
    }

    #[test]
    fn the_rate_of_drift_checks_stops_growing_at_200_resources() {
        assert_eq!([1, 200, 2000].map(|count| drift_interval(count).as_secs()), [55, 55, 550]);
    }
}
