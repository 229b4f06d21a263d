//! The liveness watchdog: notices a queue that has work and finishes none.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

pub struct Watchdog {
    timeout: Duration,
    /// By the queue's name.
    queues: Mutex<HashMap<&'static str, QueueProgress>>,
}

#[derive(Default)]
struct QueueProgress {
    /// Since when the queue has had work without a reconcile ending.
    due_since: Option<Instant>,
    /// How many of its reconciles wait for a slot.
    waiting: usize,
}

impl Watchdog {
    /// `timeout` should span several deadlines of a reconcile, so that only a stuck queue exceeds it.
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, queues: Mutex::default() }
    }

    pub fn expect_progress(&self, queue: &'static str) {
        self.queues.lock().entry(queue).or_default().due_since.get_or_insert_with(Instant::now);
    }

    /// Queues share slots, so a freed slot is progress for every queue that waits for one.
    pub fn progressed(&self, queue: &'static str, freed_slot: bool) {
        let mut queues = self.queues.lock();
        let moved =
            queues.iter_mut().filter(|(name, progress)| **name == queue || (freed_slot && progress.waiting > 0));
        moved.for_each(|(_, progress)| progress.due_since = None);
    }

    /// Only the end of the process cancels this wait.
    pub async fn wait_for_slot<T>(&self, queue: &'static str, slot: impl Future<Output = T>) -> T {
        self.queues.lock().entry(queue).or_default().waiting += 1;
        let slot = slot.await;
        self.queues.lock().entry(queue).or_default().waiting -= 1;
        slot
    }

    pub fn stuck(&self, now: Instant) -> Option<&'static str> {
        let overdue = |since| now.duration_since(since) > self.timeout;
        self.queues.lock().iter().find(|(_, progress)| progress.due_since.is_some_and(overdue)).map(|(name, _)| *name)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    const TIMEOUT: Duration = Duration::from_secs(300);

    #[test]
    fn a_reconcile_that_waits_for_a_slot_is_not_stuck_while_slots_are_freed() {
        let (watchdog, later) = (Watchdog::new(TIMEOUT), Instant::now() + 2 * TIMEOUT);
        let stuck_after = |freed_slot| {
            watchdog.expect_progress("a");
            watchdog.progressed("b", freed_slot);
            watchdog.stuck(later).is_some()
        };
        let (grant, slot) = futures::channel::oneshot::channel();
        let mut waiting = watchdog.wait_for_slot("a", slot).boxed();
        assert_eq!((&mut waiting).now_or_never(), None);
        assert_eq!([false, true].map(stuck_after), [true, false]);
        grant.send(()).unwrap();
        assert_eq!(waiting.now_or_never(), Some(Ok(())));
        assert!(stuck_after(true));
    }

    #[test]
    fn only_work_that_never_ends_counts_as_stuck() {
        let (watchdog, later) = (Watchdog::new(TIMEOUT), Instant::now() + 2 * TIMEOUT);
        assert_eq!(watchdog.stuck(later), None);
        watchdog.expect_progress("a");
        assert_eq!((watchdog.stuck(Instant::now()), watchdog.stuck(later)), (None, Some("a")));
        watchdog.progressed("a", false);
        assert_eq!(watchdog.stuck(later), None);
    }
}
