//! Decodes one of our resources, also one with a value that this version does not know.
//!
//! Such a resource must not count as deleted, or a rival would take its name and its users would lose their access.
//! It is stored without the fields that cannot be read, and marked, so that no pass acts on what is left.

use kube::api::{DynamicObject, ObjectMeta};
use kube::{Resource, ResourceExt};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use serde_path_to_error::{Path, Segment};
use tenantry_api::common::StringMap;

/// An annotation that exists only in the store: why the resource could not be read whole.
pub const UNREADABLE: &str = "unreadable";

/// Another such annotation: the cause is [`mark_if_pruned`].
pub const PRUNED: &str = "pruned";

/// The fields that passes rely on even in a resource that is set aside.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::EnumIter)]
pub enum Field {
    #[strum(serialize = "spec.selfService")]
    SelfService,
    #[strum(serialize = "spec.sharedWith")]
    SharedWith,
    #[strum(serialize = "spec.versioning")]
    Versioning,
    #[strum(serialize = "spec.objectLock")]
    ObjectLock,
    #[strum(serialize = "status.managed")]
    Managed,
    #[strum(serialize = "status.ownership")]
    Ownership,
}

/// Whether `field` is unknown rather than unset.
pub fn lacks(object: &impl Resource, field: Field) -> bool {
    object.annotations().contains_key(&mark(field.into()))
}

fn mark(field: &str) -> String {
    format!("{UNREADABLE}/{field}")
}

/// Fails only if a required field cannot be read.
pub fn decode<K: Resource + DeserializeOwned>(object: DynamicObject) -> Result<K, String> {
    let (mut body, mut marks) = (object.data, StringMap::new());
    body.as_object_mut().ok_or("it is not an object")?.insert("metadata".into(), json!({}));
    let mut decoded: K = loop {
        match serde_path_to_error::deserialize(&body) {
            Ok(decoded) => break decoded,
            Err(error) => {
                let fault = || format!("{error}; correct that value, or upgrade the operator");
                let first_fault = marks.entry(UNREADABLE.into()).or_insert_with(fault);
                let field = leave_out(&mut body, error.path()).ok_or_else(|| first_fault.clone())?;
                marks.insert(mark(&field), String::new());
            }
        }
    };
    *decoded.meta_mut() = slim(object.metadata);
    decoded.annotations_mut().extend(marks);
    Ok(decoded)
}

/// How many values the spec of `object` has, defaults apart.
pub fn count_values(object: &impl Serialize) -> usize {
    fn count(value: &Value) -> usize {
        1 + match value {
            Value::Object(fields) => fields.values().map(count).sum(),
            Value::Array(items) => items.iter().map(count).sum(),
            _ => 0,
        }
    }
    count(&json!(object)["spec"]) - 1
}

/// Sets `object` aside if its spec has shrunk with no new generation. Only older CRDs do that, as after `helm rollback`,
/// and acting on the rest would undo the pruned setting or widen a rule. `seen` is a generation with its count.
pub fn mark_if_pruned<K: Resource + Serialize>(object: &mut K, seen: impl IntoIterator<Item = (i64, usize)>) {
    let same_generation = seen.into_iter().filter(|(generation, _)| Some(*generation) == object.meta().generation);
    if same_generation.map(|(_, values)| values).max().is_some_and(|values| count_values(object) < values) {
        let fault = "its spec has lost a field with no edit, so the CRDs or the operator are older than the manifest; \
            nothing is changed until you upgrade them and apply the manifest again, or edit the spec";
        object.annotations_mut().entry(UNREADABLE.into()).or_insert_with(|| fault.into());
        object.annotations_mut().insert(PRUNED.into(), String::new());
    }
}

/// Takes out a whole field of spec or status. A part of one, such as a grant's limit, could be what restricts the rest.
fn leave_out(body: &mut Value, path: &Path) -> Option<String> {
    let mut keys = path.iter().map_while(|segment| match segment {
        Segment::Map { key } => Some(key.as_str()),
        _ => None,
    });
    let name = keys.next()?;
    let section = body.get_mut(name)?.as_object_mut()?;
    // Serde gives no path into the flattened part of status.
    let miscounted = section.get("observedValues").is_some_and(|count| !count.is_u64());
    let field = keys.next().unwrap_or(if miscounted { "observedValues" } else { "conditions" });
    match section.get_mut(field)? {
        Value::Array(items) if !items.is_empty() => items.clear(),
        _ => drop(section.remove(field)),
    }
    Some(format!("{name}.{field}"))
}

