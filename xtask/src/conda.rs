//! Installs programs from conda-forge. Needs no root.

use std::fs;

use anyhow::{Context, Result};

use crate::paths::{cache, remove};
use crate::process::{command, read, show};
use crate::step;

/// Installs `packages` into the cache folder `name`, unless it has them.
pub fn install(name: &str, packages: &str) -> Result<()> {
    let (prefix, stamp) = (cache(name), cache(name).join("installed"));
    let installed = fs::read_to_string(&stamp).unwrap_or_default();
    if packages.split_whitespace().all(|package| installed.split_whitespace().any(|has| has == package)) {
        return Ok(());
    }
    let advice = "install it with `conda install -c conda-forge micromamba`, or from its release page";
    read(&mut command("micromamba --version")).with_context(|| format!("micromamba is missing; {advice}"))?;
    step(format!("Installing into {} from conda-forge: {packages}", prefix.display()));
    remove(&prefix)?;
    show(command(&format!("micromamba create -y -q --override-channels -c conda-forge {packages} -p")).arg(prefix))?;
    Ok(fs::write(stamp, packages)?)
}
