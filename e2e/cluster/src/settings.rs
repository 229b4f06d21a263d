//! The cluster's addresses, and where its files are.

use std::path::PathBuf;

pub const NODE_IP: &str = "10.88.0.1";
/// Services resolve under this domain too.
pub const OTHER_DOMAIN: &str = "corp.test";
/// Set for tests that run against a cluster other than the embedded one.
pub const KUBECONFIG_VARIABLE: &str = "TENANTRY_TEST_KUBECONFIG";
pub const FOLDER_VARIABLE: &str = "TENANTRY_CLUSTER_DIR";

/// A path in the folder that holds all of the cluster's state.
pub fn state(path: &str) -> PathBuf {
    let chosen = std::env::var_os(FOLDER_VARIABLE).and_then(|folder| std::path::absolute(folder).ok());
    chosen.unwrap_or_else(|| "/var/tmp/tenantry-cluster".into()).join(path)
}

pub fn kubeconfig() -> PathBuf {
    std::env::var_os(KUBECONFIG_VARIABLE).map_or_else(|| state("conf/super-admin.conf"), PathBuf::from)
}
