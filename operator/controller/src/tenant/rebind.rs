//! Finds the volumes that an earlier namespace of the same name left, and binds them again with `existingData`.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{PersistentVolume, Secret};
use kube::api::ListParams;
use kube::{Api, ResourceExt};
use serde_json::json;
use tenantry_api::common::DeletionPolicy;
use tenantry_api::tenant::TenantSpec;
use tenantry_api::{Outcome, Reason, keys};

use super::Work;
use super::environment::KMS_KEY;
use super::manifests::{pod::tidy, secrets, workload};
use super::observe::named;
use super::protect::key_copy_name;
use crate::runtime::children::Child;
use crate::runtime::error::{Result, failed_to};
use crate::runtime::pass::Severity;
use crate::runtime::sources::secret_text;
use crate::volumes::patch;
use crate::volumes::protection::{self, LABEL, Protection, RETAIN};

type Leftover = (PersistentVolume, Protection);

/// `None` unless the volume has outlived its namespace, is kept, and has no other claim.
fn leftover(volume: PersistentVolume, namespace_uid: &str) -> Option<Leftover> {
    let protection = Protection::read(&volume).filter(|it| it.namespace_uid != namespace_uid)?;
    // By name: a claim that was bound again has another UID until a Tenant accepts it.
    let claim = volume.spec.as_ref().and_then(|spec| spec.claim_ref.as_ref()).filter(|claim| claim.uid.is_some());
    let unbound = claim.is_none_or(|claim| {
        claim.name.as_ref() == Some(&protection.claim) && claim.namespace.as_ref() == Some(&protection.namespace)
    });
    let kept = protection::reclaim_policy(&volume) == RETAIN && volume.metadata.deletion_timestamp.is_none();
    (unbound && kept && !protection.record.retired).then_some((volume, protection))
}

/// The volumes to bind. `answer` is the annotation that accepts a new deployment.
fn choose(
    mut found: Vec<Leftover>,
    spec: &TenantSpec,
    answer: Option<&str>,
) -> std::result::Result<Vec<Leftover>, Outcome> {
    let Some(existing) = &spec.existing_data else {
        let Some((volume, protection)) = found.first().filter(|_| answer != Some(keys::ACCEPT_NEW)) else {
            return Ok(Vec::new());
        };
        let image = protection.record.data.as_ref().and_then(|data| data.image.as_deref());
        return Err(Reason::RetainedVolumesFound.because(format!(
            "an earlier Tenant of this name and namespace left its data on {} retained volumes, such as {}; \
             to use them, set existingData: {{}} and image: {}; to start empty beside them, annotate the Tenant with {}={}",
            found.len(),
            volume.name_any(),
            image.unwrap_or("the one that last ran"),
            keys::ACCEPT_DEPLOYMENT,
            keys::ACCEPT_NEW
        )));
    };
    // A volume that never served has no ID, and no data either.
    found.retain(|(_, it)| {
        it.deployment_id().is_some_and(|id| existing.deployment_id.as_ref().is_none_or(|it| it == id))
    });
    let deployments: BTreeSet<_> = found.iter().filter_map(|(_, protection)| protection.deployment_id()).collect();
    if deployments.len() > 1 {
        return Err(Reason::RetainedVolumesFound.because(format!(
            "retained volumes hold the deployments {}; choose one with existingData.deploymentID",
            Vec::from_iter(deployments).join(", ")
        )));
    }
    Ok(found)
}

