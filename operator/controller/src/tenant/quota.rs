//! Notices pods that the namespace's quota refuses, and when it admits them again.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Patch, PostParams};
use serde_json::json;
use tenantry_api::Reason;
use tenantry_api::tenant::Pool;

use super::Work;
use super::manifests::helper;
use super::observe::{Server, Trouble};
use super::revision::Revision;
use super::rollout::Fleet;
use crate::runtime::error::unless_gone;
use crate::runtime::pass::patch_params;

/// Annotation on a StatefulSet: when the quota last stopped refusing its pods.
const ADMITTED: &str = "tenantry.dev/admitted-at";

impl Work<'_> {
    /// Reports the first refused pod, and returns it as a server that fails.
    pub(super) async fn follow_quota(&mut self, current: &Revision, fleet: &Fleet<'_>) -> Option<Server> {
        let (mut first, none_ending) = (None, fleet.count(|server| server.terminating) == 0);
        for pool in &current.inputs.spec.pools {
            let (name, short) = (self.names.child(&pool.name), fleet.count(|it| it.pool == pool.name) < pool.servers);
            if short
                && none_ending
                && let Some(cause) = self.refusal(current, pool).await
            {
                self.notes.refused_sets.insert(name.clone());
                first.get_or_insert((name, cause));
            } else if self.notes.refused_sets.contains(&name) && self.wake(&name).await.is_ok() {
                self.notes.refused_sets.remove(&name);
            }
        }
        let (name, cause) = first?;
        let message = format!("StatefulSet {name} cannot make a pod: {cause}; raise the quota");
        self.problems.push(Reason::Starting.because(message));
        Some(Server { name, trouble: Some(Trouble::Failing(cause)), ..Server::default() })
    }

    /// Kubernetes does not watch the quota, and backs off for up to 17 minutes. Any change makes it try at once.
    async fn wake(&self, set: &str) -> kube::Result<()> {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {ADMITTED: self.pass.now}}}));
        unless_gone(self.pass.api::<StatefulSet>().patch_metadata(set, &patch_params(), &patch).await).map(drop)
    }

    async fn refusal(&self, current: &Revision, pool: &Pool) -> Option<String> {
        let pod = serde_json::from_value::<Pod>(helper::specimen(current, pool, &self.names)).ok()?;
        let tried = self.pass.api::<Pod>().create(&PostParams { dry_run: true, ..Default::default() }, &pod).await;
        let Err(kube::Error::Api(status)) = tried else { return None };
        status.message.get(status.message.find("exceeded quota")?..).map(str::to_owned)
    }
}