/// Drops the metadata that no pass reads, and that can be larger than the rest.
fn slim(meta: ObjectMeta) -> ObjectMeta {
    let ours = meta.annotations.into_iter().flatten().filter(|(key, _)| key.starts_with(tenantry_api::GROUP));
    ObjectMeta { managed_fields: None, labels: None, owner_references: None, annotations: Some(ours.collect()), ..meta }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use tenantry_api::common::Ownership;
    use tenantry_api::{Tenant, TenantBucket};

    use super::*;

    fn read<K: Resource + DeserializeOwned>(yaml: &str) -> Result<K, String> {
        decode(serde_saphyr::from_str(yaml).unwrap())
    }

    #[test]
    fn a_resource_keeps_every_field_that_can_be_read() {
        let bucket: TenantBucket = read(
            "{metadata: {name: b}, spec: {tenantRef: {name: t}, bucketName: held, versioning: Later}, \
            status: {ownership: Created, managed: [Later], conditions: [{lastTransitionTime: soon}]}}",
        )
        .unwrap();
        let fault = &bucket.annotations()[UNREADABLE];
        assert!(fault.starts_with("spec.versioning: unknown variant `Later`"), "{fault}");
        assert_eq!((bucket.spec.bucket_name.as_deref(), bucket.spec.versioning), (Some("held"), None));
        let fields = [Field::Versioning, Field::Managed, Field::Ownership, Field::ObjectLock];
        assert_eq!(fields.map(|field| lacks(&bucket, field)), [true, true, false, false]);
        assert_eq!(bucket.status.unwrap().ownership, Some(Ownership::Created));
    }

    #[test]
    fn each_field_is_missed_under_its_name_in_the_resource() {
        for field in <Field as strum::IntoEnumIterator>::iter() {
            let (section, name) = <&str>::from(field).split_once('.').unwrap();
            let mut body = json!({"metadata": {}, "spec": {"tenantRef": {"name": "t"}, "pools": []}});
            body[section][name] = json!(7);
            let missed = match field {
                Field::SelfService => lacks(&read::<Tenant>(&body.to_string()).unwrap(), field),
                _ => lacks(&read::<TenantBucket>(&body.to_string()).unwrap(), field),
            };
            assert!(missed, "{section}.{name}");
        }
    }

    #[test]
    fn a_grant_is_never_kept_without_its_limits() {
        let spec = "{pools: [], selfService: [{namespaces: [a], limits: {users: many}}]}";
        let tenant: Tenant = read(&format!("{{metadata: {{name: t}}, spec: {spec}}}")).unwrap();
        assert_eq!(tenant.spec.self_service.len(), 0);
    }

    #[test]
    fn only_a_spec_that_shrinks_within_a_generation_counts_as_pruned() {
        let bucket = |generation: i64, rule: &str| -> TenantBucket {
            let spec = format!("{{tenantRef: {{name: t}}, lifecycle: [{{id: a, {rule}}}]}}");
            read(&format!("{{metadata: {{generation: {generation}}}, spec: {spec}}}")).unwrap()
        };
        let seen = (1, count_values(&bucket(1, "expireAfterDays: 1, prefix: tmp/")));
        let cases = [
            (bucket(1, "expireAfterDays: 1"), true),
            (bucket(2, "expireAfterDays: 1"), false),
            (bucket(1, "expireAfterDays: 1, prefix: tmp/, expireDeleteMarkers: false"), false),
        ];
        for (mut bucket, pruned) in cases {
            mark_if_pruned(&mut bucket, [seen]);
            assert_eq!(bucket.annotations().contains_key(UNREADABLE), pruned, "{:?}", bucket.spec);
        }
    }

    #[test]
    fn the_resources_of_format_1_are_read_whole() {
        fn check<K: Resource<DynamicType = ()> + DeserializeOwned + Serialize>() {
            for stored in crate::stored::all(&K::kind(&())) {
                let read: K = decode(serde_json::from_value(stored.clone()).unwrap()).unwrap();
                assert!(!read.annotations().contains_key(UNREADABLE));
                assert_eq!(json!(read)["status"], stored["status"]);
            }
        }
        check::<Tenant>();
        check::<TenantBucket>();
        check::<tenantry_api::TenantUser>();
        check::<tenantry_api::TenantGroup>();
        check::<tenantry_api::TenantPolicy>();
    }

    #[test]
    fn only_the_operator_can_mark_a_resource() {
        let bucket = "{metadata: {name: b, annotations: {unreadable: x}}, spec: {tenantRef: {name: t}}}";
        assert!(read::<TenantBucket>(bucket).unwrap().annotations().is_empty());
    }

    #[test]
    fn a_required_field_cannot_be_left_out() {
        let fault = read::<TenantBucket>("{metadata: {name: b}, spec: {tenantRef: 1}}").unwrap_err();
        assert!(fault.starts_with("spec.tenantRef: invalid type"), "{fault}");
    }

    proptest! {
        #[test]
        fn a_bucket_keeps_its_tenant_whatever_its_other_fields_hold(
            fields in prop::collection::btree_map(
                prop::sample::select(&["quota", "lifecycle", "tags", "suspend", "objectLock", "managed", "conditions"][..]),
                prop::sample::select(vec![json!(null), json!(-1), json!("x"), json!([]), json!([[]]), json!({"a": 1})]),
                0..7,
            )
        ) {
            let mut body = json!({"metadata": {}, "spec": fields, "status": fields});
            body["spec"]["tenantRef"] = json!({"name": "t"});
            let bucket: TenantBucket = decode(serde_json::from_value(body).unwrap()).unwrap();
            prop_assert_eq!(bucket.spec.tenant_ref.name, "t");
        }
    }
}
