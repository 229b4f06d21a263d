//! Notices a queue that has work and finishes none.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;

use crate::runtime::managed::Kind;
use crate::runtime::report::PASS_DEADLINE;

/// For each kind, since when its queue has been due to start, or woken without a pass ending.
#[derive(Default)]
pub struct Pulse(Mutex<HashMap<Kind, Instant>>);

impl Pulse {
    pub fn expect_progress(&self, kind: Kind) {
        self.0.lock().entry(kind).or_insert_with(Instant::now);
    }

    pub fn progressed(&self, kind: Kind) {
        self.0.lock().remove(&kind);
    }

    /// A pass has a deadline, so several of those without one ending mean that the queue itself is stuck.
    pub fn stuck(&self, now: Instant) -> Option<Kind> {
        self.0.lock().iter().find(|(_, since)| now.duration_since(**since) > 5 * PASS_DEADLINE).map(|(kind, _)| *kind)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
