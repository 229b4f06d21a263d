//! A namespace, and the clients that work in it.

use anyhow::Result;
use tenantry_cluster::api::config;
use tenantry_cluster::shell::{Cmd, cmd};

#[derive(Clone)]
pub struct Env {
    pub client: kube::Client,
    pub namespace: String,
    /// The first namespace of the same test.
    pub(super) family: String,
}

impl Env {
    /// An existing namespace.
    pub fn at(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    /// The same namespace, with only this user's rights. `kubectl` and `helm` keep all rights.
    pub async fn as_user(&self, user: &str) -> Result<Self> {
        let mut config = config().await?;
        config.auth_info.impersonate = Some(user.into());
        Ok(Self { client: config.try_into()?, ..self.clone() })
    }

    pub fn kubectl(&self, arguments: &str) -> Cmd {
        cmd(&format!("kubectl -n {} {arguments}", self.namespace))
    }

    pub fn helm(&self, arguments: &str) -> Cmd {
        cmd(&format!("helm -n {} {arguments}", self.namespace))
    }
}
