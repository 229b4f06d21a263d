//! A tenant laid out as minio/operator does it, built by hand. Its sidecar's work is done once, into a Secret.

use tenantry_e2e::harness::RESTRICTED;

use crate::prelude::*;

pub const ROOT: &str = "export MINIO_ROOT_USER=\"admin\"\nexport MINIO_ROOT_PASSWORD=\"old-password\"\n";

pub struct Old {
    /// The Helm chart names the claims `data` and uses `/data`; plain manifests use neither.
    pub helm: bool,
    /// The servers and drives of each pool.
    pub pools: &'static [(u32, u32)],
    pub ca: Option<Ca>,
}

fn range(count: u32, single: &str) -> String {
    if count > 1 { format!("{{0...{}}}", count - 1) } else { single.into() }
}

impl Old {
    fn defaults(&self) -> (&str, &str) {
        if self.helm { ("data", "/data") } else { ("", "") }
    }

    fn ports(&self) -> (&str, u16, u16) {
        if self.ca.is_some() { ("https", 443, 9443) } else { ("http", 80, 9090) }
    }

    fn claim(name: &str) -> Value {
        json!({"metadata": {"name": name}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}})
    }

    pub fn manifest(&self) -> Value {
        let (claim, sub_path) = self.defaults();
        let pool = |(index, (servers, drives)): (usize, &(u32, u32))| json!({"name": format!("pool-{index}"), "servers": servers, "volumesPerServer": drives, "volumeClaimTemplate": Self::claim(claim)});
        json!({"apiVersion": "minio.min.io/v2", "kind": "Tenant", "metadata": {"name": "store"}, "spec": {
            "image": image::minio(2025), "configuration": {"name": "config"}, "subPath": sub_path, "requestAutoCert": self.ca.is_some(),
            "pools": self.pools.iter().enumerate().map(pool).collect::<Value>(), "buckets": [{"name": "assets"}], "users": [{"name": "console"}],
        }})
    }

    /// Root's connection, at the address that clients use.
    pub fn root(&self, env: &Env, ca: &str) -> Result<S3> {
        let key = tenantry_minio::Credentials { access_key: "admin".into(), secret_key: "old-password".into() };
        S3::new(&format!("{}://minio.{}.svc.cluster.local", self.ports().0, env.namespace), key, "us-east-1", ca)
    }

    pub async fn start(&self, env: &Env) -> Result<S3> {
        cmd("kubectl apply --server-side -f e2e/tests/cluster/migration/old-crd.yaml").read().await?;
        let create = async || env.kubectl("apply -f -").input(self.manifest().to_string()).read().await.map(|_| true);
        eventually("the old Tenant", create).await?;
        let uid = env.kubectl("get tenants.minio.min.io store -o jsonpath={.metadata.uid}").read().await?;
        let owners = json!([{"apiVersion": "minio.min.io/v2", "kind": "Tenant", "name": "store", "uid": uid, "controller": true}]);
        let ((scheme, port, console), domain) = (self.ports(), format!("{}.svc.cluster.local", env.namespace));
        let services = [
            ("minio", "minio", port, 9000),
            ("store-hl", "minio", 9000, 9000),
            ("store-console", "console", console, console),
        ];
        for (name, role, port, target) in services {
            let mut spec = json!({"selector": {"v1.min.io/tenant": "store"}, "ports": [{"name": format!("{scheme}-{role}"), "port": port, "targetPort": target}]});
            if name == "store-hl" {
                (spec["clusterIP"], spec["publishNotReadyAddresses"]) = (json!("None"), json!(true));
            }
            let service = json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "ownerReferences": owners}, "spec": spec});
            env.kubectl("create --field-manager operator -f -").input(service.to_string()).read().await?;
        }
        let term = |(index, (servers, drives)): (usize, &(u32, u32))| {
            let host = format!("{scheme}://store-pool-{index}-{}.store-hl.{domain}", range(*servers, "0"));
            let alone = self.pools.len() == 1 && *servers == 1;
            format!("{}/export{}{}", if alone { "" } else { &host }, range(*drives, ""), self.defaults().1)
        };
        let terms: Vec<_> = self.pools.iter().enumerate().map(term).collect();
        env.put_secret("config", &[("config.env", ROOT)]).await?;
        env.put_secret("console", &[("CONSOLE_ACCESS_KEY", "console"), ("CONSOLE_SECRET_KEY", "console-secret")])
            .await?;
        env.put_secret("sidecar", &[("config.env", &format!("{ROOT}export MINIO_ARGS=\"{}\"\n", terms.join(" ")))])
            .await?;
        if let Some(ca) = &self.ca {
            let (certificate, key) = ca.issue(&[format!("*.{domain}"), format!("*.store-hl.{domain}")], 2090)?;
            env.put_secret("store-tls", &[("public.crt", &certificate), ("private.key", &key)]).await?;
        }
        for (index, (servers, drives)) in self.pools.iter().enumerate() {
            let labels = json!({"v1.min.io/tenant": "store", "v1.min.io/pool": format!("pool-{index}")});
            let spec = self.stateful_set(labels.clone(), *servers, *drives)?;
            let set = json!({"metadata": {"labels": labels, "ownerReferences": owners}, "spec": spec});
            env.apply(&format!("StatefulSet/store-pool-{index}"), set).await?;
        }
        let root = self.root(env, self.ca.as_ref().map_or("", |ca| &ca.pem))?;
        let all: u32 = self.pools.iter().map(|(servers, drives)| servers * drives).sum();
        let whole = async || {
            let info = root.client.info().await?;
            Ok(info.is_online() && info.online_drives().count() == all as usize && root.client.can_write(None).await?)
        };
        eventually("the old servers", whole).await?;
        Ok(root)
    }

    fn stateful_set(&self, mut labels: Value, servers: u32, drives: u32) -> Result<Value> {
        labels["v1.min.io/console"] = json!("store-console");
        let volume = |drive| format!("{}{drive}", self.defaults().0);
        let path = |drive| if drives == 1 { "/export".into() } else { format!("/export{drive}") };
        let mut mounts: Vec<_> =
            (0..drives).map(|drive| json!({"name": volume(drive), "mountPath": path(drive)})).collect();
        mounts.extend([
            json!({"name": "cfg-vol", "mountPath": "/tmp/minio"}),
            json!({"name": "store-tls", "mountPath": "/tmp/certs"}),
        ]);
        let files = "[{key: public.crt, path: public.crt}, {key: private.key, path: private.key}, {key: public.crt, path: CAs/public.crt}]";
        let container = json!({
            "name": "minio", "image": image::minio(2025), "volumeMounts": mounts, "securityContext": yaml(RESTRICTED)?,
            "args": ["server", "--certs-dir", "/tmp/certs", "--console-address", format!(":{}", self.ports().2)],
            "env": [{"name": "MINIO_CONFIG_ENV_FILE", "value": "/tmp/minio/config.env"}],
            "readinessProbe": {"tcpSocket": {"port": 9000}, "periodSeconds": 2},
        });
        let volumes = json!([
            {"name": "cfg-vol", "secret": {"secretName": "sidecar"}},
            {"name": "store-tls", "secret": {"secretName": "store-tls", "optional": true, "items": yaml(files)?}},
        ]);
        Ok(json!({
            "replicas": servers, "serviceName": "store-hl", "podManagementPolicy": "Parallel", "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": {"containers": [container], "volumes": volumes, "securityContext": {"fsGroup": 1000}}},
            "volumeClaimTemplates": (0..drives).map(|drive| Self::claim(&volume(drive))).collect::<Value>(),
        }))
    }
}
