//! The ways to install and to remove the operator.

use super::alone;
use crate::prelude::*;

#[test]
fn with_watch_namespaces_it_runs_on_roles_alone() {
    alone(async |env| {
        let (guest, outside) = (env.sibling("guest").await?, env.sibling("outside").await?);
        operator::reconfigure(&format!("--set watchNamespaces={{{},{}}}", env.namespace, guest.namespace)).await?;
        assert_eq!(
            cmd("kubectl get clusterroles,clusterrolebindings -o name -l app.kubernetes.io/name=tenantry")
                .read()
                .await?,
            ""
        );
        let mark = operator::audit_mark()?;
        outside.put(TENANT, ONE).await?;
        env.stack(ONE, "monitoring: {enabled: true}, selfService: [{namespaceSelector: {}}]")
            .await?
            .put("assets/key", "1")
            .await?;
        guest
            .declare("TenantUser/app", &format!("{{tenantRef: {{name: store, namespace: {}}}}}", env.namespace))
            .await?;
        guest.remove("TenantUser/app").await?;
        env.kubectl("delete tenantry --all").read().await?;
        env.until_only(&["role.rbac.authorization.k8s.io/tenantry", "rolebinding.rbac.authorization.k8s.io/tenantry"])
            .await?;
        let (forbidden, allowed): (Vec<_>, Vec<_>) =
            operator::calls_since(mark)?.into_iter().partition(|call| call.ends_with(" 403"));
        assert!(forbidden.is_empty() && !allowed.is_empty(), "{forbidden:?}");
        assert_eq!(outside.get(TENANT).await?["status"]["observedGeneration"], -1);

        env.remove(&format!("Namespace/{}", guest.namespace)).await?;
        operator::kill(env).await?;
        env.put("TenantBucket/later", "{}").await?;
        env.says("TenantBucket/later", "TenantNotFound", "").await?;
        operator::reconfigure("").await
    });
}

#[test]
fn a_guest_is_locked_out_only_while_its_namespace_lacks_the_role() {
    alone(async |env| {
        let guest = env.sibling("guest").await?;
        let values = format!("--set watchNamespaces={{{},{}}}", env.namespace, guest.namespace);
        operator::reconfigure(&values).await?;
        env.store(&format!("selfService: [{{namespaces: [{}]}}]", guest.namespace)).await?;
        let spec = format!("{{tenantRef: {{name: store, namespace: {}}}}}", env.namespace);
        guest.declare("TenantUser/app", &spec).await?;
        let app = guest.user("app").await?;

        guest.kubectl("delete rolebinding tenantry").read().await?;
        operator::kill(env).await?;
        env.event("Disabled", &format!("may not read namespace {}", guest.namespace)).await?;
        app.until_key_works(false).await?;
        operator::reconfigure(&values).await?;
        app.until_key_works(true).await?;
        guest.remove("TenantUser/app").await?;
        operator::reconfigure("").await
    });
}

#[test]
fn tenants_survive_an_uninstall_and_the_plain_manifest_and_packages_work() {
    alone(async |env| {
        let (system, folder) = (env.at(operator::NAMESPACE), Scratch::new()?);
        let app = env.stack(ONE, "").await?;
        let (pods, image) =
            (env.pods("store").await?, operator::pods(env).await?[0]["spec"]["containers"][0]["image"].take());
        system.helm("uninstall tenantry --wait").read().await?;
        app.put("assets/key", "kept").await?;

        cmd("cp -r deploy").arg(folder.path("")).read().await?;
        let pin = format!("cd \"$0\" && kustomize edit set image tenantry={} && kubectl apply -k .", text(&image));
        cmd("sh -c").arg(pin).arg(folder.path("deploy")).read().await?;
        env.declare("TenantBucket/plain", "{}").await?;
        assert_eq!(
            operator::pods(env).await?[0]["spec"]["containers"][0]["args"][1],
            format!("--operator-image={}", text(&image))
        );
        let objects = "deployments,services,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings";
        system.kubectl("delete deployment tenantry --cascade=foreground").read().await?;
        system.kubectl(&format!("delete {objects} -l app.kubernetes.io/name=tenantry")).read().await?;

        // An older schema, which the chart must bring up to date.
        let older =
            r#"[{"op": "remove", "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/quota"}]"#;
        cmd("kubectl patch crd tenantbuckets.tenantry.dev --type json -p").arg(older).read().await?;
        cmd("helm package charts/tenantry charts/tenant -d").arg(folder.path("")).read().await?;
        let package = |name: &str| folder.path(&format!("{name}-{}.tgz", env!("CARGO_PKG_VERSION")));
        system
            .helm(&format!("install --wait --force-conflicts --set {} tenantry", operator::values()?))
            .arg(package("tenantry"))
            .read()
            .await?;
        let values = "tenant.deletionPolicy=Delete,buckets.packaged.quota=1Gi,users.packaged.buckets[0].name=packaged,users.packaged.buckets[0].access=Write";
        env.helm(&format!("install --wait --set {values} packaged")).arg(package("tenant")).read().await?;
        env.user("packaged").await?.put("packaged/key", "1").await?;
        undisturbed(env, &pods).await?;
        app.until_reads("assets/key", "kept").await
    });
}

#[test]
fn another_cluster_domain_reaches_servers_certificates_and_secrets() {
    alone(async |env| {
        env.stack(FOUR, "tls: {generate: {}}").await?.put("assets/key", "kept").await?;
        env.edit(TENANT, "rollbackAfter: 10s").await?;
        operator::reconfigure("--set clusterDomain=typo.test").await?;
        env.says(TENANT, "RolledBack", "the cluster domain").await?;
        env.edit(TENANT, "rollbackAfter: 2m").await?;
        env.available(TENANT).await?;

        let (pods, domain) = (env.pods("store").await?, tenantry_e2e::cluster::OTHER_DOMAIN);
        operator::reconfigure(&format!("--set clusterDomain={domain}")).await?;
        env.restarted("store", &pods).await?;
        assert!(env.get("Pod/store-main-0").await?["spec"]["containers"][0]["args"].to_string().contains(domain));
        eventually("the new address", async || Ok(env.user("app").await?.endpoint.contains(domain))).await?;
        env.user("app").await?.until_reads("assets/key", "kept").await
    });
}
