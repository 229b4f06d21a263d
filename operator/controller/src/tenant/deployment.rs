//! Notices drives that came back blank, which MinIO formats and serves as if nothing had happened. Pure.

use tenantry_api::common::DeletionPolicy;
use tenantry_api::tenant::{Pool, TenantSpec};
use tenantry_api::{Outcome, Reason, keys};
use tenantry_minio::ServerInfo;

use crate::volumes::record::VolumeLayout;

/// The servers run on other data than was recorded.
pub struct Replacement {
    /// The value of the annotation that accepts it.
    id: String,
    pub description: String,
}

pub fn replacement(recorded: Option<&VolumeLayout>, info: &ServerInfo, pools: &[Pool]) -> Option<Replacement> {
    let (data, id) = (recorded?, &info.deployment_id);
    if let Some(old) = data.deployment_id.as_ref().filter(|old| *old != id) {
        let description = format!("the drives now hold deployment {id}, not {old}, and have none of its data");
        return Some(Replacement { id: id.clone(), description });
    }
    pools.iter().enumerate().find_map(|(index, pool)| {
        let id = info.pool_id(index).filter(|id| data.pool_ids.get(&pool.name).is_some_and(|old| old != id))?;
        let description = format!("the drives of pool {} were formatted anew, and have none of its objects", pool.name);
        Some(Replacement { id: id.into(), description })
    })
}

pub fn record(data: &mut VolumeLayout, info: &ServerInfo, pools: &[Pool]) {
    data.deployment_id = Some(info.deployment_id.clone());
    let ids =
        pools.iter().enumerate().filter_map(|(index, pool)| Some((pool.name.clone(), info.pool_id(index)?.into())));
    data.pool_ids.extend(ids);
}

impl Replacement {
    /// `answer` is the annotation. `new` counts once, or one that stayed in Git would accept every later loss.
    pub fn check(&self, spec: &TenantSpec, answer: Option<&str>, accepted_new: bool) -> Result<(), Outcome> {
        let throwaway = spec.deletion_policy == DeletionPolicy::Delete && spec.existing_data.is_none();
        if throwaway || answer == Some(&self.id) || (answer == Some(keys::ACCEPT_NEW) && !accepted_new) {
            return Ok(());
        }
        Err(Reason::DataMismatch.because(format!(
            "{}; restore the old volumes, or go on without that data by annotating the Tenant with {}={}",
            self.description,
            keys::ACCEPT_DEPLOYMENT,
            self.id
        )))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::tenant::fixtures::spec;

    fn info(deployment: &str, drive: &str, state: &str) -> ServerInfo {
        let drives = json!([{"state": state, "uuid": drive, "pool_index": 0, "set_index": 0, "disk_index": 0}]);
        serde_json::from_value(json!({"deploymentID": deployment, "servers": [{"drives": drives}]})).unwrap()
    }

    #[test]
    fn another_deployment_or_a_pool_formatted_anew_is_a_replacement() {
        let (mut data, pools) = (VolumeLayout::default(), spec(4, "").pools);
        assert!(replacement(Some(&data), &info("d1", "p1", "ok"), &pools).is_none());
        record(&mut data, &info("d1", "p1", "ok"), &pools);
        let cases = [
            (info("d1", "p1", "ok"), None),
            (info("d1", "", "offline"), None),
            (info("d2", "p2", "ok"), Some("d2")),
            (info("d1", "p2", "ok"), Some("p2")),
        ];
        for (info, expected) in cases {
            assert_eq!(replacement(Some(&data), &info, &pools).map(|it| it.id).as_deref(), expected);
        }
    }

    #[test]
    fn only_a_throwaway_tenant_or_an_answer_to_this_loss_accepts_it() {
        let loss = Replacement { id: "d2".into(), description: String::new() };
        let cases = [
            ("", None, false, false),
            ("", Some("d1"), false, false),
            ("", Some("d2"), true, true),
            ("", Some("new"), false, true),
            ("", Some("new"), true, false),
            ("deletionPolicy: Delete", None, false, true),
            ("deletionPolicy: Delete, existingData: {}", None, false, false),
        ];
        for (fields, answer, accepted_new, expected) in cases {
            assert_eq!(loss.check(&spec(1, fields), answer, accepted_new).is_ok(), expected, "{fields} {answer:?}");
        }
    }
}
