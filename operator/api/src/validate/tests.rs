use serde::de::DeserializeOwned;

use super::*;

fn resource<K: DeserializeOwned>(name: &str, spec: &str) -> K {
    serde_saphyr::from_str(&format!("metadata: {{name: {name}, namespace: team}}\nspec: {{{spec}}}")).unwrap()
}

/// Each case is a name, a spec, and part of the expected message; an empty part means valid.
fn check<K: DeserializeOwned>(validate: fn(&K) -> Findings, base: &str, cases: &[(&str, &str, &str)]) {
    for (name, spec, expected) in cases {
        let message = validate(&resource(name, &format!("{base}{spec}"))).into_result().err().map(|p| p.message);
        match message {
            None => assert_eq!(*expected, "", "{spec} was accepted"),
            Some(message) => assert!(!expected.is_empty() && message.contains(expected), "{spec}: {message}"),
        }
    }
}

#[test]
fn pools_must_be_ones_that_minio_can_run() {
    let pool = |name: &str, more: &str| format!("{{name: {name}, storage: {{size: 1Gi}}, {more}}}");
    let cases = [
        (pool("a", "servers: 4") + "," + &pool("b", "volumesPerServer: 4"), ""),
        (pool("a", "servers: 17"), "cannot divide"),
        (pool("a", "") + "," + &pool("b", "servers: 4"), "single drive"),
        (pool("a", "servers: 8") + "," + &pool("b", "servers: 4"), "parity of 4 needs 8"),
        (pool("a", "decommission: true"), "no pool would remain"),
        (pool("a", "podOverrides: {containers: []}"), "no such field"),
        (pool("a", "podOverrides: {spec: {containers: [{name: minio, resorces: {}}]}}"), "containers[0].resorces"),
        (pool("a", "resources: {limits: {cpu: 500m, memory: 1GB}}"), "limits.memory: this is no quantity"),
        (pool("a", "podOverrides: {spec: {containers: [{name: minio, args: [x]}]}}"), "follow from the spec"),
        (pool("a", "podOverrides: {spec: {containers: [{name: minio, env: [{name: MINIO_ARGS}]}]}}"), "bypass"),
        ("{name: a, storage: {size: 10}}".into(), "add a unit"),
    ];
    for (pools, expected) in cases {
        check(tenant, "", &[("t", &format!("pools: [{pools}]"), expected)]);
    }
}

#[test]
fn variables_and_services_are_checked() {
    let cases = [
        ("t", "env: [{name: MINIO_API_ROOT_ACCESS, value: 'on'}]", ""),
        ("t", "env: [{name: MINIO_API_ROOT_ACCESS, value: 'off'}]", "lock the operator out"),
        ("t", "env: [{name: MINIO_X, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "refuse peers"),
        ("t", "additionalServices: [{name: t-hl}]", "already has a Service t-hl"),
        ("t", "service: {nodePort: 30000}", "needs type NodePort"),
        ("t", "tls: {generate: {dnsNames: ['https://x']}}", "no host name"),
    ];
    check(tenant, "pools: [{name: a, servers: 4, storage: {size: 1Gi}}], ", &cases);
}

#[test]
fn buckets_refuse_what_minio_would_drop() {
    let cases = [
        ("logs", "quota: 1Gi, tags: {a: b}", ""),
        ("ab", "", "3 to 63"),
        ("minio", "", "cannot be used"),
        ("team--logs", "", "allow-reserved-name"),
        ("logs", "tags: {a: 'b,c'}", "spec.tags.a"),
        ("logs", "lifecycle: [{id: a}]", "does nothing"),
        ("logs", "lifecycle: [{id: a, expireAfterDays: 100000, noncurrentExpireAfterDays: 100000}]", ""),
        ("logs", "lifecycle: [{id: a, expireAfterDays: 100001}]", "[0].expireAfterDays: MinIO can take"),
        ("logs", "lifecycle: [{id: a, noncurrentExpireAfterDays: 999999}]", "noncurrentExpireAfterDays: MinIO"),
        ("logs", "lifecycle: [{id: a, expireAfterDays: -1}]", "at least 1"),
        ("logs", "lifecycle: [{id: a, keepNoncurrentVersions: 1000001}]", "between 1 and 1000000"),
        ("logs", "objectLock: {defaultRetention: {mode: Governance, days: 36501}}", "between 1 and 36500"),
        ("logs", "quota: 8Ei", "below 8Ei"),
        ("logs", "lifecycle: [{id: a, expireAfterDays: 1, expireDeleteMarkers: true}]", "rule of its own"),
        ("logs", "replication: [{id: a, bucketRef: {name: b}}]", "versioning: Enabled"),
    ];
    check(bucket, "tenantRef: {name: t}, ", &cases);
}

#[test]
fn self_service_cannot_reach_past_its_namespace() {
    let self_service = "tenantRef: {name: t, namespace: host}, ";
    let buckets = [
        ("ab", "", ""),
        ("a--b", "", "choose another name"),
        ("logs", "objectLock: {}", "not allowed"),
        ("logs", "policy: {}", "not allowed"),
        (
            "logs",
            "versioning: Enabled, replication: [{id: a, remote: {url: 'http://x', bucket: b, secretName: s}}]",
            "not allowed",
        ),
    ];
    check(bucket, self_service, &buckets);
    let users = [
        ("app", "buckets: [{name: b, access: Read, prefix: a/}]", ""),
        ("app", "buckets: [{name: b, access: Read, prefix: 'a*'}]", "plain text"),
        ("app", "buckets: [{name: b, access: Read, prefix: '${aws:username}'}]", "plain text"),
        ("app", "policies: [consoleAdmin]", "not allowed"),
        ("app", "deletionPolicy: Retain", "not allowed"),
        ("app", "credentials: {secretName: s, accessKeyKey: k}", "not allowed"),
    ];
    check(user, self_service, &users);
    check(policy, self_service, &[("p", "buckets: [{name: b, access: Read}]", "its Tenant's namespace")]);
}

#[test]
fn users_and_policies_refuse_unusable_names_and_templates() {
    let own = "tenantRef: {name: t}, ";
    let users = [
        ("ab", "", "3 to 128"),
        ("tenantry-metrics", "", "the operator's"),
        ("app", "connectionSecret: {template: {a: '$(SECRET)'}}", "$(SECRET) is unknown"),
        ("app", "credentials: {secretName: app-s3}", "also the connection Secret"),
        ("app", "rotation: {every: 30m}", "shorter than every"),
    ];
    check(user, own, &users);
    check(policy, own, &[("readonly", "buckets: [{name: b, access: Read}]", "built-in"), ("p", "", "exactly one")]);
}

#[test]
fn a_template_is_refused_just_past_each_limit() {
    for (keys, text, expected) in [
        (50, "x".to_owned(), ""),
        (51, "x".to_owned(), "50 keys"),
        (1, "x".repeat(16 * 1024), ""),
        (1, "x".repeat(16 * 1024 + 1), "16 KiB"),
        (1, "$(BUCKET)".repeat(32), ""),
        (1, "$(BUCKET)".repeat(33), "32 placeholders"),
    ] {
        let entries: Vec<_> = (0..keys).map(|key| format!("k{key}: '{text}'")).collect();
        let spec = format!("connectionSecret: {{template: {{{}}}}}", entries.join(", "));
        check(user, "tenantRef: {name: t}, buckets: [{name: b, access: Read}], ", &[("app", &spec, expected)]);
    }
}
