//! From the last release to the working tree, back by `helm rollback`, and forward again.

use std::collections::BTreeMap;

use xtask::paths::released;

use super::alone;
use crate::prelude::*;
use crate::self_service::self_service_spec;

const HARMFUL: &str =
    "lifecycle: [{id: tidy, prefix: tmp/, expireAfterDays: 7}, {id: forever, expireAfterDays: 999999}]";

/// Everything that must go on working, with the keys as they were at first.
struct Installation {
    env: Env,
    team: Env,
    /// Each with an object that it can read.
    clients: Vec<(S3, String)>,
}

impl Installation {
    async fn fill(env: &Env) -> Result<Self> {
        let team = env.sibling("team").await?;
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        let store = format!(
            "{{pools: [{{name: main, servers: 4, storage: {{size: 1Gi}}}}, {{name: more, volumesPerServer: 4, storage: {{size: 1Gi}}}}], \
             tls: {{generate: {{}}}}, kms: {{secretKeyRef: {{name: kms, key: key}}}}, monitoring: {{enabled: true}}, \
             notificationTargets: [{{name: hook, webhook: {{url: 'http://absent'}}}}], selfService: [{{namespaces: [{}]}}]}}",
            team.namespace
        );
        env.put(TENANT, &store).await?;
        env.put("Tenant/far", ONE).await?;
        let contents = [
            ("TenantBucket/copy", "{tenantRef: {name: far}, versioning: Enabled}"),
            ("TenantBucket/assets", "{versioning: Enabled, replication: [{id: r, bucketRef: {name: copy}}]}"),
            ("TenantBucket/sealed", "{encryption: {}, deletionPolicy: Delete}"),
            ("TenantPolicy/read", "{buckets: [{name: sealed, access: Read}]}"),
            ("TenantGroup/readers", "{policies: [read]}"),
            ("TenantUser/app", "{groups: [readers], buckets: [{name: assets, access: ReadWrite}]}"),
        ];
        for (object, spec) in contents {
            env.put(object, spec).await?;
        }
        team.put("TenantBucket/data", &self_service_spec(env, "")).await?;
        team.put("TenantUser/app", &self_service_spec(env, "buckets: [{name: data, access: ReadWrite}]")).await?;
        let mut all = Self { env: env.clone(), team, clients: Vec::new() };
        all.ready().await?;

        let (first, root) = (env.user("app").await?, env.root("store").await?);
        env.patch("TenantUser/app", "metadata: {annotations: {tenantry.dev/rotate: '1'}}").await?;
        env.event("KeyRotated", "works for 1h").await?;
        let paths = ["assets/key".into(), "sealed/key".into(), format!("{}--data/key", all.team.namespace)];
        for path in &paths {
            eventually("a write", async || root.put(path, "kept").await.map(|()| true)).await?;
        }
        all.clients = [first, env.user("app").await?, all.team.user("app").await?].into_iter().zip(paths).collect();
        all.clients.extend([(root, "sealed/key".into()), (env.root("far").await?, "copy/key".into())]);
        Ok(all)
    }

    async fn ready(&self) -> Result<()> {
        for env in [&self.env, &self.team] {
            env.kubectl("wait --for condition=Ready tenantry --all --timeout 6m").read().await?;
        }
        Ok(())
    }

    /// Returns once the operator that now runs has been through every resource, and everything works.
    async fn works(&self, round: &str) -> Result<()> {
        for (kind, count) in
            [("Tenant", 4.0), ("TenantBucket", 4.0), ("TenantUser", 2.0), ("TenantGroup", 1.0), ("TenantPolicy", 1.0)]
        {
            let series = format!("reconciles_total{{kind=\"{kind}\"}}");
            eventually(&series, async || Ok(operator::metric(&self.env, &series).await? >= count)).await?;
        }
        // An edit that restarts nothing. Its Ready would wait for any restart that this operator has in mind.
        self.env.edit(TENANT, &format!("url: 'https://{round}.example.com'")).await?;
        self.env.ready(TENANT).await?;
        self.ready().await?;
        for (client, path) in &self.clients {
            client.until_reads(path, "kept").await?;
        }
        self.clients[0].0.put(&format!("assets/{round}"), round).await?;
        self.env.root("far").await?.until_reads(&format!("copy/{round}"), round).await?;
        for reason in ["DriftRepaired", "Adopted", "BucketVanished", "Disabled"] {
            assert_eq!([self.env.events(reason).await?, self.team.events(reason).await?].concat(), [""; 0], "{round}");
        }
        Ok(())
    }

