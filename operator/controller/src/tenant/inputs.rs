//! Everything that the servers are made from.

use tenantry_api::tenant::TenantSpec;
use tenantry_runtime::hash::HashKey;

use super::environment::Environment;
use super::tls::Material;
use crate::workload::names::Names;

#[derive(Clone, PartialEq)]
pub struct Inputs {
    /// The accepted spec, with only the pools that run.
    pub spec: TenantSpec,
    pub image: String,
    pub cluster_domain: String,
    pub environment: Environment,
    pub generated_root: bool,
    pub tls: Material,
}

impl Inputs {
    pub fn names(&self, names: &Names) -> Names {
        Names { domain: self.cluster_domain.clone(), ..names.clone() }
    }

    pub fn pool_arguments(&self, names: &Names) -> Vec<String> {
        let names = self.names(names);
        self.spec.pools.iter().map(|pool| names.pool_argument(&self.spec, pool, self.tls.serves_https())).collect()
    }

    /// The Secret that the pods read. Certificates are not part of its name, since they are reloaded in place.
    pub fn config_secret(&self, names: &Names, key: &HashKey) -> String {
        let frozen = (&self.environment.values, &self.tls.ca, &self.tls.trusted, self.tls.pairs.len());
        names.child(&format!("config-{}", key.digest(&frozen, 10)))
    }
}
