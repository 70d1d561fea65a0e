#![doc = include_str!("../README.md")]

pub mod diagnostics;
pub mod discovery;
mod error;
pub mod features;
pub mod gibbs;
pub mod hmc;
pub mod mixture;

pub use error::Error;
#[cfg(feature = "nuts")]
pub use nuts_rs;
pub use {crm_bounds, crm_core, nalgebra};
