//! Plain values for the unit tests.

use jiff::Timestamp;
use tenantry_api::tenant::{ROOT_PASSWORD, ROOT_USER, TenantSpec};
use tenantry_runtime::hash::HashKey;

use super::environment::Environment;
use super::inputs::Inputs;
use super::revision::Revision;
use super::tls::{Material, Pair};
use crate::workload::names::Names;

pub fn now() -> Timestamp {
    "2027-01-01T00:00:00Z".parse().unwrap()
}

pub fn names() -> Names {
    Names { tenant: "store".into(), namespace: "prod".into(), domain: "cluster.local".into() }
}

pub fn key() -> HashKey {
    HashKey("test".into())
}

pub fn spec(servers: u32, more: &str) -> TenantSpec {
    serde_saphyr::from_str(&format!("{{pools: [{{name: main, servers: {servers}, storage: {{size: 1Gi}}}}], {more}}}"))
        .unwrap()
}

pub fn revision(spec: TenantSpec) -> Revision {
    let mut environment = Environment::resolve(&spec, &Default::default()).unwrap();
    environment.set(ROOT_USER, "admin", "Secret store-root");
    environment.set(ROOT_PASSWORD, "password", "Secret store-root");
    let pairs = vec![Pair { certificate: "certificate".into(), key: "key".into() }];
    let tls = spec.tls.as_ref().map(|_| Material { ca: "ca".into(), pairs, ..Material::default() }).unwrap_or_default();
    let image = spec.image.clone().unwrap_or("minio:1".into());
    let inputs = Inputs { spec, image, cluster_domain: names().domain, environment, generated_root: true, tls };
    Revision::new(inputs, None, &names(), &key())
}
