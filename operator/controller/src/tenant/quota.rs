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
    /// Reports a refused pod, and returns it as a server that fails.
    pub(super) async fn follow_quota(&mut self, current: &Revision, fleet: &Fleet<'_>) -> Option<Server> {
        let lacks_pod = |pool: &&Pool| fleet.count(|server| server.pool == pool.name) < pool.servers;
        let short: Vec<&Pool> = current.inputs.spec.pools.iter().filter(lacks_pod).collect();
        if let Some(pool) = short.first().filter(|_| fleet.count(|server| server.terminating) == 0)
            && let Some(cause) = self.refusal(current, pool).await
        {
            let name = self.names.child(&pool.name);
            let message = format!("StatefulSet {name} cannot make a pod: {cause}; raise the quota");
            self.problems.push(Reason::Starting.because(message));
            // The pools share the quota, so the others may be backing off too.
            self.notes.refused_sets.extend(short.iter().map(|pool| self.names.child(&pool.name)));
            return Some(Server { name, trouble: Some(Trouble::Failing(cause)), ..Server::default() });
        }
        self.wake_refused_sets().await;
        None
    }

    /// Kubernetes does not watch the quota, and backs off for up to 17 minutes. Any change makes it try at once.
    async fn wake_refused_sets(&mut self) {
        let patch = Patch::Merge(json!({"metadata": {"annotations": {ADMITTED: self.pass.now}}}));
        for name in self.notes.refused_sets.clone() {
            if unless_gone(self.pass.api::<StatefulSet>().patch_metadata(&name, &patch_params(), &patch).await).is_ok()
            {
                self.notes.refused_sets.remove(&name);
            }
        }
    }

    async fn refusal(&self, current: &Revision, pool: &Pool) -> Option<String> {
        let pod = serde_json::from_value::<Pod>(helper::specimen(current, pool, &self.names)).ok()?;
        let tried = self.pass.api::<Pod>().create(&PostParams { dry_run: true, ..Default::default() }, &pod).await;
        let Err(kube::Error::Api(status)) = tried else { return None };
        status.message.get(status.message.find("exceeded quota")?..).map(str::to_owned)
    }
}
