//! The work behind each task.

pub mod build;
pub mod cli;
pub mod cluster;
pub mod fuzz;
pub mod generate;
mod justfile;
pub mod lint;
mod released;
mod seed;
pub mod simulate;
mod tools;
