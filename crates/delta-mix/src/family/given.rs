//! Parameters that are valid by construction, also when they are read from a stored filter.

use crm_traits::{Interval, ParameterError};

/// The locations that may be given.
const LEVELS: Interval = Interval::at_least(-1e100).at_most(1e100);
/// The standard deviations that may be given.
const SPREADS: Interval = Interval::at_least(1e-90).at_most(1e90);

macro_rules! parameter {
    ($type:ident, $name:literal, $allowed:expr) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(try_from = "f64"))]
        pub(super) struct $type(pub f64);

        impl TryFrom<f64> for $type {
            type Error = ParameterError;

            fn try_from(value: f64) -> Result<Self, ParameterError> {
                $allowed.check($name, value).map(Self)
            }
        }
    };
}

parameter!(Noise, "noise", SPREADS);
parameter!(Centre, "centre", LEVELS);
parameter!(Shape, "shape", Interval::at_least(1.5).at_most(1e15));
parameter!(PriorLevel, "prior_mean", LEVELS);
parameter!(PriorNoise, "prior_mean", SPREADS);
parameter!(PriorChance, "prior_mean", Interval::PROBABILITY);
parameter!(
    PriorCount,
    "prior_mean",
    Interval::at_least(0.0).at_most(1e90)
);
parameter!(PriorSd, "prior_sd", SPREADS);

/// Builder methods that each set one parameter.
macro_rules! setters {
    ($($(#[$doc:meta])* $method:ident => $field:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Errors
        /// If it is outside that range.
        pub fn $method(self, $field: f64) -> Result<Self, crate::Error> {
            let mut family = self;
            family.$field = Some($field.try_into()?);
            Ok(family)
        }
    )*};
}
pub(super) use setters;
