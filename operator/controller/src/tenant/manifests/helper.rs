//! Short-lived pods that answer a question before any server is touched.

use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};
use tenantry_api::keys;
use tenantry_api::tenant::{Pool, ROOT_PASSWORD, ROOT_USER, TenantSpec};

use super::pod::{base, drive_mounts, readiness, tidy};
use super::secrets::TRIAL_PASSWORD;
use crate::runtime::children::Child;
use crate::runtime::hash::short_digest;
use crate::tenant::names::{Names, S3_PORT, volume};
use crate::tenant::revision::{Inputs, Revision};

/// Runs a new image on an empty folder, to show that it pulls and starts, and to learn its release.
pub fn trial(inputs: &Inputs, pool: &Pool, names: &Names) -> Child {
    let password = json!({"secretKeyRef": {"name": names.child("state"), "key": TRIAL_PASSWORD}});
    let container = json!({
        "name": "minio",
        "image": inputs.image,
        "imagePullPolicy": inputs.spec.image_pull_policy,
        "args": ["server", "--certs-dir=/tmp/certs", "/tmp/data"],
        "env": [
            {"name": "HOME", "value": "/tmp"},
            {"name": "MINIO_BROWSER", "value": "off"},
            {"name": ROOT_USER, "value": "trial"},
            {"name": ROOT_PASSWORD, "valueFrom": password},
        ],
        "ports": [{"name": "s3", "containerPort": S3_PORT}],
        "resources": resources("512Mi"),
        "readinessProbe": readiness(false),
        "volumeMounts": [{"name": "tmp", "mountPath": "/tmp"}],
    });
    let mut spec = base(&inputs.spec, pool, container);
    spec["volumes"] = json!([{"name": "tmp", "emptyDir": {}}]);
    helper("trial", spec, pool, names, "")
}

/// A pool's pod as its StatefulSet would make it, to ask the API server whether it would be admitted.
pub fn specimen(revision: &Revision, pool: &Pool, names: &Names) -> Value {
    let mut pod = revision.templates.get(&pool.name).cloned().unwrap_or_default();
    pod["metadata"]["name"] = json!(names.child(&format!("{}-dry-run", pool.name)));
    let drives = if pool.storage.existing_claim.is_some() { 0 } else { pool.volumes_per_server };
    let drive = |drive| json!({"name": volume(pool, drive), "persistentVolumeClaim": {"claimName": names.claim(pool, 0, drive)}});
    let own = pod["spec"]["volumes"].as_array().cloned().unwrap_or_default();
    pod["spec"]["volumes"] = own.into_iter().chain((0..drives).map(drive)).collect();
    pod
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
    let mut mounts: Vec<Value> = drive_mounts(pool).collect();
    mounts.iter_mut().for_each(|mount| mount["readOnly"] = json!(true));
    let container = json!({
        "name": "inspect", "image": image, "imagePullPolicy": "IfNotPresent", "args": args,
        "resources": resources("64Mi"), "volumeMounts": mounts,
    });
    let drive = |drive| json!({"name": volume(pool, drive), "persistentVolumeClaim": {"claimName": names.claim(pool, server, drive), "readOnly": true}});
    let mut pod = base(spec, pool, container);
    pod["volumes"] = (0..pool.volumes_per_server).map(drive).collect();
    pod["nodeName"] = json!(node);
    helper("inspect", pod, pool, names, &claims)
}

/// Requests and limits, because a namespace with a quota takes no pod without them.
fn resources(memory: &str) -> Value {
    json!({"requests": {"cpu": "10m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": memory}})
}

/// A pod cannot be changed, so its name follows its content.
fn helper(job: &str, mut spec: Value, pool: &Pool, names: &Names, subject: &str) -> Child {
    spec["restartPolicy"] = json!("Never");
    spec["terminationGracePeriodSeconds"] = json!(1);
    spec["affinity"] = json!(
        pool.affinity.as_ref().and_then(|all| all.node_affinity.as_ref()).map(|nodes| json!({"nodeAffinity": nodes}))
    );
    // A service account can carry pull secrets, or the right to a security context.
    spec["serviceAccountName"] =
        json!(pool.pod_overrides.as_ref().map(|overrides| &overrides["spec"]["serviceAccountName"]));
    tidy(&mut spec);
    let name = names.child(&format!("{job}-{}", short_digest(&format!("{spec}{subject}"), 8)));
    Child::new::<Pod>(name, json!({"spec": spec})).labelled(keys::HELPER_OF, &names.tenant)
}
