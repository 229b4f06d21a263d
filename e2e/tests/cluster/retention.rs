//! Under `Retain`, nothing short of deleting a claim or a volume loses data, and a loss is never taken in silence.

use crate::prelude::*;

const CLAIM: &str = "PVC/data0-store-main-0";

fn keyed(secret: &str, key: &str, more: &str) -> String {
    format!("deletionPolicy: Retain, kms: {{secretKeyRef: {{name: {secret}, key: {key}}}}}, {more}")
}

async fn volume(env: &Env) -> Result<String> {
    Ok(format!("PersistentVolume/{}", text(&env.get(CLAIM).await?["spec"]["volumeName"])))
}

async fn reclaim_policy(env: &Env, volume: &str) -> Result<Value> {
    Ok(env.get(volume).await?["spec"]["persistentVolumeReclaimPolicy"].take())
}

async fn recreate_namespace(env: &Env) -> Result<()> {
    env.remove(&format!("Namespace/{}", env.namespace)).await?;
    env.clone().created().await.map(drop)
}

#[test]
fn the_data_and_its_key_outlive_the_namespace() {
    scenario(async |env| {
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        let root = env.store(&keyed("kms", "key", "")).await?;
        env.declare("TenantBucket/sealed", "{encryption: {}}").await?;
        root.put("sealed/key", "kept").await?;
        let volume = volume(env).await?;
        assert_eq!(condition(&env.get(TENANT).await?, "VolumesProtected")["status"], "True");
        for (policy, expected) in [("Delete", "Delete"), ("Retain", "Retain")] {
            env.edit(TENANT, &format!("deletionPolicy: {policy}")).await?;
            env.ready(TENANT).await?;
            assert_eq!(reclaim_policy(env, &volume).await?, expected);
        }

        recreate_namespace(env).await?;
        env.put_with(TENANT, ONE, &keyed("kms", "key", "")).await?;
        let tenant = env.says(TENANT, "RetainedVolumesFound", "existingData").await?;
        assert!(text(&condition(&tenant, "Stalled")["message"]).contains("accept-deployment=new"));
        assert_eq!(env.names("PVC").await?, [""; 0]);

        // One way on, in a namespace that is then thrown away.
        env.put_with(TENANT, ONE, "deletionPolicy: Retain").await?;
        env.patch(TENANT, "metadata: {annotations: {tenantry.dev/accept-deployment: new}}").await?;
        env.ready(TENANT).await?;
        let empty = self::volume(env).await?;
        assert_eq!((env.root("store").await?.client.buckets().await?, empty == volume), (vec![], false));
        env.declare(TENANT, ONE).await?;
        recreate_namespace(env).await?;
        env.gone(&empty).await?;

        // The other.
        let existing = format!("existingData: {{}}, image: '{}'", image::minio(2025));
        env.put_with(TENANT, ONE, &keyed("kms", "key", &existing)).await?;
        env.says(TENANT, "SourceNotFound", "{name: store-retained-kms, key: MINIO_KMS_SECRET_KEY}").await?;
        let root = env.store(&keyed("store-retained-kms", "MINIO_KMS_SECRET_KEY", &existing)).await?;
        assert_eq!((root.get("sealed/key").await?, self::volume(env).await?), ("kept".into(), volume.clone()));

        // Deleting a claim is meant, with or without its Tenant.
        let (system, copies) = (env.at(operator::NAMESPACE), format!("tenantry.dev/namespace={}", env.namespace));
        assert_eq!(system.list("Secret", &copies).await?.len(), 1);
        env.remove(TENANT).await?;
        env.remove(CLAIM).await?;
        env.gone(&volume).await?;
        eventually("the key's copy to go", async || Ok(system.list("Secret", &copies).await?.is_empty())).await
    });
}

