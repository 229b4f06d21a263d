//! The Secret that tells an application how to connect.

use crate::prelude::*;

#[test]
fn it_follows_its_template_and_is_restored_or_rotated() {
    scenario(async |env| {
        let app = env.stack(ONE, "region: eu-west-9, url: 'https://s3.example.com'").await?;
        assert_eq!(
            (&*app.region, env.root("store").await?.client.info().await?.region),
            ("eu-west-9", "eu-west-9".into())
        );
        app.put("assets/key", "1").await?;
        env.edit("TenantUser/app", "connectionSecret: {labels: {a: b}, template: {dsn: '$(ACCESS_KEY):$(SECRET_KEY)@$(HOST):$(PORT)/$(BUCKET)'}}").await?;
        env.ready("TenantUser/app").await?;
        let dsn =
            |user: &S3| format!("app:{}@store.{}.svc.cluster.local:9000/assets", user.key.secret_key, env.namespace);
        let intact = env.secret("app-s3").await?;
        assert_eq!(intact["dsn"], dsn(&app));

        env.patch("Secret/app-s3", "{stringData: {AWS_SECRET_ACCESS_KEY: scribbled, extra: x}, data: {dsn: null}}")
            .await?;
        eventually("the Secret to be restored", async || Ok(env.secret("app-s3").await? == intact)).await?;
        env.delete("Secret/app-s3").await?;
        app.until_key_works(false).await?;
        let rotated = env.user("app").await?;
        rotated.until_reads("assets/key", "1").await?;
        assert_eq!(env.secret("app-s3").await?["dsn"], dsn(&rotated));

        env.edit("TenantUser/app", "connectionSecret: {name: public, endpoint: External}").await?;
        env.gone("Secret/app-s3").await?;
        let public = S3::from_secret(&env.secret("public").await?)?;
        assert!(public.endpoint == "https://s3.example.com" && public.key == rotated.key);
        env.edit("TenantUser/app", "connectionSecret: {template: {dsn: '$(PASSWORD)'}}").await?;
        env.says("TenantUser/app", "InvalidSpec", "$(PASSWORD) is unknown").await?;

        let theirs = env.put_secret("second-s3", &[("mine", "1")]).await?;
        env.put("TenantUser/second", "{}").await?;
        env.says("TenantUser/second", "Conflict", "Secret second-s3").await?;
        assert_eq!(env.root("store").await?.client.user("second").await?, None);
        env.remove("TenantUser/second").await?;
        assert_eq!(env.get("Secret/second-s3").await?, theirs);
        Ok(())
    });
}
