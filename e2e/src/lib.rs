//! What the demo, the cluster tests and the benchmarks share.

pub mod faults;
pub mod harness;
