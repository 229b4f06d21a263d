//! The random edits, each noted in the model.

use anyhow::Result;
use serde_json::{Value, json};

use super::{Site, World};
use crate::harness::{ONE, eventually, yaml};

impl World {
    /// Makes one edit, and says which.
    pub(super) async fn edit(&mut self) -> Result<String> {
        self.serial += 1;
        let (serial, random) = (self.serial, &mut self.random);
        let secret = format!("secret-{:016x}", random.u64(..));
        self.secrets.insert(secret.clone());
        let index = random.usize(0..self.sites.len());
        let site = &mut self.sites[index];
        let mut pick =
            |names: Vec<&String>| names.get(random.usize(0..64) % names.len().max(1)).map(|name| (*name).clone());
        let (bucket, user) = (pick(site.buckets.keys().collect()), pick(site.users.keys().collect()));
        let what = match (random.u8(0..20), bucket, user) {
            (0, ..) => site.set("env", json!([{"name": "MINIO_SITE_NAME", "value": format!("site-{serial}")}])).await?,
            (1, ..) => {
                site.spec["pools"][0]["resources"] = json!({"requests": {"memory": format!("{}Mi", 10 + serial % 50)}});
                site.set("pools", site.spec["pools"].clone()).await?
            }
            (2, ..) => {
                site.set("tls", if site.spec["tls"].is_null() { json!({"generate": {}}) } else { Value::Null }).await?
            }
            (3, ..) => {
                let patch = format!("stringData: {{MINIO_ROOT_PASSWORD: {secret}}}");
                site.env.patch("Secret/store-root", &patch).await.map(|_| "rotated root".into())?
            }
            (4, ..) if site.spec["deletionPolicy"] == "Retain" => site.recreate().await?,
            (5, ..) => {
                let patch = format!("metadata: {{annotations: {{tenantry.dev/rotate: '{serial}'}}}}");
                site.env.patch("TenantUser/app", &patch).await.map(|_| "rotated the writer's key".into())?
            }
            (6 | 7, ..) => {
                let env = &self.scratch;
                for (object, spec) in [
                    ("Tenant/store", ONE),
                    ("TenantBucket/assets", "{deletionPolicy: Delete}"),
                    ("TenantUser/app", "{}"),
                ] {
                    if serial % 2 == 0 { env.put(object, spec).await.map(drop)? } else { env.delete(object).await? }
                }
                return Ok(format!("{} the scratch stack", if serial % 2 == 0 { "applied" } else { "deleted" }));
            }
            (8..=10, Some(name), _) => site.delete_bucket(name).await?,
            (11 | 12, _, Some(name)) => {
                site.users.remove(&name);
                site.doom(format!("TenantUser/{name}")).await?
            }
            (choice @ 13..=15, _, user) => {
                let name = user.filter(|_| choice > 13).unwrap_or(format!("user-{serial}"));
                site.env.put_secret(&name, &[("AWS_SECRET_ACCESS_KEY", &secret)]).await?;
                let spec =
                    format!("{{credentials: {{secretName: {name}}}, buckets: [{{name: assets, access: Read}}]}}");
                site.env.put(&format!("TenantUser/{name}"), &spec).await?;
                site.users.insert(name.clone(), secret);
                format!("gave {name} a key")
            }
            (choice, bucket, _) => {
                let name = bucket.filter(|_| choice > 17).unwrap_or(format!("bucket-{serial}"));
                let settings = [
                    ("deletionPolicy: Delete", true),
                    (&format!("quota: {serial}Mi"), true),
                    (&format!("tags: {{edit: '{serial}'}}"), true),
                    ("versioning: Enabled, replication: [{id: r, bucketRef: {name: copy}}]", index == 2),
                    ("encryption: {}", index == 1),
                    ("notifications: [{target: hook, events: ['s3:ObjectRemoved:*']}]", index == 1),
                ];
                let chosen: Vec<_> =
                    settings.iter().filter(|(_, fits)| random.bool() && *fits).map(|(text, _)| *text).collect();
                let spec = format!("{{{}}}", chosen.join(", "));
                site.env.put(&format!("TenantBucket/{name}"), &spec).await?;
                site.buckets.insert(name.clone(), yaml(&spec)?);
                format!("declared {name}")
            }
        };
        Ok(format!("{what} in {}", site.env.namespace))
    }
}

impl Site {
    async fn set(&mut self, field: &str, value: Value) -> Result<String> {
        self.spec[field] = value;
        self.spec.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
        self.env.apply("Tenant/store", json!({"spec": self.spec})).await?;
        Ok(format!("changed {field}"))
    }

    async fn doom(&mut self, object: String) -> Result<String> {
        self.env.delete(&object).await?;
        self.doomed.insert(object.clone());
        Ok(format!("deleted {object}"))
    }

    async fn delete_bucket(&mut self, name: String) -> Result<String> {
        let mark = async { self.env.root("store").await?.put(&format!("{name}/marker"), "kept").await };
        let marked = matches!(tokio::time::timeout(std::time::Duration::from_secs(3), mark).await, Ok(Ok(())));
        if self.buckets.remove(&name).is_some_and(|spec| spec["deletionPolicy"].is_null()) {
            self.retained.insert(name.clone(), marked);
        } else if self.env.get(&format!("TenantBucket/{name}")).await?["metadata"]["finalizers"].is_null() {
            // Kubernetes lets it go at once, since the operator has not yet seen the change to Delete.
            self.excused.insert(name.clone());
        }
        self.doom(format!("TenantBucket/{name}")).await
    }

    async fn recreate(&mut self) -> Result<String> {
        for object in &self.doomed {
            if self.env.find(object).await?.is_some() {
                self.excused.extend(object.split('/').next_back().map(str::to_owned));
            }
        }
        self.env.remove("Tenant/store").await?;
        eventually("the Tenant", async || self.set("suspend", Value::Null).await.map(|_| true)).await?;
        Ok("deleted and applied the Tenant".into())
    }
}
