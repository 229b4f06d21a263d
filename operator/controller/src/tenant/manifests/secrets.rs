//! The Secrets that the operator writes for a Tenant.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use tenantry_api::tenant::{ROOT_PASSWORD, ROOT_USER};
use tenantry_minio::Credentials;
use tenantry_runtime::child::Child;
use tenantry_runtime::hash::HashKey;

use super::common::of_tenant;
use crate::tenant::environment::KMS_KEY;
use crate::tenant::inputs::Inputs;
use crate::tenant::tls::Material;
use crate::tenant::tls::authority::Authority;
use crate::workload::names::{Names, STATE};

/// Annotation on a Secret that outlives its Tenant: the UID of the one Tenant that may delete it.
pub const ACCEPTED_BY: &str = "tenantry.dev/accepted-by";
pub const AUTHORITY_KEY: &str = "authority.json";
/// Not `kms`, which is what people call their own Secret.
pub const RETAINED_KMS: &str = "retained-kms";
/// The key in the state Secret that holds the password of the server that tries an image.
pub const TRIAL_PASSWORD: &str = "trial-password";

pub struct File {
    pub key: String,
    /// Below MinIO's certificate folder.
    pub path: String,
    text: String,
}

pub fn certificate_files(tls: &Material) -> Vec<File> {
    let file = |path: String, text: &str| File { key: path.replace('/', "."), path, text: text.into() };
    let trust = tls.ca.clone() + &tls.trusted;
    let mut files = Vec::from_iter((!trust.is_empty()).then(|| file("CAs/ca.crt".into(), &trust)));
    for (index, pair) in tls.pairs.iter().enumerate() {
        let folder = if index == 0 { String::new() } else { format!("sni-{index}/") };
        files.extend([
            file(format!("{folder}public.crt"), &pair.certificate),
            file(format!("{folder}private.key"), &pair.key),
        ]);
    }
    files
}

pub fn variable_key(name: &str) -> String {
    format!("env.{name}")
}

/// All that a revision's pods read.
pub fn config(name: &str, inputs: &Inputs, names: &Names) -> Child {
    let variables = inputs.environment.values.iter().map(|(name, value)| (variable_key(name), value.clone()));
    let files = certificate_files(&inputs.tls).into_iter().map(|file| (file.key, file.text));
    of_tenant(Child::secret(name, variables.chain(files)), names)
}

/// `state` is the key and the text of the encoded state.
pub fn state(state: (&str, String), key: &HashKey, names: &Names) -> Child {
    of_tenant(Child::secret(names.child(STATE), [state, (TRIAL_PASSWORD, trial_credentials(key).secret_key)]), names)
}

pub fn trial_credentials(key: &HashKey) -> Credentials {
    Credentials { access_key: "trial".into(), secret_key: key.digest(&"trial", 32) }
}

pub fn root(credentials: &Credentials, names: &Names, uid: &str) -> Child {
    let data = [(ROOT_USER, &credentials.access_key), (ROOT_PASSWORD, &credentials.secret_key)];
    retained(Child::secret(names.child("root"), data), names, uid)
}

pub fn authority(authority: &Authority, names: &Names, uid: &str) -> Child {
    let data = [("ca.crt", authority.bundle()), (AUTHORITY_KEY, serde_json::to_string(authority).unwrap_or_default())];
    retained(Child::secret(names.child("ca"), data), names, uid)
}

/// Any other key that `live` holds stays, under a numbered entry, since something may be encrypted with it.
pub fn kms(key: &str, live: Option<&Secret>, names: &Names, uid: &str) -> Child {
    let entries = live.and_then(|live| live.data.as_ref()).into_iter().flatten();
    let held = entries.filter(|(name, _)| name.starts_with(KMS_KEY)).filter_map(|(_, it)| str::from_utf8(&it.0).ok());
    let earlier: BTreeSet<_> = held.filter(|it| *it != key).collect();
    let earlier = earlier.into_iter().zip(1..).map(|(key, number): (_, u32)| (format!("{KMS_KEY}.{number}"), key));
    retained(Child::secret(names.child(RETAINED_KMS), earlier.chain([(KMS_KEY.into(), key)])), names, uid)
}

pub fn metrics(token: &str, ca: &str, names: &Names) -> Child {
    let data = [("token", token), ("ca.crt", ca)].into_iter().filter(|(_, text)| !text.is_empty());
    of_tenant(Child::secret(names.child("metrics"), data), names)
}

fn retained(child: Child, names: &Names, uid: &str) -> Child {
    Child { outlives_owner: true, ..of_tenant(child, names).annotated(ACCEPTED_BY, uid) }
}
