//! Runs the cluster tests: most at once, and those that disturb a cluster one at a time.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::cmd;
use crate::{cluster, own_program, step};

/// Tests that disturb the operator or the whole cluster, and so have a cluster to themselves.
const EXCLUSIVE: &str = "exclusive::";
/// Exclusive tests mostly wait, so this half of them runs beside the other, on a second cluster.
const ELSEWHERE: [&str; 2] = ["exclusive::installs::", "exclusive::interruptions::"];
/// Tests that need the machine to themselves.
const QUIET: &str = "exclusive::quiet::";

pub struct Suite<'a> {
    pub tests: &'a Path,
    pub operator: &'a Path,
    pub kubeconfig: Option<&'a Path>,
}

impl Suite<'_> {
    /// Runs the tests whose names contain any of `filters`.
    pub async fn run(&self, filters: &[String], jobs: usize) -> Result<()> {
        let listed = cmd("env").arg(self.tests).arg("--list").args(filters).read().await?;
        let mut names: Vec<_> = listed.lines().filter_map(|line| line.strip_suffix(": test")).collect();
        ensure!(!names.is_empty(), "no test matches {filters:?}");
        let mut take = |prefixes: &[&str]| -> Vec<&str> {
            names.extract_if(.., |name| prefixes.iter().any(|prefix| name.starts_with(prefix))).collect()
        };
        let (quiet, elsewhere, alone) = (take(&[QUIET]), take(&ELSEWHERE), take(&[EXCLUSIVE]));
        let together = self.here(&names, jobs).await;
        if self.kubeconfig.is_some() {
            return together;
        }
        let exclusive = match alone.is_empty() {
            true => self.here(&elsewhere, 1).await,
            false => {
                let (first, second) = tokio::join!(self.here(&alone, 1), on_second_cluster(&elsewhere));
                first.and(second)
            }
        };
        together.and(exclusive).and(self.here(&quiet, 1).await)
    }

    async fn here(&self, names: &[&str], threads: usize) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        step(format!("{} cluster tests, {threads} at a time", names.len()));
        let runner = match self.kubeconfig {
            Some(file) => cmd("env").arg(self.tests).env(cluster::KUBECONFIG_VARIABLE, std::path::absolute(file)?),
            None => cluster::inside(self.tests)?,
        };
        let options = ["--exact", "--show-output", "--test-threads", &threads.to_string()];
        runner.env("TENANTRY_BINARY", self.operator).args(options).args(names).show().await
    }
}

/// The output is held back, so that it does not mix with that of a test on the first cluster.
async fn on_second_cluster(names: &[&str]) -> Result<()> {
    if names.is_empty() {
        return Ok(());
    }
    step(format!("{} cluster tests on a second cluster, one at a time", names.len()));
    let mut folder = cluster::state("").components().as_path().as_os_str().to_owned();
    folder.push("-second");
    let runner = cmd("env").arg(own_program()?).arg("test").args(names).env(cluster::FOLDER_VARIABLE, folder);
    let (passed, output, errors) = runner.capture().await?;
    println!("\n{errors}{output}");
    ensure!(passed, "tests failed on the second cluster");
    Ok(())
}
