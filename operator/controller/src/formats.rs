//! For unit tests: the objects that released versions have stored.

use k8s_openapi::ByteString;
use k8s_openapi::api::core::v1::Secret;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The objects of one kind in format 1.
pub fn all(kind: &str) -> Vec<Value> {
    let mut objects: Vec<Value> = serde_json::from_str(include_str!("../formats/1.json")).unwrap();
    objects.retain(|object| object["kind"] == kind);
    assert!(!objects.is_empty(), "there is no {kind}");
    objects
}

pub fn object<K: DeserializeOwned>(kind: &str, name: &str) -> K {
    serde_json::from_value(all(kind).into_iter().find(|it| it["metadata"]["name"] == name).unwrap()).unwrap()
}

pub fn secret(name: &str) -> Secret {
    let mut secret: Secret = object("Secret", name);
    let text = secret.string_data.take().into_iter().flatten();
    secret.data = Some(text.map(|(key, value)| (key, ByteString(value.into()))).collect());
    secret
}
