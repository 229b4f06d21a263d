//! Bucket events reach a real receiver.

use crate::prelude::*;

#[test]
fn events_reach_a_receiver_and_its_outage_is_harmless() {
    scenario(async |env| {
        let script = "#!/bin/sh\n{ echo \"$HTTP_AUTHORIZATION\"; head -c \"${CONTENT_LENGTH:-0}\"; echo; } >&2\nprintf 'Content-Type: text/plain\\r\\n\\r\\n'\n";
        env.kubectl("apply -f examples/notifications.yaml").read().await?;
        env.apply("ConfigMap/receiver", json!({"data": {"events": script}})).await?;
        env.edit("Deployment/receiver", "replicas: 0").await?;
        let by_variables = "env: [{name: MINIO_NOTIFY_WEBHOOK_ENABLE_raw, value: 'on'}, \
            {name: MINIO_NOTIFY_WEBHOOK_ENDPOINT_raw, value: 'http://receiver:8080/cgi-bin/events'}]";
        env.edit("Tenant/media", by_variables).await?;
        env.ready("Tenant/media").await?;
        env.ready("TenantBucket/photos").await?;

        let (root, heard) = (env.root("media").await?, async || env.kubectl("logs deployment/receiver").read().await);
        // Queued on the drive, it outlasts the receiver's outage and the server's pod.
        root.put("photos/originals/early.jpg", "").await?;
        let pods = env.pods("media").await?;
        env.delete("Pod/media-main-0").await?;
        env.restarted("media", &pods).await?;
        env.edit("Deployment/receiver", "replicas: 1").await?;
        eventually("the queued event", async || Ok(heard().await?.contains("photos/originals/early.jpg"))).await?;
        let arrives = async |key: &str, text: &str| {
            let sent = async || {
                root.put("photos/originals/a.png", "").await?;
                root.put(&format!("photos/{key}"), "").await?;
                Ok(heard().await?.contains(text))
            };
            eventually(&format!("an event with {text}"), sent).await
        };
        arrives("originals/a.jpg", "photos/originals/a.jpg").await?;
        assert!(heard().await?.contains("Bearer sample-token-replace-me") && !heard().await?.contains("a.png"));
        env.put_secret("receiver-token", &[("token", "second-token")]).await?;
        arrives("originals/a.jpg", "Bearer second-token").await?;

        let rule = |target: &str| {
            format!("notifications: [{{target: '{target}', events: ['s3:ObjectCreated:*'], prefix: raw/}}]")
        };
        env.edit("TenantBucket/photos", &rule("absent")).await?;
        env.says("TenantBucket/photos", "ReferenceNotReady", "no target absent").await?;
        env.edit("TenantBucket/photos", &rule("raw:webhook")).await?;
        arrives("raw/b", "photos/raw/b").await?;
        root.mc("event rm --force t/photos").await?;
        nudge(env, "TenantBucket/photos").await?;
        env.event("DriftRepaired", "notifications").await?;
        env.edit("TenantBucket/photos", "notifications: null").await?;
        env.ready("TenantBucket/photos").await?;
        assert_eq!(root.mc("event ls t/photos").await?, Value::Null);
        Ok(())
    });
}
