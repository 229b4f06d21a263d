//! Building, generating and checking: the work behind `cargo dev`.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::image::{self, Image};
use crate::shell::{Cmd, cmd};
use crate::{checkout, step, tools};

/// Each with the arguments that render it from the chart.
const PLAIN_MANIFESTS: [(&str, &str); 2] = [
    ("deploy/tenantry.yaml", "--set crds.install=false"),
    ("deploy/crds/crds.yaml", "--show-only templates/crds.yaml"),
];
const CLIPPY: &str = "cargo clippy --workspace --locked --all-targets --test cluster -- -D warnings";
pub const UNIT_TESTS: &str = "cargo test --workspace --locked";

/// Builds, and returns the executable of the target `name`. Always the whole workspace, so that features never change.
pub async fn build(arguments: &str, name: &str) -> Result<PathBuf> {
    executable(cmd(&format!("cargo {arguments}")), name).await
}

/// The same for a cargo command that needs more than arguments.
pub async fn executable(cargo: Cmd, name: &str) -> Result<PathBuf> {
    let mut command = cargo.args(["--workspace", "--locked", "--message-format", "json-render-diagnostics"]).command;
    let output = command.stdout(std::process::Stdio::piped()).spawn()?.wait_with_output().await?;
    ensure!(output.status.success(), "the build failed");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().flatten();
    let mut built = messages.filter(|message| message["target"]["name"] == name);
    built
        .find_map(|message| message["executable"].as_str().map(PathBuf::from))
        .with_context(|| format!("cargo built no {name}"))
}

pub async fn build_operator(release: bool) -> Result<PathBuf> {
    step("Building the operator");
    build(if release { "build --release --bin tenantry" } else { "build --bin tenantry" }, "tenantry").await
}

/// The binary that the user named, or else a debug build.
pub async fn operator(named: Option<&Path>) -> Result<PathBuf> {
    match named {
        Some(binary) => Ok(std::path::absolute(binary)?),
        None => build_operator(false).await,
    }
}

/// Writes the operator's image archive and, on request, those of the test images.
pub async fn write_images(name: &str, with_test_images: bool) -> Result<()> {
    let binary = build_operator(true).await?;
    let mut images = vec![(name.to_owned(), Image::of(&binary).await?)];
    if with_test_images {
        tools::install_conda().await?;
        images.extend(image::test_images().await?);
    }
    for (index, (name, image)) in images.iter().enumerate() {
        let file = if index == 0 { "tenantry".into() } else { name.replace(['/', ':'], "-") };
        let path = checkout("target").join(format!("{file}.tar"));
        fs::create_dir_all(checkout("target"))?;
        fs::write(&path, image.archive(name)?)?;
        println!("{} holds {name}", path.display());
    }
    Ok(())
}

pub async fn generate(check: bool) -> Result<()> {
    tools::install_conda().await?;
    let crdgen = build("build --bin crdgen", "crdgen").await?;
    cmd("env").arg(crdgen).args(check.then_some("--check")).show().await?;
    for (path, arguments) in PLAIN_MANIFESTS {
        let rendered =
            cmd(&format!("helm template tenantry charts/tenantry -n tenantry-system {arguments}")).read().await?;
        let manifest = format!("# Generated from charts/tenantry by cargo dev generate.\n{rendered}");
        if fs::read_to_string(checkout(path)).ok().as_ref() != Some(&manifest) {
            ensure!(!check, "{path} is out of date; run `cargo dev generate`");
            fs::write(checkout(path), manifest)?;
        }
    }
    Ok(())
}

/// The checks that need no cluster and compile little.
pub async fn check_files() -> Result<()> {
    tools::install_conda().await?;
    step("rustfmt");
    cmd("cargo fmt --all --check").show().await?;
    step("Licences, bans and sources");
    cmd("env cargo-deny check licenses bans sources").show().await?;
    step("Generated files");
    generate(true).await?;
    step("Charts");
    for chart in ["charts/tenantry", "charts/tenant"] {
        for values in [String::new(), format!("-f {chart}/ci/full-values.yaml")] {
            cmd(&format!("helm lint --strict --quiet {chart} {values}")).show().await?;
            let render = async || cmd(&format!("helm template x {chart} {values}")).read().await;
            ensure!(render().await? == render().await?, "{chart} renders differently each time");
        }
    }
    Ok(())
}

/// The other checks that need no cluster.
pub async fn check_code() -> Result<()> {
    step("Type check and clippy, on all code");
    cmd(CLIPPY).show().await?;
    step("Unit tests");
    cmd(UNIT_TESTS).env("INSTA_UPDATE", "no").show().await
}

/// Compiles for [`check_code`] on idle cores only. A failure is left for that to report.
pub async fn prepare_check_code() {
    for line in [CLIPPY, &format!("{UNIT_TESTS} --no-run")] {
        cmd(&format!("nice -n 19 {line}")).capture().await.ok();
    }
}
