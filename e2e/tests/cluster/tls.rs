//! Generated and given certificates.

use crate::prelude::*;

/// A client that reaches the Tenant's Service under a public name.
async fn as_public(env: &Env, ca: &str) -> Result<reqwest::ClientBuilder> {
    let address = format!("{}:9000", text(&env.get("Service/store").await?["spec"]["clusterIP"]));
    Ok(http(ca)?.resolve("s3.example.com", address.parse()?))
}

const PUBLIC: &str = "https://s3.example.com:9000/minio/health/live";

#[test]
fn generated_tls_is_turned_on_reissued_rolled_over_and_turned_off() {
    scenario(async |env| {
        env.stack(FOUR, "").await?;
        let writer = writer(env).await?;
        let anchors = async |count: usize| {
            let trusts = async || Ok(env.user("app").await?.ca.matches("BEGIN").count() == count);
            eventually(&format!("{count} CAs in the connection Secret"), trusts).await?;
            env.user("app").await
        };
        env.edit(TENANT, "tls: {generate: {caOverlap: 1h}}").await?;
        let first = anchors(1).await?;
        assert!(
            first.endpoint.starts_with("https://")
                && env.ready(TENANT).await?["status"]["certificateExpiry"].is_string()
        );

        let pods = env.pods("store").await?;
        env.edit(TENANT, "tls: {generate: {dnsNames: [s3.example.com]}}").await?;
        let reissued =
            async || Ok(as_public(env, &first.ca).await?.build()?.get(PUBLIC).send().await?.status().is_success());
        eventually("the new certificate", reissued).await?;
        undisturbed(env, &pods).await?;

        env.patch(TENANT, "metadata: {annotations: {tenantry.dev/rotate-ca: '1'}}").await?;
        let both = anchors(2).await?;
        env.edit(TENANT, "tls: {generate: {caOverlap: 5s}}").await?;
        let last = anchors(1).await?;
        assert_eq!(both.ca, first.ca.clone() + &last.ca);
        env.ready(TENANT).await?;
        both.until_key_works(true).await?;
        assert!(first.with_key("app", &first.key.secret_key)?.list("assets").await.is_err());

        env.edit(TENANT, "tls: null").await?;
        assert!(anchors(0).await?.endpoint.starts_with("http://"));
        writer.finish().await.map(drop)
    });
}

#[test]
fn a_given_certificate_is_reloaded_and_a_bad_one_refused() {
    scenario(async |env| {
        let (ca, public) = (Ca::new()?, Ca::new()?);
        let names = [
            format!("store.{}.svc.cluster.local", env.namespace),
            format!("*.store-hl.{}.svc.cluster.local", env.namespace),
        ];
        ca.put(env, "cert", &names[..1], 2090).await?;
        let outer = public.put(env, "public", &["s3.example.com".into()], 2095).await?;
        let tls = "tls: {secretName: cert, additionalCertificates: [{secretName: public}]}";
        env.put_with(TENANT, FOUR, tls).await?;
        env.says(TENANT, "InvalidCertificate", "lacks store-main-0.store-hl").await?;
        ca.put(env, "cert", &names, 2090).await?;
        let app = env.stack(FOUR, tls).await?;
        assert!(serves(as_public(env, &public.pem).await?, PUBLIC, &outer).await?);
        let (pods, writer, url) =
            (env.pods("store").await?, writer(env).await?, format!("{}/minio/health/live", app.endpoint));

        let renewed = ca.put(env, "cert", &names, 2091).await?;
        eventually("the renewed certificate", async || serves(http(&ca.pem)?, &url, &renewed).await).await?;
        let ((expired, its_key), (other, _)) = (ca.issue(&names, 2001)?, ca.issue(&names, 2092)?);
        for (certificate, fault) in
            [("junk", "not a PEM certificate"), (&expired, "expired at 2001"), (&other, "not the key")]
        {
            env.put_secret("cert", &[("tls.crt", certificate), ("tls.key", &its_key), ("ca.crt", &ca.pem)]).await?;
            let tenant = env.says(TENANT, "InvalidCertificate", fault).await?;
            assert_eq!(tenant["status"]["certificateExpiry"], "2091-01-01T00:00:00Z");
        }
        assert_eq!(env.pods("store").await?, pods);

        let next = Ca::new()?;
        env.apply("ConfigMap/trust", json!({"data": {"ca": public.pem}})).await?;
        env.edit(TENANT, "tls: {trustedCAs: [{configMapKeyRef: {name: trust, key: ca}}]}").await?;
        next.put(env, "cert", &names, 2093).await?;
        env.restarted("store", &pods).await?;
        eventually("the new CA in the connection Secret", async || Ok(env.user("app").await?.ca == next.pem)).await?;
        writer.finish().await.map(drop)
    });
}
