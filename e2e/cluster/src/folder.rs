//! The folder that holds a cluster's state. Root removes it whole, so it must be one that was made here.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::settings::FOLDER_VARIABLE;

const MARKER: &str = ".made-by-tenantry";

pub fn create(folder: &Path) -> Result<()> {
    remove(folder)?;
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    Ok(fs::write(folder.join(MARKER), "")?)
}

/// Whether the folder exists. Fails if it is somebody else's.
pub fn exists(folder: &Path) -> Result<bool> {
    let exists = folder.exists();
    ensure!(
        !exists || folder.join(MARKER).exists(),
        "{} exists and is not the embedded cluster's, so it is left alone; \
         set {FOLDER_VARIABLE} to a folder that does not exist yet, or remove this one",
        folder.display()
    );
    Ok(exists)
}

pub fn remove(folder: &Path) -> Result<()> {
    if !exists(folder)? {
        return Ok(());
    }
    // The marker goes last, so that a removal that breaks off can be repeated.
    for entry in fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name() != MARKER) {
        let path = entry.path();
        let removed = if entry.file_type()?.is_dir() { fs::remove_dir_all(&path) } else { fs::remove_file(&path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(fs::remove_dir_all(folder)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_folder_that_was_made_here_is_used_or_removed() {
        let theirs = std::env::temp_dir().join(format!("tenantry-folder-{:x}", fastrand::u64(..)));
        let ours = theirs.join("cluster");
        create(&ours).unwrap();
        fs::create_dir(ours.join("log")).unwrap();
        fs::write(theirs.join("thesis"), "kept").unwrap();
        for refusal in [create(&theirs), remove(&theirs)] {
            assert!(refusal.unwrap_err().to_string().contains("left alone"));
        }
        remove(&ours).unwrap();
        assert_eq!((ours.exists(), fs::read_to_string(theirs.join("thesis")).unwrap()), (false, "kept".into()));
        fs::remove_dir_all(theirs).unwrap();
    }
}
