//! Runs a test, and says what the cluster looked like if it fails.

use std::panic::AssertUnwindSafe;
use std::time::Instant;

use anyhow::Result;
use futures::FutureExt;
use tenantry_cluster::shell::cmd;

use super::env::Env;
use super::namespaces::TEST_LABEL;
use super::operator;

/// Runs a test in a namespace of its own. A failure prints conditions, Events and logs.
#[expect(clippy::unwrap_used, reason = "this is how a test fails")]
pub fn scenario(test: impl AsyncFnOnce(&Env) -> Result<()>) {
    let (name, started) = (std::thread::current().name().unwrap_or_default().to_owned(), Instant::now());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async {
        let env = Env::create(name.rsplit("::").next().unwrap_or_default()).await.unwrap();
        let outcome = AssertUnwindSafe(test(&env)).catch_unwind().await;
        if !matches!(outcome, Ok(Ok(()))) {
            // Past the test runner's capture, so that it shows while other tests still run.
            let cause = outcome.as_ref().map_or_else(
                |panic| panic.downcast_ref::<String>().cloned(),
                |result| result.as_ref().err().map(|error| format!("{error:#}")),
            );
            // The cause comes last, where a shortened log keeps it.
            let report = format!("\n{}\n---- {name} failed: {}\n", env.diagnose().await, cause.unwrap_or_default());
            std::io::Write::write_all(&mut std::io::stderr(), report.as_bytes()).unwrap();
        }
        env.discard().await.unwrap();
        println!("{name} took {:.0?}", started.elapsed());
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).unwrap();
    });
}

impl Env {
    pub async fn diagnose(&self) -> String {
        let mut report = String::new();
        let namespaces = cmd(&format!("kubectl get namespaces -o name -l {TEST_LABEL}={}", self.family)).read().await;
        for namespace in namespaces.unwrap_or_default().lines().filter_map(|line| line.strip_prefix("namespace/")) {
            let env = self.at(namespace);
            for view in [
                "get tenantry,pods,pvc -o wide",
                "events",
                "logs -l app.kubernetes.io/managed-by=tenantry --prefix --tail 8",
            ] {
                let (_, output, _) = env.kubectl(view).capture().await.unwrap_or_default();
                let lines: Vec<_> = output
                    .lines()
                    .filter(|line| !view.starts_with("events") || !line.contains(" Pod/") || line.contains("Warning"))
                    .collect();
                report += &format!("--- {namespace}: {view}\n{}\n", lines[lines.len().saturating_sub(40)..].join("\n"));
            }
        }
        let log = operator::log(self).await.unwrap_or_default();
        let problems = log.lines().filter(|line| line.contains(&self.family) && !line.contains("\"INFO\""));
        report + "--- the operator\n" + &problems.rev().take(10).collect::<Vec<_>>().join("\n")
    }
}
