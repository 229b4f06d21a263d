//! `cargo dev vm`: the demo on a stock Debian with systemd, in a virtual machine that has no network.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use xtask::options::Machine;
use xtask::paths::{cache, checkout, program, remove};
use xtask::step;

use crate::shell::cmd;
use crate::tools;

const HOST_PROGRAMS: [(&str, &str); 3] =
    [("debootstrap", "debootstrap"), ("mkfs.ext4", "e2fsprogs"), ("qemu-system-x86_64", "qemu-system-x86")];
/// What an installed Debian has beyond debootstrap's base. The demo must bring the rest itself.
const DEBIAN_PACKAGES: &str = "linux-image-amd64,systemd-sysv,dbus,libpam-systemd,udev,kmod,procps";
const CLUSTER: &str = "/usr/local/bin/tenantry-cluster";
const RUNNER: &str = "/usr/local/bin/tenantry-e2e";
const OPERATOR: &str = "/usr/local/bin/tenantry";
const PASSED: &str = "The demo passed twice, and left nothing behind.";

/// Fails on what would stop [`run`], and installs what it needs. Call it before a long build.
pub async fn prepare() -> Result<()> {
    ensure!(cfg!(target_arch = "x86_64"), "the virtual machine runs this machine's programs, so that must be x86-64");
    tools::ensure_root()?;
    tools::install_packages(&HOST_PROGRAMS).await?;
    tools::install_conda()
}

pub async fn run(machine: Machine) -> Result<()> {
    let operator = std::path::absolute(machine.binary.as_deref().context("name the operator with --binary")?)?;
    let base = bootstrap(&machine.debian).await?;
    let work = cache("vm/run");
    remove(&work)?;
    fs::create_dir_all(&work)?;
    let outcome = async {
        let (root, disk) = (work.join("root"), work.join("disk"));
        step("Making the machine's disk");
        cmd("cp -a").args([&base, &root]).read().await?;
        furnish(&root, &operator).await?;
        cmd("mkfs.ext4 -q -d").args([&root, &disk]).arg("16G").read().await?;
        boot(&machine, &root, &disk, &work.join("console")).await
    };
    outcome.await.and(remove(&work).map_err(Into::into))
}

/// The release's root folder, which is kept for later runs.
async fn bootstrap(release: &str) -> Result<PathBuf> {
    let (root, partial) = (cache(&format!("vm/{release}")), cache("vm/partial"));
    if !root.exists() {
        step(format!("Installing Debian {release} into {}", root.display()));
        remove(&partial)?;
        fs::create_dir_all(&partial)?;
        // In a mount namespace, so that an interruption leaves nothing mounted.
        cmd(&format!("unshare --mount debootstrap --include={DEBIAN_PACKAGES} {release}")).arg(&partial).read().await?;
        fs::rename(partial, &root)?;
    }
    Ok(root)
}

async fn furnish(root: &Path, operator: &Path) -> Result<()> {
    let inside = |path: &Path| root.join(path.strip_prefix("/").unwrap_or(path));
    fs::copy(program("tenantry-cluster")?, inside(CLUSTER.as_ref()))?;
    fs::copy(program("tenantry-e2e")?, inside(RUNNER.as_ref()))?;
    fs::copy(operator, inside(OPERATOR.as_ref()))?;
    // The checkout's path is compiled into the runner, and conda's programs know their own.
    let conda = ["tools", "old-minio"].map(cache);
    cmd("env --chdir / cp -a --parents")
        .args(["charts", "examples"].map(checkout))
        .args(conda)
        .arg(root)
        .read()
        .await?;
    // The demo's own first step, done while there is a network.
    let home = std::env::home_dir().context("there is no home folder")?;
    let environment = format!("env HOME={}", home.display());
    cmd("chroot").arg(root).args(environment.split(' ')).args([CLUSTER, "prepare"]).show().await?;

    // From a login session's scope, as a person would run it.
    let demo = format!(
        "systemd-run --quiet --wait --pipe -p PAMName=login -p User=root {environment} {RUNNER} demo --binary {OPERATOR}"
    );
    let script = format!(
        "set -e\n\
         for run in 1 2; do echo \"==> Run $run\"; {demo} </dev/null 2>&1; done\n\
         left=$(find /sys/fs/cgroup /var/tmp /etc/systemd -name 'tenantry-cluster*' -o -name containerd.service)\n\
         [ -z \"$left\" ] || {{ echo \"Left behind: $left\"; exit 1; }}\n\
         echo '{PASSED}'\n"
    );
    fs::write(inside("/usr/local/bin/demo-twice".as_ref()), script)?;
    let unit = "[Unit]\nSuccessAction=poweroff\nFailureAction=poweroff\nAfter=systemd-logind.service systemd-user-sessions.service\n\
        [Service]\nExecStart=/bin/sh -c 'sh /usr/local/bin/demo-twice 2>&1 | cat >/dev/ttyS1'\n\
        [Install]\nWantedBy=multi-user.target\n";
    fs::write(inside("/etc/systemd/system/demo.service".as_ref()), unit)?;
    cmd("chroot").arg(root).args(["systemctl", "enable", "demo.service"]).read().await.map(drop)
}

async fn boot(machine: &Machine, root: &Path, disk: &Path, console: &Path) -> Result<()> {
    step(format!("Booting Debian {} with cgroup v{}", machine.debian, if machine.cgroup_v1 { 1 } else { 2 }));
    let legacy = "systemd.unified_cgroup_hierarchy=0 SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1";
    let kernel_line = format!(
        "root=/dev/vda rw console=ttyS0 panic=1 mitigations=off {}",
        if machine.cgroup_v1 { legacy } else { "" }
    );
    let output = console.with_extension("demo");
    cmd("timeout --foreground 1h qemu-system-x86_64 -accel tcg,thread=multi -cpu Westmere -smp 2 -m 8G")
        .args(["-nic", "none", "-display", "none", "-monitor", "none", "-no-reboot", "-append", &kernel_line])
        .args(["-kernel".into(), root.join("vmlinuz"), "-initrd".into(), root.join("initrd.img")])
        .args(["-drive", &format!("file={},format=raw,if=virtio,cache=unsafe", disk.display())])
        .args(["-serial", &format!("file:{}", console.display())])
        .args(["-chardev", &format!("stdio,id=demo,logfile={}", output.display()), "-serial", "chardev:demo"])
        .show()
        .await?;
    let read = |file: &Path| fs::read(file).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let (output, console) = (read(&output)?, read(console)?);
    ensure!(output.contains("Run 1"), "the machine never began the demo. Its console showed:\n{console}");
    ensure!(output.contains(PASSED), "the demo failed in the virtual machine");
    Ok(())
}
