//! Makes a finding.

use tenantry_api::validate::Finding;

pub fn finding(path: impl Into<String>, message: impl Into<String>) -> Finding {
    Finding { path: path.into(), message: message.into() }
}
