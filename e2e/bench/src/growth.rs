//! How time and memory grow with the number of Tenants and of resources.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use tenantry_e2e::harness::{Env, ONE, operator};
use xtask::step;

use crate::load::{all_ready, declare_pairs, fresh};
use crate::profile::{self, Profile};
use crate::report::{mebibytes, row, spread, summary};
use crate::waits::discard;

/// By their names in `/proc`.
const PROGRAMS: [&str; 4] = ["kube-apiserver", "minio", "tenantry", "etcd"];

async fn many_tenants(family: &Env, tenants: usize, runs: u8) -> Result<String> {
    let (mut times, mut peaks) = (Vec::new(), Vec::new());
    for run in 0..runs {
        let (env, started) = (fresh(family, &format!("tenants{tenants}-{run}")).await?, Instant::now());
        for number in 0..tenants {
            env.put(&format!("Tenant/store-{number}"), ONE).await?;
        }
        times.push(all_ready(&env, tenants, started).await?);
        peaks.push(profile::peak()?);
        discard(&env).await?;
    }
    Ok(format!("{}, {}", summary(times), mebibytes(peaks)))
}

pub async fn tenants(family: &Env, runs: u8) -> Result<()> {
    let few = many_tenants(family, 10, runs).await?;
    row("30 Tenants at once, against 10", &many_tenants(family, 30, runs).await?, &few);
    Ok(())
}

/// What it took to make some resources Ready.
#[derive(Debug)]
struct Cost {
    time: Duration,
    peak: f64,
    reconciles: f64,
    calls: f64,
    cpu: BTreeMap<String, f64>,
}

async fn cost(family: &Env, pairs: usize, run: u8) -> Result<Cost> {
    let env = fresh(family, &format!("pairs{pairs}-{run}")).await?;
    let (mark, profile) = (operator::audit_mark()?, Profile::take()?);
    let time = declare_pairs(&env, pairs).await?;
    let (mut cpu, peak) = (profile.since()?, profile::peak()?);
    cpu.retain(|program, _| PROGRAMS.contains(&program.as_str()));
    let reconciles = operator::metric(&env, "reconciles_total").await?;
    let cost = Cost { time, peak, reconciles, calls: operator::calls_since(mark)?.len() as f64, cpu };
    step(format!("{pairs} pairs: {cost:.1?}"));
    discard(&env).await.map(|()| cost)
}

/// Without the long runs at 20,000, so that two builds of the operator are quick to compare.
pub async fn cpu(family: &Env, runs: u8) -> Result<()> {
    let mut seconds = Vec::new();
    for run in 0..runs {
        seconds.push(cost(family, 1000, run).await?.cpu.get("tenantry").copied().unwrap_or(f64::NAN));
    }
    row("Operator's CPU time for 2,000 resources", &spread(seconds, 1, " s"), "");
    Ok(())
}

pub async fn resources(family: &Env, runs: u8) -> Result<()> {
    let (mut few, mut many) = (Vec::new(), Vec::new());
    for run in 0..runs {
        few.push(cost(family, 1000, run).await?);
        many.push(cost(family, 10_000, run).await?);
    }
    let compare = |measure: &str, unit: &str, of: &dyn Fn(&Cost) -> f64| {
        let [ours, baseline] = [&many, &few].map(|costs| spread(costs.iter().map(of), 1, unit));
        row(&format!("20,000 resources, against 2,000: {measure}"), &ours, &baseline);
    };
    compare("time", " s", &|cost| cost.time.as_secs_f64());
    compare("peak memory", " MiB", &|cost| cost.peak);
    compare("reconciles", "", &|cost| cost.reconciles);
    compare("calls to Kubernetes", "", &|cost| cost.calls);
    for program in PROGRAMS {
        compare(&format!("CPU time of {program}"), " s", &|cost| cost.cpu.get(program).copied().unwrap_or(f64::NAN));
    }
    Ok(())
}
