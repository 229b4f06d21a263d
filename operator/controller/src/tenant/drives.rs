//! What an inspection finds on a server's drives, and whether that is the expected data. Pure.

use serde::{Deserialize, Serialize};
use tenantry_api::erasure::Shape;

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

/// The deployment ID, or what is wrong and how to correct it.
pub fn check(report: &Report, shape: Shape, server: u32, expected: Option<&str>) -> Result<String, String> {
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
        assert_eq!(check(&found(4, [1, 3]), shape, 1, None), Ok("a".into()));
        let faults = [
            (found(4, [1, 3]), Some("b"), "not b"),
            (found(8, [1, 3]), None, "pool of 8"),
            (found(4, [3, 1]), None, "other places"),
            (Report::Blank, None, "no MinIO format"),
        ];
        for (report, expected, fault) in faults {
            assert!(check(&report, shape, 1, expected).unwrap_err().contains(fault), "{fault}");
        }
    }
}
