//! Creates and deletes a test's namespaces.

use anyhow::Result;
use serde_json::json;
use tenantry_cluster::api::client;
use tenantry_cluster::shell::cmd;

use super::env::Env;

pub(super) const TEST_LABEL: &str = "tenantry.dev/test";

impl Env {
    /// A new namespace under the `restricted` Pod Security level.
    pub async fn create(purpose: &str) -> Result<Self> {
        let words = purpose.split('_').filter(|word| word.len() > 3).take(2).collect::<Vec<_>>().join("-");
        let namespace = format!("t-{words:.16}{:04x}", fastrand::u16(..));
        Self { client: client().await?, family: namespace.clone(), namespace }.created().await
    }

    /// Another new namespace for the same test.
    pub async fn sibling(&self, suffix: &str) -> Result<Self> {
        self.at(&format!("{}-{suffix}", self.family)).created().await
    }

    pub async fn created(self) -> Result<Self> {
        let labels = json!({TEST_LABEL: self.family, "pod-security.kubernetes.io/enforce": "restricted"});
        self.apply(&format!("Namespace/{}", self.namespace), json!({"metadata": {"labels": labels}})).await?;
        self.exists("ServiceAccount/default").await?;
        Ok(self)
    }

    pub async fn discard(&self) -> Result<()> {
        cmd(&format!("kubectl delete namespaces --wait=false -l {TEST_LABEL}={}", self.family)).read().await.map(drop)
    }
}
