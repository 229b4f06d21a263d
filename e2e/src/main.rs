//! `cargo dev`: every task of working on Tenantry.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use clap::Parser;
use tenantry_e2e::harness::operator;
use tenantry_e2e::suite::Suite;
use tenantry_e2e::{bench, cluster, demo, faults, fuzz, step, tasks, vm};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

#[derive(Parser)]
#[command(name = "cargo dev", bin_name = "cargo dev")]
enum Task {
    /// Run the main job on the embedded cluster
    Demo {
        /// Leave the cluster running
        #[arg(long)]
        keep: bool,
        /// Run this operator binary instead of building one
        #[arg(long)]
        binary: Option<PathBuf>,
    },
    /// Run every check and test
    TestAll,
    /// Run the checks that need no cluster
    Lint,
    /// Run cluster tests, on the running cluster if there is one
    Test {
        /// Only tests whose names contain one of these
        filters: Vec<String>,
        /// Leave the cluster running
        #[arg(long)]
        keep: bool,
        /// Use this cluster, which has the operator and the test images, and whose Services this machine can reach
        #[arg(long)]
        kubeconfig: Option<PathBuf>,
        #[arg(long, default_value_t = JOBS)]
        jobs: usize,
    },
    /// Start the embedded cluster with the operator, or update the operator in it
    Up,
    /// Remove the embedded cluster
    Down,
    /// Run a command inside the embedded cluster's network, such as kubectl
    Exec {
        #[arg(trailing_var_arg = true, required = true)]
        command: Vec<OsString>,
    },
    /// Write the CRDs, schemas, reference pages and the plain manifest
    Generate,
    /// Write the operator's image to target/tenantry.tar
    Image {
        #[arg(long, default_value = concat!("tenantry:", env!("CARGO_PKG_VERSION")))]
        name: String,
        /// Also write the images that the cluster tests run
        #[arg(long)]
        test_images: bool,
    },
    /// Run the long fault test
    Soak(faults::Plan),
    /// Run the benchmarks on a release build
    Bench(bench::Selection),
    /// Fuzz the parsers, then run the property tests on many new random inputs
    Fuzz(fuzz::Effort),
    /// Run the demo twice in a virtual machine with a stock Debian and systemd
    Vm(vm::Machine),
    /// Install what the embedded cluster needs, and do nothing else
    Prepare,
    /// Builds nothing, since another cargo may hold the lock
    #[command(hide = true)]
    TestBuilt { operator: PathBuf, tests: PathBuf, names: Vec<String> },
    #[command(hide = true)]
    Node {
        #[arg(long)]
        keep: bool,
    },
    #[command(hide = true, subcommand)]
    Inside(Inside),
}

/// The halves of tasks that run inside the cluster's network.
#[derive(clap::Subcommand)]
enum Inside {
    Install { binary: PathBuf },
    Demo,
    Soak(faults::Plan),
    Bench(bench::Selection),
}

impl Task {
    fn needs_cluster(&self) -> bool {
        use Task::*;
        matches!(self, Demo { .. } | TestAll | Test { kubeconfig: None, .. } | Up | Soak(_) | Bench(_) | Prepare)
    }
}

const JOBS: usize = 5;

#[tokio::main]
async fn main() -> Result<()> {
    let task = Task::parse();
    if task.needs_cluster() {
        cluster::prepare().await?;
    }
    match task {
        Task::Demo { keep, binary } => {
            let binary = tasks::operator(binary.as_deref()).await?;
            with_cluster(keep, &binary, async || inside(["demo"]).await).await
        }
        Task::TestAll => {
            let suite = Suite::build(None).await?;
            tasks::check_files().await?;
            let run = async || suite.run(&[], JOBS, tasks::prepare_check_code()).await.and(tasks::check_code().await);
            with_cluster(false, &suite.operator, run).await
        }
        Task::Lint => {
            tasks::check_files().await?;
            tasks::check_code().await
        }
        Task::Test { filters, keep, kubeconfig, jobs } => {
            test(Suite::build(kubeconfig).await?, &filters, keep, jobs).await
        }
        Task::TestBuilt { operator, tests, names } => {
            test(Suite { tests, operator, kubeconfig: None }, &names, false, 1).await
        }
        Task::Up => with_cluster(true, &tasks::build_operator(false).await?, async || Ok(())).await,
        Task::Down => cluster::down().await,
        Task::Exec { command } => {
            let status = cluster::inside("env")?.args(command).command.status().await?;
            std::process::exit(status.code().unwrap_or(1))
        }
        Task::Generate => tasks::generate(false).await,
        Task::Image { name, test_images } => tasks::write_images(&name, test_images).await,
        Task::Soak(_) | Task::Bench(_) => {
            with_cluster(false, &tasks::build_operator(true).await?, async || inside(std::env::args_os().skip(1)).await)
                .await
        }
        Task::Vm(machine) => vm::run(machine).await,
        Task::Prepare => Ok(()),
        Task::Fuzz(effort) => fuzz::run(effort).await,
        Task::Node { keep } => cluster::node::run(keep).await,
        Task::Inside(Inside::Install { binary }) => operator::install(&binary).await,
        Task::Inside(Inside::Demo) => demo::run().await,
        Task::Inside(Inside::Soak(plan)) => faults::soak(plan).await,
        Task::Inside(Inside::Bench(selection)) => bench::run(selection).await,
    }
}

async fn test(suite: Suite, filters: &[String], keep: bool, jobs: usize) -> Result<()> {
    let run = async || suite.run(filters, jobs, async {}).await;
    if suite.kubeconfig.is_some() { run().await } else { with_cluster(keep, &suite.operator, run).await }
}

async fn inside(arguments: impl IntoIterator<Item = impl AsRef<std::ffi::OsStr>>) -> Result<()> {
    cluster::inside(tenantry_e2e::own_program()?)?.arg("inside").args(arguments).show().await
}

/// Runs `work` with the operator installed. A cluster started for it is removed afterwards, also on Ctrl-C.
async fn with_cluster(keep: bool, binary: &Path, work: impl AsyncFnOnce() -> Result<()>) -> Result<()> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut lease = None;
    let run = async {
        lease = Some(cluster::up(keep).await?);
        let installed = async {
            step("Installing the Helm chart");
            inside(["install".as_ref(), binary.as_os_str()]).await?;
            work().await
        };
        tokio::select! {
            failure = cluster::stopped() => Err(failure),
            // The work dies with the cluster, and may be the first to notice.
            outcome = installed => match outcome {
                Err(_) if let Ok(failure) = timeout(Duration::from_secs(1), cluster::stopped()).await => Err(failure),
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
        None if !keep || outcome.is_none() => cluster::down().await?,
        None => {}
    }
    if keep && outcome.is_some() && cluster::is_running() {
        println!(
            "The cluster is running. Use it with `cargo dev exec kubectl get pods -A`, and end it with `cargo dev down`."
        );
    }
    outcome.unwrap_or_else(|| bail!("interrupted"))
}
