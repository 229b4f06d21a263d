//! TLS for the metrics endpoint, following the files in a folder.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;
use tokio::time::{Interval, interval, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

const FILES: [&str; 4] = ["tls.crt", "tls.key", "client-ca.crt", "min-version"];
const MAX_HANDSHAKES: usize = 64;

/// What each file holds, `None` for one that is absent.
type Files = [Result<Option<Vec<u8>>, ErrorKind>; 4];

/// Only a missing file is absent. An unreadable `client-ca.crt` must not open the endpoint.
fn read(folder: &Path) -> Files {
    FILES.map(|name| match std::fs::read(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some).map_err(|error| error.kind()),
    })
}

/// The last settings that worked. Until some have, connections are closed.
#[derive(Default)]
struct Settings {
    seen: Option<Files>,
    config: Option<Arc<ServerConfig>>,
    checks_clients: bool,
}

impl Settings {
    fn refresh(&mut self, folder: &Path) {
        let files = read(folder);
        if self.seen.as_ref() == Some(&files) {
            return;
        }
        let [_, _, client_ca, _] = &files;
        let checks_clients = *client_ca != Ok(None);
        // Only a restart opens the endpoint to everyone.
        let lost_ca = self.checks_clients && !checks_clients;
        match if lost_ca { Err(anyhow!("client-ca.crt is missing")) } else { configure(&files) } {
            Ok(config) => {
                self.checks_clients = checks_clients;
                tracing::info!("applied the metrics endpoint's TLS files");
                self.config = Some(Arc::new(config));
            }
            Err(error) => tracing::error!("the metrics endpoint keeps its TLS settings: {error:#}; correct the file"),
        }
        self.seen = Some(files);
    }
}

fn configure(files: &Files) -> Result<ServerConfig> {
    let file = |index: usize| files[index].as_ref().map_err(|kind| anyhow!("cannot read {}: {kind}", FILES[index]));
    let (certificate, key, client_ca, min_version) = (file(0)?, file(1)?, file(2)?, file(3)?);
    let certificates = |pem: &[u8]| CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>();
    let chain = certificates(certificate.as_deref().context("tls.crt is missing")?).context("tls.crt is not PEM")?;
    let key = PrivateKeyDer::from_pem_slice(key.as_deref().context("tls.key is missing")?);
    let key = key.ok().context("tls.key holds no private key")?;
    let versions: &[_] = match min_version.as_deref().map(<[u8]>::trim_ascii) {
        None | Some(b"1.2") => &[&rustls::version::TLS13, &rustls::version::TLS12],
        Some(b"1.3") => &[&rustls::version::TLS13],
        Some(_) => bail!("min-version must be 1.2 or 1.3"),
    };
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider.clone()).with_protocol_versions(versions)?;
    let builder = match client_ca {
        None => builder.with_no_client_auth(),
        Some(pem) => {
            let mut roots = RootCertStore::empty();
            for authority in certificates(pem).context("client-ca.crt is not PEM")? {
                roots.add(authority).context("client-ca.crt holds a damaged certificate")?;
            }
            let verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider).build();
            builder.with_client_cert_verifier(verifier.context("client-ca.crt holds no certificate")?)
        }
    };
    builder.with_single_cert(chain, key).context("tls.crt and tls.key are not a pair")
}

pub struct TlsListener {
    tcp: TcpListener,
    folder: PathBuf,
    settings: Settings,
    reread: Interval,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl TlsListener {
    pub fn new(tcp: TcpListener, folder: PathBuf) -> Self {
        let reread = interval(Duration::from_secs(2));
        Self { tcp, folder, settings: Settings::default(), reread, handshakes: JoinSet::new() }
    }
}

impl axum::serve::Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                _ = self.reread.tick() => self.settings.refresh(&self.folder),
                Some(ended) = self.handshakes.join_next() => if let Ok(Some(done)) = ended { return done },
                (stream, peer) = axum::serve::Listener::accept(&mut self.tcp), if self.handshakes.len() < MAX_HANDSHAKES => {
                    let Some(config) = self.settings.config.clone() else { continue };
                    let handshake = timeout(Duration::from_secs(5), TlsAcceptor::from(config).accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, peer)) });
                }
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        self.tcp.local_addr()
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use axum::serve::Listener;
    use futures::FutureExt;

    use super::*;

    /// Holds a certificate, its key, and the certificate again as the clients' CA.
    struct Folder(PathBuf, String);

    impl Folder {
        fn new() -> Self {
            let folder = std::env::temp_dir().join(format!("tenantry-tls-{:x}", fastrand::u64(..)));
            fs::create_dir(&folder).unwrap();
            let pair = rcgen::generate_simple_self_signed(["metrics".into()]).unwrap();
            for (name, pem) in FILES.iter().zip([pair.cert.pem(), pair.signing_key.serialize_pem(), pair.cert.pem()]) {
                fs::write(folder.join(name), pem).unwrap();
            }
            Self(folder, pair.cert.pem())
        }
    }

    impl Drop for Folder {
        fn drop(&mut self) {
            fs::remove_dir_all(&self.0).ok();
        }
    }

    #[test]
    fn a_lost_or_damaged_client_ca_keeps_the_old_settings() {
        let (folder, mut settings) = (Folder::new(), Settings::default());
        settings.refresh(&folder.0);
        let (first, file) = (settings.config.clone().unwrap(), folder.0.join("client-ca.crt"));
        fs::write(&file, format!("{}-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n", folder.1))
            .unwrap();
        settings.refresh(&folder.0);
        fs::remove_file(&file).unwrap();
        settings.refresh(&folder.0);
        assert!(Arc::ptr_eq(&first, &settings.config.unwrap()));
    }

    #[test]
    fn an_unreadable_file_is_not_taken_for_absent() {
        for name in ["client-ca.crt", "min-version"] {
            let folder = Folder::new();
            fs::remove_file(folder.0.join(name)).ok();
            fs::create_dir(folder.0.join(name)).unwrap();
            let error = configure(&read(&folder.0)).unwrap_err().to_string();
            assert!(error.starts_with(&format!("cannot read {name}")), "{error}");
        }
    }

    #[tokio::test]
    async fn failed_handshakes_make_room_without_another_event() {
        let folder = Folder::new();
        let mut listener = TlsListener::new(TcpListener::bind("127.0.0.1:0").await.unwrap(), folder.0.clone());
        let failed: Vec<_> = (0..MAX_HANDSHAKES).map(|_| listener.handshakes.spawn(async { None })).collect();
        while !failed.iter().all(|handshake| handshake.is_finished()) {
            tokio::task::yield_now().await;
        }
        assert!(listener.accept().now_or_never().is_none());
        assert_eq!(listener.handshakes.len(), 0);
    }
}
