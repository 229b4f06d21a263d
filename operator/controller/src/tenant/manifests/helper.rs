//! Short-lived pods that answer a question before any server is touched.

use k8s_openapi::api::core::v1::{
    Affinity, Container, Pod, PodSpec, PodTemplateSpec, ResourceRequirements, VolumeMount,
};
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use serde::Deserialize;
use serde_json::{Value, json};
use tenantry_api::keys;
use tenantry_api::tenant::{Pool, ROOT_PASSWORD, ROOT_USER, TenantSpec};
use tenantry_runtime::child::Child;
use tenantry_runtime::hash::short_digest;

use super::common::variant;
use super::pod::{base, claim_volume, drive_mounts, empty_dir, mount, port, readiness, secret_variable, variable};
use super::secrets::TRIAL_PASSWORD;
use crate::tenant::inputs::Inputs;
use crate::workload::names::{Names, S3_PORT, STATE, volume};

/// Runs a new image on an empty folder, to show that it pulls and starts, and to learn its release.
pub fn trial(inputs: &Inputs, pool: &Pool, names: &Names) -> Child {
    let password = secret_variable(ROOT_PASSWORD, &names.child(STATE), TRIAL_PASSWORD.into());
    let container = Container {
        name: "minio".into(),
        image: Some(inputs.image.clone()),
        image_pull_policy: Some(variant(inputs.spec.image_pull_policy)),
        args: Some(["server", "--certs-dir=/tmp/certs", "/tmp/data"].map(String::from).into()),
        env: Some(vec![
            variable("HOME", "/tmp"),
            variable("MINIO_BROWSER", "off"),
            variable(ROOT_USER, "trial"),
            password,
        ]),
        ports: Some(vec![port("s3", S3_PORT)]),
        resources: Some(resources("512Mi")),
        readiness_probe: Some(readiness(false)),
        volume_mounts: Some(vec![mount("tmp", "/tmp")]),
        ..Default::default()
    };
    let spec = PodSpec { volumes: Some(vec![empty_dir("tmp")]), ..base(&inputs.spec, pool, container) };
    helper("trial", spec, pool, names, "")
}

/// A pool's pod as its StatefulSet would make it, to ask the API server whether it would be admitted.
pub fn dry_run_pod(template: &Value, pool: &Pool, names: &Names) -> serde_json::Result<Pod> {
    let template = PodTemplateSpec::deserialize(template)?;
    let (mut metadata, mut spec) = (template.metadata.unwrap_or_default(), template.spec.unwrap_or_default());
    metadata.name = Some(names.child(&format!("{}-dry-run", pool.name)));
    let drives = if pool.storage.existing_claim.is_some() { 0 } else { pool.volumes_per_server };
    let claims = (0..drives).map(|drive| claim_volume(volume(pool, drive), names.claim(pool, 0, drive), None));
    spec.volumes.get_or_insert_default().extend(claims);
    Ok(Pod { metadata, spec: Some(spec), status: None })
}

/// What an inspection looks at.
pub struct Inspection<'a> {
    pub pool: &'a Pool,
    pub server: u32,
    /// The operator's image.
    pub image: &'a str,
    /// The node of a pod that has the volumes mounted, since they may not attach to a second.
    pub node: Option<&'a str>,
    /// The claims' UIDs, so that a replaced claim is looked at again.
    pub claims: String,
}

/// Reads one server's drives, and reports what it finds in its termination message.
pub fn inspection(
    spec: &TenantSpec,
    names: &Names,
    Inspection { pool, server, image, node, claims }: Inspection,
) -> Child {
    let mut args = vec!["inspect-drives".to_owned(), format!("--sub-path={}", spec.sub_path)];
    args.extend((0..pool.volumes_per_server).map(|drive| format!("/export{drive}")));
    let container = Container {
        name: "inspect".into(),
        image: Some(image.into()),
        image_pull_policy: Some("IfNotPresent".into()),
        args: Some(args),
        resources: Some(resources("64Mi")),
        volume_mounts: Some(drive_mounts(pool).map(|mount| VolumeMount { read_only: Some(true), ..mount }).collect()),
        ..Default::default()
    };
    let drive = |drive| claim_volume(volume(pool, drive), names.claim(pool, server, drive), Some(true));
    let (volumes, node_name) = (Some((0..pool.volumes_per_server).map(drive).collect()), node.map(String::from));
    helper("inspect", PodSpec { volumes, node_name, ..base(spec, pool, container) }, pool, names, &claims)
}

/// Requests and limits, because a namespace with a quota takes no pod without them.
fn resources(memory: &str) -> ResourceRequirements {
    let amounts = |cpu: &str, memory: &str| {
        Some([("cpu".into(), Quantity(cpu.into())), ("memory".into(), Quantity(memory.into()))].into())
    };
    ResourceRequirements { requests: amounts("10m", "64Mi"), limits: amounts("1", memory), claims: None }
}

/// A pod cannot be changed, so its name follows its content.
fn helper(job: &str, spec: PodSpec, pool: &Pool, names: &Names, subject: &str) -> Child {
    let node_affinity = pool.affinity.as_ref().and_then(|all| all.node_affinity.clone());
    let spec = PodSpec {
        restart_policy: Some("Never".into()),
        termination_grace_period_seconds: Some(1),
        affinity: node_affinity.map(|nodes| Affinity { node_affinity: Some(nodes), ..Default::default() }),
        // A service account can carry pull secrets, or the right to a security context.
        service_account_name: pool
            .pod_overrides
            .as_ref()
            .and_then(|it| it["spec"]["serviceAccountName"].as_str())
            .map(String::from),
        ..spec
    };
    let name = names.child(&format!("{job}-{}", short_digest(&format!("{}{subject}", json!(spec)), 8)));
    Child::new(name, Pod { spec: Some(spec), ..Default::default() }).labelled(keys::HELPER_OF, &names.tenant)
}
