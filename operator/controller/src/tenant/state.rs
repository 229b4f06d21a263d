//! What the operator must remember about a Tenant, kept in the Secret `<tenant>-state`, and how it moves on.
//!
//! Each transition is stored before anything acts on it, so the process may die at any point.

use std::collections::BTreeSet;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::PodTemplateSpec;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tenantry_api::{Outcome, Reason};

use super::environment::KMS_KEY;
use super::names::Names;
use super::record::{Data, Fingerprint};
use super::revision::{Inputs, Revision};
use super::tls::authority::Authority;
use super::tls::{Material, generated_names};
use crate::runtime::hash::HashKey;

pub const KEY: &str = "state.json";
const FORMAT: u32 = 1;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct State {
    format: u32,
    pub key: HashKey,
    /// What the StatefulSets carry.
    pub current: Option<Revision>,
    /// Set until the servers have served on `current`.
    pub probation: Option<Probation>,
    pub rejected: Option<Rejected>,
    /// The newest copy of what the claims record.
    pub data: Option<Data>,
    /// No server has ever started on these volumes, so their layout may still change.
    pub untouched: bool,
    /// Pools that MinIO was told to drain.
    pub draining: BTreeSet<String>,
    /// Pools that it has drained, until their claims say so.
    pub drained: BTreeSet<String>,
    pub authority: Option<Authority>,
    /// The port that the S3 Service was last given, which a refused spec does not change.
    pub service_port: Option<u16>,
    /// The servers have served since `accept-deployment: new` was set, so that value accepts no further loss.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub accepted_new: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Probation {
    /// What changed, for messages. Empty on the first start.
    pub cause: String,
    /// The last good revision.
    pub fallback: Option<Revision>,
    pub failing_since: Option<Timestamp>,
}

/// A revision that the servers did not come back on. It is not tried again.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Rejected {
    pub id: String,
    pub message: String,
}

impl State {
    pub fn new(key: HashKey) -> Self {
        Self {
            format: FORMAT,
            key,
            current: None,
            probation: None,
            rejected: None,
            data: None,
            untouched: false,
            draining: BTreeSet::new(),
            drained: BTreeSet::new(),
            authority: None,
            service_port: None,
            accepted_new: false,
        }
    }

    /// `secret` names the Secret that `text` is from.
    pub fn decode(text: &str, secret: &str) -> Result<Self, Outcome> {
        let format = serde_json::from_str::<serde_json::Value>(text).ok().and_then(|value| value["format"].as_u64());
        if format.is_some_and(|format| format > FORMAT.into()) {
            return Err(
                Reason::UnsafeChange.because("a newer operator wrote this Tenant's state; upgrade the operator")
            );
        }
        let consequence = "which can restart the servers and keeps the data";
        let state: Self = decode_stored(text, KEY, secret, consequence)?;
        let fallback = state.probation.as_ref().and_then(|probation| probation.fallback.as_ref());
        let mut templates = state.current.iter().chain(fallback).flat_map(|revision| &revision.templates);
        let is_template = |json| PodTemplateSpec::deserialize(json).is_ok_and(|it| it.metadata.and(it.spec).is_some());
        if let Some((pool, _)) = templates.find(|(_, json)| !is_template(*json)) {
            return Err(unreadable(KEY, secret, &format!("the pod template of pool {pool}"), consequence));
        }
        Ok(state)
    }

