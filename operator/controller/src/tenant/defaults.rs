//! Variables that the operator sets unless the user does. Pure.
//!
//! Peers compare their variables, so servers take up a later edition only when they all restart for another reason.

use tenantry_api::common::StringMap;
use tenantry_api::tenant::TenantSpec;

use super::environment::Environment;

/// For each webhook, on each server.
const QUEUED_EVENTS: u32 = 10_000;

/// Each adds to the one before. What a released edition gives must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::EnumIter)]
pub enum Defaults {
    None,
    WebhookQueues,
}

impl Defaults {
    pub const LATEST: Self = Self::WebhookQueues;

    pub fn variables(self, spec: &TenantSpec, environment: &Environment) -> StringMap {
        let mut variables = StringMap::new();
        if self >= Self::WebhookQueues {
            // On the first drive, so that it outlasts the pod, and in the one folder there that is never a bucket.
            let folder = format!("/export0/{}/.minio.sys/events", spec.sub_path).replace("//", "/");
            for id in environment.values.keys().filter_map(|name| name.strip_prefix("MINIO_NOTIFY_WEBHOOK_ENDPOINT")) {
                let [directory, limit] = ["DIR", "LIMIT"].map(|it| format!("MINIO_NOTIFY_WEBHOOK_QUEUE_{it}{id}"));
                if !environment.has(&directory) {
                    variables.extend([(directory, folder.clone()), (limit, QUEUED_EVENTS.to_string())]);
                }
            }
        }
        variables.retain(|name, _| !environment.has(name));
        variables
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tenant::fixtures::{revision, spec};

    #[test]
    fn every_webhook_gets_a_queue_unless_the_user_has_a_say() {
        let cases = [
            ("", vec![("DIR_a", "/export0/data/.minio.sys/events"), ("LIMIT_a", "10000")]),
            (
                "subPath: '', env: [{name: MINIO_NOTIFY_WEBHOOK_QUEUE_LIMIT_a, value: '5'}]",
                vec![("DIR_a", "/export0/.minio.sys/events")],
            ),
            ("env: [{name: MINIO_NOTIFY_WEBHOOK_QUEUE_DIR_a, value: ''}]", vec![]),
        ];
        for (more, expected) in cases {
            let inputs =
                revision(spec(1, &format!("notificationTargets: [{{name: a, webhook: {{url: 'http://a'}}}}], {more}")))
                    .inputs;
            let expected =
                expected.into_iter().map(|(name, value)| (format!("MINIO_NOTIFY_WEBHOOK_QUEUE_{name}"), value.into()));
            assert_eq!(Defaults::LATEST.variables(&inputs.spec, &inputs.environment), expected.collect());
        }
    }
}
