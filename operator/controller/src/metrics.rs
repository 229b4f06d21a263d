//! The metrics about Tenants and what they hold. Labels come from closed sets, but for one series per Tenant with TLS.

use jiff::Timestamp;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tenantry_runtime::NamespacedName;
use tenantry_runtime::metrics::Labels;

#[derive(Default)]
pub struct Metrics {
    restarts: Family<Labels<1>, Counter>,
    repairs: Family<Labels<1>, Counter>,
    vanished: Counter,
    expiry: Family<[(&'static str, String); 2], Gauge>,
}

impl Metrics {
    pub fn register(registry: &mut Registry) -> Self {
        let all = Self::default();
        registry.register("server_restarts", "Servers that the operator restarted", all.restarts.clone());
        registry.register(
            "drift_repairs",
            "Times that a change made by hand in MinIO was put back",
            all.repairs.clone(),
        );
        registry.register(
            "buckets_vanished",
            "Declared buckets that were gone, with their objects",
            all.vanished.clone(),
        );
        registry.register(
            "certificate_expiry_timestamp_seconds",
            "When a Tenant's first certificate expires",
            all.expiry.clone(),
        );
        all
    }

    pub fn restarted(&self, reason: &'static str, servers: usize) {
        self.restarts.get_or_create(&[("reason", reason)]).inc_by(servers as u64);
    }

    pub fn repaired(&self, kind: &'static str) {
        self.repairs.get_or_create(&[("kind", kind)]).inc();
    }

    pub fn bucket_vanished(&self) {
        self.vanished.inc();
    }

    pub fn set_certificate_expiry(&self, tenant: &NamespacedName, expiry: Option<Timestamp>) {
        let labels = [("tenant_namespace", tenant.namespace.to_string()), ("tenant", tenant.name.to_string())];
        match expiry {
            Some(time) => drop(self.expiry.get_or_create(&labels).set(time.as_second())),
            None => drop(self.expiry.remove(&labels)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tenant_without_a_certificate_leaves_no_series() {
        let (mut registry, tenant) = (Registry::default(), NamespacedName::new("team", "store"));
        let (metrics, exported) = (Metrics::register(&mut registry), tenantry_runtime::metrics::Metrics::new(registry));
        for expiry in [Some(Timestamp::UNIX_EPOCH), None] {
            metrics.set_certificate_expiry(&tenant, expiry);
            assert_eq!(exported.encode().contains("tenant=\"store\""), expiry.is_some());
        }
    }
}
