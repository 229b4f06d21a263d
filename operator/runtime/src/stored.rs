//! A resource as the store has it, also one with a value that this version does not know.
//!
//! Such a resource must not count as deleted, or a rival would take its name and its users would lose their access.

use std::collections::BTreeSet;

use kube::api::{DynamicObject, ObjectMeta};
use serde_json::{Value, json};
use serde_path_to_error::{Path, Segment};
use tenantry_api::Declared;

#[derive(Debug)]
pub struct Stored<K> {
    object: K,
    unreadable: Option<Unreadable>,
    /// How many values the spec has. `None` once older CRDs have pruned one.
    pub(crate) values: Option<usize>,
    /// The resource was deleted with `--cascade=orphan`.
    pub orphaned: bool,
}

/// Why a resource cannot be acted on.
#[derive(Debug)]
pub struct Unreadable {
    pub cause: String,
    /// The fields that were left out, such as `spec.quota`.
    fields: BTreeSet<String>,
}

impl<K: Declared> Stored<K> {
    /// The resource to act on.
    pub fn whole(&self) -> Result<&K, &Unreadable> {
        self.unreadable.as_ref().map_or(Ok(&self.object), Err)
    }

    /// The metadata and the fields that could be read. Ask [`Self::lacks`] before trusting that a field is unset.
    pub fn partial(&self) -> &K {
        &self.object
    }

    /// Whether `field` is unknown rather than unset.
    pub fn lacks(&self, field: impl AsRef<str>) -> bool {
        self.unreadable.as_ref().is_some_and(|unreadable| unreadable.fields.contains(field.as_ref()))
    }

    pub fn meta(&self) -> &ObjectMeta {
        self.object.meta()
    }

    /// Fails only if a required field cannot be read. `previous` is what the store had under the same name.
    pub fn decode(object: DynamicObject, previous: Option<&Self>) -> Result<Self, String> {
        let (mut body, mut unreadable) = (object.data, None::<Unreadable>);
        body.as_object_mut().ok_or("it is not an object")?.insert("metadata".into(), json!({}));
        let mut decoded: K = loop {
            match serde_path_to_error::deserialize(&body) {
                Ok(decoded) => break decoded,
                Err(error) => {
                    let cause = format!("{error}; correct that value, or upgrade the operator");
                    let first = unreadable.get_or_insert(Unreadable { cause, fields: BTreeSet::new() });
                    first.fields.insert(leave_out(&mut body, error.path()).ok_or_else(|| first.cause.clone())?);
                }
            }
        };
        let values = Some(count_values(&json!(decoded)["spec"]) - 1);
        let previous = previous.filter(|previous| previous.meta().uid == object.metadata.uid);
        // The garbage collector removes its finalizer at once, often before a reconcile has seen it.
        let orphaned = previous.is_some_and(|previous| previous.orphaned)
            || object.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == "orphan");
        *decoded.meta_mut() = slim(object.metadata);
        let mut stored = Self { object: decoded, unreadable, values, orphaned };
        if stored.is_pruned(previous) {
            let cause = "its spec has lost a field with no edit, so the CRDs or the operator are older than the manifest; \
                nothing is changed until you upgrade them and apply the manifest again, or edit the spec";
            stored.unreadable.get_or_insert(Unreadable { cause: cause.into(), fields: BTreeSet::new() });
            stored.values = None;
        }
        Ok(stored)
    }

    /// Whether the spec has shrunk with no new generation. Only older CRDs do that, as after `helm rollback`, and acting
    /// on the rest would undo the pruned setting. The oldest CRDs prune the count in status too, hence `previous`.
    fn is_pruned(&self, previous: Option<&Self>) -> bool {
        let generation = self.meta().generation;
        let status = self.object.status().map(AsRef::as_ref);
        let in_status =
            status.filter(|it| Some(it.observed_generation) == generation).and_then(|it| it.observed_values);
        let previous = previous.filter(|previous| previous.meta().generation == generation);
        self.values < in_status || previous.is_some_and(|it| it.values.is_none() || self.values < it.values)
    }
}

fn count_values(value: &Value) -> usize {
    1 + match value {
        Value::Object(fields) => fields.values().map(count_values).sum(),
        Value::Array(items) => items.iter().map(count_values).sum(),
        _ => 0,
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

/// Drops the metadata that no reconcile reads, and that can be larger than the rest.
fn slim(meta: ObjectMeta) -> ObjectMeta {
    let ours = meta.annotations.into_iter().flatten().filter(|(key, _)| key.starts_with(tenantry_api::GROUP));
    ObjectMeta { managed_fields: None, labels: None, owner_references: None, annotations: Some(ours.collect()), ..meta }
}
