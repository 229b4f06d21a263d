//! Kubernetes' strategic merge, for pod templates.

use serde_json::Value;

/// The key that identifies an item of a list that merges. Other lists are replaced.
fn merge_key(field: &str) -> Option<&'static str> {
    Some(match field {
        "containers" | "initContainers" | "volumes" | "env" | "imagePullSecrets" | "resourceClaims"
        | "schedulingGates" => "name",
        "volumeMounts" => "mountPath",
        "volumeDevices" => "devicePath",
        "ports" => "containerPort",
        "hostAliases" => "ip",
        "topologySpreadConstraints" => "topologyKey",
        _ => return None,
    })
}

/// Merges `patch` into `base`. `null` and `$patch: delete` remove; `$patch: replace` replaces.
pub fn merge(base: &mut Value, patch: &Value) {
    let Value::Object(fields) = patch else { return base.clone_from(patch) };
    if !base.is_object() || patch["$patch"] == "replace" {
        *base = Value::Object(Default::default());
    }
    let Value::Object(base) = base else { return };
    for (field, value) in fields.iter().filter(|(field, _)| *field != "$patch") {
        match (value, merge_key(field)) {
            _ if value.is_null() || value["$patch"] == "delete" => drop(base.remove(field)),
            (Value::Array(items), Some(key)) => {
                let mut merged =
                    base.remove(field).and_then(|list| serde_json::from_value(list).ok()).unwrap_or_default();
                items.iter().for_each(|item| merge_item(&mut merged, item, key));
                base.insert(field.clone(), Value::Array(merged));
            }
            _ => merge(base.entry(field).or_insert(Value::Null), value),
        }
    }
}

fn merge_item(list: &mut Vec<Value>, item: &Value, key: &str) {
    if item["$patch"] == "delete" {
        return list.retain(|each| each[key] != item[key]);
    }
    let position = list.iter().position(|each| each[key] == item[key]).unwrap_or_else(|| {
        list.push(Value::Null);
        list.len() - 1
    });
    merge(&mut list[position], item);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn keyed_lists_merge_and_others_are_replaced() {
        let mut base = json!({"containers": [{"name": "a", "args": [1], "probe": {"x": 1}, "gone": 1}, {"name": "b"}]});
        let patch = json!({"containers": [
            {"name": "a", "args": [2], "probe": {"$patch": "replace", "y": 2}, "gone": null},
            {"name": "b", "$patch": "delete"},
            {"name": "c"},
        ]});
        super::merge(&mut base, &patch);
        assert_eq!(base, json!({"containers": [{"name": "a", "args": [2], "probe": {"y": 2}}, {"name": "c"}]}));
    }
}
