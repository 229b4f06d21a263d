//! Starts, enters and removes the cluster.

use std::ffi::OsStr;
use std::fs;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use rustix::process::{Pid, Signal, kill_process};
use tokio::process::Child;
use xtask::paths::{cache, checkout, program};
use xtask::step;

use crate::settings::state;
use crate::shell::{Cmd, cmd};
use crate::{cgroups, folder, isolation, tools};

/// While this lives, so does a cluster that was not started to be kept: it ends when its input closes.
pub struct Lease(Option<Child>);

impl Lease {
    pub async fn end(self) -> Result<()> {
        if self.0.is_some() { down().await } else { Ok(()) }
    }
}

pub fn is_running() -> bool {
    init_pid().is_some() && state("ready").exists()
}

/// Fails on what would stop [`up`], and installs what it needs. Call it before a long build.
pub async fn prepare() -> Result<()> {
    folder::exists(&state(""))?;
    for needed in [checkout(""), cache(""), state("")] {
        let hidden = isolation::PRIVATE_FOLDERS.iter().find(|folder| needed.starts_with(folder));
        ensure!(hidden.is_none(), "{} is hidden inside the cluster; move it elsewhere", needed.display());
    }
    tools::install_all().await
}

/// Starts the cluster, unless one is running.
pub async fn up(keep: bool) -> Result<Lease> {
    if is_running() {
        step("Using the running cluster");
        return Ok(Lease(None));
    }
    down().await?;
    step("Starting the embedded cluster");
    // Only the host can load a module. If it is built in there is nothing to load, and the node checks for it.
    cmd("modprobe br_netfilter").capture().await.ok();
    folder::create(&state(""))?;
    for folder in ["log", "conf", "cni", "private", "volumes"] {
        fs::create_dir_all(state(folder))?;
    }
    let groups = cgroups::create()?;
    // The inner shell is PID 1, and reaps what the container runtime leaves behind.
    let script = r#"exe=$1 keep=$2; shift 2; for group; do echo $$ > "$group/cgroup.procs" || exit; done
        exec unshare --net --mount --pid --uts --cgroup --fork --kill-child --mount-proc \
            sh -c '"$1" node $2; exit' "$0" "$exe" "$keep""#;
    let arguments =
        [state("").into_os_string(), program("tenantry-cluster")?.into(), if keep { "--keep" } else { "" }.into()];
    let mut launch = cmd("sh -c").arg(script).args(arguments).args(groups).command;
    let log = fs::File::create(state("log/node"))?;
    let mut child = launch
        .kill_on_drop(false)
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(log.try_clone()?)
        .stderr(log)
        .spawn()?;
    let launcher = child.id().context("the cluster exited at once")?;
    fs::write(state("pid"), launcher.to_string())?;
    // The node bounds each of its own waits.
    while !state("ready").exists() {
        if child.try_wait()?.is_some() {
            return Err(failure());
        }
        if init_pid().is_some() {
            cgroups::park(launcher)?;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(Lease((!keep).then_some(child)))
}

/// Returns once the running cluster has stopped by itself, as it does when one of its programs exits.
pub async fn stopped() -> anyhow::Error {
    while init_pid().is_some() {
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    failure()
}

fn failure() -> anyhow::Error {
    anyhow!("the embedded cluster has stopped: {}", fs::read_to_string(state("log/node")).unwrap_or_default().trim())
}

/// The cluster's PID 1. The number on file may have been reused, so the command line must name our folder.
fn init_pid() -> Option<Pid> {
    let launcher = fs::read_to_string(state("pid")).ok()?;
    let ours = fs::read_to_string(format!("/proc/{launcher}/cmdline")).ok()?.contains(state("").to_str()?);
    let children = fs::read_to_string(format!("/proc/{launcher}/task/{launcher}/children")).ok().filter(|_| ours)?;
    Pid::from_raw(children.trim().parse().ok()?)
}

/// Removes every trace, also of a cluster that crashed.
pub async fn down() -> Result<()> {
    if !folder::exists(&state(""))? {
        return Ok(());
    }
    tools::ensure_root()?;
    if let Some(pid) = init_pid() {
        step("Removing the embedded cluster");
        kill_process(pid, Signal::KILL)?;
        while init_pid().is_some() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }
    cgroups::remove().await?;
    folder::remove(&state(""))
}

/// A program inside the cluster's network, where Service names resolve.
pub fn inside(executable: impl AsRef<OsStr>) -> Result<Cmd> {
    let absent = || if state("log/node").exists() { failure() } else { anyhow!("no cluster is running") };
    let pid = init_pid().ok_or_else(absent).context("start a cluster with `cargo dev up`")?;
    let folder = format!("--wd={}", std::env::current_dir()?.display());
    Ok(cmd(&format!("nsenter --target {} --net --mount --uts --pid", pid.as_raw_nonzero())).arg(folder).arg(executable))
}
