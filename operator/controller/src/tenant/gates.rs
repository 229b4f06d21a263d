//! What must hold before any server is stopped for a new revision. A closed gate is an error that says why.

use std::time::{Duration, Instant};

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::api::PostParams;
use tenantry_api::tenant::Pool;
use tenantry_api::{Reason, keys};
use tenantry_minio::Client;

use super::environment::Environment;
use super::manifests::{helper, secrets};
use super::names::S3_PORT;
use super::observe::{Server, Trouble, named};
use super::record::Data;
use super::revision::Revision;
use super::rollout::Fleet;
use super::{Work, guard, verdict};
use crate::runtime::children::Child;
use crate::runtime::error::{Result, failed_to};

/// Edits that follow each other within this time make one restart.
const QUIET_TIME: Duration = Duration::from_millis(2500);
const BRIEF_SILENCE: Duration = Duration::from_mins(1);
const PROVIDER_URL: &str = "MINIO_IDENTITY_OPENID_CONFIG_URL";

/// What the gates found out.
#[derive(Default)]
pub struct Admission {
    /// The new image and its release.
    tried: Option<(String, Option<String>)>,
    deployment_id: Option<String>,
}

impl Admission {
    pub fn record(self, data: &mut Data) {
        if let Some((image, release)) = self.tried {
            (data.image, data.release) = (Some(image), release);
        }
        data.deployment_id = self.deployment_id.or(data.deployment_id.take());
    }
}

fn held<T>(message: impl Into<String>) -> Result<T> {
    Err(Reason::ChangeHeld.because(message).into())
}

/// A restart may be the cure for a Tenant that is down. One that has missed a probe or two is not down.
pub fn has_something_to_lose(serving: bool, silent_for: Option<Duration>) -> bool {
    serving || silent_for.is_some_and(|time| time < BRIEF_SILENCE)
}

