//! Kills the operator after every single change that it makes, through each multi-step operation.
//!
//! It runs here as a process with its own service account, behind a proxy that sees each write to Kubernetes succeed.
//! Its log tells when a write to MinIO is on its way.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::sync::Arc;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use futures::StreamExt;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::ChildStdout;
use tokio::sync::{Mutex, mpsc};

use super::alone;
use crate::prelude::*;

struct Proxy {
    client: reqwest::Client,
    token: String,
    /// Held by the write that is under way, and until the process has died of it.
    turn: Arc<Mutex<()>>,
    changes: mpsc::UnboundedSender<tokio::sync::OwnedMutexGuard<()>>,
}

impl Proxy {
    async fn forward(&self, request: Request) -> Result<Response> {
        let (parts, body) = request.into_parts();
        let (uri, body) = (parts.uri.to_string(), axum::body::to_bytes(body, usize::MAX).await?);
        let is_step =
            parts.method != "GET" && !["/leases", "/events", "dryRun"].iter().any(|other| uri.contains(other));
        let turn = if is_step { Some(self.turn.clone().lock_owned().await) } else { None };
        let url = format!("https://{}:6443{uri}", tenantry_cluster::settings::NODE_IP);
        let reply = self
            .client
            .request(parts.method, url)
            .headers(parts.headers)
            .bearer_auth(&self.token)
            .body(body.clone())
            .send()
            .await?;
        let response = Response::builder().status(reply.status()).header("content-type", "application/json");
        let Some(turn) = turn.filter(|_| reply.status().is_success()) else {
            let chunks = futures::stream::unfold(reply, async |mut reply| {
                reply.chunk().await.transpose().map(|chunk| (chunk, reply))
            });
            return Ok(response.body(Body::from_stream(chunks.fuse()))?);
        };
        let written: Value = reply.json().await?;
        // A write that leaves the version it was sent with changed nothing.
        if !str::from_utf8(&body)?.contains(&written["metadata"]["resourceVersion"].to_string())
            || !written["metadata"]["resourceVersion"].is_string()
        {
            self.changes.send(turn).ok();
            std::future::pending::<()>().await;
        }
        Ok(response.body(written.to_string().into())?)
    }
}

/// Waits for a write to MinIO that is not in `tried`. One that is repeated must get through, or nothing would end.
async fn new_minio_write(log: ChildStdout, tried: &mut BTreeSet<String>) -> Result<String> {
    let mut lines = BufReader::new(log).lines();
    loop {
        let entry: Value = serde_json::from_str(&lines.next_line().await?.context("the operator exited")?)?;
        let write = format!("{} {}", text(&entry["method"]), text(&entry["operation"]));
        if entry["message"] == "writing to MinIO" && tried.insert(write.clone()) {
            return Ok(write);
        }
    }
}

/// Runs `operations` while the operator dies of each step, and returns the steps.
async fn interrupted(env: &Env, operations: impl Future<Output = Result<()>>) -> Result<Vec<String>> {
    operator::scale(env, 0).await?;
    let token = env.at(operator::NAMESPACE).kubectl("create token tenantry").read().await?.trim().to_owned();
    let roots =
        reqwest::Certificate::from_pem_bundle(&std::fs::read(tenantry_cluster::settings::state("pki/ca.crt"))?)?;
    let (changes, mut changed) = mpsc::unbounded_channel();
    let proxy = Arc::new(Proxy {
        client: reqwest::Client::builder().no_proxy().tls_certs_only(roots).build()?,
        token,
        turn: Arc::default(),
        changes,
    });
    let (listener, folder) = (tokio::net::TcpListener::bind("127.0.0.1:0").await?, Scratch::new()?);
    let config = json!({
        "clusters": [{"name": "c", "cluster": {"server": format!("http://{}", listener.local_addr()?)}}], "current-context": "c",
        "contexts": [{"name": "c", "context": {"cluster": "c", "namespace": operator::NAMESPACE}}],
    });
    folder.write("kubeconfig", &config.to_string())?;
    let handle =
        async move |request: Request| proxy.forward(request).await.map_err(|_| axum::http::StatusCode::BAD_GATEWAY);
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(handle)).into_future());

    let arguments = format!(
        "run --watch-namespaces {} --default-tenant-image {} --health-address 127.0.0.1:0 --metrics-address 127.0.0.1:0 --log-level debug",
        env.namespace,
        image::minio(2025)
    );
    let (mut deaths, mut tried) = (Vec::new(), BTreeSet::new());
    let lives = async {
        loop {
            let mut command = tenantry(&arguments).env("KUBECONFIG", folder.path("kubeconfig")).command;
            let mut process = command.stdout(Stdio::piped()).spawn()?;
            let (step, turn) = tokio::select! {
                turn = changed.recv() => ("Kubernetes".into(), turn),
                write = new_minio_write(process.stdout.take().context("no log")?, &mut tried) => (write?, None),
            };
            process.kill().await?;
            if turn.is_some() {
                tried.clear();
            }
            deaths.push(step);
        }
    };
    tokio::select! {
        outcome = operations => outcome?,
        outcome = lives => return outcome,
    }
    env.at(operator::NAMESPACE).delete("Lease/tenantry").await.map(|()| deaths)
}

