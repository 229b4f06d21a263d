//! Replication between two Tenants, and to a remote endpoint.

use crate::prelude::*;

async fn two_tenants(env: &Env) -> Result<(S3, S3)> {
    env.put("Tenant/far", ONE).await?;
    let near = env.store("").await?;
    env.ready("Tenant/far").await?;
    Ok((near, env.root("far").await?))
}

#[test]
fn both_directions_copy_and_either_side_can_go() {
    scenario(async |env| {
        let (near, far) = two_tenants(env).await?;
        let rule = |to: &str| {
            format!(
                "deletionPolicy: Delete, replication: [{{id: r, bucketRef: {{name: {to}}}, prefix: in/, deletes: true, deleteMarkers: true}}]"
            )
        };
        env.declare("TenantBucket/there", "{tenantRef: {name: far}}").await?;
        env.put("TenantBucket/here", &format!("{{versioning: Enabled, {}}}", rule("there"))).await?;
        env.says("TenantBucket/here", "Rejected", "set versioning: Enabled on TenantBucket").await?;
        env.declare(
            "TenantBucket/there",
            &format!("{{tenantRef: {{name: far}}, versioning: Enabled, {}}}", rule("here")),
        )
        .await?;
        env.ready("TenantBucket/here").await?;

        for path in ["here/out/a", "here/in/a", "here/in/brief"] {
            near.put(path, "near").await?;
        }
        far.put("there/in/b", "far").await?;
        far.until_reads("there/in/brief", "near").await?;
        near.until_reads("here/in/b", "far").await?;
        near.delete("here/in/brief").await?;
        eventually("the delete marker", async || Ok(far.list("there").await? == ["in/a", "in/b"])).await?;
        let user = far.mc("admin user ls t").await?;
        let rights = far.client.policy(text(&user["policyName"])).await?.context("no policy")?.to_string();
        assert!(rights.contains(":::there/*") && !rights.contains(":*") && !rights.contains("admin:"), "{rights}");

        near.mc("replicate rm --all --force t/here").await?;
        nudge(env, "TenantBucket/here").await?;
        env.event("DriftRepaired", "replication").await?;
        env.remove("TenantBucket/here").await?;
        env.says("TenantBucket/there", "ReferenceNotReady", "here").await?;
        assert_eq!(far.list("there").await?, ["in/a", "in/b"]);
        assert_eq!([near.mc("admin user ls t").await?, far.mc("admin user ls t").await?], [Value::Null, Value::Null]);

        env.declare("TenantBucket/here", "{versioning: Enabled}").await?;
        env.ready("TenantBucket/there").await?;
        far.put("there/in/c", "far").await?;
        near.until_reads("here/in/c", "far").await?;
        env.remove("Tenant/far").await?;
        env.remove("TenantBucket/there").await?;
        assert_eq!((near.get("here/in/c").await?, near.mc("admin user ls t").await?), ("far".into(), Value::Null));
        Ok(())
    });
}

#[test]
fn a_remote_gets_existing_objects_and_rotated_credentials() {
    scenario(async |env| {
        let (near, far) = two_tenants(env).await?;
        env.declare("TenantBucket/there", "{tenantRef: {name: far}}").await?;
        env.declare("TenantUser/copier", "{tenantRef: {name: far}, policies: [readwrite]}").await?;
        env.declare("TenantBucket/here", "{versioning: Enabled}").await?;
        near.put("here/early", "1").await?;
        let remote = format!("{{url: '{}', bucket: there, secretName: copier-s3}}", far.endpoint);
        env.edit("TenantBucket/here", &format!("replication: [{{id: r, existingObjects: true, remote: {remote}}}]"))
            .await?;
        env.until("TenantBucket/here", "to explain", |it| {
            text(&condition(it, "Ready")["message"]).contains("keeps no versions")
        })
        .await?;
        env.edit("TenantBucket/there", "versioning: Enabled").await?;
        env.ready("TenantBucket/here").await?;
        far.until_reads("there/early", "1").await?;

        let old = env.user("copier").await?;
        env.patch(
            "TenantUser/copier",
            "{metadata: {annotations: {tenantry.dev/rotate: '1'}}, spec: {rotation: {overlap: 1s}}}",
        )
        .await?;
        old.until_key_works(false).await?;
        let copied = async || {
            near.put("here/late", "2").await?;
            Ok(far.get("there/late").await? == "2")
        };
        eventually("a copy under the new key", copied).await?;
        env.edit("TenantBucket/here", "replication: null, versioning: null").await?;
        env.ready("TenantBucket/here").await?;
        assert!(
            near.client.replication("here").await?.is_empty() && near.client.remote_targets("here").await?.is_empty()
        );
        Ok(())
    });
}

