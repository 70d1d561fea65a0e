//! The stable process.

use std::sync::Arc;

use crm_math::special::ln_gamma;
use crm_traits::{
    ClosedForms, Expansion, Interval, LevyMeasure, LikelihoodForm, ParameterError, Support, Weight,
};

use super::{check_discount, check_positive, expansion};

/// The stable process: ν(θ) = γ d / Γ(1−d) · θ^(−1−d), with Laplace exponent γ tᵈ.
///
/// Its total mass is finite but has no mean. Normalised, it is the Pitman-Yor process with
/// concentration 0 (Kingman, 1975).
///
/// ```
/// use crm_core::{Process, StableProcess};
///
/// let process = Process::new(StableProcess::new(1.0, 0.5)?)?;
/// assert!((process.laplace_exponent(9.0)? - 3.0).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StableProcess {
    mass: f64,
    discount: f64,
    ln_coefficient: f64,
}

parameters!(StableProcess { mass, discount });

impl StableProcess {
    /// The process with mass γ > 0 and discount 0 < d < 1.
    ///
    /// # Errors
    /// If a parameter is out of range. Positive ones must lie between 1e-100 and 1e100.
    pub fn new(mass: f64, discount: f64) -> Result<Self, ParameterError> {
        let mass = check_positive("mass", mass)?;
        check_discount(Interval::POSITIVE.below(1.0).check("discount", discount)?)?;
        Ok(Self {
            mass,
            discount,
            ln_coefficient: (mass * discount).ln() - ln_gamma(1.0 - discount),
        })
    }

    pub(crate) fn with_coefficient(ln_coefficient: f64, discount: f64) -> Self {
        let mass = (ln_coefficient + ln_gamma(1.0 - discount)).exp() / discount;
        Self {
            mass,
            discount,
            ln_coefficient,
        }
    }
}

impl LevyMeasure for StableProcess {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.ln_coefficient - (1.0 + self.discount) * weight.ln()
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl ClosedForms for StableProcess {
    fn expansion(&self) -> Option<Expansion> {
        Some(expansion(self.ln_coefficient, self.discount, 0.0, |_| 0.0))
    }

    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        Some(self.ln_coefficient - self.discount.ln() - self.discount * weight.ln())
    }

    fn ln_features(&self, form: LikelihoodForm, ln_n: f64, ln_scale: f64) -> Option<f64> {
        (form == LikelihoodForm::Exponential)
            .then(|| self.mass.ln() + self.discount * (ln_n + ln_scale))
    }

    fn ln_laplace_slope(&self, ln_t: f64) -> Option<f64> {
        Some((self.mass * self.discount).ln() - (1.0 - self.discount) * ln_t)
    }

    fn mean_mass(&self) -> Option<f64> {
        Some(f64::INFINITY)
    }

    fn pitman_yor(&self) -> Option<(f64, f64)> {
        Some((0.0, self.discount))
    }

    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        Some(Arc::new(*self))
    }
}
