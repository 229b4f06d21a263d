//! The operator's Prometheus metrics. Labels come from closed sets, except for the one series per Tenant with TLS.

use std::collections::HashSet;
use std::time::Duration;

use jiff::Timestamp;
use parking_lot::Mutex;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;
use tenantry_api::Reason;
use tenantry_api::reason::State;

use crate::runtime::managed::{Key, Kind};
use crate::runtime::topics::Subscriber;

type Labels<const N: usize> = [(&'static str, &'static str); N];

pub struct Metrics {
    registry: Registry,
    reconciles: Family<Labels<1>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
    errors: Family<Labels<2>, Counter>,
    not_ready: Family<Labels<1>, Gauge>,
    restarts: Family<Labels<1>, Counter>,
    repairs: Family<Labels<1>, Counter>,
    vanished: Counter,
    expiry: Family<[(&'static str, String); 2], Gauge>,
    unready: Mutex<HashSet<Subscriber>>,
}

impl Metrics {
    pub fn new() -> Self {
        let mut all = Self {
            registry: Registry::with_prefix("tenantry"),
            reconciles: Family::default(),
            durations: Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 3.0, 9))),
            errors: Family::default(),
            not_ready: Family::default(),
            restarts: Family::default(),
            repairs: Family::default(),
            vanished: Counter::default(),
            expiry: Family::default(),
            unready: Mutex::default(),
        };
        let registry = &mut all.registry;
        registry.register("reconciles", "Passes, by kind", all.reconciles.clone());
        registry.register("reconcile_duration_seconds", "How long passes take", all.durations.clone());
        registry.register("reconcile_errors", "Passes that stalled or in which a call failed", all.errors.clone());
        registry.register("resources_not_ready", "Resources whose last pass did not settle", all.not_ready.clone());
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

    pub fn pass_ended(&self, subscriber: &Subscriber, reason: Reason, took: Duration) {
        let kind = ("kind", subscriber.0.into());
        self.reconciles.get_or_create(&[kind]).inc();
        self.durations.get_or_create(&[kind]).observe(took.as_secs_f64());
        if reason.state() == State::Stalled || matches!(reason, Reason::MinioError | Reason::KubernetesError) {
            self.errors.get_or_create(&[kind, ("reason", reason.into())]).inc();
        }
        self.set_ready(subscriber, reason.state() == State::Settled);
    }

    fn set_ready(&self, subscriber: &Subscriber, ready: bool) {
        let mut unready = self.unready.lock();
        let change =
            if ready { -i64::from(unready.remove(subscriber)) } else { unready.insert(subscriber.clone()).into() };
        self.not_ready.get_or_create(&[("kind", subscriber.0.into())]).inc_by(change);
    }

    pub fn restarted(&self, reason: &'static str, servers: usize) {
        self.restarts.get_or_create(&[("reason", reason)]).inc_by(servers as u64);
    }

    pub fn repaired(&self, kind: Kind) {
        self.repairs.get_or_create(&[("kind", kind.into())]).inc();
    }

    pub fn bucket_vanished(&self) {
        self.vanished.inc();
    }

    pub fn set_certificate_expiry(&self, tenant: &Key, expiry: Option<Timestamp>) {
        let labels = [("tenant_namespace", tenant.namespace.to_string()), ("tenant", tenant.name.to_string())];
        match expiry {
            Some(time) => drop(self.expiry.get_or_create(&labels).set(time.as_second())),
            None => drop(self.expiry.remove(&labels)),
        }
    }

    pub fn forget(&self, subscriber: &Subscriber) {
        self.set_ready(subscriber, true);
        if subscriber.0 == Kind::Tenant {
            self.set_certificate_expiry(&subscriber.1, None);
        }
    }

    pub fn encode(&self) -> String {
        let mut text = String::new();
        // Writing to a String cannot fail.
        prometheus_client::encoding::text::encode(&mut text, &self.registry).ok();
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_deleted_tenant_leaves_no_series_and_is_not_counted() {
        let (metrics, tenant) = (Metrics::new(), (Kind::Tenant, Key::new("team", "store")));
        metrics.set_certificate_expiry(&tenant.1, Some(Timestamp::UNIX_EPOCH));
        metrics.pass_ended(&tenant, Reason::Starting, Duration::ZERO);
        let shown =
            || ["tenant=\"store\"", "not_ready{kind=\"Tenant\"} 1"].map(|series| metrics.encode().contains(series));
        assert_eq!(shown(), [true, true]);
        metrics.forget(&tenant);
        assert_eq!(shown(), [false, false]);
    }
}
