//! What a bucket's resource leaves to do when it goes. That must not hold the resource up, so a chore that cannot be
//! done now is noted on the Tenant's state Secret, and the Tenant's own pass does it later.

use k8s_openapi::api::core::v1::Secret;
use kube::Api;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tenantry_api::{Reason, TenantBucket, keys};
use tenantry_minio::{Client, PUT_REPLICATION};

use super::Content;
use super::bucket::{removal, replication};
use super::driver::find_tenant;
use super::site::connect;
use crate::runtime::children::{annotation, owner_mark};
use crate::runtime::connection::Reach;
use crate::runtime::error::{Result, caught, failed_to};
use crate::runtime::hash::short_digest;
use crate::runtime::managed::{Key, Kind};
use crate::runtime::pass::{Pass, Severity};
use crate::runtime::topics::Topic;

const ANNOTATION_PREFIX: &str = "tenantry.dev/chore-";

/// Each names a user or a bucket. Stored as JSON.
#[derive(Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "camelCase")]
pub enum Chore {
    /// With the policy of the same name.
    #[strum(to_string = "remove user {0}")]
    RemoveUser(String),
    #[strum(to_string = "stop the replication of bucket {0}")]
    StopReplication(String),
    #[strum(to_string = "stop the notifications of bucket {0}")]
    StopNotifications(String),
    #[strum(to_string = "end anonymous access to bucket {0}")]
    EndAnonymousAccess(String),
    /// Waits until every drive is online.
    #[strum(to_string = "remove bucket {0} from the drives that missed its deletion")]
    RemoveRemnant(String),
}

impl Chore {
    pub async fn run(&self, client: &Client) -> tenantry_minio::Result<()> {
        match self {
            Self::RemoveUser(user) => {
                client.remove_user(user).await?;
                client.remove_policy(user).await
            }
            Self::StopReplication(bucket) | Self::StopNotifications(bucket) | Self::EndAnonymousAccess(bucket)
                if !client.bucket_exists(bucket).await? =>
            {
                Ok(())
            }
            Self::StopReplication(bucket) => replication::stop_own_rules(client, bucket).await,
            Self::StopNotifications(bucket) => client.set_notifications(bucket, &Default::default()).await,
            Self::EndAnonymousAccess(bucket) => client.set_bucket_policy(bucket, None).await,
            Self::RemoveRemnant(bucket) => removal::remove_remnant(client, bucket).await,
        }
    }

    /// Whether `bucket` has taken over what this would remove from `tenant`. An interruption would skip objects.
    /// Nothing excuses the other chores, since a guest can declare what it is not granted.
    fn is_overtaken_by(&self, bucket: &TenantBucket, tenant: &Key) -> bool {
        bucket.metadata.deletion_timestamp.is_none()
            && match self {
                Self::RemoveUser(user) => {
                    bucket.status.as_ref().is_some_and(|status| status.replicates_to.contains(&tenant.to_string()))
                        && replication::user_name(bucket) == *user
                }
                Self::StopReplication(name) => {
                    bucket.spec.replication.is_some()
                        && bucket.tenant_key() == *tenant
                        && bucket.claimed_name().as_ref() == Some(name)
                }
                Self::RemoveRemnant(name) => {
                    bucket.tenant_key() == *tenant && bucket.claimed_name().as_ref() == Some(name)
                }
                Self::StopNotifications(_) | Self::EndAnonymousAccess(_) => false,
            }
    }

    /// Does nothing in a Tenant that is gone or going.
    pub async fn run_or_leave(&self, pass: &mut Pass, tenant: &Key) -> Result<()> {
        if find_tenant(pass, tenant).is_err() {
            return Ok(());
        }
        if let Ok(connection) = caught(connect(pass, tenant))?
            && self.run(&connection.client).await.is_ok()
            && connection.unsteady_until(pass.now).is_none()
        {
            return Ok(());
        }
        self.leave(pass, tenant).await
    }

    pub async fn leave(&self, pass: &Pass, tenant: &Key) -> Result<()> {
        let secret = tenant.beside(&format!("{}-state", tenant.name));
        let state = Api::<Secret>::namespaced(pass.context.client.clone(), &secret.namespace);
        let state = state.get_metadata_opt(&secret.name).await.map_err(failed_to(format!("read Secret {secret}")))?;
        let owner = owner_mark(Kind::Tenant, tenant);
        if let Some(state) = state.filter(|state| annotation(&state.metadata, keys::OWNER) == Some(&owner)) {
            let note = json!(self).to_string();
            let key = format!("{ANNOTATION_PREFIX}{}", short_digest(&note, 16));
            pass.annotate::<Secret>(&state.metadata, &key, Some(&note)).await?;
        }
        Ok(())
    }
}

