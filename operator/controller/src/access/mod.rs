//! Who may do what: self-service grants, shares and rights, and the sweep that ends orphaned users.

pub mod document;
pub mod grant;
pub mod rights;
pub mod sweep;
