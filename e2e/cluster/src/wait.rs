//! Waits for a condition.

use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};

/// Generous, since it only bounds how long a failure takes to show.
const TIMEOUT: Duration = Duration::from_secs(420);

/// Waits until `holds` gives true. An error counts as "not yet".
pub async fn eventually(what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
    let started = Instant::now();
    loop {
        let last = holds().await;
        if matches!(last, Ok(true)) {
            return Ok(());
        }
        if started.elapsed() > timeout() {
            return Err(last.err().unwrap_or_else(|| anyhow!("it never held")).context(format!("waiting for {what}")));
        }
        tokio::time::sleep((started.elapsed() / 20).clamp(Duration::from_millis(20), Duration::from_millis(500))).await;
    }
}

fn timeout() -> Duration {
    std::env::var("TENANTRY_TEST_PATIENCE")
        .ok()
        .and_then(|seconds| seconds.parse().ok())
        .map_or(TIMEOUT, Duration::from_secs)
}
