//! Deletion always ends, and takes exactly what was asked.

use crate::prelude::*;

const STORE: &str = "tenants.tenantry.dev/store";

#[derive(Clone, Copy, Debug)]
enum Way {
    TenantFirst,
    ContentsFirst,
    Foreground,
    ServersCannotStart,
    ReplacedAtOnce,
}

const WAYS: [Way; 5] =
    [Way::TenantFirst, Way::ContentsFirst, Way::Foreground, Way::ServersCannotStart, Way::ReplacedAtOnce];

async fn full_stack(env: &Env, policy: &str) -> Result<S3> {
    env.put("TenantPolicy/read", "{buckets: [{name: assets, access: Read}]}").await?;
    env.put("TenantGroup/team", "{policies: [read]}").await?;
    env.stack(ONE, &format!("deletionPolicy: {policy}, tls: {{generate: {{}}}}, monitoring: {{enabled: true}}")).await
}

async fn tear_down(env: &Env, way: Way) -> Result<()> {
    let delete = async |what: &str| env.kubectl(&format!("delete --timeout 5m {what}")).read().await;
    match way {
        Way::TenantFirst => delete(STORE).await?,
        Way::ContentsFirst => delete("tenantusers,tenantgroups,tenantpolicies,tenantbuckets --all").await?,
        Way::Foreground => delete("tenantry --all --cascade=foreground").await?,
        Way::ServersCannotStart => {
            env.edit(TENANT, "pools: [{name: main, storage: {size: 1Gi}, nodeSelector: {nowhere: x}}]").await?;
            env.says(TENANT, "Restarting", "cannot be scheduled").await?;
            env.delete("TenantUser/app").await?;
            env.says("TenantUser/app", "Deleting", "Retain lets go").await?;
            String::new()
        }
        Way::ReplacedAtOnce => {
            let old = env.get(TENANT).await?;
            env.remove(TENANT).await?;
            env.apply(TENANT, json!({"spec": old["spec"]})).await?;
            let (new, kept) = (env.ready(TENANT).await?, old["spec"]["deletionPolicy"] == "Retain");
            assert_eq!(new["status"]["deploymentID"] == old["status"]["deploymentID"], kept);
            let works = async || Ok(env.user("app").await?.list("assets").await?.len() == usize::from(kept));
            eventually("the Tenant's resources to follow", works).await?;
            String::new()
        }
    };
    delete("tenantry --all").await.map(drop)
}

#[test]
fn delete_leaves_nothing_in_any_order() {
    scenario(async |env| {
        for way in WAYS {
            full_stack(env, "Delete").await?.put("assets/key", "1").await?;
            tear_down(env, way).await?;
            assert_eq!(env.names("PVC").await?, [""; 0], "{way:?}: the Tenant went before its claims");
            env.until_only(&[]).await.with_context(|| format!("{way:?}"))?;
        }
        Ok(())
    });
}

#[test]
fn retain_keeps_the_data_and_credentials_in_any_order() {
    scenario(async |env| {
        full_stack(env, "Retain").await?.put("assets/key", "kept").await?;
        assert!(env.get(TENANT).await?["metadata"]["finalizers"].is_null());
        let root = env.root("store").await?;
        for way in WAYS {
            tear_down(env, way).await?;
            env.until_only(&[
                "persistentvolume",
                "persistentvolumeclaim/data0-store-main-0",
                "secret/store-ca",
                "secret/store-root",
            ])
            .await?;
            assert_eq!(full_stack(env, "Retain").await?.get("assets/key").await?, "kept", "{way:?}");
            root.until_reads("assets/key", "kept").await?;
        }
        Ok(())
    });
}

#[test]
fn orphan_deletion_keeps_everything_under_both_policies() {
    scenario(async |env| {
        let app = full_stack(env, "Delete").await?;
        app.put("assets/key", "kept").await?;
        let pods = env.pods("store").await?;
        env.declare("TenantBucket/assets", "{deletionPolicy: Delete}").await?;
        env.kubectl("delete tenantusers,tenantbuckets --all --cascade=orphan").read().await?;
        for next in ["Retain", "Delete"] {
            env.kubectl(&format!("delete {STORE} --cascade=orphan")).read().await?;
            assert_eq!(app.get("assets/key").await?, "kept");
            full_stack(env, next).await?;
            undisturbed(env, &pods).await?;
        }
        tear_down(env, Way::TenantFirst).await?;
        env.until_only(&[]).await
    });
}

#[test]
fn a_namespace_goes_at_any_moment_under_both_policies() {
    scenario(async |env| {
        let mut doomed = Vec::new();
        for (index, policy) in ["Delete", "Retain"].into_iter().enumerate() {
            let (early, late) =
                (env.sibling(&format!("early{index}")).await?, env.sibling(&format!("late{index}")).await?);
            early.put("TenantBucket/assets", "{deletionPolicy: Delete}").await?;
            early.put_with(TENANT, FOUR, &format!("deletionPolicy: {policy}")).await?;
            early.exists("PVC/data0-store-main-0").await?;
            env.delete(&format!("Namespace/{}", early.namespace)).await?;
            full_stack(&late, policy).await?.put("assets/key", "1").await?;
            late.declare("TenantBucket/assets", "{deletionPolicy: DeleteIfEmpty}").await?;
            env.delete(&format!("Namespace/{}", late.namespace)).await?;
            doomed.extend([early, late]);
        }
        for each in &doomed {
            env.gone(&format!("Namespace/{}", each.namespace)).await?;
        }
        // Whether a Retain Tenant that never ran had its volumes protected yet is a matter of timing.
        for each in &doomed[..2] {
            each.until_only(&[]).await?;
        }
        doomed[3].until_only(&["persistentvolume"]).await?;
        Ok(())
    });
}

#[test]
fn a_deletion_that_waits_says_why_and_retain_lets_go() {
    scenario(async |env| {
        env.store("").await?;
        env.patch("PVC/data0-store-main-0", "metadata: {finalizers: [example.com/backup]}").await?;
        env.delete(TENANT).await?;
        env.says(TENANT, "Deleting", "example.com/backup").await?;
        env.gone("Pod/store-main-0").await?;
        env.delete("Service/store").await?;
        env.edit(TENANT, "region: eu-1").await?;
        env.says(TENANT, "Deleting", "deletionPolicy: Retain").await?;
        assert_eq!((env.find("Service/store").await?, env.find("StatefulSet/store-main").await?), (None, None));
        env.edit(TENANT, "deletionPolicy: Retain").await?;
        env.gone(TENANT).await?;
        env.patch("PVC/data0-store-main-0", "metadata: {finalizers: null}").await.map(drop)
    });
}

#[test]
fn a_removal_that_the_drive_refuses_is_not_taken_for_done() {
    scenario(async |env| {
        let (app, root) = (env.stack(ONE, "").await?, env.root("store").await?);
        env.declare("TenantGroup/team", "{}").await?;
        let chmod = async |mode: &str| {
            env.on_volume("data0-store-main-0", &format!("chmod -R {mode} /volume/data/.minio.sys/config/iam")).await
        };
        chmod("a-w").await?;
        for object in ["TenantUser/app", "TenantGroup/team"] {
            env.delete(object).await?;
            env.says(object, "MinioError", "check that its drives can be written").await?;
        }
        chmod("u+w").await?;
        tokio::try_join!(env.gone("TenantUser/app"), env.gone("TenantGroup/team"))?;
        assert_eq!(root.client.group("team").await?, None);
        app.until_key_works(false).await
    });
}
