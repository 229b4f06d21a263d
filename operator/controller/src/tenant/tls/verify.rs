//! Checks certificates the way clients will. Each error is a cause with its fix.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::Timestamp;
use rustls::RootCertStore;
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::aws_lc_rs::default_provider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::CertifiedKey;

use super::pair::Pair;

const MAX_PAIR_BYTES: usize = 24 * 1024;

fn certificates(pem: &[u8]) -> Option<Vec<CertificateDer<'static>>> {
    CertificateDer::pem_slice_iter(pem).collect::<Result<Vec<_>, _>>().ok().filter(|all| !all.is_empty())
}

fn to_pem(certificate: &CertificateDer) -> String {
    let lines: Vec<_> = certificate.chunks(48).map(|chunk| STANDARD.encode(chunk)).collect();
    format!("-----BEGIN CERTIFICATE-----\n{}\n-----END CERTIFICATE-----\n", lines.join("\n"))
}

/// When the first certificate in `pem` starts and ends.
pub fn validity(pem: &str) -> Option<(Timestamp, Timestamp)> {
    let first = CertificateDer::from_pem_slice(pem.as_bytes()).ok()?;
    let (_, parsed) = x509_parser::parse_x509_certificate(&first).ok()?;
    let time = |time: x509_parser::time::ASN1Time| Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX);
    Some((time(parsed.validity().not_before), time(parsed.validity().not_after)))
}

/// Only the certificates in `pem`, rewritten, so that a stray key is not handed out and new line ends restart nothing.
pub fn anchors(pem: &[u8]) -> Result<String, String> {
    let all = certificates(pem).ok_or("holds no PEM certificate, or a broken one; correct it")?;
    match RootCertStore::empty().add_parsable_certificates(all.iter().cloned()) {
        (_, 0) => Ok(all.iter().map(to_pem).collect()),
        _ => Err("holds a certificate that cannot be read; remove it".into()),
    }
}

/// What to trust when a Secret names no CA: the end of its chain, or a lone certificate that signed itself.
pub fn implied_anchor(pair: &Pair) -> Option<String> {
    let chain = certificates(pair.certificate.as_bytes())?;
    let (_, last) = x509_parser::parse_x509_certificate(chain.last()?).ok()?;
    (chain.len() > 1 || last.issuer() == last.subject()).then(|| chain.last().map(to_pem))?
}

pub fn pair(pair: &Pair, now: Timestamp) -> Result<(), String> {
    if pair.certificate.len() + pair.key.len() > MAX_PAIR_BYTES {
        return Err("the certificate and key exceed 24 KiB; keep only the chain in tls.crt".into());
    }
    let malformed = "tls.crt is not a PEM certificate; correct it";
    let chain = certificates(pair.certificate.as_bytes()).ok_or(malformed)?;
    let (start, end) = validity(&pair.certificate).ok_or(malformed)?;
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes());
    let key = key.map_err(|_| "tls.key is not an unencrypted PEM private key; correct it")?;
    CertifiedKey::from_der(chain, key, &default_provider())
        .map_err(|_| "tls.key is not the key of tls.crt; store both of a pair")?;
    match now {
        _ if now > end => Err(format!("the certificate expired at {end}; renew it")),
        _ if now < start => Err(format!("the certificate is not valid before {start}; check the issuer's clock")),
        _ => Ok(()),
    }
}

pub fn covers(pair: &Pair, host: &str) -> bool {
    let Ok(leaf) = CertificateDer::from_pem_slice(pair.certificate.as_bytes()) else { return false };
    let checked = ParsedCertificate::try_from(&leaf).ok().zip(ServerName::try_from(host).ok());
    checked.is_some_and(|(leaf, host)| verify_server_name(&leaf, &host).is_ok())
}

/// Whether a client that trusts `ca` accepts `pair` for each of `hosts`.
pub fn chain(pair: &Pair, ca: &str, hosts: &[String], now: Timestamp) -> Result<(), String> {
    let missing: Vec<&str> = hosts.iter().map(String::as_str).filter(|host| !covers(pair, host)).take(8).collect();
    if !missing.is_empty() {
        return Err(format!(
            "the certificate lacks {}; add these names, or a wildcard for the pods",
            missing.join(", ")
        ));
    }
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(certificates(ca.as_bytes()).unwrap_or_default());
    let chain = certificates(pair.certificate.as_bytes()).unwrap_or_default();
    let (leaf, intermediates) = chain.split_first().ok_or("tls.crt is empty; correct it")?;
    let time = UnixTime::since_unix_epoch(Duration::from_secs(now.as_second().unsigned_abs()));
    let algorithms = default_provider().signature_verification_algorithms.all;
    ParsedCertificate::try_from(leaf)
        .and_then(|leaf| verify_server_cert_signed_by_trust_anchor(&leaf, &roots, intermediates, time, algorithms))
        .map_err(|error| {
            format!("clients would refuse it ({error}); use a server certificate, with its issuer in ca.crt")
        })
}
