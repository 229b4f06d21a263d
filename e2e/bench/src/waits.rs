//! Waits that keep measurements fair.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tenantry_e2e::harness::Env;

/// Waits for the end, so that one measurement's cleanup does not slow the next.
pub async fn discard(env: &Env) -> Result<()> {
    env.kubectl(&format!("delete namespace {} --timeout 60m", env.namespace)).read().await.map(drop)
}

/// Tries until it works, at a steady pace that favours neither side.
pub async fn poll(mut attempt: impl AsyncFnMut() -> Result<()>) -> Result<()> {
    let started = Instant::now();
    loop {
        match tokio::time::timeout(Duration::from_secs(1), attempt()).await {
            Ok(Ok(())) => return Ok(()),
            last if started.elapsed() > Duration::from_secs(600) => bail!("it never worked: {last:?}"),
            _ => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}
