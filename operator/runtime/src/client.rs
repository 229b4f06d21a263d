//! The client for the API server.

use std::time::Duration;

use anyhow::Context;

/// Connects as the pod or as `KUBECONFIG` says. A call fails once its reply has been silent for `timeout`.
pub async fn connect(timeout: Duration) -> anyhow::Result<kube::Client> {
    let config = kube::Config::infer().await.context("cannot find the cluster; run in a pod or set KUBECONFIG")?;
    with_timeout(config, timeout).context("cannot use the cluster's address or credentials; check KUBECONFIG")
}

/// kube sets no limit on a reply by itself, and gives a watcher's lists none either.
fn with_timeout(mut config: kube::Config, timeout: Duration) -> kube::Result<kube::Client> {
    (config.read_timeout, config.reset_reader_on_write) = (Some(timeout), true);
    config.try_into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_call_to_a_silent_server_ends() {
        let silent = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let config = kube::Config::new(format!("http://{}", silent.local_addr().unwrap()).parse().unwrap());
        let client = with_timeout(config, Duration::from_millis(10)).unwrap();
        let ended = tokio::time::timeout(Duration::from_secs(60), client.apiserver_version()).await.unwrap();
        let error = format!("{:?}", ended.unwrap_err());
        assert!(error.contains("TimedOut"), "{error}");
    }
}
