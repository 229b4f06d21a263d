//! The last release's operator, built from this repository's history.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use xtask::paths::{RELEASED_COMMIT, released};
use xtask::process::{command, show};
use xtask::step;

use super::build::{self, Profile};

/// Unpacks the release's sources, and with them its chart.
pub fn unpack() -> Result<()> {
    let (archive, stamp) = (released("source.tar"), released("unpacked"));
    if stamp.exists() {
        return Ok(());
    }
    fs::create_dir_all(released(""))?;
    show(command(&format!("git archive {RELEASED_COMMIT} --output")).arg(&archive))
        .context("the last release is built from the repository's history; run `git fetch --unshallow`")?;
    show(command("tar --extract --file").arg(archive).arg("--directory").arg(released("")))?;
    Ok(fs::write(stamp, "")?)
}

/// Call it before building the working tree's operator, whose place in the target folder it uses.
pub fn build(profile: Profile) -> Result<PathBuf> {
    let folder = released(match profile {
        Profile::Debug => "debug",
        Profile::Release => "release",
    });
    let (binary, partial) = (folder.join("tenantry"), folder.join("partial"));
    if binary.exists() {
        return Ok(binary);
    }
    step(format!("Building the released operator, {RELEASED_COMMIT}"));
    unpack()?;
    let program = std::env::current_exe()?;
    let target = program.ancestors().nth(2).context("this program is not in a target folder")?;
    let mut cargo = command(&format!("cargo build {} --bin tenantry --manifest-path", profile.flag()));
    // The dependencies are shared with the working tree. A wrapper, any wrapper, keeps the two workspaces' own crates apart.
    cargo.arg(released("Cargo.toml")).arg("--target-dir").arg(target).env("RUSTC_WORKSPACE_WRAPPER", "env");
    let built = build::executable(&mut cargo, "tenantry")?;
    fs::create_dir_all(folder)?;
    fs::copy(built, &partial)?;
    fs::rename(partial, &binary)?;
    Ok(binary)
}
