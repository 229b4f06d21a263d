//! `cargo dev fuzz`: libFuzzer on each parser, then the property tests on new inputs.

use std::fs;
use std::process::Command;

use anyhow::{Result, ensure};
use xtask::paths::checkout;
use xtask::process::{command, show};
use xtask::step;

use super::{build, seed};

#[derive(clap::Args)]
pub struct Effort {
    /// Fuzz only these parsers, and skip the property tests
    parsers: Vec<String>,
    /// How long to fuzz each parser
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Inputs for each property test
    #[arg(long, default_value_t = 20_000)]
    cases: u32,
}

pub fn run(Effort { parsers, seconds, cases }: Effort) -> Result<()> {
    let folders = fs::read_dir(checkout("fuzz/seeds"))?.flatten();
    let mut known: Vec<String> = folders.filter_map(|folder| folder.file_name().into_string().ok()).collect();
    known.sort();
    for parser in &parsers {
        ensure!(known.contains(parser), "there is no parser {parser}; choose from {}", known.join(", "));
    }
    step("Building the fuzzer");
    let mut cargo = command("cargo build --bin tenantry-fuzz --features tenantry-fuzz/libfuzzer");
    let fuzzer = build::executable(cargo.env("RUSTC_WORKSPACE_WRAPPER", checkout("fuzz/instrument")), "tenantry-fuzz")?;
    for parser in if parsers.is_empty() { &known } else { &parsers } {
        step(format!("Fuzzing {parser} for {seconds} s"));
        let corpus = format!("target/fuzz/{parser}");
        fs::create_dir_all(checkout(&corpus))?;
        let limits = format!("-max_total_time={seconds} -timeout=10 -verbosity=0 -print_final_stats=1");
        let line = format!("{limits} -artifact_prefix={corpus}- {corpus} fuzz/seeds/{parser}");
        let run = Command::new(&fuzzer)
            .current_dir(checkout(""))
            .args(line.split(' '))
            .env("TENANTRY_PARSER", parser)
            .output()?;
        let report = String::from_utf8_lossy(&run.stderr);
        ensure!(run.status.success(), "the parser {parser} failed a check:\n{report}");
        report.lines().filter_map(|line| line.strip_prefix("stat::")).for_each(|line| println!("{line}"));
    }
    if !parsers.is_empty() {
        return Ok(());
    }
    let seed = seed::random().to_string();
    step(format!("Property tests with seed {seed}"));
    show(build::unit_tests().env("PROPTEST_CASES", cases.to_string()).env("PROPTEST_RNG_SEED", seed))
}
