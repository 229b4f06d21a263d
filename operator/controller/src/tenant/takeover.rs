//! Takes over volumes that already hold data, and what minio/operator left around them.

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod, Service};
use kube::ResourceExt;
use kube::api::{ApiResource, ListParams, ObjectMeta, PropagationPolicy};
use tenantry_api::Reason;
use tenantry_api::tenant::{Pool, TenantSpec};

use super::drives::{self, Report};
use super::manifests::helper::{self, Inspection};
use super::observe::{Server, Trouble};
use super::{Work, verdict};
use crate::runtime::children::{Child, has_owner, label, name};
use crate::runtime::error::{Result, failed_to};

const OLD_TENANT: &str = "v1.min.io/tenant";
const OLD_POOL: &str = "v1.min.io/pool";

fn waiting<T>(message: String) -> Result<T> {
    Err(Reason::WaitingForData.because(message).into())
}

impl Work<'_> {
    /// Looks at the drives before any server does. Returns the deployment ID that they hold.
    pub(super) async fn inspect_existing_data(&mut self, spec: &TenantSpec) -> Result<Option<String>> {
        let strict = spec.existing_data.is_some();
        if !strict && spec.pools.iter().all(|pool| pool.storage.existing_claim.is_none()) {
            return Ok(None);
        }
        self.await_release(spec).await?;
        let pods = self.pass.api::<Pod>().list(&ListParams::default()).await.map_err(failed_to("list pods"))?.items;
        let mut reports = Vec::new();
        for pool in &spec.pools {
            for server in 0..pool.servers {
                reports.push((pool, server, self.inspect(spec, pool, server, &pods).await?));
            }
        }
        let declared = spec.existing_data.as_ref().and_then(|existing| existing.deployment_id.clone());
        let mut expected =
            declared.or(self.state.data.as_ref().and_then(|data| data.deployment_id.clone()).filter(|_| strict));
        for (pool, server, report) in reports {
            let pod = self.names.pod(pool, server);
            let Some(report) = report else { return waiting(format!("looking at the drives of server {pod}")) };
            if strict || report != Report::Blank {
                let found = drives::judge(&report, pool.shape(), server, expected.as_deref()).map_err(|fault| {
                    Reason::DataMismatch
                        .because(format!("no server was started, because on the drives of {pod} {fault}"))
                })?;
                expected = Some(found);
            }
        }
        Ok(expected)
    }

    /// Waits until the claims exist and their former owner has let go.
    async fn await_release(&mut self, spec: &TenantSpec) -> Result<()> {
        for name in self.names.essential_services() {
            let live =
                self.pass.api::<Service>().get_opt(&name).await.map_err(failed_to(format!("read Service {name}")))?;
            live.filter(|live| !self.is_old_service(live))
                .iter()
                .try_for_each(|live| self.pass.check_ownership("Service", &live.metadata))?;
        }
        let mut still_owned = None;
        for pool in &spec.pools {
            let set = self.pass.look_up(&ApiResource::erase::<StatefulSet>(&()), &self.names.child(&pool.name)).await?;
            if let Some(set) = set.filter(|set| !self.pass.made(set)) {
                if !self.is_predecessor(&set) {
                    self.pass.check_ownership("StatefulSet", &set)?;
                } else if has_owner(&set) {
                    still_owned = Some(name(&set).to_owned());
                }
            }
            // One that is being deleted counts as missing, so that the pod that looked at it goes and frees it.
            let missing = |name: &&String| self.observed.claims.get(*name).is_none_or(|claim| claim.is_terminating());
            if let Some(claim) = self.names.claims(pool).iter().find(missing) {
                return waiting(format!(
                    "claim {claim} does not exist; restore it, or correct the pool's name and storage"
                ));
            }
        }
        let old = ListParams::default().labels(&format!("{OLD_TENANT}={}", self.names.tenant));
        let claims =
            self.pass.api::<PersistentVolumeClaim>().list_metadata(&old).await.map_err(failed_to("list claims"))?;
        // Claims with a record of ours were accounted for by an earlier takeover.
        for claim in claims.iter().filter(|claim| !self.observed.claims.contains_key(&claim.name_any())) {
            if let Some(pool) =
                label(&claim.metadata, OLD_POOL).filter(|old| spec.pools.iter().all(|pool| pool.name != *old))
            {
                return Err(Reason::UnsafeChange
                    .because(format!(
                        "claim {} belongs to pool {pool}, which is not in spec.pools; add the pool, or if it was \
                         decommissioned, remove the claim's label {OLD_TENANT}",
                        claim.name_any()
                    ))
                    .into());
            }
        }
        // Last, since people take it as the word to go ahead.
        still_owned.map_or(Ok(()), |set| {
            waiting(format!("StatefulSet {set} still belongs to the old Tenant; delete that with --cascade=orphan"))
        })
    }

    /// Lets go of an appended pool that has left the spec, if the servers never got as far as formatting it.
    pub(super) async fn forget_unformatted_pools(&mut self) -> Result<()> {
        let failing = self.state.probation.is_some() && self.health.client.is_none();
        let Some(running) = self.state.current.as_ref().filter(|_| failing).map(|it| it.inputs.spec.clone()) else {
            return Ok(());
        };
        let declared = &self.tenant.spec.pools;
        for pool in running.pools.iter().skip(1).filter(|pool| declared.iter().all(|it| it.name != pool.name)) {
            if !self.state.binding_data().is_some_and(|data| data.has_pool(&pool.name)) {
                continue;
            }
            let pods = self.pass.api::<Pod>().list(&ListParams::default()).await.map_err(failed_to("list pods"))?.items;
            let mut blank = true;
            for server in 0..pool.servers {
                blank &= self.inspect(&running, pool, server, &pods).await? == Some(Report::Blank);
            }
            if blank {
                self.state.update_data(|data| data.pools.retain(|each| each.name != pool.name));
            }
        }
        Ok(())
    }

    /// minio/operator never names a Service after its Tenant, so one of that name is somebody's own.
    fn is_old_service(&self, live: &Service) -> bool {
        let selected = live.spec.as_ref().and_then(|spec| spec.selector.as_ref()?.get(OLD_TENANT));
        selected == Some(&self.names.tenant) && (live.name_any() != self.names.tenant || self.names.tenant == "minio")
    }

    /// `None` until the pod that looks has finished.
    async fn inspect(&mut self, spec: &TenantSpec, pool: &Pool, server: u32, pods: &[Pod]) -> Result<Option<Report>> {
        let claims: Vec<_> = (0..pool.volumes_per_server).map(|drive| self.names.claim(pool, server, drive)).collect();
        let mounts = |pod: &&Pod| {
            let volumes = pod.spec.iter().flat_map(|spec| spec.volumes.iter().flatten());
            let ended = matches!(pod.status.as_ref().and_then(|it| it.phase.as_deref()), Some("Succeeded" | "Failed"));
            let mut mounted = volumes.filter_map(|volume| volume.persistent_volume_claim.as_ref());
            !ended && !self.pass.made(&pod.metadata) && mounted.any(|each| claims.contains(&each.claim_name))
        };
        let mut node = None;
        for user in pods.iter().filter(mounts) {
            if user.name_any() != self.names.pod(pool, server) {
                return waiting(format!("pod {} still uses claim {}; stop it first", user.name_any(), claims[0]));
            }
            node = user.spec.as_ref().and_then(|spec| spec.node_name.as_deref());
        }
        let image = self.pass.context.settings.own_image.clone();
        let image = image.ok_or_else(|| {
            Reason::InvalidSpec.because("existing data is checked by a pod; start the operator with --operator-image")
        })?;
        let uids = claims.iter().filter_map(|claim| self.observed.claims.get(claim)?.object.uid()).collect();
        let wanted =
            helper::inspection(spec, &self.names, Inspection { pool, server, image: &image, node, claims: uids });
        let Some(pod) = self.helper(wanted).await? else { return Ok(None) };
        let containers = pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten());
        let mut messages =
            containers.filter_map(|container| container.state.as_ref()?.terminated.as_ref()?.message.as_deref());
        if let Some(report) = messages.find_map(|message| serde_json::from_str(message).ok()) {
            return Ok(Some(report));
        }
        let cause = match Server::from(&pod).trouble {
            None => return Ok(None),
            Some(Trouble::Failing(output)) => verdict::summarize(&output, &Default::default()),
            Some(Trouble::ImagePull(cause) | Trouble::Unschedulable(cause)) => cause,
        };
        waiting(format!("pod {} cannot look at the drives: {cause}", pod.name_any()))
    }

    fn is_predecessor(&self, set: &ObjectMeta) -> bool {
        self.tenant.spec.existing_data.is_some() && label(set, OLD_TENANT) == Some(&self.names.tenant)
    }

    /// Removes minio/operator's StatefulSet of the same name, whose selector could never be ours.
    pub(super) async fn retire_predecessor(&mut self, set: &Child) -> Result<()> {
        if self.tenant.spec.existing_data.is_none() {
            return Ok(());
        }
        let live = self.pass.look_up(&set.resource, &set.name).await?;
        let Some(old) = live.filter(|old| self.is_predecessor(old) && !has_owner(old)) else { return Ok(()) };
        self.pass.confirm_current().await?;
        self.pass.delete_as(&set.resource, &old, PropagationPolicy::Foreground).await?;
        self.pass.again_within(std::time::Duration::from_millis(300));
        Err(Reason::Restarting.because(format!("taking over: waiting for the old pods of {} to stop", set.name)).into())
    }

    /// Keeps the address of a Service that minio/operator left. False if there is no such Service.
    pub(super) async fn take_over_service(&mut self, service: &Child) -> Result<bool> {
        if self.tenant.spec.existing_data.is_none() {
            return Ok(false);
        }
        let live = self.pass.api::<Service>().get_opt(&service.name).await;

        match live.map_err(failed_to(format!("read Service {}", service.name)))? {
            Some(old) if self.is_old_service(&old) && !has_owner(&old.metadata) => {
                self.pass.seize(service, &old.metadata).await.map(|_| true)
            }
            _ => Ok(false),
        }
    }
}
