//! An administrator's client of the API server.

use anyhow::Result;
use kube::config::{KubeConfigOptions, Kubeconfig};

use crate::settings::kubeconfig;

pub async fn client() -> Result<kube::Client> {
    Ok(config().await?.try_into()?)
}

pub async fn config() -> Result<kube::Config> {
    let file = Kubeconfig::read_from(kubeconfig())?;
    Ok(kube::Config::from_custom_kubeconfig(file, &KubeConfigOptions::default()).await?)
}
