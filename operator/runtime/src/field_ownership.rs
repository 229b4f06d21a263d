//! Takes fields over from other field managers. Pure.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{FieldsV1, ManagedFieldsEntry};
use kube::api::ObjectMeta;
use serde_json::{Value, json};
use tenantry_api::keys;

/// Server-side apply removes only fields that its own manager holds. This moves the `spec` and `data` fields of
/// displaced managers to ours, so that the next apply removes what was added by hand. `None` if there are none.
pub fn take_field_ownership(
    live: &ObjectMeta,
    api_version: &str,
    displaced: fn(&str) -> bool,
) -> Option<Vec<ManagedFieldsEntry>> {
    let mut entries = live.managed_fields.clone()?;
    let mut taken = json!({});
    for entry in entries.iter_mut().filter(|entry| entry.manager.as_deref().is_some_and(displaced)) {
        let Some(FieldsV1(Value::Object(fields))) = &mut entry.fields_v1 else { continue };
        for section in ["f:spec", "f:data"] {
            fields.remove(section).into_iter().for_each(|held| unite(&mut taken[section], held));
        }
    }
    if taken == json!({}) {
        return None;
    }
    let is_ours = |entry: &ManagedFieldsEntry| {
        entry.manager.as_deref() == Some(keys::MANAGER) && entry.operation.as_deref() == Some("Apply")
    };
    let ours = entries.extract_if(.., |entry| is_ours(entry)).next();
    ours.and_then(|entry| entry.fields_v1).into_iter().for_each(|held| unite(&mut taken, held.0));
    entries.push(ManagedFieldsEntry {
        api_version: Some(api_version.into()),
        manager: Some(keys::MANAGER.into()),
        operation: Some("Apply".into()),
        fields_type: Some("FieldsV1".into()),
        fields_v1: Some(FieldsV1(taken)),
        ..Default::default()
    });
    Some(entries)
}

fn unite(set: &mut Value, other: Value) {
    match (set, other) {
        (Value::Object(set), Value::Object(other)) => {
            other.into_iter().for_each(|(key, fields)| unite(set.entry(key).or_insert(Value::Null), fields));
        }
        (set, other) => *set = other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_spec_fields_of_displaced_managers_move() {
        let entry =
            |manager, operation, fields| json!({"manager": manager, "operation": operation, "fieldsV1": fields});
        let live: ObjectMeta = serde_json::from_value(json!({"managedFields": [
            entry("tenantry", "Apply", json!({"f:spec": {"f:a": {}}})),
            entry("kubectl-edit", "Update", json!({"f:spec": {"f:b": {}}, "f:metadata": {}})),
            entry("other", "Update", json!({"f:spec": {"f:c": {}}})),
        ]}))
        .unwrap();
        let entries = take_field_ownership(&live, "v1", |manager| manager == "kubectl-edit").unwrap();
        let fields: Vec<_> = entries.into_iter().map(|entry| entry.fields_v1.unwrap().0).collect();
        let ours = json!({"f:spec": {"f:a": {}, "f:b": {}}});
        assert_eq!(fields, [json!({"f:metadata": {}}), json!({"f:spec": {"f:c": {}}}), ours]);
        assert_eq!(take_field_ownership(&live, "v1", |_| false), None);
    }
}