    /// Each child's UID, with a Secret's data. The state is the operator's to rewrite.
    async fn children(&self) -> Result<BTreeMap<String, Value>> {
        let mut children = BTreeMap::new();
        for env in [&self.env, &self.team] {
            for kind in ["Pod", "StatefulSet", "Secret", "Service", "PVC"] {
                for child in env.list(kind, "").await? {
                    let (meta, name) = (&child["metadata"], text(&child["metadata"]["name"]));
                    let data = if name.ends_with("-state") { &Value::Null } else { &child["data"] };
                    children.insert(
                        format!("{}/{kind}/{name}", env.namespace),
                        json!([meta["uid"], meta["deletionTimestamp"], data]),
                    );
                }
            }
        }
        Ok(children)
    }

    async fn still_has(&self, before: &BTreeMap<String, Value>) -> Result<()> {
        let now = self.children().await?;
        let changed: Vec<_> = before.iter().filter(|(name, was)| now.get(*name) != Some(was)).map(|it| it.0).collect();
        assert!(changed.is_empty(), "{changed:?} were replaced or changed");
        Ok(())
    }

    async fn reclaim_policies(&self) -> Result<Vec<Value>> {
        let ours = format!("tenantry.dev/namespace={}", self.env.namespace);
        let volumes = self.env.list("PersistentVolume", &ours).await?;
        Ok(volumes.iter().map(|volume| volume["spec"]["persistentVolumeReclaimPolicy"].clone()).collect())
    }
}

#[test]
fn the_last_release_upgrades_and_rolls_back_with_nothing_replaced_or_undone() {
    alone(async |env| {
        let old_image = operator::load(&released("debug/tenantry")).await?;
        operator::upgrade(&released("charts/tenantry"), &format!("--set {old_image}")).await?;
        let all = Installation::fill(env).await?;
        let (root, far) = (env.root("store").await?, env.root("far").await?);
        for bucket in ["harmful", "paused"] {
            env.declare(&format!("TenantBucket/{bucket}"), &format!("{{tenantRef: {{name: far}}, {HARMFUL}}}")).await?;
        }
        env.edit("TenantBucket/paused", "suspend: true").await?;
        all.works("released").await?;
        let before = all.children().await?;

        operator::reconfigure("").await?;
        env.says("TenantBucket/harmful", "InvalidSpec", "delete at once, so this rule is kept out").await?;
        for bucket in ["harmful", "paused"] {
            env.event("HarmfulRuleRemoved", &format!("\"forever\" (expires after 999999 days) from bucket {bucket}"))
                .await?;
            assert_eq!(Vec::from_iter(far.client.lifecycle(bucket).await?.into_iter().map(|rule| rule.id)), ["tidy"]);
            far.put(&format!("{bucket}/key"), "kept").await?;
            env.remove(&format!("TenantBucket/{bucket}")).await?;
        }
        all.works("upgraded").await?;
        all.still_has(&before).await?;
        assert_eq!(all.reclaim_policies().await?, ["Retain"; 8]);

        // The next full restart brings the new defaults along.
        let (pods, queue) = (env.pods("store").await?, "MINIO_NOTIFY_WEBHOOK_QUEUE_LIMIT_hook");
        assert_eq!(live_variable(&root, queue).await?, Value::Null);
        env.edit(TENANT, "env: [{name: MINIO_SITE_NAME, value: edited}]").await?;
        env.edit("TenantBucket/sealed", "quota: 1Gi").await?;
        env.restarted("store", &pods).await?;
        all.works("edited").await?;
        let (before, policies) = (all.children().await?, root.mc_all("admin policy ls t").await?.len());

        env.at(operator::NAMESPACE).helm("rollback tenantry --wait --force-conflicts").read().await?;
        operator::until_replaced().await?;
        for round in ["rolled-back", "upgraded-again"] {
            all.works(round).await?;
            let counted = env.get("TenantBucket/sealed").await?["status"]["observedValues"].is_number();
            assert_eq!(counted, round == "upgraded-again", "the CRDs follow the release");
            all.still_has(&before).await?;
            assert_eq!(
                [live_variable(&root, "MINIO_SITE_NAME").await?, live_variable(&root, queue).await?],
                ["edited", "10000"]
            );
            assert_eq!(
                (root.client.quota("sealed").await?, root.mc_all("admin policy ls t").await?.len()),
                (Some(1 << 30), policies)
            );
            assert_eq!(all.reclaim_policies().await?, ["Retain"; 8]);
            operator::reconfigure("").await?;
        }
        assert_eq!(far.get("harmful/key").await?, "kept");
        env.remove("TenantGroup/readers").await?;
        assert_eq!(root.client.group("readers").await?, None);
        Ok(())
    });
}
