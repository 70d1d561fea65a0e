//! Exponential tilting, and integrals of a measure times a peaked function.

use std::sync::Arc;

use crm_math::NumericError;
use crm_math::quadrature::peak_marks;
use crm_traits::{Interval, LevyMeasure, Likelihood, Support, Weight};

use super::Process;
use crate::{Error, Poisson};

/// A sum of many counts makes a log density so large that its last digits are rounding.
const TOLERANCE: f64 = 1e-9;

/// πⁿ ν.
#[derive(Debug)]
struct Unused {
    process: Process,
    likelihood: Arc<dyn Likelihood>,
    ln_observations: f64,
}

impl LevyMeasure for Unused {
    fn ln_density(&self, weight: Weight) -> f64 {
        let rate = (self.likelihood.ln_rate(weight) + self.ln_observations).exp();
        self.process.ln_density(weight) - rate
    }

    fn support(&self) -> Support {
        self.process.support()
    }
}

impl Process {
    /// The exponentially tilted measure e^(−tθ) ν.
    ///
    /// # Errors
    /// Unless t is from 0 to 10¹⁰⁰.
    pub fn tilted(&self, t: f64) -> Result<Self, Error> {
        self.unused(Arc::new(Poisson), check_tilt(t)?)
    }

    /// The log of the tilted moment ∫ θᵖ e^(−tθ) ν, where the power p need not be whole.
    ///
    /// ```
    /// use crm_core::{GammaProcess, Process};
    ///
    /// // For this process it is Γ(p)/(1 + t)ᵖ.
    /// let process = Process::new(GammaProcess::new(1.0, 1.0, 0.0)?)?;
    /// assert!((process.ln_tilted_moment(3.0, 1.0)?.exp() - 0.25).abs() < 1e-9);
    /// # Ok::<(), crm_core::Error>(())
    /// ```
    ///
    /// # Errors
    /// Unless p is above the discount and t is from 0 to 10¹⁰⁰, or if the integral diverges.
    pub fn ln_tilted_moment(&self, power: f64, t: f64) -> Result<f64, Error> {
        Interval::above(self.discount()).check("power", power)?;
        Ok(self.ln_tilted_moment_from_ln(power, check_tilt(t)?.ln())?)
    }

    /// [`Process::ln_tilted_moment`] from ln t, for tilts beyond the range of floats.
    ///
    /// # Errors
    /// If the integral diverges or misses its accuracy.
    pub fn ln_tilted_moment_from_ln(&self, power: f64, ln_t: f64) -> Result<f64, NumericError> {
        let ln_g = |weight: Weight| power * weight.ln() - (ln_t + weight.ln()).exp();
        let start = self.marks(&[])[0].min(power.ln() - ln_t - 1.0);
        let marks = self.peak_marks(ln_g, start)?;
        self.ln_integral(
            ln_g,
            &marks,
            TOLERANCE.max(1e-14 * power * (1.0 + start.abs())),
        )
    }

    /// πⁿ ν: the atoms that n observations have not used.
    pub(crate) fn unused(
        &self,
        likelihood: Arc<dyn Likelihood>,
        observations: f64,
    ) -> Result<Self, Error> {
        if observations == 0.0 {
            return Ok(self.clone());
        }
        Self::new(Unused {
            process: self.clone(),
            likelihood,
            ln_observations: observations.ln(),
        })
    }

    /// The values of z that close in on the peak of g ν, searched for from `start`.
    pub(crate) fn peak_marks(
        &self,
        ln_g: impl Fn(Weight) -> f64,
        start: f64,
    ) -> Result<[f64; 5], NumericError> {
        peak_marks(self.integrand(ln_g), start)
    }
}

fn check_tilt(t: f64) -> Result<f64, Error> {
    Ok(Interval::at_least(0.0).at_most(1e100).check("t", t)?)
}