#[test]
fn the_key_outlives_its_release_and_a_wrong_one_at_a_takeover_binds_nothing() {
    scenario(async |env| {
        let wrong = KMS_KEY.replace("MDEy", "AAAA");
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        let root = env.store(&keyed("kms", "key", "")).await?;
        env.declare("TenantBucket/sealed", "{encryption: {}}").await?;
        root.put("sealed/key", "kept").await?;
        env.remove(TENANT).await?;
        env.remove("Secret/kms").await?;
        env.gone("Secret/store-state").await?;

        // As volumes that another operator wrote.
        env.patch(CLAIM, "metadata: {annotations: {tenantry.dev/record: null}}").await?;
        env.put_secret("kms", &[("key", &wrong)]).await?;
        env.put_with(
            TENANT,
            ONE,
            &keyed("kms", "key", &format!("existingData: {{}}, image: '{}'", image::minio(2025))),
        )
        .await?;
        stalls(env, "KMS key is missing or does not open it").await?;
        let kept = env.secret("store-retained-kms").await?;
        env.put_secret("kms", &[("key", &kept["MINIO_KMS_SECRET_KEY"])]).await?;
        env.ready(TENANT).await?;
        root.until_reads("sealed/key", "kept").await?;

        env.put_secret("kms", &[("key", &wrong)]).await?;
        env.says(TENANT, "UnsafeChange", "store-retained-kms").await?;
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        env.edit(TENANT, "deletionPolicy: Delete").await?;
        env.ready(TENANT).await?;
        env.kubectl("delete tenantry --all").read().await?;
        env.until_only(&["secret/kms"]).await
    });
}

/// The value of the annotation that the Tenant asks for.
async fn stalls(env: &Env, cause: &str) -> Result<String> {
    let tenant = env.says(TENANT, "DataMismatch", cause).await?;
    assert_eq!(
        [&condition(&tenant, "Stalled")["status"], &condition(&tenant, "Available")["status"]],
        ["True", "False"]
    );
    Ok(text(&condition(&tenant, "Ready")["message"]).rsplit('=').next().unwrap_or_default().into())
}

async fn accept(env: &Env, value: &str) -> Result<()> {
    env.patch(TENANT, &format!("metadata: {{annotations: {{tenantry.dev/accept-deployment: '{value}'}}}}")).await?;
    env.ready(TENANT).await.map(drop)
}

async fn replace_drives(env: &Env) -> Result<()> {
    env.kubectl("delete pvc,pods --all --wait=false").read().await.map(drop)
}

#[test]
fn blank_drives_stall_until_they_are_accepted() {
    scenario(async |env| {
        env.stack(ONE, "deletionPolicy: Retain").await?.put("assets/key", "lost").await?;
        let (root, first) = (env.root("store").await?, volume(env).await?);
        replace_drives(env).await?;
        stalls(env, "the drives now hold deployment").await?;
        nudge(env, "TenantBucket/assets").await?;
        env.says("TenantBucket/assets", "TenantUnavailable", "").await?;
        assert_eq!(root.client.buckets().await?, [""; 0]);
        accept(env, "new").await?;
        env.event("BucketVanished", "bucket assets").await?;
        env.gone(&first).await?;

        // Left in place, that answer does not cover the next loss.
        replace_drives(env).await?;
        let id = stalls(env, "the drives now hold deployment").await?;
        accept(env, &id).await?;
        assert_eq!(env.get(TENANT).await?["status"]["deploymentID"], id);
        Ok(())
    });
}

#[test]
fn a_volume_can_be_kept_through_the_deletion_of_its_claim() {
    scenario(async |env| {
        env.store("deletionPolicy: Retain").await?;
        let volume = volume(env).await?;
        env.patch(&volume, "metadata: {annotations: {tenantry.dev/protection: null}}").await?;
        nudge(env, TENANT).await?;
        eventually("the volume's own policy to be Retain", async || {
            let noted = env.get(&volume).await?["metadata"]["annotations"]["tenantry.dev/protection"].take();
            Ok(text(&noted).contains(r#""reclaimPolicy":"Retain""#))
        })
        .await?;
        env.remove(TENANT).await?;
        env.remove(CLAIM).await?;
        eventually("the protection to end", async || Ok(env.get(&volume).await?["metadata"]["labels"].is_null()))
            .await?;
        assert_eq!(reclaim_policy(env, &volume).await?, "Retain");
        env.patch(&volume, "spec: {persistentVolumeReclaimPolicy: Delete}").await?;
        env.gone(&volume).await
    });
}

#[test]
fn a_blank_second_pool_stalls_too() {
    scenario(async |env| {
        let pools = ["a", "b"].map(|name| format!("{{name: {name}, volumesPerServer: 2, storage: {{size: 1Gi}}}}"));
        env.store(&format!("deletionPolicy: Retain, pools: [{}]", pools.join(","))).await?;
        // MinIO formats a pool only when all servers start.
        env.kubectl("delete pvc -l tenantry.dev/pool=b --wait=false").read().await?;
        env.kubectl("delete pods --all --wait=false").read().await?;
        let id = stalls(env, "the drives of pool b were formatted anew").await?;
        accept(env, &id).await
    });
}
