//! The last release, built from this repository's history, for the upgrade test.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::shell::cmd;
use crate::{checkout, own_program, step, tasks, tools};

pub const COMMIT: &str = "643ed4b";

/// A path in the release's sources.
pub fn source(path: &str) -> PathBuf {
    checkout("target/released").join(COMMIT).join(path)
}

pub fn binary() -> PathBuf {
    source("tenantry")
}

/// Call it before building the working tree's operator, whose place in the target folder it uses.
pub async fn build() -> Result<()> {
    if binary().exists() {
        return Ok(());
    }
    step(format!("Building the released operator, {COMMIT}"));
    tools::remove(&source(""))?;
    fs::create_dir_all(source(""))?;
    let archive = cmd(&format!("git archive {COMMIT} --output")).arg(source("source.tar")).read().await;
    archive.context("the upgrade test needs the repository's history; run `git fetch --unshallow`")?;
    cmd("tar --extract --file").arg(source("source.tar")).arg("--directory").arg(source("")).read().await?;
    let program = own_program()?;
    let target = program.ancestors().nth(2).context("this program is not in a target folder")?;
    // The dependencies are shared with the working tree. A wrapper, any wrapper, keeps the two workspaces' own crates apart.
    let cargo =
        cmd("cargo build --bin tenantry --manifest-path").arg(source("Cargo.toml")).arg("--target-dir").arg(target);
    let built = tasks::executable(cargo.env("RUSTC_WORKSPACE_WRAPPER", "env"), "tenantry").await?;
    fs::copy(built, source("partial"))?;
    Ok(fs::rename(source("partial"), binary())?)
}
