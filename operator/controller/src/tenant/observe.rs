//! Reads a Tenant's objects from the API server, and boils its pods down to what decisions need.

use std::collections::BTreeMap;

use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::{
    ContainerStateTerminated, ContainerStatus, PersistentVolumeClaim, Pod, Secret, Service,
};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use kube::api::{ApiResource, ListParams, ObjectMeta};
use kube::{Resource, ResourceExt};
use tenantry_api::tenant::Pool;
use tenantry_api::{Outcome, keys};

use super::environment::Environment;
use super::names::Names;
use super::record::Record;
use super::restart::SETTLING_TIME;
use super::revision::{PEERS, TEMPLATE};
use super::verdict::summarize;
use crate::runtime::children::{annotation, label, name};
use crate::runtime::error::{Result, failed_to};
use crate::runtime::pass::Pass;
use crate::runtime::topics::Topic;

#[derive(Clone)]
pub struct Claim {
    pub object: PersistentVolumeClaim,
    pub record: std::result::Result<Option<Record>, Outcome>,
}

impl Claim {
    pub fn record(&self) -> Option<&Record> {
        self.record.as_ref().ok()?.as_ref()
    }

    pub fn is_terminating(&self) -> bool {
        self.object.metadata.deletion_timestamp.is_some()
    }

    pub fn phase(&self) -> &str {
        self.object.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
    }
}

#[derive(Default)]
pub struct Observed {
    pub stateful_sets: Vec<StatefulSet>,
    pub servers: Vec<Server>,
    pub helpers: Vec<Pod>,
    /// By name: those with our label, and any other that a pool would mount.
    pub claims: BTreeMap<String, Claim>,
    pub services: Vec<ObjectMeta>,
    pub budgets: Vec<ObjectMeta>,
    pub secrets: Vec<ObjectMeta>,
}

pub fn named<'a>(all: &'a [ObjectMeta], wanted: &str) -> Option<&'a ObjectMeta> {
    all.iter().find(|meta| name(meta) == wanted)
}

/// Selects the operator's objects on which `label` names `tenant`.
pub fn labelled(label: &str, tenant: &str) -> ListParams {
    ListParams::default().labels(&format!("{label}={tenant},{}={}", keys::MANAGED_BY, keys::MANAGER))
}

pub fn servers(pods: &[Pod]) -> Vec<Server> {
    pods.iter().filter(|pod| pod.annotations().contains_key(PEERS)).map(Server::from).collect()
}

impl Observed {
    pub async fn read(pass: &mut Pass, names: &Names, pools: &[Pool]) -> Result<Self> {
        let key = pass.key().clone();
        pass.depend_on(Topic::Children(&key));
        let (ours, helpers) = (labelled(keys::TENANT, &key.name), labelled(keys::HELPER_OF, &key.name));
        let (sets, pods, claims) = (pass.api::<StatefulSet>(), pass.api::<Pod>(), pass.api::<PersistentVolumeClaim>());
        let (sets, members, helpers, mut listed, services, budgets, secrets) = futures::try_join!(
            sets.list(&ours),
            pods.list(&ours),
            pods.list(&helpers),
            claims.list(&ours),
            metadata::<Service>(pass, &ours),
            metadata::<PodDisruptionBudget>(pass, &ours),
            metadata::<Secret>(pass, &ours),
        )
        .map_err(failed_to("list the Tenant's objects"))?;
        for name in pools.iter().flat_map(|pool| names.claims(pool)) {
            if !listed.iter().any(|claim| claim.name_any() == name) {
                listed.items.extend(claims.get_opt(&name).await.map_err(failed_to(format!("read claim {name}")))?);
            }
        }
        let claim = |object: PersistentVolumeClaim| {
            (object.name_any(), Claim { record: Record::read(&object.metadata), object })
        };
        Ok(Self {
            stateful_sets: sets.items,
            servers: servers(&members.items),
            helpers: helpers.items,
            claims: listed.into_iter().map(claim).collect(),
            services,
            budgets,
            secrets,
        })
    }

    pub fn stateful_set(&self, name: &str) -> Option<&StatefulSet> {
        self.stateful_sets.iter().find(|set| set.name_any() == name)
    }
}

async fn metadata<K: Resource<DynamicType = ()>>(pass: &Pass, params: &ListParams) -> kube::Result<Vec<ObjectMeta>> {
    let list = pass.dynamic(&ApiResource::erase::<K>(&())).list_metadata(params).await?;
    Ok(list.into_iter().map(|object| object.metadata).collect())
}

/// Why a pod is not getting anywhere, in Kubernetes' or the server's words.
#[derive(Clone, Debug, PartialEq)]
pub enum Trouble {
    Unschedulable(String),
    ImagePull(String),
    /// A container exits, or cannot be created.
    Failing(String),
}

/// One server's pod.
#[derive(Clone, Debug, Default)]
pub struct Server {
    pub meta: ObjectMeta,
    pub name: String,
    pub pool: String,
    pub peers: String,
    pub template: String,
    /// The StatefulSet's own hash of the template, which also follows `kubectl rollout restart`.
    pub set_revision: String,
    pub terminating: bool,
    /// The server's container has started at least once.
    pub launched: bool,
    /// The ID of that container's latest run.
    pub container: String,
    pub ready: bool,
    /// Its label lets Services send it requests.
    pub serving: bool,
    /// When it last became ready or unready.
    pub changed: Option<jiff::Timestamp>,
    pub trouble: Option<Trouble>,
    /// What the server said in its last failed run that left output, even if it runs again.
    pub last_failure: Option<String>,
    /// The server's container fails, and the kubelet has caught none of its output.
    pub fails_in_silence: bool,
}

