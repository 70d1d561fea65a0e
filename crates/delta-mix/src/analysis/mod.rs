//! How well delta rules with fixed rates can do, and which rates are best.
//!
//! The model is that of the [`Mean`] family. An error here is that of a
//! forecast: the rules have seen t values, and are compared with the true level at step t + 1.
//! Equation numbers are those of the supplement to Wilson, Nassar and Gold (2013).
//!
//! ```
//! use delta_mix::analysis::{Horizon, LevelModel};
//!
//! // Hazard 0.01, noise 1, and levels with standard deviation 3.
//! let model = LevelModel::new(0.01, 1.0, 3.0)?;
//! let rate = model.best_rate()?;
//! assert!((rate - 0.336).abs() < 1e-3);
//! assert!((model.rule_error(rate, Horizon::LongRun)? - 0.5176).abs() < 1e-4);
//! # Ok::<(), delta_mix::Error>(())
//! ```

mod best;
mod moments;

pub use best::{BestRates, MAX_BEST_RATES};
pub use moments::Horizon;

use crm_traits::Interval;

use crate::Error;
use crate::family::Mean;

/// A level that is drawn afresh with probability h at each step, and seen through noise σ.
///
/// The levels have mean mₚ and standard deviation s. Every rule starts at 0; for another start,
/// subtract it from the prior mean.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelModel {
    hazard: f64,
    noise: f64,
    prior_mean: f64,
    prior_sd: f64,
}

impl LevelModel {
    /// The model with prior mean 0.
    ///
    /// # Errors
    /// Unless `hazard` is from 0 to 1, and `noise` and `prior_sd` are from 1e-90 to 1e90.
    pub fn new(hazard: f64, noise: f64, prior_sd: f64) -> Result<Self, Error> {
        Mean::new().with_noise(noise)?.with_prior_sd(prior_sd)?;
        Ok(Self {
            hazard: Interval::PROBABILITY.check("hazard", hazard)?,
            noise,
            prior_mean: 0.0,
            prior_sd,
        })
    }

    /// The model with another prior mean.
    ///
    /// # Errors
    /// Unless it is within ±1e100.
    pub fn with_prior_mean(self, prior_mean: f64) -> Result<Self, Error> {
        Mean::new().with_prior_mean(prior_mean)?;
        Ok(Self { prior_mean, ..self })
    }
}
