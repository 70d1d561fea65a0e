//! The error against the level, for a fixed number of observations.
//!
//! A curve keeps the tables that do not depend on the level, so a search over levels is cheap.

mod counts;
mod decay;
mod independent;
mod normalized;
mod pitman_yor;
mod pulled;
mod removed;
mod sticks;

use crm_core::Error;

pub use counts::Counts;
pub use independent::{Independent, SharedLabels};
pub use normalized::Normalized;
pub use pulled::Pulled;
pub use removed::Nested;
pub use sticks::{Sticks, ln_any_in_share};

use crate::BoundKind;

/// The relative tolerance of an outermost integral, and of those inside one.
const OUTER: f64 = 1e-8;
const INNER: f64 = 1e-10;

/// Every result is the logarithm of a probability.
pub trait Curve {
    fn kind(&self) -> BoundKind;

    fn ln_error(&self, level: u64) -> Result<f64, Error>;

    /// The level from which a search should count.
    fn origin(&self) -> u64 {
        0
    }

    /// `ln_error` is passed in, since the two are often the same.
    fn ln_theorem(&self, _level: u64, _ln_error: f64) -> Result<Option<f64>, Error> {
        Ok(None)
    }

    fn ln_closed_form(&self, _level: u64, _ln_error: f64) -> Option<f64> {
        None
    }
}
