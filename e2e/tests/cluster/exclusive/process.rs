//! The operator as a process: leadership, rest, isolation and its own configuration.

use jiff::{SignedDuration, Timestamp};
use tenantry_e2e::harness::operator::Cut;

use super::alone;
use crate::prelude::*;

#[test]
fn a_cut_off_leader_stops_before_another_starts_and_a_clean_stop_hands_over() {
    alone(async |env| {
        let system = env.at(operator::NAMESPACE);
        operator::scale(env, 2).await?;
        let successor = async |old: &str| -> Result<String> {
            eventually("another leader", async || Ok(![old, ""].contains(&&*operator::leader(env).await?))).await?;
            operator::leader(env).await
        };
        let first = successor("").await?;
        let pod = system.get(&format!("Pod/{first}")).await?;
        let cut = Cut::new(text(&pod["status"]["podIP"]), "--dport 6443").await?;
        let second = successor(&first).await?;
        let began: Timestamp = text(&system.get("Lease/tenantry").await?["spec"]["acquireTime"]).parse()?;
        let exit = |pod: &Value| {
            let exits =
                ["lastState", "state"].map(|run| pod["status"]["containerStatuses"][0][run]["terminated"].clone());
            exits.into_iter().find(|exit| text(&exit["message"]).contains("lost the Lease"))
        };
        let pod = system.until(&format!("Pod/{first}"), "to give up", |pod| exit(pod).is_some()).await?;
        assert!(
            text(&exit(&pod).unwrap()["finishedAt"]).parse::<Timestamp>()? < began,
            "{second} began at {began}: {pod}"
        );
        drop(cut);

        operator::scale(env, 2).await?;
        let before = system.get("Lease/tenantry").await?["spec"].take();
        system.delete(&format!("Pod/{second}")).await?;
        let third = successor(&second).await?;
        let after = system.get("Lease/tenantry").await?["spec"].take();
        let term = SignedDuration::from_secs(before["leaseDurationSeconds"].as_i64().context("no duration")?);
        let expiry = text(&before["renewTime"]).parse::<Timestamp>()? + term;
        assert!(text(&after["acquireTime"]).parse::<Timestamp>()? < expiry, "{third} sat out {before}: {after}");
        env.put_with(TENANT, ONE, "suspend: true").await?;
        env.says(TENANT, "Suspended", "").await?;
        env.remove(TENANT).await?;

        operator::scale(env, 0).await?;
        assert_eq!(operator::leader(env).await?, "", "{third} did not free the Lease");
        Ok(())
    });
}

#[test]
fn new_chart_values_roll_only_the_operator_which_then_writes_nothing() {
    alone(async |env| {
        env.put_secret("kms", &[("key", KMS_KEY)]).await?;
        let more = "tls: {generate: {}}, monitoring: {enabled: true}, kms: {secretKeyRef: {name: kms, key: key}}, \
            notificationTargets: [{name: hook, webhook: {url: 'http://absent'}}]";
        env.stack(ONE, more).await?;
        let statement = "{Effect: Allow, Action: ['s3:PutObject', 's3:GetObject'], Resource: '*', Condition: {IpAddress: {'aws:SourceIp': 10.1.2.3/8}}}";
        env.declare("TenantPolicy/odd", &format!("{{document: {{Statement: [{statement}, {statement}]}}}}")).await?;
        env.declare("TenantGroup/team", "{policies: [odd, readonly], buckets: [{name: assets, access: Read}]}").await?;
        env.declare("TenantUser/member", "{groups: [team], disabled: true}").await?;
        let everything = "{versioning: Enabled, objectLock: {defaultRetention: {mode: Governance, days: 1}}, quota: 1.1Gi, \
            tags: {b: '1', a: '2'}, lifecycle: [{id: a, tags: {y: '1', x: '2'}, expireAfterDays: 1}], encryption: {}, \
            anonymous: [{access: ReadWrite, list: true}], notifications: [{target: hook, events: ['s3:ObjectRemoved:*', 's3:ObjectCreated:Put']}]}";
        env.declare("TenantBucket/everything", everything).await?;
        env.patch("TenantUser/app", "metadata: {annotations: {tenantry.dev/rotate: '1'}}").await?;
        env.event("KeyRotated", "").await?;
        env.ready(TENANT).await?;
        let stored =
            "cd /volume/data/.minio.sys; find config/iam buckets/*/.metadata.bin -type f | sort | xargs md5sum";
        let before = (env.pods("store").await?, env.on_volume("data0-store-main-0", stored).await?);
        let versions = async || {
            env.kubectl(
                "get tenantry,secrets,services,statefulsets,pvc -o jsonpath={.items[*].metadata.resourceVersion}",
            )
            .read()
            .await
        };
        // `reconciles_total` names no resource, so the next process must find no Tenant of an earlier test.
        let tenants = async || cmd("kubectl get tenants.tenantry.dev --all-namespaces -o name").read().await;
        eventually("earlier tests' Tenants to go", async || Ok(tenants().await?.lines().count() == 1)).await?;
        let (written, old) = (versions().await?, operator::pods(env).await?);

        operator::reconfigure(&format!("--set logLevel=debug,defaultTenantImage={}", image::minio(2024))).await?;
        assert_ne!(operator::pods(env).await?[0]["metadata"]["uid"], old[0]["metadata"]["uid"]);
        let reconciles =
            async |kind: &str| operator::metric(env, &format!("reconciles_total{{kind=\"{kind}\"}}")).await;
        let first = async || {
            Ok(reconciles("TenantUser").await? >= 2.0
                && reconciles("TenantBucket").await? >= 2.0
                && reconciles("TenantGroup").await? >= 1.0)
        };
        eventually("a reconcile of everything", first).await?;
        // A new process applies each child once, which changes nothing. The Tenant's first reconcile may still be at that.
        eventually("the Tenant's second reconcile", async || Ok(reconciles("Tenant").await? >= 2.0)).await?;
        let (mark, so_far) = (operator::audit_mark()?, reconciles("Tenant").await?);
        let log = operator::log(env).await?;
        eventually("another reconcile", async || Ok(reconciles("Tenant").await? > so_far)).await?;
        let mut calls = operator::calls_since(mark)?;
        calls.retain(|call| operator::is_write(call) && call.contains(&env.namespace));
        assert_eq!((calls, versions().await?), (vec![], written));
        assert_eq!((env.pods("store").await?, env.on_volume("data0-store-main-0", stored).await?), before);
        assert!(operator::metric(env, "certificate_expiry_timestamp_seconds").await? > 1e9);
        let lines = |log: &str| log.matches(&env.namespace).count();
        assert_eq!(lines(&operator::log(env).await?), lines(&log), "it logs at rest");

        let old = operator::pods(env).await?;
        operator::reconfigure("").await?;
        assert_ne!(operator::pods(env).await?[0]["metadata"]["uid"], old[0]["metadata"]["uid"]);
        undisturbed(env, &before.0).await?;
        Ok(())
    });
}

