//! A credential that can only read metrics, and the ServiceMonitor that uses it.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Secret;
use kube::api::PropagationPolicy;
use serde_json::json;
use tenantry_api::policy;
use tenantry_api::tenant::TenantSpec;
use tenantry_minio::{Client, Credentials, KeyState, Principal, metrics_token};

use super::Work;
use super::manifests::{network, secrets};
use super::observe::named;
use super::revision::Revision;
use crate::runtime::error::{Result, failed_to, unless_gone};

/// The name of both the user and its policy.
const NAME: &str = "tenantry-metrics";

impl Work<'_> {
    pub(super) async fn apply_monitoring(&mut self, spec: &TenantSpec, current: &Revision) -> Result<()> {
        let Some(client) = self.health.client.clone() else { return Ok(()) };
        if !spec.monitoring.enabled {
            return self.remove_monitoring(&client).await;
        }
        let key = Credentials { access_key: NAME.into(), secret_key: self.state.key.digest(&"metrics", 40) };
        // First, since the Secret is also the reminder to clean up.
        self.apply_secret(&secrets::metrics(&metrics_token(&key), &current.inputs.tls.ca, &self.names)).await?;
        let document = policy::document(vec![json!({"Effect": "Allow", "Action": ["admin:Prometheus"]})]);
        if client.policy(NAME).await?.as_ref().map(policy::canonical) != Some(policy::canonical(&document)) {
            client.put_policy(NAME, &document).await?;
        }
        if client.try_key(&key).await? != KeyState::Works {
            client.put_user(&key, true).await?;
        }
        let policies = BTreeSet::from([NAME.to_owned()]);
        if client.user(NAME).await?.is_none_or(|user| user.policies != policies) {
            client.set_policies(Principal::User(NAME), &policies).await?;
        }
        let names = current.inputs.names(&self.names);
        let monitor = network::service_monitor(spec, &names, current.inputs.tls.serves_https());
        let served =
            unless_gone(self.pass.context.client.list_api_group_resources(&monitor.resource.api_version).await);
        let served = served.map_err(failed_to("look for the ServiceMonitor CRD"))?;
        if served.is_some_and(|list| list.resources.iter().any(|each| each.kind == monitor.resource.kind)) {
            self.pass.apply_listed(&monitor, None).await?;
        }
        Ok(())
    }

    async fn remove_monitoring(&mut self, client: &Client) -> Result<()> {
        let secret =
            named(&self.observed.secrets, &self.names.child("metrics")).filter(|it| self.pass.made(it)).cloned();
        let Some(secret) = secret else { return Ok(()) };
        client.remove_user(NAME).await?;
        client.remove_policy(NAME).await?;
        let resource = network::service_monitor_resource();
        if let Some(monitor) = self.pass.look_up(&resource, &self.names.tenant).await?.filter(|it| self.pass.made(it)) {
            self.pass.delete_as(&resource, &monitor, PropagationPolicy::Background).await?;
        }
        self.pass.delete::<Secret>(&secret).await
    }
}
