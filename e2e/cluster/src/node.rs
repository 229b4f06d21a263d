//! The process inside the namespaces: configures and starts Kubernetes, then provisions volumes.

use std::fs;

use anyhow::{Context, Result};
use rustix::process::{Resource, getrlimit};
use serde_json::json;
use xtask::paths::cache;

use crate::api::client;
use crate::image::{self, Image};
use crate::settings::{NODE_IP, OTHER_DOMAIN, kubeconfig, state};
use crate::shell::cmd;
use crate::wait::eventually;
use crate::{isolation, provisioner};

const LOG_LINES: usize = 30;

pub async fn run(keep: bool) -> Result<()> {
    if !keep {
        std::thread::spawn(|| {
            std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).ok();
            std::process::exit(0);
        });
    }
    isolation::isolate().await?;
    configure().await?;
    let (folder, admin) = (state("").display().to_string(), kubeconfig().display().to_string());
    start("etcd --data-dir /var/lib/etcd")?;
    start(&format!("containerd --config {folder}containerd.toml"))?;
    start(&format!(
        "kube-apiserver --advertise-address {NODE_IP} --etcd-servers http://127.0.0.1:2379
         --service-cluster-ip-range 10.96.0.0/16 --authorization-mode Node,RBAC
         --enable-admission-plugins OwnerReferencesPermissionEnforcement --client-ca-file {folder}pki/ca.crt
         --tls-cert-file {folder}pki/apiserver.crt --tls-private-key-file {folder}pki/apiserver.key
         --kubelet-client-certificate {folder}pki/apiserver-kubelet-client.crt
         --kubelet-client-key {folder}pki/apiserver-kubelet-client.key --kubelet-preferred-address-types InternalIP
         --service-account-issuer https://kubernetes.default.svc --service-account-key-file {folder}pki/sa.pub
         --service-account-signing-key-file {folder}pki/sa.key
         --audit-policy-file {folder}audit.json --audit-log-path {folder}log/audit --audit-log-maxsize 4000"
    ))?;
    succeeds("ctr version").await?;
    Image::busybox(&["sh", "-c", "trap exit TERM; sleep 2147483647 & wait"]).await?.load(image::PAUSE).await?;
    for (name, image) in image::test_images().await? {
        image.load(&name).await?;
    }
    succeeds("kubectl get --raw /readyz").await?;
    cmd("kubectl create clusterrolebinding kubelet-client --clusterrole system:kubelet-api-admin --user kube-apiserver-kubelet-client")
        .read()
        .await?;
    cmd("kubectl create clusterrolebinding admins --clusterrole cluster-admin --group kubeadm:cluster-admins")
        .read()
        .await?;
    start(&format!(
        "kube-controller-manager --kubeconfig {admin} --leader-elect=false --secure-port 0 --kube-api-qps 200
         --kube-api-burst 400 --root-ca-file {folder}pki/ca.crt --service-account-private-key-file {folder}pki/sa.key
         --cluster-signing-cert-file {folder}pki/ca.crt --cluster-signing-key-file {folder}pki/ca.key
         --flex-volume-plugin-dir /var/lib/kubelet/plugins/volume"
    ))?;
    start(&format!("kube-scheduler --kubeconfig {folder}conf/scheduler.conf --leader-elect=false --secure-port 0"))?;
    start(&format!(
        "kubelet --kubeconfig {folder}conf/kubelet.conf --config {folder}kubelet.json --node-ip {NODE_IP}"
    ))?;
    // Zeros keep it from writing settings that do not exist until nf_conntrack is loaded, which happens on demand.
    start(&format!(
        "kube-proxy --kubeconfig {admin} --cluster-cidr 10.88.0.0/16 --conntrack-max-per-core 0
         --conntrack-tcp-timeout-established 0 --conntrack-tcp-timeout-close-wait 0"
    ))?;
    start(&format!("coredns -conf {folder}Corefile"))?;
    cmd("kubectl create --validate=false -f -").input(provisioner::classes().to_string()).read().await?;
    succeeds("kubectl wait node/node --for condition=Ready --timeout 1s").await?;
    succeeds("kubectl get serviceaccount default").await?;
    let client = client().await?;
    fs::write(state("ready"), "")?;
    provisioner::run(client).await;
    Ok(())
}

