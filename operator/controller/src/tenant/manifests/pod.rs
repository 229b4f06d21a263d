//! The pod template of a pool's servers.

use serde_json::{Value, json};
use tenantry_api::common::StringMap;
use tenantry_api::keys;
use tenantry_api::tenant::{Pool, TenantSpec};

use super::merge::merge;
use super::secrets;
use crate::tenant::names::{CONSOLE_PORT, Names, S3_PORT, is_distributed, scheme, volume};
use crate::tenant::revision::Inputs;

/// Permanent: a StatefulSet's selector cannot change.
pub fn selector(names: &Names, pool: &Pool) -> Value {
    json!({keys::TENANT: names.tenant, keys::POOL: pool.name})
}

/// What servers and helpers have in common: where they run, and as whom.
pub fn base(spec: &TenantSpec, pool: &Pool, mut container: Value) -> Value {
    let fixed_user = json!({
        "runAsUser": 1000, "runAsGroup": 1000, "runAsNonRoot": true, "fsGroup": 1000, "fsGroupChangePolicy": "OnRootMismatch",
    });
    let given = pool.security_context.as_ref();
    container["terminationMessagePolicy"] = json!("FallbackToLogsOnError");
    container["securityContext"] = json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "readOnlyRootFilesystem": true,
        "seccompProfile": given.is_none_or(|given| given.seccomp_profile.is_none()).then(|| json!({"type": "RuntimeDefault"})),
    });
    json!({
        "automountServiceAccountToken": false,
        // A Service called minio would otherwise inject MINIO_ variables that differ between pods.
        "enableServiceLinks": false,
        "securityContext": given.map_or(fixed_user, |given| json!(given)),
        "imagePullSecrets": spec.image_pull_secrets,
        "nodeSelector": pool.node_selector,
        "tolerations": pool.tolerations,
        "priorityClassName": pool.priority_class_name,
        "containers": [container],
    })
}

pub fn drive_mounts(pool: &Pool) -> impl Iterator<Item = Value> {
    (0..pool.volumes_per_server)
        .map(|drive| json!({"name": volume(pool, drive), "mountPath": format!("/export{drive}")}))
}

pub fn server(inputs: &Inputs, defaults: &StringMap, names: &Names, pool: &Pool, config_secret: &str) -> Value {
    let files = secrets::certificate_files(&inputs.tls);
    let mut spec = base(&inputs.spec, pool, container(inputs, defaults, names, pool, config_secret, !files.is_empty()));
    let mut volumes = vec![json!({"name": "tenantry-tmp", "emptyDir": {}})];
    if !files.is_empty() {
        let items: Vec<_> = files.iter().map(|file| json!({"key": file.key, "path": file.path})).collect();
        volumes.push(json!({"name": "tenantry-certs", "secret": {"secretName": config_secret, "items": items}}));
    }
    let existing = pool.storage.existing_claim.as_ref();
    volumes
        .extend(existing.map(|claim| json!({"name": volume(pool, 0), "persistentVolumeClaim": {"claimName": claim}})));
    let apart = json!({"podAntiAffinity": {"preferredDuringSchedulingIgnoredDuringExecution": [{
        "weight": 100,
        "podAffinityTerm": {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": selector(names, pool)}},
    }]}});
    spec["volumes"] = json!(volumes);
    spec["affinity"] = pool.affinity.as_ref().map_or(apart, |affinity| json!(affinity));
    spec["topologySpreadConstraints"] = json!(pool.topology_spread_constraints);
    let mut labels = selector(names, pool);
    labels[keys::MANAGED_BY] = json!(keys::MANAGER);
    labels[keys::SERVING] = json!("true");
    labels["app.kubernetes.io/name"] = json!("minio");
    let mut template = json!({"metadata": {"labels": labels}, "spec": spec});
    tidy(&mut template);
    pool.pod_overrides.iter().for_each(|overrides| merge(&mut template, overrides));
    // Overrides cannot take these away.
    merge(&mut template, &json!({"metadata": {"labels": labels, "annotations": {}}}));
    template
}

fn container(
    inputs: &Inputs,
    defaults: &StringMap,
    names: &Names,
    pool: &Pool,
    config_secret: &str,
    has_certificates: bool,
) -> Value {
    let (spec, environment) = (&inputs.spec, &inputs.environment);
    let distributed = is_distributed(&spec.pools);
    let mut args =
        vec!["server".to_owned(), format!("--certs-dir={}", if has_certificates { "/certs" } else { "/tmp/certs" })];
    let mut ports = vec![json!({"name": "s3", "containerPort": S3_PORT})];
    if spec.console.enabled {
        args.push(format!("--console-address=:{CONSOLE_PORT}"));
        ports.push(json!({"name": "console", "containerPort": CONSOLE_PORT}));
    }
    // A restarted peer has a new address, which MinIO would otherwise not look up for 30 s.
    args.extend(distributed.then(|| "--dns-cache-ttl=2s".to_owned()));
    args.extend(inputs.pool_arguments(names));
    let frozen = environment.values.keys().map(|name| {
        json!({"name": name, "valueFrom": {"secretKeyRef": {"name": config_secret, "key": secrets::variable_key(name)}}})
    });
    let mut env: Vec<Value> = frozen.chain(environment.per_pod.iter().map(|variable| json!(variable))).collect();
    env.extend(defaults.iter().map(|(name, value)| json!({"name": name, "value": value})));
    if !env.iter().any(|variable| variable["name"] == "HOME") {
        env.push(json!({"name": "HOME", "value": "/tmp"}));
    }
    let mut mounts: Vec<Value> = drive_mounts(pool).collect();
    mounts.push(json!({"name": "tenantry-tmp", "mountPath": "/tmp"}));
    mounts.extend(has_certificates.then(|| json!({"name": "tenantry-certs", "mountPath": "/certs", "readOnly": true})));
    json!({
        "name": "minio",
        "image": inputs.image,
        "imagePullPolicy": spec.image_pull_policy,
        "args": args,
        "env": env,
        "ports": ports,
        "resources": pool.resources,
        "volumeMounts": mounts,
        "readinessProbe": readiness(inputs.tls.serves_https()),
        // Time for Services to stop sending requests here.
        "lifecycle": distributed.then(|| json!({"preStop": {"sleep": {"seconds": 2}}})),
    })
}

/// `/minio/health/ready` says 200 while a server is still starting. There is no liveness probe, because
/// `/minio/health/live` fails under load, when a restart helps least.
pub fn readiness(https: bool) -> Value {
    let get = json!({"path": "/minio/health/cluster/read", "port": "s3", "scheme": scheme(https).to_uppercase()});
    json!({"httpGet": get, "periodSeconds": 2, "timeoutSeconds": 5, "failureThreshold": 3})
}

/// Drops nulls and empty lists, which server-side apply would take for opinions.
pub fn tidy(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|key, value| {
                !value.is_null() && *value != json!([]) && (key != "nodeSelector" || *value != json!({}))
            });
            fields.values_mut().for_each(tidy);
        }
        Value::Array(items) => items.iter_mut().for_each(tidy),
        _ => {}
    }
}