impl Work<'_> {
    /// Fails while the Tenant must not make claims of its own.
    pub(super) async fn rebind_volumes(&mut self) -> Result<()> {
        let (spec, names) = (&self.tenant.spec, &self.names);
        let has_claims = self.observed.claims.values().any(|claim| claim.record().is_some_and(|it| it.data.is_some()));
        let interested =
            spec.existing_data.is_some() || (spec.deletion_policy == DeletionPolicy::Retain && !has_claims);
        if !interested || !self.observed.stateful_sets.is_empty() || !self.pass.context.settings.protects_volumes() {
            return Ok(());
        }
        let ours =
            ListParams::default().labels(&format!("{LABEL}={},{}={}", names.namespace, keys::TENANT, names.tenant));
        let listed = Api::<PersistentVolume>::all(self.pass.context.client.clone()).list(&ours).await;
        let listed = listed.map_err(failed_to("list retained volumes"))?;
        let namespace_uid = self.pass.read_namespace(&names.namespace).await?.uid.unwrap_or_default();
        let found = listed.into_iter().filter_map(|volume| leftover(volume, &namespace_uid));
        let unclaimed =
            |(_, it): &Leftover| spec.existing_data.is_none() || !self.observed.claims.contains_key(&it.claim);
        let chosen = choose(found.filter(unclaimed).collect(), spec, self.pass.annotation(keys::ACCEPT_DEPLOYMENT))?;
        let Some((_, first)) = chosen.first() else { return Ok(()) };
        self.restore_kms_key(first).await?;
        for (volume, protection) in &chosen {
            self.rebind(volume, protection).await?;
        }
        Err(Reason::WaitingForData.because("binding the retained volumes again").into())
    }

    async fn restore_kms_key(&mut self, protection: &Protection) -> Result<()> {
        let Some(name) = key_copy_name(&self.names.namespace, &protection.record) else { return Ok(()) };
        let copy = Api::<Secret>::default_namespaced(self.pass.context.client.clone()).get_opt(&name).await;
        let copy = copy.map_err(failed_to(format!("read Secret {name} of the operator's namespace")))?;
        let Some(key) = copy.as_ref().and_then(|copy| secret_text(copy, KMS_KEY)) else { return Ok(()) };
        // For the Tenant that had the data. This one may delete it once it has been shown to be the successor.
        let live = self.pass.secret(&self.names.child(secrets::RETAINED_KMS)).await?;
        let secret = secrets::kms(key, live.as_ref(), &self.names, &protection.record.uid);
        self.pass.apply_listed(&secret, named(&self.observed.secrets, &secret.name)).await.map(drop)
    }

    async fn rebind(&mut self, volume: &PersistentVolume, protection: &Protection) -> Result<()> {
        let (name, spec) = (&protection.claim, volume.spec.clone().unwrap_or_default());
        let mut body = json!({"spec": {
            "accessModes": spec.access_modes,
            "storageClassName": spec.storage_class_name.unwrap_or_default(),
            "volumeMode": spec.volume_mode,
            "volumeName": volume.name_any(),
            "resources": {"requests": {"storage": protection.size}},
        }});
        tidy(&mut body);
        let claim = Child { body, ..workload::recorded_claim(name, &protection.pool, &protection.record, &self.names) };
        // Reserved for this name first, so that no other claim can take the volume in between.
        let reservation =
            json!({"namespace": self.names.namespace, "name": name, "uid": null, "resourceVersion": null});
        patch(&self.pass.context, volume, json!({"spec": {"claimRef": reservation}})).await?;
        self.pass.create(&claim).await?;
        let note = format!("claim {name} is bound to the retained volume {} again", volume.name_any());
        self.pass.event(Severity::Normal, "VolumeRebound", note).await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tenant::fixtures::spec;

    fn volume(deployment: &str, policy: &str, claim: Option<&str>) -> PersistentVolume {
        let protection = json!({
            "reclaimPolicy": "Delete", "namespace": "prod", "namespaceUID": "old", "claim": "c", "claimUID": "c1", "size": "1Gi",
            "pool": "main", "record": {"format": 1, "tenant": "store", "uid": "t", "data": {"deploymentID": deployment}},
        });
        let mut volume = serde_json::from_value::<Protection>(protection).unwrap().patch();
        volume["metadata"]["name"] = json!(deployment);
        volume["spec"] = json!({"persistentVolumeReclaimPolicy": policy, "claimRef": {"uid": claim.map(|_| "any"), "name": claim, "namespace": "prod"}});
        serde_json::from_value(volume).unwrap()
    }

    #[test]
    fn only_a_kept_and_unclaimed_volume_of_an_earlier_namespace_is_left_over() {
        let cases = [
            (RETAIN, Some("c"), "new", true),
            (RETAIN, None, "new", true),
            (RETAIN, Some("c"), "old", false),
            (RETAIN, Some("another"), "new", false),
            ("Delete", Some("c"), "new", false),
        ];
        for (policy, claim, namespace, expected) in cases {
            assert_eq!(leftover(volume("a", policy, claim), namespace).is_some(), expected, "{policy} {claim:?}");
        }
    }

    #[test]
    fn leftover_volumes_are_bound_only_on_request_and_never_mixed() {
        let cases: [(&[&str], _, _, _); 6] = [
            (&[], "", None, Ok(vec![])),
            (&["a"], "", None, Err("start empty")),
            (&["a"], "", Some("new"), Ok(vec![])),
            (&["a", "a"], "existingData: {}", Some("new"), Ok(vec!["a", "a"])),
            (&["a", "b"], "existingData: {}", None, Err("choose one")),
            (&["a", "b"], "existingData: {deploymentID: b}", None, Ok(vec!["b"])),
        ];
        for (deployments, fields, answer, expected) in cases {
            let found = deployments.iter().filter_map(|id| leftover(volume(id, RETAIN, None), "new")).collect();
            match (choose(found, &spec(1, fields), answer), expected) {
                (Ok(chosen), Ok(expected)) => {
                    assert_eq!(Vec::from_iter(chosen.iter().map(|it| it.0.name_any())), expected)
                }
                (Err(problem), Err(expected)) => assert!(problem.message.contains(expected), "{problem}"),
                (outcome, _) => panic!("{fields} gave {outcome:?}"),
            }
        }
    }
}
