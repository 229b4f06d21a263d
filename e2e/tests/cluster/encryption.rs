//! Encryption at rest, and the guard on its key.

use crate::prelude::*;

#[test]
fn the_volume_holds_no_plaintext_and_the_key_cannot_change() {
    scenario(async |env| {
        const KEYED: &str = "deletionPolicy: Retain, kms: {secretKeyRef: {name: kms, key: key}}";
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        let root = env.store(KEYED).await?;
        for (bucket, spec) in
            [("plain", "{}"), ("sealed", "{encryption: {}}"), ("named", "{encryption: {kmsKeyID: main}}")]
        {
            env.declare(&format!("TenantBucket/{bucket}"), spec).await?;
            root.put(&format!("{bucket}/key"), &format!("telltale-{bucket}")).await?;
        }
        let search = env.on_volume("data0-store-main-0", "grep -r -h -o 'telltale-[a-z]*' /volume").await?;
        assert!(
            search.contains("telltale-plain") && !search.contains("sealed") && !search.contains("named"),
            "{search}"
        );
        env.put("TenantBucket/named", "{encryption: {kmsKeyID: absent}}").await?;
        env.says("TenantBucket/named", "Rejected", "KeyNotFound").await?;
        env.declare("TenantBucket/named", "{}").await?;
        assert_eq!(root.client.encryption("named").await?, None);

        let pods = env.pods("store").await?;
        env.put_secret("kms", &[("key", &KMS_KEY.replace("MDEy", "AAAA"))]).await?;
        env.says(TENANT, "UnsafeChange", "KMS key").await?;
        env.put_with(TENANT, ONE, "deletionPolicy: Retain").await?;
        env.says(TENANT, "UnsafeChange", "KMS key").await?;
        assert_eq!((env.pods("store").await?, root.get("sealed/key").await?), (pods, "telltale-sealed".into()));

        env.remove(TENANT).await?;
        env.gone("Secret/store-state").await?;
        env.put_with(TENANT, ONE, KEYED).await?;
        env.says(TENANT, "UnsafeChange", "KMS key").await?;
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        env.ready(TENANT).await?;
        root.until_reads("sealed/key", "telltale-sealed").await
    });
}
