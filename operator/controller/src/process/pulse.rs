//! Notices a queue that has work and finishes none.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;

use crate::runtime::managed::Kind;
use crate::runtime::report::PASS_DEADLINE;

#[derive(Default)]
pub struct Pulse(Mutex<HashMap<Kind, Queue>>);

#[derive(Default)]
struct Queue {
    /// Since when it has been due to start, or woken without a pass ending.
    due_since: Option<Instant>,
    /// Its passes that wait for a slot in a Tenant.
    in_line: usize,
}

impl Pulse {
    pub fn expect_progress(&self, kind: Kind) {
        self.0.lock().entry(kind).or_default().due_since.get_or_insert_with(Instant::now);
    }

    /// The content kinds share a Tenant's slots, so a pass of one that ends moves the others' line too.
    pub fn progressed(&self, kind: Kind) {
        let mut queues = self.0.lock();
        let moved =
            queues.iter_mut().filter(|(own, queue)| **own == kind || (kind != Kind::Tenant && queue.in_line > 0));
        moved.for_each(|(_, queue)| queue.due_since = None);
    }

    /// Waits for a slot. Only the end of the process cancels that.
    pub async fn in_line<T>(&self, kind: Kind, slot: impl Future<Output = T>) -> T {
        self.0.lock().entry(kind).or_default().in_line += 1;
        let slot = slot.await;
        self.0.lock().entry(kind).or_default().in_line -= 1;
        slot
    }

    /// A pass has a deadline, so several of those without one ending mean that the queue itself is stuck.
    pub fn stuck(&self, now: Instant) -> Option<Kind> {
        let overdue = |since| now.duration_since(since) > 5 * PASS_DEADLINE;
        self.0.lock().iter().find(|(_, queue)| queue.due_since.is_some_and(overdue)).map(|(kind, _)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_pass_in_a_line_that_moves_is_not_stuck() {
        let (pulse, later) = (Pulse::default(), Instant::now() + 6 * PASS_DEADLINE);
        let stuck_after = |ended| {
            pulse.expect_progress(Kind::TenantPolicy);
            pulse.progressed(ended);
            pulse.stuck(later).is_some()
        };
        let (grant, slot) = futures::channel::oneshot::channel();
        let mut waiting = pulse.in_line(Kind::TenantPolicy, slot).boxed();
        assert_eq!((&mut waiting).now_or_never(), None);
        assert_eq!([Kind::Tenant, Kind::TenantBucket].map(stuck_after), [true, false]);
        grant.send(()).unwrap();
        assert_eq!(waiting.now_or_never(), Some(Ok(())));
        assert!(stuck_after(Kind::TenantBucket));
    }

    #[test]
    fn only_work_that_never_ends_counts_as_stuck() {
        let (pulse, later) = (Pulse::default(), Instant::now() + 6 * PASS_DEADLINE);
        assert_eq!(pulse.stuck(later), None);
        pulse.expect_progress(Kind::TenantUser);
        assert_eq!((pulse.stuck(Instant::now()), pulse.stuck(later)), (None, Some(Kind::TenantUser)));
        pulse.progressed(Kind::TenantUser);
        assert_eq!(pulse.stuck(later), None);
    }
}
