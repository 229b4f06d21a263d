//! A Tenant's own CA, its server certificate, and the rollover from one CA to the next.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use rcgen::{
    BasicConstraints, CertificateParams, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair, KeyUsagePurpose,
};
use serde::{Deserialize, Serialize};
use tenantry_api::tenant::GeneratedTls;
use tenantry_api::{Outcome, Reason};

use super::pair::Pair;
use super::verify;

const CA_LIFETIME: Duration = Duration::from_secs(3650 * 86_400);
/// Certificates start this much early, for clocks that lag.
const BACKDATE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Authority {
    signer: Pair,
    rollover: Option<Rollover>,
    server: Option<Issued>,
    /// The last value of the annotation that asks for a rollover.
    request: Option<String>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Rollover {
    /// Clients learn the next CA. The clock starts once the servers trust it.
    Introducing { next: Pair, since: Option<Timestamp> },
    /// The new CA signs, and the old one is still trusted.
    Retiring { previous: String, since: Timestamp },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Issued {
    pair: Pair,
    names: Vec<String>,
    issued_at: Timestamp,
    seconds: u64,
}

impl Authority {
    pub fn new(tenant: &str, request: Option<&str>, now: Timestamp) -> Result<Self, Outcome> {
        Ok(Self { signer: new_ca(tenant, now)?, rollover: None, server: None, request: request.map(str::to_owned) })
    }

    /// What clients trust. The order is the same through a rollover, so that the switch of signer restarts nothing.
    pub fn bundle(&self) -> String {
        match &self.rollover {
            None => self.signer.certificate.clone(),
            Some(Rollover::Introducing { next, .. }) => self.signer.certificate.clone() + &next.certificate,
            Some(Rollover::Retiring { previous, .. }) => previous.clone() + &self.signer.certificate,
        }
    }

    /// Takes the next step of a rollover if one is due. `in_force` is the bundle that the servers are known to run with.
    pub fn advance(
        &mut self,
        tenant: &str,
        settings: &GeneratedTls,
        request: Option<&str>,
        in_force: Option<&str>,
        now: Timestamp,
    ) -> Result<(), Outcome> {
        let overlap = settings.ca_overlap.duration().unwrap_or_default();
        let trusted = in_force == Some(&self.bundle());
        self.rollover = match self.rollover.clone() {
            None => {
                let needed = 3 * overlap + settings.validity.duration().unwrap_or_default();
                let ageing = verify::validity(&self.signer.certificate).is_none_or(|(_, end)| later(now, needed) > end);
                if !ageing && request.is_none_or(|request| Some(request) == self.request.as_deref()) {
                    return Ok(());
                }
                self.request = request.map(str::to_owned);
                Some(Rollover::Introducing { next: new_ca(tenant, now)?, since: None })
            }
            Some(Rollover::Introducing { next, since: None }) if trusted => {
                Some(Rollover::Introducing { next, since: Some(now) })
            }
            Some(Rollover::Introducing { next, since: Some(since) }) if trusted && now >= later(since, overlap) => {
                self.server = None;
                Some(Rollover::Retiring { previous: std::mem::replace(&mut self.signer, next).certificate, since: now })
            }
            Some(Rollover::Retiring { since, .. }) if now >= later(since, overlap) => None,
            waiting => waiting,
        };
        Ok(())
    }

    /// When a rollover that is under way takes its next step.
    pub fn next_step(&self, settings: &GeneratedTls) -> Option<Timestamp> {
        let (Rollover::Introducing { since: Some(since), .. } | Rollover::Retiring { since, .. }) =
            self.rollover.as_ref()?
        else {
            return None;
        };
        Some(later(*since, settings.ca_overlap.duration()?))
    }

    /// The latest server certificate, renewed if due, provided that clients with `bundle` would trust it.
    pub fn renewed(&mut self, bundle: &str, now: Timestamp) -> Result<Option<Pair>, Outcome> {
        let latest = self.server.clone().filter(|_| bundle.contains(&self.signer.certificate));
        latest.map(|issued| self.server_pair(issued.names, Duration::from_secs(issued.seconds), now)).transpose()
    }

    /// The server certificate, issued anew when its names or validity change, or two thirds of its time are up.
    pub fn server_pair(&mut self, names: Vec<String>, lifetime: Duration, now: Timestamp) -> Result<Pair, Outcome> {
        let usable = |issued: &&Issued| {
            issued.names == names
                && issued.seconds == lifetime.as_secs()
                && now < later(issued.issued_at, lifetime * 2 / 3)
        };
        if let Some(issued) = self.server.as_ref().filter(usable) {
            return Ok(issued.pair.clone());
        }
        let issue = || {
            let issuer = Issuer::from_ca_cert_pem(&self.signer.certificate, KeyPair::from_pem(&self.signer.key)?)?;
            let (mut params, key) =
                (parameters(names.clone(), "Tenantry server", now, lifetime)?, KeyPair::generate()?);
            params.use_authority_key_identifier_extension = true;
            params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
            params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
            Ok(Pair { certificate: params.signed_by(&key, &issuer)?.pem(), key: key.serialize_pem() })
        };
        let pair = issue().map_err(cannot_issue)?;
        self.server = Some(Issued { pair: pair.clone(), names, issued_at: now, seconds: lifetime.as_secs() });
        Ok(pair)
    }
}

fn new_ca(tenant: &str, now: Timestamp) -> Result<Pair, Outcome> {
    let issue = || {
        // Two CAs of one Tenant are trusted at once, so each has its own name.
        let name = format!("Tenantry CA {} {tenant:.36}", now.as_millisecond());
        let (mut params, key) = (parameters(Vec::new(), &name, now, CA_LIFETIME)?, KeyPair::generate()?);
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
        Ok(Pair { certificate: params.self_signed(&key)?.pem(), key: key.serialize_pem() })
    };
    issue().map_err(cannot_issue)
}

fn parameters(
    names: Vec<String>,
    subject: &str,
    now: Timestamp,
    lifetime: Duration,
) -> Result<CertificateParams, rcgen::Error> {
    let date =
        |at: Timestamp| time::OffsetDateTime::from_unix_timestamp(at.as_second()).map_err(|_| rcgen::Error::Time);
    let mut params = CertificateParams::new(names)?;
    params.distinguished_name.push(DnType::CommonName, subject);
    params.not_before = date(now.checked_sub(BACKDATE).unwrap_or(now))?;
    params.not_after = date(later(now, lifetime))?;
    Ok(params)
}

fn later(time: Timestamp, by: Duration) -> Timestamp {
    time.checked_add(by).unwrap_or(Timestamp::MAX)
}

fn cannot_issue(error: rcgen::Error) -> Outcome {
    Reason::InvalidCertificate.because(format!("cannot issue a certificate: {error}; check spec.tls.generate"))
}
