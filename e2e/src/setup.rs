//! A cluster with the operator installed, for as long as some work takes.

use std::path::{PathBuf, absolute};
use std::time::Duration;

use anyhow::{Result, bail};
use tenantry_cluster::lifecycle;
use tenantry_cluster::shell::Cmd;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;
use xtask::paths::{checkout, program};
use xtask::step;

#[derive(clap::Args)]
pub struct Setup {
    /// The operator
    #[arg(long)]
    pub binary: PathBuf,
    #[arg(long, default_value_os_t = checkout("charts/tenantry"))]
    chart: PathBuf,
    /// Leave the cluster running
    #[arg(long)]
    keep: bool,
}

/// This program's `inside <action>`, in the cluster's network.
pub fn inside(action: &str) -> Result<Cmd> {
    Ok(lifecycle::inside(program("tenantry-e2e")?)?.args(["inside", action]))
}

/// Runs `work` with the operator installed. A cluster started for it is removed afterwards, also on Ctrl-C.
pub async fn with_cluster(setup: &Setup, work: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
    let (keep, binary, chart) = (setup.keep, absolute(&setup.binary)?, absolute(&setup.chart)?);
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut lease = None;
    let run = async {
        lease = Some(lifecycle::up(keep).await?);
        let installed = async {
            step("Installing the Helm chart");
            inside("install")?.args([&binary, &chart]).show().await?;
            work().await
        };
        tokio::select! {
            failure = lifecycle::stopped() => Err(failure),
            // The work dies with the cluster, and may be the first to notice.
            outcome = installed => match outcome {
                Err(_) if let Ok(failure) = timeout(Duration::from_secs(1), lifecycle::stopped()).await => Err(failure),
                outcome => outcome,
            },
        }
    };
    let outcome = tokio::select! {
        outcome = run => Some(outcome),
        _ = interrupt.recv() => None,
        _ = terminate.recv() => None,
    };
    match lease {
        Some(lease) => lease.end().await?,
        None if !keep || outcome.is_none() => lifecycle::down().await?,
        None => {}
    }
    if keep && outcome.is_some() && lifecycle::is_running() {
        println!(
            "The cluster is running. Use it with `cargo dev exec kubectl get pods -A`, and end it with `cargo dev down`."
        );
    }
    outcome.unwrap_or_else(|| bail!("interrupted"))
}