/// Part of a Tenant's pass. Keeps `state` up to date.
pub async fn run_left(pass: &mut Pass, state: &mut ObjectMeta) -> Result<()> {
    let Reach::Up(connection) = pass.context.connections.get(pass.key()) else { return Ok(()) };
    let mut outcome = Ok(());
    for (key, chore) in left(state) {
        if let Some(time) = connection.unsteady_until(pass.now) {
            pass.again_at(time);
            break;
        }
        if matches!(chore, Chore::RemoveRemnant(_)) && connection.lacks_drive {
            continue;
        }
        if !pass.context.stores.buckets.state().iter().any(|bucket| chore.is_overtaken_by(bucket, pass.key())) {
            if let Chore::RemoveRemnant(bucket) = &chore
                && connection.client.bucket_exists(bucket).await?
            {
                let note = format!(
                    "bucket {bucket} was deleted while a drive was offline, and exists again, so it is left alone; \
                     if nobody made it again, MinIO brought it back, and it must be deleted by hand"
                );
                pass.event(Severity::Warning, "CleanupRefused", note).await;
            }
            match chore.run(&connection.client).await {
                // A resource that has come for the same bucket meanwhile puts back what it declares.
                Ok(()) => pass.context.topics.publish(Topic::Connection(pass.key())),
                // A remote that is gone for good must not keep the Tenant from being Ready.
                Err(error) if error.is_permanent() || error.operation() == PUT_REPLICATION => {
                    let note = format!("cannot {chore} for a deleted TenantBucket: {error}; do that by hand");
                    pass.event(Severity::Warning, "CleanupRefused", note).await;
                }
                Err(error) => {
                    let message = format!("cannot {chore} for a deleted TenantBucket, and will retry: {error}");
                    outcome = Err(Reason::MinioError.because(message).into());
                    continue;
                }
            }
        }
        *state = pass.annotate::<Secret>(state, &key, None).await?;
    }
    outcome
}

/// A chore that only a later version knows is left for it.
fn left(state: &ObjectMeta) -> Vec<(String, Chore)> {
    let notes = state.annotations.iter().flatten().filter(|(key, _)| key.starts_with(ANNOTATION_PREFIX));
    notes.filter_map(|(key, note)| Some((key.clone(), serde_json::from_str(note).ok()?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stored_chores_are_read_and_others_left_alone() {
        let state = json!({"annotations": {
            "tenantry.dev/chore-1": r#"{"removeUser":"a"}"#,
            "tenantry.dev/chore-2": r#"{"stopReplication":"b"}"#,
            "tenantry.dev/chore-3": r#"{"stopNotifications":"c"}"#,
            "tenantry.dev/chore-4": r#"{"endAnonymousAccess":"d"}"#,
            "tenantry.dev/chore-5": r#"{"somethingNewer":"e"}"#,
            "tenantry.dev/chore-6": r#"{"removeRemnant":"g"}"#,
            "example.com/note": r#"{"removeUser":"f"}"#,
        }});
        let chores: Vec<_> =
            left(&serde_json::from_value(state).unwrap()).into_iter().map(|(_, chore)| chore).collect();
        let expected = [
            Chore::RemoveUser("a".into()),
            Chore::StopReplication("b".into()),
            Chore::StopNotifications("c".into()),
            Chore::EndAnonymousAccess("d".into()),
            Chore::RemoveRemnant("g".into()),
        ];
        assert_eq!(chores, expected);
    }

    #[test]
    fn only_a_live_resource_that_replicates_overtakes_a_chore() {
        let mut bucket: TenantBucket = serde_json::from_value(json!({
            "metadata": {"name": "logs", "namespace": "n"},
            "spec": {"tenantRef": {"name": "near"}, "replication": [], "anonymous": []},
            "status": {"replicatesTo": ["n/far"]},
        }))
        .unwrap();
        let cases = [
            (Chore::StopReplication("logs".into()), "near", true),
            (Chore::StopReplication("logs".into()), "far", false),
            (Chore::StopReplication("other".into()), "near", false),
            (Chore::RemoveUser(replication::user_name(&bucket)), "far", true),
            (Chore::RemoveUser(replication::user_name(&bucket)), "near", false),
            (Chore::RemoveRemnant("logs".into()), "near", true),
            (Chore::RemoveRemnant("logs".into()), "far", false),
            (Chore::EndAnonymousAccess("logs".into()), "near", false),
        ];
        for (chore, tenant, expected) in &cases {
            assert_eq!(chore.is_overtaken_by(&bucket, &Key::new("n", tenant)), *expected, "{chore} in {tenant}");
        }
        bucket.metadata.deletion_timestamp = Some(jiff::Timestamp::now().into());
        assert!(!cases.iter().any(|(chore, tenant, _)| chore.is_overtaken_by(&bucket, &Key::new("n", tenant))));
    }
}
