//! What every reconciler stands on: watches, wake-ups, passes, children and reports.
//!
//! ```text
//! watch ──> store ──> queue ──> pass (observe, validate, plan, apply) ──> report
//!    └────> topics ─────^         └── subscribes to each topic before it reads it
//! ```

pub mod children;
pub mod claims;
pub mod connection;
pub mod context;
pub mod decode;
pub mod error;
pub mod hash;
pub mod managed;
pub mod pass;
mod queue;
pub mod report;
pub mod sources;
#[cfg(test)]
mod tests;
pub mod topics;
pub mod watch;

use std::sync::Arc;

use futures::FutureExt;
use futures::future::{BoxFuture, select_all};
use kube::runtime::reflector::store::Writer;
use strum::IntoEnumIterator;
use tenantry_api::{Tenant, TenantBucket, TenantGroup, TenantPolicy, TenantUser};

use self::context::{Context, Settings, Stores};
use self::managed::{Kind, Managed};
use self::topics::{Inbox, Topics};
use self::watch::Cache;
use crate::process::metrics::Metrics;
use crate::process::pulse::Pulse;

/// Runs every reconciler, and returns only if one has stopped.
pub async fn run(client: kube::Client, settings: Settings, metrics: Arc<Metrics>, pulse: Arc<Pulse>) {
    // A leader that never gets its first lists is as stuck as one whose passes hang.
    Kind::iter().for_each(|kind| pulse.expect_progress(kind));
    let (topics, [tenant_inbox, bucket_inbox, user_inbox, group_inbox, policy_inbox]) = Topics::new(pulse);
    let (tenants, buckets) = (Cache::<Tenant>::new(), Cache::<TenantBucket>::new());
    let (users, groups, policies) =
        (Cache::<TenantUser>::new(), Cache::<TenantGroup>::new(), Cache::<TenantPolicy>::new());
    let volumes = Writer::default();
    let stores = Stores {
        tenants: tenants.reader(),
        buckets: buckets.reader(),
        users: users.reader(),
        groups: groups.reader(),
        policies: policies.reader(),
        volumes: volumes.as_reader(),
    };
    let context = Arc::new(Context::new(client, settings, stores, topics, metrics));
    // A pass must not take a resource that is merely not listed yet for absent.
    futures::join!(
        tenants.fill(&context),
        buckets.fill(&context),
        users.fill(&context),
        groups.fill(&context),
        policies.fill(&context)
    );
    tracing::info!("reconciling");
    select_all([
        watch::dependencies(&context).boxed(),
        crate::volumes::run(&context, volumes).boxed(),
        queue::<Tenant>(&context, tenant_inbox),
        queue::<TenantBucket>(&context, bucket_inbox),
        queue::<TenantUser>(&context, user_inbox),
        queue::<TenantGroup>(&context, group_inbox),
        queue::<TenantPolicy>(&context, policy_inbox),
    ])
    .await;
}

fn queue<K: Managed>(context: &Arc<Context>, inbox: Inbox) -> BoxFuture<'_, ()> {
    let pass = |key, woken| {
        let context = context.clone();
        async move {
            let next = report::reconcile::<K>(key, woken, &context).await;
            context.topics.pulse.progressed(K::KIND);
            next
        }
        .boxed()
    };
    context.topics.pulse.progressed(K::KIND);
    queue::work(inbox, pass).boxed()
}
