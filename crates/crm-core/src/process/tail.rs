//! The tail mass ν[θ, ∞) and its inverse at one point.

use crm_math::special::{exprel, ln_add_exp};
use crm_math::{NumericError, roots};
use crm_traits::{Interval, Weight};

use super::Process;
use crate::Error;

const TOLERANCE: f64 = 1e-13;

impl Process {
    /// The tail mass ν[θ, ∞): the expected number of atoms at least as heavy as `weight`.
    ///
    /// # Errors
    /// If the weight is NaN, or the integral misses its accuracy of 1e-12.
    pub fn tail_mass(&self, weight: Weight) -> Result<f64, Error> {
        Ok(self.ln_tail_mass(self.support().coordinate(weight))?.exp())
    }

    /// The weight whose tail mass is `tail_mass`. For many, use [`InverseTail`](super::InverseTail).
    ///
    /// # Errors
    /// Unless the tail mass is positive and finite.
    pub fn inverse_tail_mass(&self, tail_mass: f64) -> Result<Weight, Error> {
        Interval::POSITIVE.check("tail_mass", tail_mass)?;
        Ok(super::InverseTail::new(self.clone())?.weight(tail_mass)?)
    }

    /// The log tail mass at free coordinate `z`.
    ///
    /// # Errors
    /// As for [`Process::tail_mass`].
    pub fn ln_tail_mass(&self, z: f64) -> Result<f64, NumericError> {
        if z.is_infinite() {
            return Ok(-z);
        }
        match self
            .measure()
            .closed_forms()
            .ln_tail_mass(self.support().weight(z))
        {
            Some(known) if !known.is_nan() => Ok(known),
            None if !z.is_nan() => self.ln_tail_by_quadrature(z),
            _ => Err(NumericError::NotANumber { at: z }),
        }
    }

    fn ln_tail_by_quadrature(&self, z: f64) -> Result<f64, NumericError> {
        let (low, high) = (self.power_law_below(), self.0.outline.negligible_above);
        if z > high {
            return self.ln_integral_over(z..f64::INFINITY, |_| 0.0, &[], TOLERANCE);
        }
        let table = self
            .0
            .tail
            .get_or_init(|| self.cumulative_from_above(|_| 0.0, low..high, &[], TOLERANCE));
        let ln_tabulated = table
            .as_ref()
            .map_err(|&error| error)?
            .ln_value(-z.max(low));
        if z >= low {
            return Ok(ln_tabulated);
        }
        let ln_power_law = self.at(z).1 + ((low - z) * exprel(self.discount() * (z - low))).ln();
        Ok(ln_add_exp(ln_tabulated, ln_power_law))
    }

    /// The z with the given tail mass: Newton's method from `guess`, or a bracket if that strays.
    pub(super) fn solve_tail(&self, tail_mass: f64, guess: f64) -> Result<f64, NumericError> {
        let (ln_target, mut z) = (tail_mass.ln(), guess);
        for _ in 0..10 {
            let ln_tail = self.ln_tail_mass(z)?;
            let step = (ln_tail - ln_target) * (ln_tail - self.at(z).1).exp();
            if step.abs() < 1e-7 {
                return Ok(z + step);
            }
            if !step.is_finite() {
                break;
            }
            z += step.min(1.5);
        }
        roots::of_rising(
            |z| ln_target - self.ln_tail_mass(z).unwrap_or(f64::NAN),
            guess,
            1e-14,
        )
    }
}
