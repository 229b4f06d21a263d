//! The programs that the checks need, apart from Kubernetes so that they are a small download.

use std::process::Command;

use anyhow::Result;
use xtask::conda;
use xtask::paths::cache;
use xtask::process::command;

const FOLDER: &str = "lint";

/// A command that starts with `helm` or `cargo-deny`, which is installed first if it is missing.
pub fn tool(line: &str) -> Result<Command> {
    conda::install(FOLDER, "kubernetes-helm=4 cargo-deny")?;
    let mut path = cache(FOLDER).join("bin:").into_os_string();
    path.push(std::env::var_os("PATH").unwrap_or_default());
    let mut tool = command(line);
    // The ambient kubeconfig's namespace would show in what Helm renders.
    tool.env("PATH", path).env("KUBECONFIG", cache(FOLDER).join("no-kubeconfig"));
    Ok(tool)
}
