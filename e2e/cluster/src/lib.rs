//! A real one-node Kubernetes in namespaces of its own, with no route out.

pub mod api;
mod cgroups;
mod folder;
pub mod image;
mod isolation;
pub mod lifecycle;
pub mod node;
mod provisioner;
pub mod settings;
pub mod shell;
pub mod tools;
pub mod vm;
pub mod wait;