#[test]
fn a_source_that_goes_while_its_tenant_is_down_leaves_no_user_or_rule() {
    scenario(async |env| {
        let root = env.store("").await?;
        env.declare("TenantBucket/there", "{versioning: Enabled}").await?;
        let spec = "{versioning: Enabled, replication: [{id: r, bucketRef: {name: there}}]}";
        for bucket in ["TenantBucket/gone", "TenantBucket/back"] {
            env.declare(bucket, spec).await?;
        }
        env.edit(TENANT, "hibernate: true").await?;
        env.until(TENANT, "to stop serving", |it| condition(it, "Available")["status"] == "False").await?;
        for bucket in ["TenantBucket/gone", "TenantBucket/back"] {
            env.remove(bucket).await?;
        }
        env.put("TenantBucket/back", spec).await?;
        env.edit(TENANT, "hibernate: false").await?;
        env.ready(TENANT).await?;
        assert!(!env.get("Secret/store-state").await?["metadata"]["annotations"].to_string().contains("chore"));
        assert!(root.client.replication("gone").await?.is_empty());
        let copied = async || {
            root.put("back/key", "1").await?;
            Ok(root.get("there/key").await? == "1")
        };
        eventually("a copy from the bucket that came back", copied).await?;
        assert_eq!(root.mc_all("admin user ls t").await?.len(), 1);
        Ok(())
    });
}

#[test]
fn one_rule_ends_or_fails_without_stopping_another() {
    scenario(async |env| {
        let root = env.store("").await?;
        for bucket in ["TenantBucket/standby", "TenantBucket/offsite"] {
            env.declare(bucket, "{versioning: Enabled}").await?;
        }
        env.declare("TenantUser/copier", "{policies: [readwrite]}").await?;
        // Under a shorter name, MinIO takes the same Tenant for another.
        let remote = format!("{{url: 'http://store.{}:9000', bucket: offsite, secretName: copier-s3}}", env.namespace);
        let rules = format!("[{{id: near, bucketRef: {{name: standby}}}}, {{id: far, remote: {remote}}}]");
        let spec = format!("{{versioning: Enabled, replication: {rules}}}");
        let running = async || -> Result<Vec<String>> {
            Ok(root.client.replication("source").await?.into_iter().map(|rule| rule.id).collect())
        };
        env.declare("TenantBucket/source", &spec).await?;
        env.put("TenantBucket/source", &spec.replace("bucket: offsite", "bucket: typo")).await?;
        env.says("TenantBucket/source", "MinioError", "").await?;
        assert_eq!(running().await?, ["near"]);

        env.declare("TenantBucket/source", &spec).await?;
        env.remove("TenantBucket/source").await?;
        assert_eq!(running().await?, ["far"]);
        assert_eq!(root.client.remote_targets("source").await?.len(), 1);
        root.put("source/key", "1").await?;
        root.until_reads("offsite/key", "1").await?;

        env.declare("TenantBucket/source", &spec).await?;
        env.remove("TenantUser/copier").await?;
        env.remove("TenantBucket/source").await?;
        env.event("CleanupRefused", "stop the replication of bucket source").await?;
        undisturbed(env, &env.pods("store").await?).await
    });
}

#[test]
fn a_rule_moves_to_another_bucket_of_the_same_tenant_but_two_are_refused() {
    scenario(async |env| {
        let root = env.store("").await?;
        for bucket in ["TenantBucket/first", "TenantBucket/second"] {
            env.declare(bucket, "{versioning: Enabled}").await?;
        }
        let [first, second] = ["first", "second"].map(|to| format!("{{id: {to}, bucketRef: {{name: {to}}}}}"));
        env.declare("TenantBucket/source", &format!("{{versioning: Enabled, replication: [{first}]}}")).await?;
        env.edit("TenantBucket/source", &format!("replication: [{first}, {second}]")).await?;
        env.says("TenantBucket/source", "Rejected", "second destination at that address").await?;
        assert_eq!(env.events("ExistingObjectsSkipped").await?, [""; 0]);
        root.put("source/early", "1").await?;
        env.edit("TenantBucket/source", &format!("replication: [{second}]")).await?;
        env.event("ExistingObjectsSkipped", "rule second copies only new objects").await?;
        env.ready("TenantBucket/source").await?;
        root.put("source/key", "1").await?;
        root.until_reads("second/key", "1").await
    });
}
