//! What is changed by hand is put back; adoption and conflicts.

use crate::prelude::*;

/// The checks share a Tenant. Adoption comes last, so that its Events cannot be taken for repairs.
#[test]
fn hand_changes_are_put_back_and_what_exists_is_adopted() {
    scenario(async |env| {
        hand_changes_are_put_back_unprompted(env).await.context("hand_changes_are_put_back_unprompted")?;
        what_exists_is_adopted_and_a_loser_takes_over(env)
            .await
            .context("what_exists_is_adopted_and_a_loser_takes_over")
    });
}

async fn hand_changes_are_put_back_unprompted(env: &Env) -> Result<()> {
    let app = env.stack(ONE, "").await?;
    let root = env.root("store").await?;
    env.declare("TenantBucket/sized", "{quota: 1Gi}").await?;
    env.declare("TenantBucket/paused", "{quota: 1Gi}").await?;
    env.edit("TenantBucket/paused", "suspend: true").await?;
    env.declare("TenantPolicy/read", "{buckets: [{name: sized, access: Read}]}").await?;
    env.declare("TenantGroup/team", "{policies: [read]}").await?;
    env.declare("TenantUser/member", "{groups: [team]}").await?;
    let document = root.client.policy("read").await?.as_ref().map(tenantry_api::policy::canonical);

    let wide = json!({"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::*"}]});
    root.client.put_policy("read", &wide).await?;
    let changes = [
        "rb --force t/assets",
        "quota set t/sized --size 5Gi",
        "quota set t/paused --size 5Gi",
        "admin user add t app by-hand-secret",
        "admin policy attach t consoleAdmin --user app",
        "admin group rm t team member",
        "admin group disable t team",
    ];
    for change in changes {
        root.mc(change).await?;
    }
    env.event("BucketVanished", "bucket assets was gone").await?;
    assert!(operator::metric(env, "buckets_vanished_total").await? >= 1.0);
    for what in ["quota", "the document", "the user's key", "-consoleAdmin", "+team", "the group's status"] {
        env.event("DriftRepaired", what).await?;
    }
    assert!(operator::metric(env, "drift_repairs_total{kind=\"TenantPolicy\"}").await? >= 1.0);
    app.put("assets/key", "1").await?;
    env.user("member").await?.list("sized").await?;
    assert_eq!(root.client.policy("read").await?.as_ref().map(tenantry_api::policy::canonical), document);
    assert_eq!([root.client.quota("sized").await?, root.client.quota("paused").await?], [Some(1 << 30), Some(5 << 30)]);
    Ok(())
}

async fn what_exists_is_adopted_and_a_loser_takes_over(env: &Env) -> Result<()> {
    let root = env.store("").await?;
    root.mc("admin user add t legacy legacy-secret").await?;
    let exported = "{metadata: {finalizers: [tenantry.dev/cleanup]}, spec: {tenantRef: {name: store}}}";
    env.apply("TenantUser/legacy", yaml(exported)?).await?;
    env.says("TenantUser/legacy", "AdoptionRefused", "").await?;
    env.remove("TenantUser/legacy").await?;
    env.put("TenantUser/legacy", "{}").await?;
    env.says("TenantUser/legacy", "AdoptionRefused", "credentials").await?;
    env.put_secret("legacy", &[("AWS_SECRET_ACCESS_KEY", "legacy-secret")]).await?;
    assert_eq!(
        env.declare("TenantUser/legacy", "{credentials: {secretName: legacy}}").await?["status"]["ownership"],
        "Adopted"
    );
    env.remove("TenantUser/legacy").await?;
    root.with_key("legacy", "legacy-secret")?.until_key_works(true).await?;

    env.declare("TenantBucket/holder", "{bucketName: shared, quota: 1Gi, deletionPolicy: Delete}").await?;
    root.put("shared/key", "kept").await?;
    for rival in ["TenantBucket/brief", "TenantBucket/heir"] {
        env.put(rival, "{bucketName: shared, quota: 2Gi, deletionPolicy: Delete}").await?;
        env.says(rival, "Conflict", "holder holds the name shared").await?;
    }
    env.remove("TenantBucket/brief").await?;
    assert_eq!(root.client.quota("shared").await?, Some(1 << 30));
    env.remove("TenantBucket/holder").await?;
    env.ready("TenantBucket/heir").await?;
    assert_eq!((root.client.quota("shared").await?, root.get("shared/key").await?), (Some(2 << 30), "kept".into()));
    Ok(())
}
