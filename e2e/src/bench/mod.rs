//! The benchmarks. Each measures the operator beside its baseline, and prints a row of docs/performance.md.

mod bare;
mod gaps;
mod growth;
mod latency;
mod load;
mod profile;
mod scale;

use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use crate::harness::Env;
use crate::step;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Group {
    /// Memory with one Tenant; new buckets, users and keys; a change of leader
    Contents,
    /// Apply to first upload, and deletion
    Lifecycle,
    /// The gap in writes through a roll and a full restart
    Gaps,
    /// 2,000 resources: time and peak memory
    Scale,
    /// Ten idle minutes at that size
    Rest,
    /// 30 Tenants at once, against 10
    Tenants,
    /// 20,000 resources, against 2,000
    Growth,
}

impl Group {
    fn default_runs(self) -> u8 {
        match self {
            Self::Contents | Self::Lifecycle => 9,
            Self::Gaps | Self::Scale | Self::Tenants => 5,
            Self::Rest | Self::Growth => 3,
        }
    }
}

#[derive(clap::Args)]
pub struct Selection {
    /// [default: all]
    groups: Vec<Group>,
    /// How often each measure is repeated [default: from 3 for the slowest to 9]
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..))]
    runs: Option<u8>,
}

pub async fn run(Selection { groups, runs }: Selection) -> Result<()> {
    println!("| Measure | Tenantry | Baseline |\n| --- | --- | --- |");
    for group in
        <Group as clap::ValueEnum>::value_variants().iter().filter(|it| groups.is_empty() || groups.contains(it))
    {
        step(format!("{group:?}"));
        let (env, runs) = (Env::create("bench").await?, runs.unwrap_or(group.default_runs()));
        match group {
            Group::Contents => latency::contents(&env, runs).await?,
            Group::Lifecycle => latency::lifecycle(&env, runs).await?,
            Group::Gaps => gaps::run(&env, runs).await?,
            Group::Scale => scale::run(&env, runs).await?,
            Group::Rest => scale::rest(&env, runs).await?,
            Group::Tenants => growth::tenants(&env, runs).await?,
            Group::Growth => growth::resources(&env, runs).await?,
        }
        discard(&env).await?;
    }
    Ok(())
}

/// Waits for the end, so that one measurement's cleanup does not slow the next.
async fn discard(env: &Env) -> Result<()> {
    env.kubectl(&format!("delete namespace {} --timeout 60m", env.namespace)).read().await.map(drop)
}

fn row(measure: &str, ours: &str, baseline: &str) {
    println!("| {measure} | {ours} | {baseline} |");
}

/// The median, with the range. `unit` follows the median.
fn spread(values: impl IntoIterator<Item = f64>, decimals: usize, unit: &str) -> String {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let [median, least, most] =
        [values.get(values.len() / 2), values.first(), values.last()].map(|value| value.copied().unwrap_or(f64::NAN));
    format!("{median:.decimals$}{unit} ({least:.decimals$} to {most:.decimals$})")
}

fn summary(times: Vec<Duration>) -> String {
    spread(times.iter().map(Duration::as_secs_f64), 2, " s")
}

fn mebibytes(sizes: Vec<f64>) -> String {
    spread(sizes, 1, " MiB")
}

/// Tries until it works, at a steady pace that favours neither side.
async fn poll(mut attempt: impl AsyncFnMut() -> Result<()>) -> Result<()> {
    let started = Instant::now();
    loop {
        match tokio::time::timeout(Duration::from_secs(1), attempt()).await {
            Ok(Ok(())) => return Ok(()),
            last if started.elapsed() > Duration::from_secs(600) => bail!("it never worked: {last:?}"),
            _ => tokio::time::sleep(Duration::from_millis(20)).await,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_figure_is_the_median_with_the_range() {
        assert_eq!(super::spread([9.0, 1.04, 2.0], 1, " s"), "2.0 s (1.0 to 9.0)");
    }
}
