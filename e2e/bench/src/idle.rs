//! What Tenants at rest cost the API server.

use std::time::Duration;

use anyhow::{Result, ensure};
use tenantry_e2e::harness::{Env, ONE, eventually, operator};

use crate::load::restart;
use crate::report::{row, spread};

const TENANTS: usize = 100;
/// With no write for this long, the Tenants count as at rest.
const QUIET: Duration = Duration::from_secs(30);
/// Each watch is renewed once in this time.
const WINDOW: Duration = Duration::from_secs(120);

pub async fn run(env: &Env, runs: u8) -> Result<()> {
    restart(env).await?;
    let tenants: Vec<_> = (0..TENANTS).map(|number| format!("Tenant/store-{number}")).collect();
    for tenant in &tenants {
        env.put_with(tenant, ONE, "hibernate: true").await?;
    }
    for tenant in &tenants {
        env.says(tenant, "Hibernated", "").await?;
    }
    let at_rest = async || Ok(!calls_during(QUIET).await?.iter().any(|call| operator::is_write(call)));
    eventually("the Tenants to be at rest", at_rest).await?;

    let (mut all, mut without_lease) = (Vec::new(), Vec::new());
    for _ in 0..runs {
        let calls = calls_during(WINDOW).await?;
        let for_lease = calls.iter().filter(|call| call.contains("/leases")).count();
        ensure!(for_lease > 0, "the audit log shows nothing of the operator");
        all.push(calls.len() as f64 / WINDOW.as_secs_f64());
        without_lease.push((calls.len() - for_lease) as f64 / WINDOW.as_secs_f64());
    }
    row(&format!("Calls to Kubernetes, {TENANTS} hibernated Tenants"), &spread(all, 2, " a second"), "");
    row("The same without the Lease", &spread(without_lease, 2, " a second"), "");
    Ok(())
}

async fn calls_during(time: Duration) -> Result<Vec<String>> {
    let mark = operator::audit_mark()?;
    tokio::time::sleep(time).await;
    operator::calls_since(mark)
}
