//! Tests that need the whole machine.

use super::alone;
use crate::prelude::*;

/// Services must drop a server within the two seconds that it waits before it stops.
#[test]
fn no_write_fails_through_a_roll_or_a_node_drain() {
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
