//! `tenantry inspect-drives`, which a helper pod runs on existing volumes, and the verdict on its report.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tenantry_api::erasure::Shape;

const FORMAT_FILE: &str = ".minio.sys/format.json";

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(long)]
    sub_path: String,
    mounts: Vec<PathBuf>,
}

/// What one server's drives hold. It must fit the 4 KiB of a termination message.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Report {
    Blank,
    Fault(String),
    /// `positions` has each drive's place among the `drives` of its pool.
    Formatted {
        id: String,
        drives: usize,
        positions: Vec<usize>,
    },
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

/// The deployment ID, or what is wrong and how to correct it.
pub fn judge(report: &Report, shape: Shape, server: u32, expected: Option<&str>) -> Result<String, String> {
    let (id, drives, positions) = match report {
        Report::Blank => return Err("there is no MinIO format; restore the claims, or correct subPath".into()),
        Report::Fault(fault) => return Err(fault.clone()),
        Report::Formatted { id, drives, positions } => (id, *drives, positions),
    };
    if let Some(expected) = expected.filter(|expected| expected != id) {
        return Err(format!("is deployment {id}, not {expected}; correct the claims or existingData.deploymentID"));
    }
    if drives != shape.drives() as usize {
        return Err(format!(
            "is a pool of {drives} drives, not {}; correct servers and volumesPerServer",
            shape.drives()
        ));
    }
    // MinIO numbers a pool's drives across the servers first.
    let proper = (0..shape.drives_per_server).map(|drive| (drive * shape.servers + server) as usize);
    match proper.eq(positions.iter().copied()) {
        true => Ok(id.clone()),
        false => Err("are drives from other places in the pool; give each claim its original name".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drives_must_be_the_expected_ones_in_their_places() {
        let shape = Shape { servers: 2, drives_per_server: 2 };
        let found =
            |drives, positions: [usize; 2]| Report::Formatted { id: "a".into(), drives, positions: positions.into() };
        assert_eq!(judge(&found(4, [1, 3]), shape, 1, None), Ok("a".into()));
        let faults = [
            (found(4, [1, 3]), Some("b"), "not b"),
            (found(8, [1, 3]), None, "pool of 8"),
            (found(4, [3, 1]), None, "other places"),
            (Report::Blank, None, "no MinIO format"),
        ];
        for (report, expected, fault) in faults {
            assert!(judge(&report, shape, 1, expected).unwrap_err().contains(fault), "{fault}");
        }
    }
}