#[test]
fn every_operation_survives_a_death_after_each_step() {
    alone(async |env| {
        let pool =
            |name: &str, more: &str| format!("{{name: {name}, volumesPerServer: 4, storage: {{size: 1Gi}}, {more}}}");
        let operations = async {
            let first =
                env.stack(ONE, &format!("tls: {{generate: {{caOverlap: 1s}}}}, pools: [{}]", pool("old", ""))).await?;
            first.put("assets/key", "kept").await?;

            let pods = env.pods("store").await?;
            env.patch("Secret/store-root", "stringData: {MINIO_ROOT_PASSWORD: a-new-password}").await?;
            env.restarted("store", &pods).await?;
            env.root("store").await?.until_reads("assets/key", "kept").await?;

            break_until_rolled_back(env).await?;
            first.until_reads("assets/key", "kept").await?;
            env.edit(TENANT, "env: null").await?;

            let mut pairs = vec![first.clone()];
            for round in 0..2 {
                env.patch("TenantUser/app", &format!("{{metadata: {{annotations: {{tenantry.dev/rotate: '{round}'}}}}, spec: {{rotation: {{overlap: 1s}}}}}}")).await?;
                pairs[round].until_key_works(false).await?;
                pairs.push(env.user("app").await?);
            }
            let keys = env.root("store").await?.mc_all("admin user svcacct ls t app").await?;
            assert_eq!(keys.iter().map(|key| text(&key["accessKey"])).collect::<Vec<_>>(), [&pairs[2].key.access_key]);

            env.patch(TENANT, "metadata: {annotations: {tenantry.dev/rotate-ca: '1'}}").await?;
            eventually("the old CA to go", async || Ok(!env.user("app").await?.ca.contains(&first.ca))).await?;

            env.edit(TENANT, &format!("pools: [{}, {}]", pool("old", "decommission: true"), pool("new", ""))).await?;
            env.gone("PVC/data0-store-old-0").await?;
            env.ready(TENANT).await?;
            env.user("app").await?.until_reads("assets/key", "kept").await?;

            env.declare("TenantGroup/team", "{buckets: [{name: assets, access: Read}]}").await?;
            env.declare("TenantBucket/assets", "{deletionPolicy: Delete}").await?;
            for object in ["TenantUser/app", "TenantGroup/team", "TenantBucket/assets"] {
                env.remove(object).await?;
            }
            let root = env.root("store").await?;
            let policies = root.mc_all("admin policy ls t").await?;
            assert!(policies.iter().all(|it| !text(&it["policy"]).starts_with("tenantry-")), "{policies:?}");
            assert_eq!((root.client.user("app").await?, root.client.group("team").await?), (None, None));
            assert_eq!(root.client.buckets().await?, [""; 0]);

            env.put("TenantBucket/assets", "{deletionPolicy: Delete}").await?;
            env.put("TenantGroup/team", "{buckets: [{name: assets, access: ReadWrite}]}").await?;
            env.declare("TenantUser/app", "{groups: [team]}").await?;
            env.kubectl("delete tenantry --all --wait=false").read().await?;
            env.until_only(&[]).await
        };
        let deaths = interrupted(env, operations).await?;
        let (kubernetes, minio): (Vec<_>, Vec<_>) = deaths.iter().partition(|step| *step == "Kubernetes");
        println!("the operator died at {} writes to Kubernetes and {} to MinIO", kubernetes.len(), minio.len());
        assert!(kubernetes.len() > 50, "only {} steps were interrupted", kubernetes.len());
        let steps = ["PUT http", "add-user", "add-service-account", "pools/decommission", "remove-user", "DELETE http"];
        for step in steps {
            assert!(minio.iter().any(|write| write.contains(step)), "{step} is not among {minio:?}");
        }
        Ok(())
    });
}

#[test]
fn four_servers_start_and_restart_together_through_a_death_after_each_step() {
    alone(async |env| {
        let operations = async {
            let app = env.stack(FOUR, "").await?;
            app.put("assets/key", "kept").await?;
            let pods = env.pods("store").await?;
            env.patch("Secret/store-root", "stringData: {MINIO_ROOT_PASSWORD: a-new-password}").await?;
            env.restarted("store", &pods).await?;
            env.root("store").await?.until_reads("assets/key", "kept").await?;
            let serving = async || Ok(env.servers(true).await?.len() == 4);
            eventually("every server to serve", serving).await
        };
        let deaths = interrupted(env, operations).await?.len();
        println!("the operator died {deaths} times");
        assert!(deaths > 20, "only {deaths} steps were interrupted");
        Ok(())
    });
}
