//! Pieces of OpenAPI schema that the types share.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

pub const DNS_LABEL: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
pub const DNS_NAME: &str = "^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$";
pub const SERVICE_NAME: &str = "^[a-z]([-a-z0-9]*[a-z0-9])?$";
pub const URL: &str = "^https?://[^/ ]+(/[^ ]*)?$";

/// CEL rules, each with the message shown when it fails.
pub fn rules(rules: &[(&str, &str)]) -> Value {
    rules.iter().map(|(rule, message)| json!({"rule": rule, "message": message})).collect()
}

/// Any JSON object, stored as given.
pub fn free_form(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object", "nullable": true, "x-kubernetes-preserve-unknown-fields": true})
}

/// The rules of a kind that lives inside a Tenant, whose name in MinIO is in `field`.
pub fn content_rules(field: &str, more: &[(&str, &str)]) -> Value {
    let rule =
        format!("has(self.{field}) == has(oldSelf.{field}) && (!has(self.{field}) || self.{field} == oldSelf.{field})");
    let message = format!("{field} is immutable; create a new resource for another name");
    rules(&[&[(rule.as_str(), message.as_str())], more].concat())
}
