//! The non-nested form for a discount of 0.

use std::sync::Arc;

use crm_core::sampling::{Source, Terms, WeightLaw};
use crm_core::{Approximation, Error, Process};
use crm_math::quadrature::{Cumulative, peak_marks};
use crm_math::special::{ln_add_exp, ln_gamma_ratio};
use crm_traits::{Law, Leftover, LevyMeasure, Removal, Representation, Tilt};

use crate::law::{AtomLaw, Kind};

/// K independent weights from ν_K ∝ q(θ)^(c/K) ν(θ), with c = lim θν(θ) at 0 (Huggins, Masoero,
/// Mackey and Broderick, 2017).
///
/// Here q = θ, or θ/(1 + θ) if ν has a heavy tail. That gives Gamma(γλ/K, λ), Beta(γα/K, α) and
/// BetaPrime(γα/K, α) for the built-in processes, each conjugate to its likelihood. Normalised, the
/// first is Dirichlet(α/K, …, α/K). The error falls like 1/K. It needs a discount of 0.
///
/// ```
/// use crm_finite::NonNested;
/// use crm_finite::crm_core::{GammaProcess, Law};
///
/// let law = NonNested::new(GammaProcess::new(1.0, 1.0, 0.0)?)?.law(8)?;
/// assert_eq!(law.standard(), Some(Law::Gamma { shape: 0.125, rate: 1.0 }));
/// # Ok::<(), crm_finite::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct NonNested {
    process: Process,
    tilt: Tilt,
}

const NAME: &str = "non-nested";
const TOLERANCE: f64 = 1e-13;

impl NonNested {
    /// The form for `measure`.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if it has a discount.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let process = Process::new(measure)?;
        if process.discount() > 0.0 {
            return Err(Error::unavailable(NAME, "it needs a discount of 0"));
        }
        Ok(Self {
            tilt: process.tilt(),
            process,
        })
    }

    /// ν_K.
    ///
    /// # Errors
    /// If the level is 0 or past 2⁵³, or a table cannot be built.
    pub fn law(&self, level: u64) -> Result<AtomLaw, Error> {
        let power = self.power(level)?;
        if let Some(law) = self.process.measure().closed_forms().non_nested(power) {
            return Ok(AtomLaw(Kind::Standard(law)));
        }
        let (process, tilt) = (self.process.clone(), self.tilt);
        let marks = process.marks(&self.marks(power)?);
        // Far left the density is exactly C θ^power. Its slope is too small to measure, so it is given.
        let start = process.power_law_below().min(-40.0);
        let cumulative = Cumulative::with_growth(
            |z| self.ln_tilted(z, power),
            start,
            power,
            &marks,
            |z| TOLERANCE + process.noise(z),
        )?;
        let (ln_normalizer, sampler) = (
            cumulative.ln_total(),
            WeightLaw::from_cumulative(&cumulative, process.support())?,
        );
        Ok(AtomLaw(Kind::Tilted {
            process,
            tilt,
            power,
            ln_normalizer,
            sampler,
        }))
    }

    /// The power c/K of q.
    ///
    /// # Errors
    /// If the level is 0 or past 2⁵³.
    pub fn power(&self, level: u64) -> Result<f64, Error> {
        Ok(self.process.ln_coefficient().exp() / crate::check_level(level)?)
    }

    /// ln(Z/K), where Z = ∫ q^(c/K) ν, so that Kν_K/ν = q^(c/K)/(Z/K). It keeps its relative
    /// accuracy as it tends to 0.
    ///
    /// # Errors
    /// If the level is 0 or past 2⁵³, or the integral misses its accuracy.
    pub fn ln_excess(&self, level: u64) -> Result<f64, Error> {
        let power = self.power(level)?;
        match self.process.measure().closed_forms().non_nested(power) {
            Some(Law::Gamma { rate, .. }) => Ok(ln_gamma_ratio(1.0, power) - power * rate.ln()),
            Some(Law::Beta { b, .. } | Law::BetaPrime { b, .. }) => {
                Ok(ln_gamma_ratio(1.0, power) - ln_gamma_ratio(b, power))
            }
            None => {
                // Below `start` the integral is K θ^power exactly.
                let start = self.process.power_law_below().min(-40.0);
                let ln_below = power * self.process.support().weight(start).ln();
                let tilted = |weight| power * self.tilt.ln_value(weight);
                let ln_above = self.process.ln_integral_over(
                    start..f64::INFINITY,
                    tilted,
                    &self.marks(power)?,
                    TOLERANCE,
                )?;
                Ok(ln_add_exp(ln_below, ln_above - (level as f64).ln()))
            }
        }
    }

    /// The values of z at which q^`power` ν bends, beside the process's own.
    ///
    /// # Errors
    /// If the density is NaN.
    pub fn marks(&self, power: f64) -> Result<Vec<f64>, Error> {
        let mut marks = self.process.tilt_marks();
        if power > 2.0 {
            marks.extend(peak_marks(
                |z| self.ln_tilted(z, power),
                self.process.marks(&[])[0],
            )?);
        }
        Ok(marks)
    }

    fn ln_tilted(&self, z: f64, power: f64) -> f64 {
        let (weight, ln_density) = self.process.at(z);
        ln_density + power * self.tilt.ln_value(weight)
    }
}

impl Representation for NonNested {
    fn name(&self) -> &'static str {
        NAME
    }

    fn leftover(&self) -> Leftover {
        Source::from(self.process.clone()).leftover(Removal::NonNested)
    }
}

impl Approximation for NonNested {
    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(self.law(level.max(1))?))
    }
}
