//! What a protected volume carries: the reclaim policy that it had, and enough to bind it again. Pure.

use k8s_openapi::api::core::v1::PersistentVolume;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tenantry_api::keys;
use tenantry_runtime::meta::annotation;

use super::record::Record;

/// Label: the namespace of the Tenant, whose name is in [`keys::TENANT`].
pub const LABEL: &str = "tenantry.dev/namespace";
const ANNOTATION: &str = "tenantry.dev/protection";
pub const RETAIN: &str = "Retain";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Protection {
    /// The volume's own.
    pub reclaim_policy: String,
    pub namespace: String,
    #[serde(rename = "namespaceUID")]
    pub namespace_uid: String,
    pub claim: String,
    #[serde(rename = "claimUID")]
    pub claim_uid: String,
    pub size: Quantity,
    pub pool: String,
    /// A copy of the claim's.
    pub record: Record,
}

pub fn reclaim_policy(volume: &PersistentVolume) -> &str {
    volume.spec.as_ref().and_then(|spec| spec.persistent_volume_reclaim_policy.as_deref()).unwrap_or(RETAIN)
}

/// The UID of the claim that the volume is, or was last, bound to.
pub fn bound_uid(volume: &PersistentVolume) -> Option<&str> {
    volume.spec.as_ref()?.claim_ref.as_ref()?.uid.as_deref()
}

/// The reclaim policy to put back later. One that somebody has set since the protection began is the newer word.
pub fn own_policy(volume: &PersistentVolume) -> String {
    let noted = Protection::read(volume).filter(|_| reclaim_policy(volume) == RETAIN);
    noted.map_or_else(|| reclaim_policy(volume).into(), |protection| protection.reclaim_policy)
}

impl Protection {
    pub fn read(volume: &PersistentVolume) -> Option<Self> {
        serde_json::from_str(annotation(&volume.metadata, ANNOTATION)?).ok()
    }

    pub fn is_in_force(&self, volume: &PersistentVolume) -> bool {
        reclaim_policy(volume) == RETAIN && Self::read(volume).as_ref() == Some(self)
    }

    /// One write, so that the old policy is never lost.
    pub fn patch(&self) -> Value {
        let labels = json!({LABEL: self.namespace, keys::TENANT: self.record.tenant});
        json!({
            "metadata": {"labels": labels, "annotations": {ANNOTATION: json!(self).to_string()}},
            "spec": {"persistentVolumeReclaimPolicy": RETAIN},
        })
    }

    pub fn removal(&self) -> Value {
        let mut patch =
            json!({"metadata": {"labels": {LABEL: null, keys::TENANT: null}, "annotations": {ANNOTATION: null}}});
        if self.reclaim_policy != RETAIN {
            patch["spec"] = json!({"persistentVolumeReclaimPolicy": self.reclaim_policy});
        }
        patch
    }

    /// Whether the very claim that was protected has gone. A volume that somebody has bound elsewhere is theirs.
    pub fn is_released(&self, volume: &PersistentVolume) -> bool {
        volume.status.as_ref().and_then(|status| status.phase.as_deref()) == Some("Released")
            && bound_uid(volume) == Some(&self.claim_uid)
    }

    /// Whether `namespace` is still the one that the claim was in, and is staying.
    pub fn has_namespace(&self, namespace: Option<&ObjectMeta>) -> bool {
        namespace.is_some_and(|it| it.uid.as_ref() == Some(&self.namespace_uid) && it.deletion_timestamp.is_none())
    }

    pub fn deployment_id(&self) -> Option<&str> {
        self.record.data.as_ref()?.deployment_id.as_deref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORED: &str = r#"{"reclaimPolicy":"Delete","namespace":"prod","namespaceUID":"n1","claim":"data0-store-main-0",
        "claimUID":"c1","size":"1Gi","pool":"main","record":{"format":1,"tenant":"store","uid":"t1"}}"#;

    fn volume(policy: &str, phase: &str, claim: &str) -> PersistentVolume {
        let spec = json!({"persistentVolumeReclaimPolicy": policy, "claimRef": {"uid": claim}});
        let volume =
            json!({"metadata": {"annotations": {ANNOTATION: STORED}}, "spec": spec, "status": {"phase": phase}});
        serde_json::from_value(volume).unwrap()
    }

    #[test]
    fn a_volume_is_freed_only_when_its_own_claim_went_from_a_namespace_that_stays() {
        let (staying, going) =
            (json!({"uid": "n1"}), json!({"uid": "n1", "deletionTimestamp": "2027-01-01T00:00:00Z"}));
        let cases = [
            ("Released", "c1", Some(staying.clone()), true),
            ("Released", "c1", Some(going), false),
            ("Released", "c1", Some(json!({"uid": "n2"})), false),
            ("Released", "c1", None, false),
            ("Released", "c2", Some(staying.clone()), false),
            ("Bound", "c1", Some(staying), false),
        ];
        for (phase, claim, namespace, expected) in cases {
            let (volume, meta) =
                (volume(RETAIN, phase, claim), namespace.map(|it| serde_json::from_value(it).unwrap()));
            let protection = Protection::read(&volume).unwrap();
            assert_eq!(
                protection.is_released(&volume) && protection.has_namespace(meta.as_ref()),
                expected,
                "{meta:?}"
            );
        }
    }

    #[test]
    fn protecting_again_never_takes_our_policy_for_the_volumes_own() {
        assert_eq!(own_policy(&volume(RETAIN, "Bound", "c2")), "Delete");
        assert_eq!(own_policy(&volume("Recycle", "Bound", "c1")), "Recycle");
        assert_eq!(own_policy(&PersistentVolume::default()), RETAIN);
    }
}
