//! The operator's memory and CPU time, and the CPU time of the cluster's other programs.

use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};
use rustix::process::Pid;
use tenantry_e2e::harness::operator;

/// The operator's resident set, in MiB.
pub fn resident() -> Result<f64> {
    memory("VmRSS")
}

/// The largest that [`resident`] has been.
pub fn peak() -> Result<f64> {
    memory("VmHWM")
}

fn memory(field: &str) -> Result<f64> {
    let status = operator::proc_file("status")?;
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().nth(1)?.parse::<f64>().ok());
    Ok(kilobytes.context("no such field")? / 1024.0)
}

/// What the operator has used so far.
pub fn cpu_seconds() -> Result<f64> {
    Ok(cpu_of(&operator::proc_file("stat")?).context("no CPU time")?.1)
}

/// A process's name and CPU seconds, from its `/proc/<pid>/stat`.
fn cpu_of(stat: &str) -> Option<(&str, f64)> {
    let (name, rest) = stat.split_once(" (")?.1.rsplit_once(") ")?;
    let ticks: f64 = rest.split(' ').skip(11).take(2).filter_map(|it| it.parse::<f64>().ok()).sum();
    Some((name, ticks / 100.0))
}

/// The CPU seconds of each living process, by ID and name.
pub struct Profile(HashMap<(Pid, String), f64>);

impl Profile {
    pub fn take() -> Result<Self> {
        let read = |(pid, stat): (Pid, String)| cpu_of(&stat).map(|(name, seconds)| ((pid, name.to_owned()), seconds));
        Ok(Self(operator::processes("stat")?.filter_map(read).collect()))
    }

    /// The CPU seconds that each program has used since this was taken.
    pub fn since(&self) -> Result<BTreeMap<String, f64>> {
        let mut programs = BTreeMap::new();
        for (process, seconds) in Self::take()?.0 {
            let spent = seconds - self.0.get(&process).unwrap_or(&0.0);
            *programs.entry(process.1).or_default() += spent;
        }
        Ok(programs)
    }
}
