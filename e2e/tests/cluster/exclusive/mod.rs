//! Tests that disturb the operator or the whole cluster. They run one at a time, after the rest.

mod installs;
mod interruptions;
mod later_version;
mod namespaces;
mod process;
mod quiet;

use tenantry_e2e::faults::{self, Plan};

use crate::prelude::*;

/// Starts from the chart's defaults, whatever an earlier test left.
fn alone(test: impl AsyncFnOnce(&Env) -> Result<()>) {
    scenario(async |env| {
        operator::reconfigure("").await?;
        test(env).await
    });
}

#[test]
fn a_short_run_of_faults() {
    alone(async |env| faults::run(env, Plan { seed: Some(1), faults: 20 }).await);
}

#[test]
fn a_deletion_waits_for_an_absent_operator() {
    alone(async |env| {
        let (kept, doomed) = (env.sibling("kept").await?, env.sibling("doomed").await?);
        tokio::try_join!(env.stack(ONE, ""), kept.stack(ONE, "deletionPolicy: Retain"), doomed.stack(ONE, ""))?;
        operator::scale(env, 0).await?;
        for each in [env, &kept] {
            each.kubectl("delete tenantry --all --wait=false").read().await?;
        }
        env.delete(&format!("Namespace/{}", doomed.namespace)).await?;
        kept.gone("Pod/store-main-0").await?;
        assert!(env.get(TENANT).await?["metadata"]["deletionTimestamp"].is_string());
        operator::scale(env, 1).await?;
        env.until_only(&[]).await?;
        kept.until_only(&["persistentvolume", "persistentvolumeclaim/data0-store-main-0", "secret/store-root"]).await?;
        env.gone(&format!("Namespace/{}", doomed.namespace)).await
    });
}
