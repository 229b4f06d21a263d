//! The operator's simulation test, at a length that needs a release build.

use anyhow::{Context, Result};
use xtask::process::{command, show};
use xtask::step;

use super::seed;

pub fn run(faults: u64, seed: Option<u64>) -> Result<()> {
    let seed = seed.unwrap_or_else(seed::random);
    let replay = format!("cargo dev simulate --seed {seed} --faults {faults}");
    step(&replay);
    let mut test = command("cargo test --release -p tenantry --lib simulation -- --nocapture");
    test.env("TENANTRY_SIMULATION_FAULTS", faults.to_string()).env("TENANTRY_SIMULATION_SEED", seed.to_string());
    show(&mut test).with_context(|| format!("replay with: {replay}"))
}
