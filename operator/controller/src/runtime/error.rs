//! Why a pass ended early.

use tenantry_api::{Outcome, Reason};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// Something to report.
    Outcome(Outcome),
    /// The pass worked from an outdated view. It is repeated shortly, and nothing is reported.
    Stale,
}

impl From<Outcome> for Error {
    fn from(problem: Outcome) -> Self {
        Self::Outcome(problem)
    }
}

impl From<tenantry_minio::Error> for Error {
    fn from(error: tenantry_minio::Error) -> Self {
        Self::Outcome(match error.is_permanent() {
            true => Reason::Rejected.because(format!("MinIO refused {error}; correct that setting")),
            false => Reason::MinioError.because(format!("a call to MinIO failed and is retried: {error}")),
        })
    }
}

/// Describes a failed call to the API server, such as "read Secret x".
pub fn failed_to(action: impl std::fmt::Display) -> impl FnOnce(kube::Error) -> Error {
    move |error| match error {
        kube::Error::Api(status) if status.code == 409 => Error::Stale,
        kube::Error::Api(status)
            if matches!(status.code, 400 | 422) || status.message.contains("typed patch object") =>
        {
            Reason::InvalidSpec
                .because(format!("cannot {action}: {}; correct the field it comes from", status.message))
                .into()
        }
        kube::Error::Api(status) => {
            Reason::KubernetesError.because(format!("cannot {action}: {}", status.message)).into()
        }
        // A decoding error can quote a Secret's contents.
        kube::Error::SerdeError(_) => {
            Reason::KubernetesError.because(format!("cannot {action}: unreadable reply")).into()
        }
        other => Reason::KubernetesError.because(format!("cannot {action}: {other}")).into(),
    }
}

/// Takes "not found" for success.
pub fn unless_gone<T>(result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        other => other.map(Some),
    }
}

/// Separates a problem, after which the pass can go on with other work, from a stale view, after which it cannot.
pub fn caught<T>(result: Result<T>) -> Result<std::result::Result<T, Outcome>> {
    match result {
        Ok(value) => Ok(Ok(value)),
        Err(Error::Outcome(problem)) => Ok(Err(problem)),
        Err(Error::Stale) => Err(Error::Stale),
    }
}
