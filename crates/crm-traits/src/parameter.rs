//! Validation of numeric parameters.

use std::fmt;

/// A parameter that is NaN or outside its range.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{name} is {value:?}, but must be {allowed}")]
pub struct ParameterError {
    /// The parameter's name, in snake case.
    pub name: &'static str,
    /// The value that was refused.
    pub value: f64,
    /// The values that would have been accepted.
    pub allowed: Interval,
}

/// The values that a parameter may take. NaN and the infinities are in no interval.
///
/// ```
/// use crm_traits::Interval;
///
/// let discounts = Interval::at_least(0.0).below(1.0);
/// assert_eq!(discounts.check("discount", 0.5), Ok(0.5));
/// let error = discounts.check("discount", 1.0).unwrap_err();
/// assert_eq!(error.to_string(), "discount is 1.0, but must be at least 0 and below 1");
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    low: f64,
    high: f64,
    includes_low: bool,
    includes_high: bool,
}

impl Interval {
    /// Every finite number.
    pub const FINITE: Self = Self::above(f64::NEG_INFINITY);
    /// Every finite number above 0.
    pub const POSITIVE: Self = Self::above(0.0);
    /// From 0 to 1, both included.
    pub const PROBABILITY: Self = Self::at_least(0.0).at_most(1.0);

    /// The finite numbers above `low`.
    pub const fn above(low: f64) -> Self {
        Self {
            low,
            high: f64::INFINITY,
            includes_low: false,
            includes_high: false,
        }
    }

    /// The finite numbers from `low` up.
    pub const fn at_least(low: f64) -> Self {
        Self {
            includes_low: true,
            ..Self::above(low)
        }
    }

    /// This interval, ending just short of `high`.
    pub const fn below(self, high: f64) -> Self {
        Self {
            high,
            includes_high: false,
            ..self
        }
    }

    /// This interval, ending at `high`.
    pub const fn at_most(self, high: f64) -> Self {
        Self {
            high,
            includes_high: true,
            ..self
        }
    }

    /// Returns `value` if it lies in the interval.
    ///
    /// # Errors
    /// Otherwise a [`ParameterError`] that holds `name`, the value and the interval.
    pub fn check(self, name: &'static str, value: f64) -> Result<f64, ParameterError> {
        let above = value > self.low || (self.includes_low && value == self.low);
        let below = value < self.high || (self.includes_high && value == self.high);
        if above && below && value.is_finite() {
            return Ok(value);
        }
        Err(ParameterError {
            name,
            value,
            allowed: self,
        })
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = if self.includes_low {
            "at least"
        } else {
            "above"
        };
        let to = if self.includes_high {
            "at most"
        } else {
            "below"
        };
        let (low, high) = (shortest(self.low), shortest(self.high));
        match (self.low.is_finite(), self.high.is_finite()) {
            (true, true) => write!(f, "{from} {low} and {to} {high}"),
            (true, false) => write!(f, "a finite number {from} {low}"),
            (false, true) => write!(f, "a finite number {to} {high}"),
            (false, false) => write!(f, "a finite number"),
        }
    }
}

/// `1000` and `1e-9`, as a person would type them.
fn shortest(value: f64) -> String {
    // Adding 0 turns -0 into 0.
    let (plain, scientific) = (format!("{}", value + 0.0), format!("{value:e}"));
    if plain.len() <= scientific.len() + 2 {
        plain
    } else {
        scientific
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ends_are_open_or_closed_as_built() {
        let interval = Interval::above(0.0).at_most(1.0);
        assert!(interval.check("x", 0.0).is_err());
        assert_eq!(interval.check("x", 1.0), Ok(1.0));
    }

    #[test]
    fn nan_and_infinities_are_never_allowed() {
        for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
            assert!(Interval::FINITE.check("x", value).is_err());
        }
    }
}
