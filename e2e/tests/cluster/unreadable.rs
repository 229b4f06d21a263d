//! A resource with a value that the API server takes and the operator cannot decode.

use crate::prelude::*;

/// Too large for the operator's type, as a value that only a later version knows would be.
const ODD: u64 = 1 << 40;

pub async fn set_status(env: &Env, object: &str, status: Value) -> Result<()> {
    let patch = env.kubectl(&format!("patch {object} --subresource status --type merge -p"));
    patch.arg(json!({"status": status}).to_string()).read().await.map(drop)
}

#[test]
fn what_depends_on_an_unreadable_resource_goes_on() {
    scenario(async |env| {
        let app = env.stack(ONE, "").await?;
        app.put("assets/key", "kept").await?;
        let tenant = "tenants.tenantry.dev/store";
        set_status(env, tenant, json!({"capacity": {"total": "1", "usedPercent": 999}})).await?;
        set_status(env, "tenantbucket/assets", json!({"observedValues": -1})).await?;
        let unreadable = env.says(TENANT, "InvalidSpec", "cannot read this resource: status.capacity").await?;
        assert_eq!(unreadable["status"]["capacity"]["usedPercent"], 999);
        env.says("TenantBucket/assets", "InvalidSpec", "cannot read this resource: status").await?;

        env.put("TenantBucket/rival", "{bucketName: assets, deletionPolicy: Delete}").await?;
        env.says("TenantBucket/rival", "Conflict", "/assets holds the name").await?;
        env.declare("TenantUser/reader", "{buckets: [{name: assets, access: Read}]}").await?;
        assert_eq!(env.user("reader").await?.get("assets/key").await?, "kept");
        env.remove("TenantBucket/rival").await?;
        env.remove("TenantUser/reader").await?;
        assert_eq!(env.root("store").await?.client.user("reader").await?, None);

        assert_eq!(env.get("TenantBucket/assets").await?["status"]["observedValues"], -1);

        env.edit("StatefulSet/store-main", "replicas: 0").await?;
        env.until(TENANT, "to be unavailable", |it| condition(it, "Available")["status"] == "False").await?;

        set_status(env, tenant, json!({"capacity": null})).await?;
        set_status(env, "tenantbucket/assets", json!({"observedValues": null})).await?;
        env.kubectl("wait --for condition=Ready tenantry --all --timeout 2m").read().await?;
        app.until_reads("assets/key", "kept").await
    });
}

#[test]
fn a_self_service_user_follows_its_grant_while_unreadable_and_outlasts_an_unreadable_grant() {
    scenario(async |env| {
        let team = env.sibling("a").await?;
        let grant = format!("selfService: [{{namespaces: [{}], limits: {{anonymousAccess: true}}}}]", team.namespace);
        let (root, bucket) = (env.store(&grant).await?, format!("{}--site", team.namespace));
        let spec =
            format!("{{tenantRef: {{name: store, namespace: {}}}, anonymous: [{{access: Read}}]}}", env.namespace);
        team.declare("TenantBucket/site", &spec).await?;
        env.edit(TENANT, &grant.replace("limits: {", &format!("limits: {{users: {ODD}, "))).await?;
        team.says("TenantBucket/site", "TenantUnavailable", "cannot read Tenant").await?;
        env.edit(TENANT, &grant).await?;
        team.ready("TenantBucket/site").await?;
        assert_eq!(team.events("Withdrawn").await?, [""; 0]);

        set_status(&team, "tenantbucket/site", json!({"observedValues": -1})).await?;
        team.says("TenantBucket/site", "InvalidSpec", "cannot read this resource").await?;
        assert!(root.client.bucket_policy(&bucket).await?.is_some());

        env.edit(TENANT, "selfService: null").await?;
        eventually("anonymous access to end", async || Ok(root.client.bucket_policy(&bucket).await?.is_none())).await?;
        set_status(&team, "tenantbucket/site", json!({"observedValues": null})).await?;
        team.remove("TenantBucket/site").await
    });
}

#[test]
fn damaged_state_stalls_the_tenant_and_changes_nothing() {
    scenario(async |env| {
        let app = env.stack(ONE, "").await?;
        let (pods, good) = (env.pods("store").await?, env.secret("store-state").await?["state.json"].clone());
        let store = async |text: &str| {
            env.patch("Secret/store-state", &json!({"stringData": {"state.json": text}}).to_string()).await
        };
        let mut template = yaml(&good)?;
        template["current"]["templates"]["main"] = json!("hunter2");
        let cases = [
            (good.replace("\"deletionPolicy\":\"Delete\"", "\"deletionPolicy\":\"hunter2\""), "spec.deletionPolicy"),
            (template.to_string(), "the pod template of pool main"),
            (good[..40].to_owned(), "the JSON"),
        ];
        for (damaged, place) in cases {
            store(&damaged).await?;
            let tenant = env.says(TENANT, "StateUnreadable", place).await?;
            assert!(condition(&tenant, "Stalled")["status"] == "True" && !tenant.to_string().contains("hunter2"));
            assert_eq!(env.secret("store-state").await?["state.json"], damaged);
            app.put("assets/key", "1").await?;
        }
        store(&good).await?;
        undisturbed(env, &pods).await
    });
}
