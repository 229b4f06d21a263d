//! Gives the operator many resources, and times it until they are Ready.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt};
use tenantry_e2e::harness::{Env, condition, operator};

/// Watching from outside would cost as much as the work, so this asks the operator and then checks its word.
pub async fn all_ready(env: &Env, resources: usize, started: Instant) -> Result<Duration> {
    loop {
        let done = async || {
            Ok(operator::metric(env, "reconciles_total").await? >= resources as f64
                && operator::metric(env, "resources_not_ready").await? == 0.0)
        };
        if matches!(done().await, Result::<bool>::Ok(true)) {
            let took = started.elapsed();
            let rows = env.kubectl("get tenantry --no-headers").read().await?;
            if rows.lines().filter(|row| row.contains(" True ")).count() == resources {
                return Ok(took);
            }
        }
        ensure!(started.elapsed() < Duration::from_secs(3600), "not all resources became Ready");
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
}

/// A new process, so that its peak and its counters are those of one measurement.
pub async fn restart(env: &Env) -> Result<()> {
    operator::scale(env, 0).await?;
    operator::scale(env, 1).await
}

/// A new process and a new namespace.
pub async fn fresh(family: &Env, name: &str) -> Result<Env> {
    restart(family).await?;
    family.sibling(name).await
}

/// From the first apply until this many buckets and users are Ready.
pub async fn declare_pairs(env: &Env, pairs: usize) -> Result<Duration> {
    env.store("").await?;
    let pair = async |number| {
        env.put(&format!("TenantBucket/item-{number}"), "{}").await?;
        let spec = format!("{{buckets: [{{name: item-{number}, access: ReadWrite}}]}}");
        env.put(&format!("TenantUser/item-{number}"), &spec).await.map(drop)
    };
    let started = Instant::now();
    futures::stream::iter(0..pairs).map(pair).buffer_unordered(4).try_collect::<()>().await?;
    let last = format!("TenantUser/item-{}", pairs - 1);
    while condition(&env.get(&last).await?, "Ready")["status"] != "True" {
        ensure!(started.elapsed() < Duration::from_secs(3600), "{last} is not Ready");
        tokio::time::sleep(Duration::from_millis(250)).await;
    }
    all_ready(env, 2 * pairs + 1, started).await
}
