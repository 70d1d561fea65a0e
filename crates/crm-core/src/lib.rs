#![doc = include_str!("../README.md")]

mod data;
mod error;
mod likelihoods;
pub mod mappings;
mod measures;
mod poisson;
mod posterior;
mod process;
pub mod sampling;

pub use crm_traits::{
    Law, LevyMeasure, Likelihood, ParameterError, Representation, Support, Weight,
};
pub use data::{ChineseRestaurant, Count, GammaPoisson, IndianBuffet, Observations, Seating};
pub use error::Error;
pub use likelihoods::{Bernoulli, NegativeBinomial, OddsBernoulli, Poisson};
pub use measures::{
    BetaPrimeProcess, BetaProcess, GammaProcess, LomaxProcess, PitmanYor, StableProcess,
};
pub use poisson::PoissonProcess;
pub use posterior::{FixedAtom, Posterior};
pub use process::{InverseTail, Process, Usage, WeightFunction};
pub use sampling::{Approximation, Draw, Sampler};

/// The greatest level, and number of observations: 2⁵³, past which floats skip whole numbers.
pub const MAX_COUNT: u64 = 1 << 53;

/// Returns `count` as a float.
///
/// # Errors
/// If it is past [`MAX_COUNT`].
pub fn check_count(name: &'static str, count: u64) -> Result<f64, ParameterError> {
    // Rounding up keeps MAX_COUNT + 1 from passing as MAX_COUNT.
    let value = if count == MAX_COUNT + 1 {
        count + 1
    } else {
        count
    } as f64;
    crm_traits::Interval::at_least(0.0)
        .at_most(MAX_COUNT as f64)
        .check(name, value)
}
