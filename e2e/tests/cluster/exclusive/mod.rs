//! Tests that disturb the operator or the whole cluster. They run one at a time, after the rest.

mod installs;
mod interruptions;
mod later_version;
mod process;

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

/// Alone, because Services must drop a server within the two seconds that it waits before it stops.
#[test]
fn no_write_fails_through_a_roll_or_a_drain() {
    alone(async |env| {
        env.stack(FOUR, "").await?;
        let pods = env.pods("store").await?;
        env.kubectl("rollout restart statefulset/store-main").read().await?;
        // The roll begins once the new Tenant has settled.
        env.event("ServersRestarted", "store-main-3").await?;
        let writer = Writer::start(env, "app", Duration::from_millis(50), Habit::Fleeting).await?;
        env.restarted("store", &pods).await?;
        for pod in ["store-main-2", "store-main-1"] {
            // As `kubectl drain` does.
            eventually(&format!("{pod} to be evicted"), async || evict(env, pod).await.map(|()| true)).await?;
        }
        for serving in ["false", "true"] {
            let labelled = |pod: &Value| pod["metadata"]["labels"]["tenantry.dev/serving"] == serving;
            env.until("Pod/store-main-1", &format!("to have serving={serving}"), labelled).await?;
        }
        assert_eq!(writer.finish().await?.failures, [""; 0]);
        Ok(())
    });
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
