//! Tenantry runs MinIO on Kubernetes from manifests alone.

mod check;
mod client;
mod contents;
mod input;
mod migrate;
mod process;
mod runtime;
#[cfg(test)]
mod stored;
mod tenant;
mod volumes;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

/// Runs MinIO on Kubernetes from manifests alone.
#[derive(Parser)]
#[command(name = "tenantry", version)]
enum Command {
    /// Run the operator
    Run(process::Arguments),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Validate manifests without a cluster
    Check(check::Arguments),
    /// Print Tenantry manifests for minio/operator's Tenants; changes nothing
    Migrate(migrate::Arguments),
    #[command(hide = true)]
    InspectDrives(tenant::drives::Arguments),
}

fn main() -> ExitCode {
    match execute(Command::parse()) {
        Ok(code) => code,
        // The reader, such as `head`, has seen enough.
        Err(error) if error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe) => {
            ExitCode::FAILURE
        }
        Err(error) => {
            eprintln!("tenantry: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn execute(command: Command) -> Result<ExitCode> {
    // The work is I/O, and each further thread would cost memory on a large node.
    let runtime =
        || tokio::runtime::Builder::new_multi_thread().worker_threads(2).max_blocking_threads(4).enable_all().build();
    match command {
        Command::Run(arguments) => runtime()?.block_on(process::run(arguments))?,
        Command::Crds => {
            for crd in tenantry_api::crds() {
                write!(std::io::stdout(), "---\n{}", serde_saphyr::to_string(&crd)?)?;
            }
        }
        Command::Check(arguments) => return check::run(&arguments),
        Command::Migrate(arguments) => return runtime()?.block_on(migrate::run(&arguments)),
        Command::InspectDrives(arguments) => tenant::drives::run(&arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}
