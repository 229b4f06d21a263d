//! The embedded cluster, and what the demo, the cluster tests and the benchmarks share.

pub mod bench;
pub mod cluster;
pub mod demo;
pub mod faults;
pub mod fuzz;
pub mod harness;
pub mod image;
pub mod released;
pub mod shell;
pub mod suite;
pub mod tasks;
pub mod tools;
pub mod vm;

use std::path::{Path, PathBuf};

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package).join(path)
}

/// This program, by its first name, since a build may have replaced the file since it started.
pub fn own_program() -> std::io::Result<PathBuf> {
    Ok(std::env::current_exe()?.to_string_lossy().trim_end_matches(" (deleted)").into())
}

/// Shows progress.
pub fn step(what: impl std::fmt::Display) {
    eprintln!("==> {what}");
}
