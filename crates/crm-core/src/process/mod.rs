//! A Lévy measure made ready for computation.

mod envelope;
mod integrals;
mod inverse;
mod outline;
mod tail;
mod tilting;
mod usage;

use std::sync::{Arc, OnceLock};

use crm_math::NumericError;
use crm_math::quadrature::Cumulative;
use crm_traits::{Interval, LevyMeasure, Likelihood, Support, Tilt, Weight};

use crate::{Error, Poisson, check_count};
pub use inverse::InverseTail;
use outline::Outline;
pub use usage::{Usage, WeightFunction};

/// The relative tolerance of the integrals that users ask for.
const TOLERANCE: f64 = 1e-12;

/// A Lévy measure ν, with its tail mass, Laplace exponent and other integrals.
///
/// Each comes from the measure's closed form if it has one, and from its density if not. Cloning is
/// cheap. Where a method speaks of z, that is the free coordinate of the measure's [`Support`].
///
/// ```
/// use crm_core::{GammaProcess, Process, Weight};
///
/// let process = Process::new(GammaProcess::new(1.0, 1.0, 0.3)?)?;
/// let atoms_above = process.tail_mass(Weight::new(1e-6))?;
/// assert!((process.inverse_tail_mass(atoms_above)?.value() / 1e-6 - 1.0).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Process(Arc<Inner>);

impl std::fmt::Debug for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Process").field(self.measure()).finish()
    }
}

struct Inner {
    measure: Arc<dyn LevyMeasure>,
    support: Support,
    outline: Outline,
    /// ln θ at [`Process::power_law_below`].
    ln_power_law_weight: f64,
    /// The tail mass against −z, for a measure with no formula for it.
    tail: OnceLock<Result<Cumulative, NumericError>>,
}

impl Process {
    /// Prepares `measure`.
    ///
    /// # Errors
    /// If its density does not tend to C θ^(−1−d) at 0, with 0 ≤ d < 1.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let (support, outline) = (measure.support(), Outline::new(&measure)?);
        let ln_power_law_weight = support.weight(outline.power_law_below).ln();
        Ok(Self(Arc::new(Inner {
            measure: Arc::new(measure),
            support,
            outline,
            ln_power_law_weight,
            tail: OnceLock::new(),
        })))
    }

    /// The measure itself.
    pub fn measure(&self) -> &Arc<dyn LevyMeasure> {
        &self.0.measure
    }

    /// Where the weights lie.
    pub fn support(&self) -> Support {
        self.0.support
    }

    /// d in the leading term C θ^(−1−d).
    pub fn discount(&self) -> f64 {
        self.0.outline.expansion.discount
    }

    /// ln C in the leading term C θ^(−1−d).
    pub fn ln_coefficient(&self) -> f64 {
        self.0.outline.expansion.ln_coefficient
    }

    /// The Laplace exponent ψ(t) = ∫ (1 − e^(−tθ)) ν, so that E exp(−t · total mass) = e^(−ψ(t)).
    ///
    /// # Errors
    /// If t is negative or not finite, or the integral misses its accuracy.
    pub fn laplace_exponent(&self, t: f64) -> Result<f64, Error> {
        let ln_t = Interval::at_least(0.0).check("t", t)?.ln();
        Ok(self
            .ln_scaled_integral(&Usage::new(&Poisson, ln_t), 0.0, TOLERANCE)?
            .exp())
    }

    /// Φ(n) = ∫ (1 − πⁿ) ν, the expected number of atoms that n observations use.
    ///
    /// # Errors
    /// If the likelihood is not defined at every weight, or the integral misses its accuracy.
    pub fn features(&self, likelihood: impl Likelihood, observations: u64) -> Result<f64, Error> {
        Usage::check_support(&likelihood, self.support())?;
        let ln_n = check_count("observations", observations)?.ln();
        Ok(self
            .ln_scaled_integral(&Usage::new(&likelihood, ln_n), 0.0, TOLERANCE)?
            .exp())
    }

    /// The expected total mass ∫ θν, or `None` if it is infinite or the tail is too heavy to tell.
    pub fn mean_mass(&self) -> Option<f64> {
        let integral = || {
            self.ln_integral(|weight| weight.ln(), &[], TOLERANCE)
                .ok()
                .map(f64::exp)
        };
        let known = self.measure().closed_forms().mean_mass();
        known
            .or_else(|| (self.tilt() == Tilt::Weight).then(integral)?)
            .filter(|mean| mean.is_finite())
    }
}

