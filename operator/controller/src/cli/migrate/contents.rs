//! Buckets and users.

use serde_json::{Value, json};
use tenantry_api::keys;

use super::draft::Draft;
use super::environment::Variables;
use crate::cli::check::Level;

const USER_KEYS: [&str; 2] = ["CONSOLE_ACCESS_KEY", "CONSOLE_SECRET_KEY"];

pub fn convert(draft: &mut Draft, variables: &Variables) -> Vec<Value> {
    let mut all: Vec<Value> = draft.items("spec.buckets").iter().map(|path| bucket(draft, path)).collect();
    for path in draft.items("spec.users") {
        let secret = draft.take(&format!("{path}.name"));
        if variables.contains_key("MINIO_IDENTITY_LDAP_SERVER_ADDR") {
            draft.say(Level::Warning, &path, "left out: with LDAP this only attached a policy, which stays attached");
        } else {
            all.push(user(draft, &path, secret.as_str().unwrap_or_default()));
        }
    }
    all
}

fn bucket(draft: &mut Draft, path: &str) -> Value {
    let name = draft.take(&format!("{path}.name"));
    let name = name.as_str().unwrap_or_default();
    let mut spec = json!({"tenantRef": {"name": draft.source.name()}, "deletionPolicy": "Retain"});
    if draft.take(&format!("{path}.objectLock")) == true {
        spec["objectLock"] = json!({});
        let message =
            "objectLock: {} clears any default retention that was set by hand; declare it in defaultRetention";
        draft.say(Level::Warning, &format!("{path}.objectLock"), message);
    }
    if draft.take(&format!("{path}.region")).as_str().is_some_and(|region| !region.is_empty()) {
        draft.say(Level::Note, &format!("{path}.region"), "a bucket has its server's region; nothing to do");
    }
    let mut manifest = draft.manifest("TenantBucket", name, spec);
    if name.contains("--") {
        manifest["metadata"]["annotations"] = json!({keys::ALLOW_RESERVED_NAME: "true"});
    }
    manifest
}

fn user(draft: &mut Draft, path: &str, secret: &str) -> Value {
    let message = format!(
        "the user gets exactly consoleAdmin and the key in Secret {secret}; if its key, policies or groups were changed \
         in MinIO since, declare those, or drop this TenantUser to leave the user alone"
    );
    draft.say(Level::Warning, path, message);
    for key in USER_KEYS {
        let value = draft.secret(secret, key).map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        if value.is_some_and(|value| value.trim() != value.trim_end_matches(['\r', '\n'])) {
            draft.say(
                Level::Error,
                path,
                format!("{key} of Secret {secret} has spaces that the old operator dropped; remove them"),
            );
        }
    }
    let spec = json!({
        "tenantRef": {"name": draft.source.name()},
        "deletionPolicy": "Retain",
        "credentials": {"secretName": secret, "accessKeyKey": USER_KEYS[0], "secretKeyKey": USER_KEYS[1]},
        "policies": ["consoleAdmin"],
    });
    draft.manifest("TenantUser", secret, spec)
}
