//! 2,000 resources: time, peak memory and rest.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tenantry_e2e::harness::{Env, eventually, operator};

use crate::load::{all_ready, declare_pairs, fresh, restart};
use crate::profile;
use crate::report::{mebibytes, row, spread, summary};
use crate::waits::discard;

const PAIRS: usize = 1000;
/// The pairs that the `mc` script is timed on.
const SAMPLE: usize = 20;
const IDLE: Duration = Duration::from_secs(600);

async fn mc_script(env: &Env) -> Result<Duration> {
    let (root, started) = (env.store("").await?, Instant::now());
    for name in (0..SAMPLE).map(|number| format!("script-{number}")) {
        let policy = tenantry_api::policy::document(tenantry_api::access::statements(
            &name,
            tenantry_api::access::Access::ReadWrite,
            "",
        ));
        root.mc(&format!("mb t/{name}")).await?;
        root.mc(&format!("admin user add t {name} a-secret-key")).await?;
        root.mc_with(&format!("admin policy create t {name} /dev/stdin"), &policy.to_string()).await?;
        root.mc(&format!("admin policy attach t {name} --user {name}")).await?;
    }
    Ok(started.elapsed().mul_f64(PAIRS as f64 / SAMPLE as f64))
}

/// 2,000 Secrets of 100 kB, which client-side apply copies into an annotation.
async fn add_ballast(env: &Env) -> Result<()> {
    for batch in 0..20 {
        let secret = |number| {
            let metadata = json!({"name": format!("ballast-{batch}-{number}")});
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"value": "x".repeat(100_000)}})
        };
        let list = json!({"apiVersion": "v1", "kind": "List", "items": (0..100).map(secret).collect::<Vec<_>>()});
        env.kubectl("apply -f -").input(list.to_string()).read().await?;
    }
    Ok(())
}

/// Restarts the operator, and waits until it has been through everything that is there.
async fn start_up(env: &Env) -> Result<()> {
    let mark = operator::audit_mark()?;
    restart(env).await?;
    all_ready(env, 2 * PAIRS + 1, Instant::now()).await?;
    // The list of Secrets goes on beside the first reconciles, and the watch follows its last page.
    let watches = |call: &String| call.starts_with("watch /api/v1/secrets") && call.contains("resourceVersion");
    let first_page = |call: &String| call.starts_with("list /api/v1/secrets") && !call.contains("continue=");
    let listed = async || Ok(operator::calls_since(mark)?.iter().skip_while(|call| !first_page(call)).any(watches));
    eventually("the Secrets to be listed", listed).await
}

pub async fn run(family: &Env, runs: u8) -> Result<()> {
    let ([mut ours, mut scripted], [mut peaks, mut start_peaks]): ([Vec<_>; 2], [Vec<_>; 2]) = Default::default();
    for run in 0..runs {
        let env = family.sibling(&format!("script{run}")).await?;
        scripted.push(mc_script(&env).await?);
        discard(&env).await?;

        let env = fresh(family, &format!("pairs{run}")).await?;
        ours.push(declare_pairs(&env, PAIRS).await?);
        add_ballast(&env).await?;
        peaks.push(profile::peak()?);
        start_up(&env).await?;
        start_peaks.push(profile::peak()?);
        discard(&env).await?;
    }
    row("1,000 buckets and 1,000 users Ready", &summary(ours), &summary(scripted));
    row("Peak memory with those, beside 2,000 Secrets of 100 kB", &mebibytes(peaks), "");
    row("The same from start-up", &mebibytes(start_peaks), "");
    Ok(())
}

pub async fn rest(env: &Env, runs: u8) -> Result<()> {
    restart(env).await?;
    declare_pairs(env, PAIRS).await?;
    add_ballast(env).await?;
    start_up(env).await?;
    let (mut writes, mut shares) = (0, Vec::new());
    for _ in 0..runs {
        let (mark, before) = (operator::audit_mark()?, profile::cpu_seconds()?);
        tokio::time::sleep(IDLE).await;
        shares.push(100.0 * (profile::cpu_seconds()? - before) / IDLE.as_secs_f64());
        let calls = operator::calls_since(mark)?;
        ensure!(calls.iter().any(|call| call.contains("/leases")), "the audit log shows nothing of the operator");
        writes += calls.iter().filter(|call| operator::is_write(call)).count();
    }
    let cell = format!("{writes} writes but the Lease in all; {} of a core", spread(shares, 2, "%"));
    row("Ten idle minutes at that size", &cell, "");
    Ok(())
}