impl Server {
    /// When a ready server will have found every drive.
    pub fn settles_at(&self) -> Option<jiff::Timestamp> {
        self.changed.filter(|_| self.ready)?.checked_add(SETTLING_TIME).ok()
    }

    /// Why the pod fails, in Kubernetes' words.
    pub fn cause(&self) -> Option<&str> {
        match self.trouble.as_ref()? {
            Trouble::Failing(cause) | Trouble::ImagePull(cause) => Some(cause),
            Trouble::Unschedulable(_) => None,
        }
    }

    pub fn describe_trouble(&self, environment: &Environment) -> Option<String> {
        Some(match self.trouble.as_ref()? {
            Trouble::Unschedulable(cause) => format!("pod {} cannot be scheduled: {cause}", self.name),
            Trouble::ImagePull(cause) => format!("pod {} cannot pull its image: {cause}", self.name),
            Trouble::Failing(output) => format!("pod {} fails: {}", self.name, summarize(output, environment)),
        })
    }
}

impl From<&Pod> for Server {
    fn from(pod: &Pod) -> Self {
        let (meta, status) = (&pod.metadata, pod.status.clone().unwrap_or_default());
        let condition = |kind: &str| status.conditions.iter().flatten().find(|each| each.type_ == kind);
        let server = status.container_statuses.iter().flatten().find(|container| container.name == "minio");
        let mut containers =
            server.into_iter().chain(status.init_container_statuses.iter().chain(&status.container_statuses).flatten());
        let unscheduled =
            condition("PodScheduled").filter(|each| each.status == "False").and_then(|each| each.message.clone());
        let terminating = meta.deletion_timestamp.is_some();
        let ready = !terminating && condition("Ready").is_some_and(|each| each.status == "True");
        let has_run = |server: &ContainerStatus| {
            server.restart_count > 0
                || server.state.as_ref().is_some_and(|state| state.running.is_some() || state.terminated.is_some())
        };
        Self {
            meta: ObjectMeta { managed_fields: None, ..meta.clone() },
            name: pod.name_any(),
            pool: label(meta, keys::POOL).unwrap_or_default().into(),
            peers: annotation(meta, PEERS).unwrap_or_default().into(),
            template: annotation(meta, TEMPLATE).unwrap_or_default().into(),
            set_revision: label(meta, "controller-revision-hash").unwrap_or_default().into(),
            terminating,
            launched: server.is_some_and(has_run),
            container: server.and_then(|server| server.container_id.clone()).unwrap_or_default(),
            ready,
            serving: label(meta, keys::SERVING) == Some("true"),
            changed: condition("Ready").and_then(|each| each.last_transition_time.as_ref()).map(|time| time.0),
            trouble: containers
                .find_map(trouble)
                .or(unscheduled.map(Trouble::Unschedulable))
                .filter(|_| !ready && !terminating),
            last_failure: server.and_then(|server| telling_failure(server).map(|exit| quote(server, exit))),
            fails_in_silence: server.is_some_and(|server| {
                matches!(trouble(server), Some(Trouble::Failing(_))) && telling_failure(server).is_none()
            }),
        }
    }
}

fn trouble(container: &ContainerStatus) -> Option<Trouble> {
    let state = container.state.as_ref().filter(|_| !container.ready)?;
    let waiting = state
        .waiting
        .as_ref()
        .map(|it| (it.reason.as_deref().unwrap_or_default(), it.message.clone().unwrap_or_default()));
    match waiting {
        Some(("ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull", message)) => {
            return Some(Trouble::ImagePull(message));
        }
        Some(("CreateContainerError" | "RunContainerError", message)) => return Some(Trouble::Failing(message)),
        // A Secret that the kubelet has not seen yet is no fault.
        Some(("CreateContainerConfigError", message))
            if !message.contains("not found") && !message.contains("sync") =>
        {
            return Some(Trouble::Failing(message));
        }
        _ => {}
    }
    let earlier = container.last_state.as_ref().and_then(|last| last.terminated.as_ref());
    // One exit followed by a start is what a node's reboot looks like.
    let exit =
        state.terminated.as_ref().or(earlier.filter(|_| state.running.is_none() || container.restart_count > 1))?;
    let telling = telling_failure(container).unwrap_or(exit);
    (exit.exit_code != 0).then(|| Trouble::Failing(quote(container, telling)))
}

/// The latest failure, if it left output. The kubelet does not always catch that, so an earlier run that ended in the
/// same way can stand in.
fn telling_failure(container: &ContainerStatus) -> Option<&ContainerStateTerminated> {
    let runs = [&container.state, &container.last_state].into_iter().flatten();
    let mut failures = runs.filter_map(|run| run.terminated.as_ref()).filter(|exit| exit.exit_code != 0).peekable();
    let latest = failures.peek()?.exit_code;
    failures.find(|exit| exit.exit_code == latest && exit.message.is_some())
}

fn quote(container: &ContainerStatus, exit: &ContainerStateTerminated) -> String {
    let (reason, output) = (exit.reason.as_deref().unwrap_or("Error"), exit.message.as_deref().unwrap_or_default());
    format!("{output}\n(container {}: {reason}, exit code {})", container.name, exit.exit_code)
}
