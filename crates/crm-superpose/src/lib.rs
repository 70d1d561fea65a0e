#![doc = include_str!("../README.md")]

mod choices;
mod decoupled;
mod power_law;
mod rounds;
mod size_biased;

pub use choices::choices;
pub use crm_core::{self, Approximation, Draw, Error, Sampler};
pub use decoupled::DecoupledBondesson;
pub use power_law::PowerLaw;
pub use size_biased::SizeBiased;

/// How many atoms are drawn at a time, on the stack.
const BLOCK: usize = 128;