    /// Takes the newest of the claims' records if it is ahead of this state, as after a restore.
    pub fn learn<'a>(&mut self, records: impl Iterator<Item = &'a Data>) {
        let known = self.data.as_ref().map(|data| data.serial);
        if let Some(newest) = records.max_by_key(|data| data.serial).filter(|data| Some(data.serial) > known) {
            (self.data, self.current, self.probation, self.untouched) = (Some(newest.clone()), None, None, false);
        }
    }

    /// The data that a change must not strand.
    pub fn binding_data(&self) -> Option<&Data> {
        self.data.as_ref().filter(|_| !self.untouched)
    }

    /// The image that the data may have been changed by.
    pub fn image_that_ran(&self) -> Option<&str> {
        let data = self.binding_data()?;
        data.image.as_deref().or(self.current.as_ref().map(|current| current.inputs.image.as_str()))
    }

    /// Swaps in renewed certificates, where running servers can take them as they are.
    pub fn reload_certificates(&mut self, tls: &Material, names: &Names) {
        let fallback = self.probation.as_mut().and_then(|probation| probation.fallback.as_mut());
        for Revision { inputs, .. } in self.current.iter_mut().chain(fallback) {
            if inputs.tls != *tls
                && inputs.tls.can_reload(tls)
                && tls.covers(&inputs.names(names).verified_hosts(&inputs.spec.pools))
            {
                inputs.tls = tls.clone();
            }
        }
    }

    /// The servers' names in other cluster domains, in which they still run or to which they may return.
    pub fn earlier_hosts(&self, names: &Names) -> BTreeSet<String> {
        let fallback = self.probation.as_ref().and_then(|probation| probation.fallback.as_ref());
        let all = self.current.iter().chain(fallback).map(|revision| &revision.inputs);
        let hosts = |old: &Inputs| {
            let (all, end) =
                (generated_names(&old.spec, &old.names(names), &[]), format!(".svc.{}", old.cluster_domain));
            all.into_iter().filter(move |host| host.ends_with(&end))
        };
        all.filter(|inputs| inputs.cluster_domain != names.domain).flat_map(hosts).collect()
    }

    /// Renews the certificate in force when it is due. This needs no source, so a broken one cannot stop it.
    pub fn renew_generated_certificate(&mut self, names: &Names, now: Timestamp) -> Result<(), Outcome> {
        let Some((authority, current)) = self.authority.as_mut().zip(self.current.as_ref()) else { return Ok(()) };
        let (mut tls, settings) =
            (current.inputs.tls.clone(), current.inputs.spec.tls.as_ref().and_then(|tls| tls.generate.as_ref()));
        if let Some(own) = tls.pairs.first_mut().filter(|_| settings.is_some())
            && let Some(renewed) = authority.renewed(&tls.ca, now)?
        {
            *own = renewed;
            self.reload_certificates(&tls, names);
        }
        Ok(())
    }

    pub fn update_data(&mut self, change: impl FnOnce(&mut Data)) {
        let mut data = self.data.clone().unwrap_or_default();
        change(&mut data);
        if self.data.as_ref() != Some(&data) {
            self.data = Some(Data { serial: data.serial + 1, ..data });
        }
    }

    /// Makes `next` what the servers run. Its layout counts as formatted from here on.
    pub fn activate(&mut self, next: Revision) {
        self.untouched |= self.data.is_none() && next.inputs.spec.existing_data.is_none();
        self.update_data(|data| data.set_layout(&next.inputs.spec));
        let cause =
            self.current.as_ref().filter(|_| !self.untouched).map(|old| next.changes_from(old)).unwrap_or_default();
        let previous = self.current.replace(next);
        let fallback = self.probation.take().map_or(previous, |unproven| unproven.fallback);
        self.probation = Some(Probation { cause, fallback, failing_since: None });
        self.rejected = None;
    }

    /// The KMS key that the data is encrypted with, if the operator has it.
    pub fn bound_kms_key(&self) -> Option<&str> {
        let (environment, recorded) = (&self.current.as_ref()?.inputs.environment, self.data.as_ref()?.kms.as_ref()?);
        environment.get(KMS_KEY).filter(|_| recorded.matches(environment))
    }

    /// Whether the drives came formatted and have yet to serve, so that the KMS key may be the wrong one.
    pub fn is_taking_over(&self) -> bool {
        self.probation.as_ref().is_some_and(|probation| probation.fallback.is_none())
            && self.data.as_ref().is_some_and(|data| data.deployment_id.is_some())
    }

    /// Format 1 can hold the fingerprint of a key that was only tried on existing data, and that never opened it.
    pub fn forget_unproven_kms(&mut self) {
        if self.data.as_ref().is_some_and(|data| data.deployment_id.is_some() && data.image.is_none()) {
            self.update_data(|data| data.kms = None);
        }
    }

    /// Notes that the current KMS key, if there is one, may have encrypted something.
    pub fn bind_kms(&mut self) {
        let Some(current) = &self.current else { return };
        // Derived, because the salt is public and the state's key is not.
        let fingerprint = Fingerprint::of(&current.inputs.environment, HashKey(self.key.digest(&"kms salt", 32)));
        self.update_data(|data| data.kms = data.kms.take().or(fingerprint));
    }

    /// Returns to the last good revision, keeping what cannot be undone. False if that would change nothing.
    pub fn roll_back(&mut self, error: &str, names: &Names) -> bool {
        let Some((current, probation)) = self.current.as_ref().zip(self.probation.as_ref()) else { return false };
        let Some(good) = &probation.fallback else { return false };
        let inputs = safe_fallback(&good.inputs, &current.inputs, self.data.as_ref());
        let next = Revision::new(inputs, Some(good), names, &self.key);
        if next.id() == current.id() {
            return false;
        }
        let message = format!(
            "the servers did not come back after a change to {}, so the last good configuration runs again; \
             correct the change, or undo and repeat it. They said: {error}",
            probation.cause
        );
        self.rejected = Some(Rejected { id: current.id(), message });
        let cause = "the configuration, which is the last good one again".into();
        self.probation = Some(Probation { cause, fallback: Some(next.clone()), failing_since: None });
        self.current = Some(next);
        true
    }
}

/// Names the place of a fault and never the value there, which may be secret. `consequence` is that of deleting `secret`.
pub fn decode_stored<T: DeserializeOwned>(
    text: &str,
    key: &str,
    secret: &str,
    consequence: &str,
) -> Result<T, Outcome> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(|error| {
        let place = if error.inner().is_data() { error.path().to_string() } else { "the JSON".into() };
        unreadable(key, secret, &place, consequence)
    })
}

fn unreadable(key: &str, secret: &str, place: &str, consequence: &str) -> Outcome {
    Reason::StateUnreadable.because(format!(
        "key {key} of Secret {secret} is damaged at {place}, so nothing is changed; \
         restore the Secret from a backup, or delete it, {consequence}"
    ))
}

/// `good`, but with the image, the pools and any KMS key of `failed` that may have touched the data.
fn safe_fallback(good: &Inputs, failed: &Inputs, data: Option<&Data>) -> Inputs {
    let mut inputs = good.clone();
    inputs.image.clone_from(&failed.image);
    let settings = |pool: &tenantry_api::tenant::Pool| {
        good.spec.pools.iter().find(|old| old.name == pool.name).unwrap_or(pool).clone()
    };
    inputs.spec.pools = failed.spec.pools.iter().map(settings).collect();
    if inputs.spec.pools.len() > good.spec.pools.len() {
        // The old certificate may not name the new pods.
        inputs.tls = failed.tls.clone();
    }
    let key_in_use = failed.environment.get(KMS_KEY).is_some() || data.is_some_and(|data| data.kms.is_some());
    if key_in_use && good.environment.kms_identity() != failed.environment.kms_identity() {
        for (name, value) in failed.environment.values.iter().filter(|(name, _)| name.starts_with("MINIO_KMS_")) {
            inputs.environment.set(name, value, failed.environment.origin(name));
        }
    }
    inputs
}
