//! The kinds of data that a detector knows.

use super::Error;

/// Counts above 2⁵³ are not exact as floats.
const MAX_COUNT: f64 = 9_007_199_254_740_992.0;

/// What the values are, and so what can change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
pub enum Family {
    /// Any measurements. Their level, trend and spread can change. Values that are plainly sparse
    /// counts, or of only two kinds, are treated as such.
    #[default]
    Gaussian,
    /// Measurements whose spread stays the same.
    Mean,
    /// Measurements whose level stays the same.
    Variance,
    /// Values of 0 or 1.
    Bernoulli,
    /// Counts. They may vary more than a Poisson law allows.
    Poisson,
}

impl Family {
    /// Whether the family can produce `value`. NaN is a missing value, which all allow.
    #[inline(always)]
    pub(super) fn allows(self, value: f64) -> bool {
        match self {
            Self::Gaussian | Self::Mean | Self::Variance => !value.is_infinite(),
            Self::Bernoulli => value == 0.0 || value == 1.0 || value.is_nan(),
            Self::Poisson => {
                (value <= MAX_COUNT && (value as u64) as f64 == value) || value.is_nan()
            }
        }
    }

    /// The error for a value that the family does not allow.
    pub(super) fn refusal(self, index: u64, column: usize, value: f64) -> Error {
        let allowed = match self {
            Self::Gaussian | Self::Mean | Self::Variance => "a finite number",
            Self::Bernoulli => "0 or 1",
            Self::Poisson => "a whole number from 0 to 2^53",
        };
        Error::Value {
            index,
            column,
            value,
            allowed,
        }
    }
}
