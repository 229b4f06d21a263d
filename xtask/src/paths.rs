//! Where the sources, the installed tools and the built programs are.

use std::io;
use std::path::{Path, PathBuf};

/// The last release, which the upgrade test starts from and the benchmarks compare with.
pub const RELEASED_COMMIT: &str = "643ed4b";

/// A path in the checkout.
pub fn checkout(path: &str) -> PathBuf {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package).join(path)
}

/// A path in the folder that keeps downloads between runs.
pub fn cache(path: &str) -> PathBuf {
    std::env::home_dir().unwrap_or_else(|| "/root".into()).join(".cache/tenantry").join(path)
}

/// A path in the last release's sources. Its operator is built into `debug` or `release` there.
pub fn released(path: &str) -> PathBuf {
    checkout("target/released").join(RELEASED_COMMIT).join(path)
}

/// A program in the folder of the running one, where cargo puts all of the workspace's.
pub fn program(name: &str) -> io::Result<PathBuf> {
    Ok(std::env::current_exe()?.with_file_name(name))
}

/// Removes a folder, if it is there.
pub fn remove(folder: &Path) -> io::Result<()> {
    std::fs::remove_dir_all(folder)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
