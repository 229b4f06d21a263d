//! Opens the stored state, and brings it up to date with the Tenant's children.

use k8s_openapi::api::core::v1::Secret;
use tenantry_api::Outcome;
use tenantry_runtime::child::Owner;
use tenantry_runtime::error::Failure;
use tenantry_runtime::hash::{HashKey, Seed};
use tenantry_runtime::meta::name;

use crate::sources::secret_text;
use crate::tenant::observed::Observed;
use crate::tenant::state::{KEY, State};
use crate::workload::names::S3_PORT;

pub fn blank() -> crate::error::Result<State> {
    Ok(State::new(HashKey(Seed::draw()?.hex(64))))
}

pub fn decode(owner: &Owner, secret: &Secret) -> Result<State, Outcome> {
    owner.check("Secret", &secret.metadata).map_err(|error| error.outcome())?;
    State::decode(secret_text(secret, KEY).unwrap_or_default(), name(&secret.metadata))
}

pub fn catch_up(observed: &mut Observed) {
    let restored = observed.inherits_state() && observed.tenant.spec.existing_data.is_some();
    let Observed { state, children, names, tenant, owner, .. } = observed;
    let records = children.claims.values().filter_map(|claim| claim.record());
    let ours = records.filter(|record| record.tenant == names.tenant && !record.retired);
    state.learn(ours.filter_map(|record| record.data.as_ref()));
    state.forget_unverified_kms();
    // A state that came from a backup says nothing about the drives that came with it.
    if restored && children.stateful_sets.is_empty() {
        (state.current, state.unverified) = (None, None);
    }
    // The declared port counts once the Service has it, which a refused spec prevents.
    let service = children.service(&names.tenant).filter(|service| owner.owns(&service.metadata));
    let mut ports = service.and_then(|service| service.spec.as_ref()?.ports.as_ref()).into_iter().flatten();
    if ports.any(|port| port.port == i32::from(tenant.spec.service.port.unwrap_or(S3_PORT))) {
        state.service_port = tenant.spec.service.port;
    }
}
