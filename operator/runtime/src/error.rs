//! Failed calls to the API server, and how they are reported.

use tenantry_api::{Outcome, Reason};

pub type Result<T> = std::result::Result<T, Error>;

/// An error that can end a reconcile.
pub trait Failure: std::error::Error + From<Error> + Send {
    /// What status says about it.
    fn outcome(&self) -> Outcome;

    /// Whether the reconcile worked from an outdated view. It is then requeued, and nothing is reported.
    fn is_conflict(&self) -> bool;
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action}")]
    Api { action: String, source: Box<kube::Error> },
    #[error("{object} has changed since it was read")]
    Outdated { object: String },
    #[error("{object} exists and does not belong to this {owner}; rename or delete one of them")]
    NotOwned { object: String, owner: &'static str },
    #[error("waiting for the old {object} to go")]
    Terminating { object: String },
}

impl Failure for Error {
    fn outcome(&self) -> Outcome {
        match self {
            Self::Api { source, .. } => match &**source {
                kube::Error::Api(status)
                    if matches!(status.code, 400 | 422) || status.message.contains("typed patch object") =>
                {
                    Reason::InvalidSpec.because(format!("{self}: {}; correct the field it comes from", status.message))
                }
                kube::Error::Api(status) => Reason::KubernetesError.because(format!("{self}: {}", status.message)),
                // A decoding error can quote a Secret's contents.
                kube::Error::SerdeError(_) => Reason::KubernetesError.because(format!("{self}: unreadable reply")),
                other => Reason::KubernetesError.because(format!("{self}: {other}")),
            },
            Self::Outdated { .. } => Reason::KubernetesError.because(self.to_string()),
            Self::NotOwned { .. } => Reason::Conflict.because(self.to_string()),
            Self::Terminating { .. } => Reason::Starting.because(self.to_string()),
        }
    }

    fn is_conflict(&self) -> bool {
        match self {
            Self::Api { source, .. } => matches!(&**source, kube::Error::Api(status) if status.code == 409),
            other => matches!(other, Self::Outdated { .. }),
        }
    }
}

/// Describes a failed call to the API server, such as "read Secret x".
pub fn failed_to(action: impl std::fmt::Display) -> impl FnOnce(kube::Error) -> Error {
    move |source| Error::Api { action: action.to_string(), source: Box::new(source) }
}

/// Takes "not found" for success.
pub fn unless_gone<T>(result: kube::Result<T>) -> kube::Result<Option<T>> {
    match result {
        Err(kube::Error::Api(status)) if status.code == 404 => Ok(None),
        other => other.map(Some),
    }
}
