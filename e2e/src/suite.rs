//! Runs the cluster tests: most at once, and those that disturb a cluster one at a time.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::shell::cmd;
use crate::{cluster, own_program, released, step, tasks};

/// Tests that disturb the operator or the whole cluster, and so have a cluster to themselves.
const EXCLUSIVE: &str = "exclusive::";
/// Exclusive tests mostly wait, so this half of them runs beside the other, on a second cluster.
const ELSEWHERE: [&str; 2] = ["exclusive::installs::", "exclusive::interruptions::"];
/// Tests that need the machine to themselves.
const QUIET: &str = "exclusive::quiet::";

pub struct Suite {
    pub tests: PathBuf,
    pub operator: PathBuf,
    pub kubeconfig: Option<PathBuf>,
}

impl Suite {
    pub async fn build(kubeconfig: Option<PathBuf>) -> Result<Self> {
        released::build().await?;
        let operator = tasks::build_operator(false).await?;
        Ok(Self { operator, tests: tasks::build("test --no-run --test cluster", "cluster").await?, kubeconfig })
    }

    /// Runs the tests whose names contain any of `filters`, and `meanwhile` beside all but the quiet ones.
    pub async fn run(&self, filters: &[String], jobs: usize, meanwhile: impl Future<Output = ()>) -> Result<()> {
        let listed = cmd("env").arg(&self.tests).arg("--list").args(filters).read().await?;
        let mut names: Vec<_> = listed.lines().filter_map(|line| line.strip_suffix(": test")).collect();
        ensure!(!names.is_empty(), "no test matches {filters:?}");
        let mut take = |prefixes: &[&str]| -> Vec<&str> {
            names.extract_if(.., |name| prefixes.iter().any(|prefix| name.starts_with(prefix))).collect()
        };
        let (quiet, elsewhere, alone) = (take(&[QUIET]), take(&ELSEWHERE), take(&[EXCLUSIVE]));
        if self.kubeconfig.is_some() {
            ensure!(!names.is_empty(), "{EXCLUSIVE} tests run only on the embedded cluster; leave out --kubeconfig");
            step(format!("Leaving out {} {EXCLUSIVE} tests", quiet.len() + elsewhere.len() + alone.len()));
            return self.here(&names, jobs).await;
        }
        let others = async { self.here(&names, jobs).await.and(self.exclusive(&alone, &elsewhere).await) };
        let (others, ()) = tokio::join!(others, meanwhile);
        others.and(self.here(&quiet, 1).await)
    }

    async fn exclusive(&self, alone: &[&str], elsewhere: &[&str]) -> Result<()> {
        if alone.is_empty() {
            return self.here(elsewhere, 1).await;
        }
        let (first, second) = tokio::join!(self.here(alone, 1), self.on_second_cluster(elsewhere));
        first.and(second)
    }

    async fn here(&self, names: &[&str], threads: usize) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        step(format!("{} cluster tests, {threads} at a time", names.len()));
        let runner = match &self.kubeconfig {
            Some(file) => cmd("env").arg(&self.tests).env(cluster::KUBECONFIG_VARIABLE, std::path::absolute(file)?),
            None => cluster::inside(&self.tests)?,
        };
        let options = ["--exact", "--show-output", "--test-threads", &threads.to_string()];
        runner.env("TENANTRY_BINARY", &self.operator).args(options).args(names).show().await
    }

    /// The output is held back, so that it does not mix with that of a test on the first cluster.
    async fn on_second_cluster(&self, names: &[&str]) -> Result<()> {
        if names.is_empty() {
            return Ok(());
        }
        step(format!("{} cluster tests on a second cluster, one at a time", names.len()));
        let mut folder = cluster::state("").components().as_path().as_os_str().to_owned();
        folder.push("-second");
        let runner = cmd("env").arg(own_program()?).arg("test-built").args([&self.operator, &self.tests]).args(names);
        let (passed, output, errors) = runner.env(cluster::FOLDER_VARIABLE, folder).capture().await?;
        println!("\n{errors}{output}");
        ensure!(passed, "tests failed on the second cluster");
        Ok(())
    }
}
