//! Bounds how much work runs at once for each name.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::NamespacedName;

/// `N` permits for each key. A key that nobody holds or waits for costs nothing.
#[derive(Default)]
pub struct Slots<const N: usize>(Mutex<HashMap<NamespacedName, Weak<Semaphore>>>);

impl<const N: usize> Slots<N> {
    pub async fn take(&self, key: NamespacedName) -> Option<OwnedSemaphorePermit> {
        let semaphore = {
            let mut all = self.0.lock();
            all.get(&key).and_then(Weak::upgrade).unwrap_or_else(|| {
                all.retain(|_, semaphore| semaphore.strong_count() > 0);
                let semaphore = Arc::new(Semaphore::new(N));
                all.insert(key, Arc::downgrade(&semaphore));
                semaphore
            })
        };
        semaphore.acquire_owned().await.ok()
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_busy_name_holds_up_only_itself() {
        let slots = Slots::<2>::default();
        let take = |name| slots.take(NamespacedName::new("n", name)).now_or_never().flatten();
        let held = [take("busy").unwrap(), take("busy").unwrap()];
        assert!(take("busy").is_none() && take("other").is_some());
        drop(held);
        assert!(take("busy").is_some());
    }
}