#[test]
fn an_unreachable_tenant_affects_no_other() {
    alone(async |env| {
        let other = env.sibling("other").await?;
        let (app, _) = tokio::try_join!(env.stack(ONE, ""), other.store(""))?;
        app.put("assets/key", "kept").await?;
        let server = env.get("Pod/store-main-0").await?["status"]["podIP"].take();
        let cut = Cut::new(&operator::address(env).await?, &format!("-d {}", text(&server))).await?;
        for number in 0..40 {
            env.put(&format!("TenantBucket/item-{number}"), "{}").await?;
        }
        env.edit("TenantBucket/assets", "deletionPolicy: Delete").await?;
        other.declare("TenantBucket/assets", "{}").await?;
        env.says("TenantBucket/item-39", "TenantUnavailable", "").await?;
        assert!(operator::metric(env, "resources_not_ready{kind=\"TenantBucket\"}").await? >= 1.0);
        other.put("TenantBucket/rival", "{bucketName: assets}").await?;
        let conflicts = "reconcile_errors_total{kind=\"TenantBucket\",reason=\"Conflict\"}";
        eventually("a counted error", async || Ok(operator::metric(env, conflicts).await? >= 1.0)).await?;
        assert!(operator::metric(env, "reconcile_duration_seconds_sum").await? > 0.0);

        drop(cut);
        env.kubectl("wait --for condition=Ready tenantry --all --timeout 5m").read().await?;
        assert_eq!((app.get("assets/key").await?, env.events("DriftRepaired").await?), ("kept".into(), vec![]));
        Ok(())
    });
}

#[test]
fn the_metrics_endpoint_follows_its_tls_files() {
    alone(async |env| {
        let (system, ca, names) = (env.at(operator::NAMESPACE), Ca::new()?, ["metrics.test".to_owned()]);
        let (clients, later_clients) = (Ca::new()?, Ca::new()?);
        let first = ca.put(&system, "metrics", &names, 2090).await?;
        system.put_secret("clients", &[("ca", &clients.pem)]).await?;
        let values = "--set metrics.tls.secretName=metrics,metrics.tls.clientCA.secretKeyRef.name=clients,metrics.tls.clientCA.secretKeyRef.key=ca";
        operator::reconfigure(values).await?;
        let (address, pod) = (format!("{}:8080", operator::address(env).await?), operator::pods(env).await?.remove(0));
        let url = "https://metrics.test:8080/metrics";
        let scraper = |issuer: &Ca| -> Result<reqwest::ClientBuilder> {
            let (own, key) = issuer.issue(&["scraper".into()], 2090)?;
            let client = http(&ca.pem)?.resolve("metrics.test", address.parse()?);
            Ok(client.identity(reqwest::Identity::from_pem((own + &key).as_bytes())?))
        };
        let scrape = async |issuer: &Ca, version, certificate: &str| {
            serves(scraper(issuer)?.tls_version_max(version), url, certificate).await
        };
        let (old, new) = (reqwest::tls::Version::TLS_1_2, reqwest::tls::Version::TLS_1_3);
        assert!(scrape(&clients, old, &first).await? && scrape(&later_clients, new, &first).await.is_err());
        let persistent = scraper(&clients)?.pool_idle_timeout(None).build()?;
        assert!(persistent.get(url).send().await?.text().await?.contains("tenantry_"));

        system.patch("Secret/metrics", "stringData: {tls.crt: broken}").await?;
        eventually("a report", async || Ok(operator::log(env).await?.contains("keeps its TLS settings"))).await?;
        assert!(scrape(&clients, old, &first).await?);

        let second = ca.put(&system, "metrics", &names, 2091).await?;
        system.put_secret("clients", &[("ca", &later_clients.pem)]).await?;
        operator::reconfigure(&format!("{values} --set-string metrics.tls.minVersion=1.3")).await?;
        let applied = async || {
            Ok(scrape(&later_clients, new, &second).await? && scrape(&later_clients, old, &second).await.is_err())
        };
        eventually("the new files", applied).await?;
        eventually("the old client CA to be refused", async || Ok(scrape(&clients, new, &second).await.is_err()))
            .await?;
        assert!(persistent.get(url).send().await.is_err(), "a connection has outlasted its client CA");
        let now = operator::pods(env).await?.remove(0);
        assert_eq!(
            [&now["metadata"]["uid"], &now["status"]["containerStatuses"][0]["restartCount"]],
            [&pod["metadata"]["uid"], &json!(0)]
        );
        Ok(())
    });
}
