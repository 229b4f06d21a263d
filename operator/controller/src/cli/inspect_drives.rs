//! `tenantry inspect-drives`, which a helper pod runs on existing volumes.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::tenant::drives::Report;

const FORMAT_FILE: &str = ".minio.sys/format.json";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    sub_path: String,
    mounts: Vec<PathBuf>,
}

#[derive(Deserialize)]
struct Format {
    id: String,
    xl: Sets,
}

#[derive(Deserialize)]
struct Sets {
    this: String,
    sets: Vec<Vec<String>>,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let report = inspect(&arguments.mounts, &arguments.sub_path).unwrap_or_else(Report::Fault);
    Ok(fs::write("/dev/termination-log", serde_json::to_vec(&report)?)?)
}

fn inspect(mounts: &[PathBuf], sub_path: &str) -> Result<Report, String> {
    let formats: Vec<Option<Format>> = mounts.iter().map(|mount| read(mount, sub_path)).collect::<Result<_, _>>()?;
    let Some(first) = formats.iter().flatten().next() else { return Ok(Report::Blank) };
    let order = first.xl.sets.concat();
    let position = |(drive, format): (usize, &Option<Format>)| {
        let format = format.as_ref().ok_or(format!("drive {drive} has no MinIO format; restore its claim"))?;
        let position = order.iter().position(|each| *each == format.xl.this).filter(|_| format.id == first.id);
        position.ok_or(format!("drive {drive} is from another pool or deployment; correct the claims"))
    };
    let positions = formats.iter().enumerate().map(position).collect::<Result<_, _>>()?;
    Ok(Report::Formatted { id: first.id.clone(), drives: order.len(), positions })
}

fn read(mount: &Path, sub_path: &str) -> Result<Option<Format>, String> {
    match fs::read(mount.join(sub_path).join(FORMAT_FILE)) {
        Ok(bytes) => serde_json::from_slice(&bytes).map(Some).map_err(|_| {
            format!("{FORMAT_FILE} is damaged, or from MinIO's old filesystem mode; copy the data to a new Tenant")
        }),
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            let folders =
                fs::read_dir(mount).into_iter().flatten().flatten().map(|it| it.file_name().display().to_string());
            let mut candidates = std::iter::once(String::new()).chain(folders.take(1000));
            match candidates.find(|folder| mount.join(folder).join(FORMAT_FILE).exists()) {
                Some(folder) => Err(format!(
                    "the data is under subPath {folder:?}, not {sub_path:?}; delete this Tenant and apply it with that subPath"
                )),
                None => Ok(None),
            }
        }
        Err(error) => {
            Err(format!("{FORMAT_FILE} cannot be read ({error}); give the pool the securityContext that wrote it"))
        }
    }
}
