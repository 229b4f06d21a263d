//! Builds programs. Always with the whole workspace selected, so that no dependency's features change between tasks.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use xtask::process::{command, read};
use xtask::step;

#[derive(Clone, Copy)]
pub enum Profile {
    Debug,
    Release,
}

impl Profile {
    pub fn flag(self) -> &'static str {
        match self {
            Self::Debug => "",
            Self::Release => "--release",
        }
    }
}

/// Runs `cargo`, and returns the executable of the target `name`.
pub fn executable(cargo: &mut Command, name: &str) -> Result<PathBuf> {
    let messages = read(cargo.args(["--workspace", "--locked", "--message-format", "json-render-diagnostics"]))?;
    find_executable(&messages, name).with_context(|| format!("cargo built no {name}"))
}

/// Searches cargo's JSON as text, since a parser would double this crate's build time.
fn find_executable(messages: &str, name: &str) -> Option<PathBuf> {
    let mut built = messages.lines().filter(|message| message.contains(&format!(r#""name":"{name}""#)));
    built.find_map(|message| Some(message.split_once(r#""executable":""#)?.1.split_once('"')?.0.into()))
}

/// A debug build of one of the workspace's programs.
pub fn program(name: &str) -> Result<PathBuf> {
    executable(&mut command(&format!("cargo build --bin {name}")), name)
}

pub fn unit_tests() -> Command {
    command("cargo test --workspace --locked")
}

/// The binary that the user named, or else the working tree's.
pub fn operator(named: Option<&Path>, profile: Profile) -> Result<PathBuf> {
    if let Some(binary) = named {
        return binary.canonicalize().with_context(|| format!("cannot find {}", binary.display()));
    }
    step("Building the operator");
    executable(&mut command(&format!("cargo build {} --bin tenantry", profile.flag())), "tenantry")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_executable_is_that_of_the_named_target() {
        let messages = r#"{"target":{"kind":["lib"],"name":"tenantry"},"executable":null}
{"target":{"kind":["bin"],"name":"tenantry-e2e"},"executable":"/t/tenantry-e2e"}
{"target":{"kind":["bin"],"name":"tenantry"},"executable":"/t/tenantry","fresh":true}"#;
        assert_eq!(find_executable(messages, "tenantry"), Some("/t/tenantry".into()));
        assert_eq!(find_executable(messages, "crdgen"), None);
    }
}
