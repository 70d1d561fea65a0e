#![doc = include_str!("../README.md")]

mod conjugate;
mod dirichlet;
mod law;
mod non_nested;
mod thresholded;

pub use conjugate::Conjugate;
pub use crm_core::{self, Approximation, Draw, Error, Sampler};
pub use dirichlet::Dirichlet;
pub use law::AtomLaw;
pub use non_nested::NonNested;
pub use thresholded::Thresholded;

/// K as a float, where a law needs at least one atom.
fn check_level(level: u64) -> Result<f64, crm_traits::ParameterError> {
    crm_traits::Interval::at_least(1.0).check("level", crm_core::check_count("level", level)?)
}
