//! What is wrong with a resource.

use crate::{Outcome, Reason};

/// One thing wrong with a resource.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// The field, such as `spec.pools[0].servers`.
    pub path: String,
    /// The cause and the fix.
    pub message: String,
}

/// Everything wrong with a resource.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    pub(super) fn add(&mut self, path: impl Into<String>, message: impl Into<String>) {
        self.0.push(Finding { path: path.into(), message: message.into() });
    }

    pub(super) fn add_if(&mut self, wrong: bool, path: impl Into<String>, message: impl Into<String>) {
        if wrong {
            self.add(path, message);
        }
    }

    pub fn into_result(self) -> Result<(), Outcome> {
        if self.0.is_empty() {
            return Ok(());
        }
        let lines: Vec<String> = self.0.iter().map(|found| format!("{}: {}", found.path, found.message)).collect();
        Err(Reason::InvalidSpec.because(lines.join(". ")))
    }
}
