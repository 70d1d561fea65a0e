#![doc = include_str!("../README.md")]

mod bondesson;
mod inverse_levy;
mod rejection;
mod sticks;
mod thinning;

pub use bondesson::Bondesson;
pub use crm_core::{self, Approximation, Draw, Error, Sampler};
pub use inverse_levy::InverseLevy;
pub use rejection::Rejection;
pub use sticks::StickBreaking;
pub use thinning::{Thinning, ThinningWith};

/// How many terms are drawn at a time, on the stack.
const BLOCK: usize = 128;
/// The relative tolerance of an expected number of atoms.
const TOLERANCE: f64 = 1e-8;

/// Splits the terms after `from`, up to `to`, into blocks: each one's first term and length.
fn blocks(from: u64, to: u64) -> impl Iterator<Item = (u64, usize)> {
    (from..to)
        .step_by(BLOCK)
        .map(move |before| (before + 1, (to - before).min(BLOCK as u64) as usize))
}

/// A tail mass that the last of `level` unit-rate points passes less than once in 1e15 draws.
fn greatest_arrival(level: u64) -> f64 {
    level as f64 + 8.0 * (level as f64).sqrt() + 30.0
}
