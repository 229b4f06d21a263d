//! What several manifests share.

use tenantry_api::common::StringMap;
use tenantry_api::keys;
use tenantry_runtime::child::Child;

use crate::workload::names::Names;

pub fn of_tenant(child: Child, names: &Names) -> Child {
    child.labelled(keys::TENANT, &names.tenant)
}

pub fn string_map<const N: usize>(pairs: [(&str, &str); N]) -> StringMap {
    pairs.into_iter().map(|(key, value)| (key.into(), value.into())).collect()
}

/// `None` for an empty list or map, which server-side apply would take for an opinion.
pub fn non_empty<T: Clone + Default + PartialEq>(value: &T) -> Option<T> {
    (*value != T::default()).then(|| value.clone())
}

/// The name of an enum's variant, where the CRD spells it as Kubernetes does.
pub fn variant(value: impl std::fmt::Debug) -> String {
    format!("{value:?}")
}