impl Work<'_> {
    pub(super) async fn pass_gates(&mut self, next: &Revision) -> Result<Admission> {
        let mut admission = Admission::default();
        if let Some(change) = self.state.current.as_ref().map(|current| next.changes_from(current)) {
            self.await_quiet(next, &change)?;
        }
        for pool in &next.inputs.spec.pools {
            self.check_admission(next, pool).await?;
        }
        if self.state.current.is_none() {
            admission.deployment_id = self.inspect_existing_data(&next.inputs.spec).await?;
        }
        let mut mounted = next.inputs.spec.pools.iter().flat_map(|pool| self.names.claims(pool));
        let is_going = |name: &String| self.observed.claims.get(name).is_some_and(|claim| claim.is_terminating());
        if let Some(claim) = mounted.find(is_going) {
            return held(format!(
                "claim {claim} is being deleted, and a restart would finish that; delete its pod to go on"
            ));
        }
        if self.state.image_that_ran().is_some_and(|ran| ran != next.inputs.image) {
            admission.tried = Some((next.inputs.image.clone(), self.try_image(next).await?));
        }
        if has_something_to_lose(self.health.client.is_some(), self.notes.silent_since.map(|since| since.elapsed())) {
            self.check_providers(&next.inputs.environment).await?;
        }
        self.stage_new_pools(next).await?;
        Ok(admission)
    }

    fn await_quiet(&mut self, next: &Revision, change: &str) -> Result<()> {
        let same = self.notes.pending.take().filter(|(id, _)| *id == next.id());
        let (_, since) = self.notes.pending.insert(same.unwrap_or_else(|| (next.id(), Instant::now())));
        let Some(left) = QUIET_TIME.checked_sub(since.elapsed()) else { return Ok(()) };
        self.pass.again_within(left);
        held(format!("a change to {change} waits a moment for further edits"))
    }

    /// A pod that the API server refuses would never replace the one that was deleted for it.
    async fn check_admission(&mut self, next: &Revision, pool: &Pool) -> Result<()> {
        let invalid = |cause: &dyn std::fmt::Display| {
            Err(Reason::InvalidSpec
                .because(format!("pool {}'s pods would be refused: {cause}; correct the pool", pool.name))
                .into())
        };
        let pod = match serde_json::from_value::<Pod>(helper::specimen(next, pool, &self.names)) {
            Ok(pod) => pod,
            Err(error) => return invalid(&error),
        };
        match self.pass.api::<Pod>().create(&PostParams { dry_run: true, ..Default::default() }, &pod).await {
            // The pods that it replaces still count against the quota.
            Err(kube::Error::Api(status)) if status.message.contains("exceeded quota") => Ok(()),
            Err(kube::Error::Api(status)) if status.code == 422 || status.message.contains("PodSecurity") => {
                invalid(&status.message)
            }
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403) => {
                self.pass.again_within(Duration::from_secs(1));
                held(format!("pool {}'s pods would be refused: {}", pool.name, status.message))
            }
            other => other.map(drop).map_err(failed_to("try out a pod")),
        }
    }

    /// Returns the image's release.
    async fn try_image(&mut self, next: &Revision) -> Result<Option<String>> {
        let (image, Some(pool)) = (&next.inputs.image, next.inputs.spec.pools.first()) else { return Ok(None) };
        // The trial reads its password from the state Secret.
        self.save_state().await?;
        let pod = self.helper(helper::trial(&next.inputs, pool, &self.names)).await?.unwrap_or_default();
        let (trial, address) = (Server::from(&pod), pod.status.and_then(|status| status.pod_ip));
        let failed = |cause: String| {
            let fix = format!("correct image, or delete pod {} to try again", trial.name);
            Err(Reason::ImageFailed.because(format!("image {image} {cause}; the servers are untouched; {fix}")).into())
        };
        let address = match (&trial.trouble, address.filter(|_| trial.launched)) {
            (Some(Trouble::ImagePull(cause)), _) => return failed(format!("does not pull: {cause}")),
            (Some(Trouble::Failing(output)), _) => {
                return failed(format!("does not start: {}", verdict::summarize(output, &Environment::default())));
            }
            (Some(Trouble::Unschedulable(cause)), _) => {
                return held(format!("the trial of image {image} waits: {cause}"));
            }
            (None, Some(address)) if address.contains(':') => format!("[{address}]"),
            (None, Some(address)) => address,
            (None, None) => return held(format!("trying image {image} before any server stops")),
        };
        let client = Client::new(
            &format!("http://{address}:{S3_PORT}"),
            secrets::trial_credentials(&self.state),
            super::health::DEFAULT_REGION,
            "",
        )?;
        let Some(info) = client.info().await.ok().filter(|info| info.is_online()) else {
            self.pass.again_within(Duration::from_secs(1));
            return held(format!(
                "trying image {image} before any server stops; pod {} does not answer yet",
                trial.name
            ));
        };
        let ran = self.state.data.as_ref().and_then(|data| data.release.as_deref());
        match ran.zip(info.version()) {
            Some((ran, new)) if guard::is_downgrade(ran, new) && !next.inputs.spec.allow_downgrade => {
                let message = format!(
                    "image {image} is release {new}, older than {ran}, which has run on the data; \
                     set the image back, or set allowDowngrade"
                );
                Err(Reason::DowngradeRefused.because(message).into())
            }
            _ => Ok(info.version().map(str::to_owned)),
        }
    }

    /// A server that starts while its OIDC provider is down has no OIDC, and by some reports hangs.
    pub(super) async fn check_providers(&self, environment: &Environment) -> Result<()> {
        if self.pass.annotation(keys::SKIP_PROVIDER_CHECK) == Some("true") {
            return Ok(());
        }
        for (name, url) in &environment.values {
            let Some(suffix) = name.strip_prefix(PROVIDER_URL).filter(|_| !url.is_empty()) else { continue };
            if environment.get(&format!("MINIO_IDENTITY_OPENID_ENABLE{suffix}")) == Some("off") {
                continue;
            }
            // Nothing is sent or read, so the certificate does not matter; the servers verify it themselves.
            let client =
                reqwest::Client::builder().tls_danger_accept_invalid_certs(true).timeout(Duration::from_secs(5));
            if async { client.build()?.get(url).send().await?.error_for_status() }.await.is_err() {
                return held(format!(
                    "the OIDC provider in {name} does not answer, and restarted servers would be without it; if only the \
                     operator cannot reach it, annotate the Tenant with {}: \"true\"",
                    keys::SKIP_PROVIDER_CHECK
                ));
            }
        }
        Ok(())
    }

    /// Starts appended pools, so that the old servers restart only once there is something to join.
    async fn stage_new_pools(&mut self, next: &Revision) -> Result<()> {
        let Some(data) = self.state.binding_data().filter(|_| self.state.current.is_some()) else { return Ok(()) };
        let new: Vec<&Pool> = next.inputs.spec.pools.iter().filter(|pool| !data.has_pool(&pool.name)).collect();
        if new.is_empty() {
            return Ok(());
        }
        let config = secrets::config(next, &self.names);
        self.pass.apply_listed(&config, named(&self.observed.secrets, &config.name)).await?;
        let servers = self.observed.servers.clone();
        let (fleet, mut waiting) = (Fleet::new(next, &servers), None);
        for pool in new {
            let settled = self.apply_pool(pool, next).await?;
            let own: Vec<_> = fleet.servers.iter().filter(|server| server.pool == pool.name).collect();
            for outdated in own.iter().filter(|server| settled && !fleet.is_current(server)) {
                self.pass.delete::<Pod>(&outdated.meta).await?;
            }
            let running =
                own.iter().filter(|server| server.launched && server.trouble.is_none() && fleet.is_current(server));
            if running.count() < pool.servers as usize {
                let trouble = own.iter().find_map(|server| server.describe_trouble(&next.inputs.environment));
                let detail = trouble.map(|trouble| format!(": {trouble}")).unwrap_or_default();
                waiting =
                    waiting.or(Some(format!("the servers restart once all pods of pool {} run{detail}", pool.name)));
            }
        }
        waiting.map_or(Ok(()), held)
    }

    /// Starts a helper pod, or finds it again. `None` in the pass that creates it.
    pub(super) async fn helper(&mut self, wanted: Child) -> Result<Option<Pod>> {
        self.helpers.insert(wanted.name.clone());
        let live = self.observed.helpers.iter().find(|pod| pod.name_any() == wanted.name).cloned();
        if live.is_none() {
            self.pass.apply_listed(&wanted, None).await?;
        }
        Ok(live)
    }

    pub(super) async fn remove_spent_helpers(&self) -> Result<()> {
        let spent = |pod: &&Pod| !self.helpers.contains(&pod.name_any()) && self.pass.made(&pod.metadata);
        for pod in self.observed.helpers.iter().filter(spent) {
            self.pass.delete::<Pod>(&pod.metadata).await?;
        }
        Ok(())
    }
}