/// Tools for those who write representations and bounds.
impl Process {
    /// The weight at `z`, and the log density of ν in z.
    #[inline]
    pub fn at(&self, z: f64) -> (Weight, f64) {
        let (weight, ln_slope) = self.0.support.weight_and_ln_slope(z);
        if z < self.power_law_below() {
            return (
                weight,
                self.ln_coefficient() - self.discount() * weight.ln(),
            );
        }
        match self.0.outline.power_end {
            Some(end) if z > end.z => (weight, end.ln_density_at(z)),
            _ => (weight, self.0.measure.ln_density(weight) + ln_slope),
        }
    }

    /// The relative rounding error of the density at `z`. It is large near the limit of a bounded
    /// support if the density subtracts θ from that limit.
    pub fn noise(&self, z: f64) -> f64 {
        self.0
            .outline
            .power_end
            .filter(|end| end.is_rough)
            .map_or(0.0, |end| 100.0 * f64::EPSILON * z.min(end.z).exp())
    }

    /// ln ν(θ), which is −∞ past the support. A user's density is not asked about weights that it
    /// may not be able to compute.
    #[inline]
    pub fn ln_density(&self, weight: Weight) -> f64 {
        if weight.ln() > self.support().limit().ln() {
            return f64::NEG_INFINITY;
        }
        if weight.ln() < self.0.ln_power_law_weight {
            return self.ln_coefficient() - (1.0 + self.discount()) * weight.ln();
        }
        if self.0.outline.power_end.is_some_and(|end| end.is_rough)
            && weight.ln() > self.support().limit().ln() - 1e-7
        {
            let z = self.support().coordinate(weight).min(700.0);
            return self.at(z).1 - self.support().weight_and_ln_slope(z).1;
        }
        self.0.measure.ln_density(weight)
    }

    /// The z below which ν is its leading term, to rounding.
    pub fn power_law_below(&self) -> f64 {
        self.0.outline.power_law_below
    }

    /// The values of z at which the density bends, with the finite ones of `extra`, in order.
    pub fn marks(&self, extra: &[f64]) -> Vec<f64> {
        let mut marks = Vec::with_capacity(self.0.outline.marks.len() + extra.len() + 2);
        marks.extend(
            self.0
                .outline
                .marks
                .iter()
                .chain(extra)
                .filter(|mark| mark.is_finite()),
        );
        marks.sort_by(f64::total_cmp);
        marks
    }

    /// The function q that makes qν finite.
    pub fn tilt(&self) -> Tilt {
        let far = self.0.outline.marks[0] + 100.0;
        let [a, b, c] = [0.0, 100.0, 200.0].map(|step| self.at(far + step).1);
        let is_power = (a - 2.0 * b + c).abs() < 1e-3 * (1.0 + (a - b).abs()) && c.is_finite();
        if is_power && !self.support().is_bounded() {
            Tilt::Probability
        } else {
            Tilt::Weight
        }
    }

    /// The z at which that function bends, if it does.
    pub fn tilt_marks(&self) -> Vec<f64> {
        if self.tilt() == Tilt::Probability {
            vec![0.0]
        } else {
            Vec::new()
        }
    }

    /// Whether θ^(1+d) ν(θ) never rises.
    pub(crate) fn tapers(&self) -> bool {
        let ln_tapers = self.0.outline.grid().map(|z| (z, self.ln_taper(z)));
        // Past the limit of a rough density only its slope is known, and that to about its noise.
        ln_tapers.is_sorted_by(|before, after| !(after.1 > before.1 + 1e-10 + self.noise(after.0)))
    }

    /// The values of z between which the taper matters.
    pub(crate) fn taper_range(&self) -> (f64, f64) {
        (
            self.power_law_below(),
            self.0.outline.negligible_above + 1.0,
        )
    }

    /// ln of ν over its leading term, at `z`.
    pub(crate) fn ln_taper(&self, z: f64) -> f64 {
        let (weight, ln_slope) = self.support().weight_and_ln_slope(z);
        self.at(z).1 - ln_slope - self.ln_coefficient() + (1.0 + self.discount()) * weight.ln()
    }
}
