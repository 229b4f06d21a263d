//! A certificate with its key.

use serde::{Deserialize, Serialize};

/// A certificate chain and its key, in PEM.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pair {
    pub certificate: String,
    pub key: String,
}
