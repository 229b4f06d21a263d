//! Installs the programs that the cluster and the checks need, from conda-forge and Debian.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell::{self, cmd};
use crate::step;

const CONDA: [(&str, &str); 2] = [
    (
        "tools",
        "kubernetes-server=1.34.3 kubernetes-node=1.34.3 kubernetes-client=1.34.3 kubernetes-helm=4 kustomize etcd coredns \
         runc cni-plugins minio-server=2025.01.20.14.49.07 minio-client cargo-deny lua=5.1",
    ),
    ("old-minio", "minio-server=2024.12.18.13.15.44"),
];
/// Programs, each with its Debian package.
const SYSTEM: [(&str, &str); 9] = [
    ("containerd", "containerd"),
    ("ctr", "containerd"),
    ("iptables", "iptables"),
    ("conntrack", "conntrack"),
    ("ip", "iproute2"),
    ("busybox", "busybox-static"),
    ("unshare", "util-linux"),
    ("nsenter", "util-linux"),
    ("mount", "mount"),
];

pub fn folder(name: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/root".into()).join(".cache/tenantry").join(name)
}

pub fn find(program: &str) -> Option<PathBuf> {
    std::env::split_paths(&shell::path()).map(|folder| folder.join(program)).find(|path| path.is_file())
}

/// Needs no root, and changes nothing outside the cache folder.
pub async fn install_conda() -> Result<()> {
    for (name, packages) in CONDA {
        let (prefix, stamp) = (folder(name), folder(name).join("installed"));
        if std::fs::read_to_string(&stamp).is_ok_and(|installed| installed == packages) {
            continue;
        }
        let advice = "install it with `conda install -c conda-forge micromamba`, or from its release page";
        ensure!(find("micromamba").is_some(), "micromamba is missing; {advice}");
        step(format!("Installing {name} from conda-forge into {}", prefix.display()));
        remove(&prefix)?;
        cmd(&format!("micromamba create -y -q --override-channels -c conda-forge {packages} -p"))
            .arg(prefix)
            .show()
            .await?;
        std::fs::write(stamp, packages)?;
    }
    Ok(())
}

pub async fn install_all() -> Result<()> {
    install_system().await?;
    install_conda().await
}

async fn install_system() -> Result<()> {
    ensure!(rustix::process::geteuid().is_root(), "the embedded cluster needs root; run this again in `sudo -E -s`");
    let mut missing: Vec<_> =
        SYSTEM.iter().filter(|(program, _)| find(program).is_none()).map(|(_, package)| *package).collect();
    missing.dedup();
    if missing.is_empty() {
        return Ok(());
    }
    let packages = missing.join(" ");
    ensure!(
        find("apt-get").is_some(),
        "{packages} missing; install your system's equal of `apt-get install {packages}`"
    );
    step(format!("Installing {packages} with apt-get"));
    cmd("apt-get update -q").read().await?;
    cmd(&format!("apt-get install -y -q --no-install-recommends {packages}"))
        .env("DEBIAN_FRONTEND", "noninteractive")
        .read()
        .await?;
    Ok(())
}

/// Removes a folder, if it is there.
pub fn remove(folder: &Path) -> std::io::Result<()> {
    std::fs::remove_dir_all(folder)
        .or_else(|error| if error.kind() == std::io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
