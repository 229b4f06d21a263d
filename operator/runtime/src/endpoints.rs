//! The health and metrics endpoints.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, Result};
use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::net::TcpListener;

use crate::metrics::Metrics;
use crate::tls::TlsListener;
use crate::watchdog::Watchdog;

pub async fn serve_health(address: SocketAddr, watchdog: Arc<Watchdog>) -> Result<()> {
    let health = async move || match watchdog.stuck(Instant::now()) {
        Some(kind) => {
            // The kubelet reports only the status code.
            let cause = format!("the {kind} queue is stuck");
            tracing::error!("{cause}, so the health check fails; earlier warnings may say why");
            (StatusCode::SERVICE_UNAVAILABLE, cause + "\n")
        }
        None => (StatusCode::OK, "ok\n".into()),
    };
    tokio::spawn(axum::serve(bind(address).await?, Router::new().route("/healthz", get(health))).into_future());
    Ok(())
}

pub async fn serve_metrics(address: SocketAddr, tls: Option<PathBuf>, metrics: Arc<Metrics>) -> Result<()> {
    const FORMAT: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    // A connection that stayed open would outlast a change of the TLS settings.
    let scrape = async move || ([(header::CONTENT_TYPE, FORMAT), (header::CONNECTION, "close")], metrics.encode());
    let routes = Router::new().route("/metrics", get(scrape));
    let listener = bind(address).await?;
    match tls {
        Some(folder) => tokio::spawn(axum::serve(TlsListener::new(listener, folder), routes).into_future()),
        None => tokio::spawn(axum::serve(listener, routes).into_future()),
    };
    Ok(())
}

/// `[::]` serves both families, but cannot be bound on a node without IPv6.
async fn bind(address: SocketAddr) -> Result<TcpListener> {
    let fallback = if address.ip().is_unspecified() { (Ipv4Addr::UNSPECIFIED, address.port()).into() } else { address };
    TcpListener::bind([address, fallback].as_slice()).await.with_context(|| format!("cannot listen on {address}"))
}