/// Starts a program that must keep running. If it exits, so does the node, and the rest end with the PID namespace.
fn start(line: &str) -> Result<()> {
    let program = line.split(' ').next().unwrap_or_default().to_owned();
    let path = state("log").join(&program);
    let (log, mut command) = (fs::File::create(&path)?, cmd(line).command);
    command.kill_on_drop(false).stdin(std::process::Stdio::null()).stdout(log.try_clone()?).stderr(log);
    let mut child = command.spawn().with_context(|| format!("cannot start {program}"))?;
    tokio::spawn(async move {
        let status = child.wait().await.map_or_else(|error| error.to_string(), |status| status.to_string());
        let log = String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let lines: Vec<_> = log.lines().collect();
        let end = lines[lines.len().saturating_sub(LOG_LINES)..].join("\n");
        eprintln!("{program} exited ({status}). Its log ends with:\n{end}");
        std::process::exit(1)
    });
    Ok(())
}

async fn succeeds(line: &str) -> Result<()> {
    eventually(line, async || cmd(line).read().await.map(|_| true)).await
}

async fn configure() -> Result<()> {
    let folder = state("").display().to_string();
    let common = format!("--cert-dir {folder}pki --apiserver-advertise-address {NODE_IP} --kubernetes-version v1.34.3");
    cmd(&format!("kubeadm init phase certs all {common} --service-cidr 10.96.0.0/16")).read().await?;
    cmd(&format!("kubeadm init phase kubeconfig all {common} --kubeconfig-dir {folder}conf --node-name node"))
        .read()
        .await?;
    let addresses = json!({"type": "host-local", "subnet": "10.88.0.0/16", "gateway": NODE_IP, "routes": [{"dst": "10.96.0.0/16"}]});
    let network = json!({
        "cniVersion": "0.4.0", "name": "pods",
        "plugins": [{"type": "bridge", "bridge": "cni0", "hairpinMode": true, "ipam": addresses}],
    });
    let kubelet = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
        "authentication": {"x509": {"clientCAFile": state("pki/ca.crt")}},
        "clusterDNS": [NODE_IP], "clusterDomain": "cluster.local", "resolvConf": "",
        "cgroupDriver": "cgroupfs", "failSwapOn": false, "maxPods": 250,
        // Root may lack CAP_SYS_RESOURCE, so neither of these may be raised.
        "oomScoreAdj": 0, "maxOpenFiles": getrlimit(Resource::Nofile).maximum,
        "imageGCHighThresholdPercent": 100, "evictionHard": {"memory.available": "100Mi"},
        "volumePluginDir": "/var/lib/kubelet/plugins/volume",
        // Mounted Secrets follow within seconds instead of a minute.
        "syncFrequency": "10s",
    });
    let audit = json!({
        "apiVersion": "audit.k8s.io/v1", "kind": "Policy", "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "userGroups": ["system:serviceaccounts"]}],
    });
    let runtime = format!(
        "version = 2\ndisabled_plugins = ['io.containerd.internal.v1.opt']\n[plugins.'io.containerd.grpc.v1.cri']\n\
         sandbox_image = '{}'\nrestrict_oom_score_adj = true\ndisable_apparmor = true\n\
         cni = {{ bin_dir = '{}', conf_dir = '{folder}cni' }}\n",
        image::PAUSE,
        cache("tools").join("lib/cni").display()
    );
    let dns = format!(
        ".:53 {{\nbind {NODE_IP}\nkubernetes cluster.local {OTHER_DOMAIN} in-addr.arpa {{\n\
         kubeconfig {} kubernetes-super-admin@kubernetes\n}}\n}}\n",
        kubeconfig().display()
    );
    let files = [
        ("cni/10.conflist", network.to_string()),
        ("kubelet.json", kubelet.to_string()),
        ("audit.json", audit.to_string()),
        ("containerd.toml", runtime),
        ("Corefile", dns),
    ];
    files.into_iter().try_for_each(|(name, text)| Ok(fs::write(state(name), text)?))
}
