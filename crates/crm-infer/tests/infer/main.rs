//! The crate as its users call it.

mod awkward_tables;
mod blobs;
mod discovery;
mod features;
mod gibbs;
mod groups;
mod hmc;
mod memory;
mod mixture;
#[cfg(feature = "nuts")]
mod nuts;
mod pools;
