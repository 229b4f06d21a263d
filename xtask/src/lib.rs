//! What `cargo dev` shares with the programs that it runs. Only clap and anyhow, so that it compiles in seconds.

pub mod conda;
pub mod options;
pub mod paths;
pub mod process;

/// Shows progress.
pub fn step(what: impl std::fmt::Display) {
    eprintln!("==> {what}");
}
