//! `cargo dev fuzz`: libFuzzer on each parser, then the property tests on new inputs.

use std::fs;

use anyhow::{Result, ensure};

use crate::shell::cmd;
use crate::{checkout, step, tasks};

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

pub async fn run(Effort { parsers, seconds, cases }: Effort) -> Result<()> {
    let folders = fs::read_dir(checkout("fuzz/seeds"))?.flatten();
    let mut known: Vec<String> = folders.filter_map(|folder| folder.file_name().into_string().ok()).collect();
    known.sort();
    for parser in &parsers {
        ensure!(known.contains(parser), "there is no parser {parser}; choose from {}", known.join(", "));
    }
    step("Building the fuzzer");
    let build = cmd("cargo build --bin tenantry-fuzz --features tenantry-fuzz/libfuzzer");
    let fuzzer =
        tasks::executable(build.env("RUSTC_WORKSPACE_WRAPPER", checkout("fuzz/instrument")), "tenantry-fuzz").await?;
    for parser in if parsers.is_empty() { &known } else { &parsers } {
        step(format!("Fuzzing {parser} for {seconds} s"));
        let corpus = format!("target/fuzz/{parser}");
        fs::create_dir_all(checkout(&corpus))?;
        let limits = format!("-max_total_time={seconds} -timeout=10 -verbosity=0 -print_final_stats=1");
        let line = format!("{limits} -artifact_prefix={corpus}- {corpus} fuzz/seeds/{parser}");
        let run = cmd("env").arg(&fuzzer).args(line.split(' ')).env("TENANTRY_PARSER", parser);
        let (held, _, report) = run.capture().await?;
        ensure!(held, "the parser {parser} failed a check:\n{report}");
        report.lines().filter_map(|line| line.strip_prefix("stat::")).for_each(|line| println!("{line}"));
    }
    if !parsers.is_empty() {
        return Ok(());
    }
    let seed = fastrand::u64(..).to_string();
    step(format!("Property tests with seed {seed}"));
    let tests = cmd(tasks::UNIT_TESTS).env("PROPTEST_CASES", cases.to_string());
    tests.env("PROPTEST_RNG_SEED", seed).show().await
}
