//! Seeds for runs that take new random inputs.

use std::hash::{BuildHasher, RandomState};

pub fn random() -> u64 {
    RandomState::new().hash_one(0)
}
