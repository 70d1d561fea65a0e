//! The beta process.

use std::sync::Arc;

use crm_math::special::{UpperBeta, harmonic_sums, ln_beta, ln_gamma_ratio};
use crm_traits::{
    ClosedForms, Expansion, Law, LevyMeasure, LikelihoodForm, Mapping, ParameterError,
    PowerLawForm, Support, Weight,
};

use super::{BetaPrimeProcess, check_concentration, check_discount, check_positive, expansion};
use crate::mappings::Probability;

/// The three-parameter beta process: ν(θ) = γ / B(1−d, α+d) · θ^(−1−d) (1−θ)^(α+d−1), for θ < 1.
///
/// With the Bernoulli likelihood each observation has γ features on average. See Hjort (1990), and
/// Teh and Görür (2009) for d > 0.
///
/// ```
/// use crm_core::{Bernoulli, BetaProcess, Process};
///
/// let process = Process::new(BetaProcess::new(3.0, 1.0, 0.5)?)?;
/// assert!((process.features(Bernoulli, 1)? - 3.0).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BetaProcess {
    mass: f64,
    concentration: f64,
    discount: f64,
    pub(super) ln_coefficient: f64,
    tail: UpperBeta,
}

parameters!(BetaProcess {
    mass,
    concentration,
    discount
});

impl BetaProcess {
    /// The process with mass γ > 0, concentration α > −d and discount 0 ≤ d < 1.
    ///
    /// # Errors
    /// If a parameter is out of range. Positive ones must lie between 1e-100 and 1e100.
    pub fn new(mass: f64, concentration: f64, discount: f64) -> Result<Self, ParameterError> {
        let (mass, discount) = (check_positive("mass", mass)?, check_discount(discount)?);
        let concentration = check_concentration(concentration, discount)?;
        let ln_coefficient = mass.ln() - ln_beta(1.0 - discount, concentration + discount);
        Ok(Self {
            mass,
            concentration,
            discount,
            ln_coefficient,
            tail: UpperBeta::new(concentration, discount),
        })
    }

    /// C θ^(−1−d) on (0, 1), which is the process with α + d = 1.
    pub(crate) fn leading_term(ln_coefficient: f64, discount: f64) -> Self {
        let concentration = 1.0 - discount;
        let mass = ln_coefficient.exp() / concentration;
        Self {
            mass,
            concentration,
            discount,
            ln_coefficient,
            tail: UpperBeta::new(concentration, discount),
        }
    }

    /// α + d.
    pub(crate) fn shape(&self) -> f64 {
        self.concentration + self.discount
    }

    pub(super) fn dominating(&self) -> Option<Self> {
        (self.shape() >= 1.0).then(|| Self::leading_term(self.ln_coefficient, self.discount))
    }

    /// ∫ (1 − (1 − θ)ⁿ) ν, as a difference of two values of Γ(x + d)/Γ(x).
    fn features_by_difference(&self, n: f64) -> Option<f64> {
        let (alpha, d) = (self.concentration, self.discount);
        if d == 0.0 {
            return Some(self.mass * alpha * harmonic_sums(alpha, n).0);
        }
        if n < 1.0 || n < 1e-3 * alpha {
            return None;
        }
        let ln_last = ln_gamma_ratio(alpha + n, d);
        if alpha > d {
            return Some(self.mass * alpha / d * (ln_last - ln_gamma_ratio(alpha, d)).exp_m1());
        }
        Some(
            self.mass / d
                * (self.shape() * (ln_last - ln_gamma_ratio(alpha + 1.0, d)).exp() - alpha),
        )
    }

    /// ln ∫ (1 − (1 − sθ)ⁿ) ν, which is ln E Φ(J) for J ~ Binomial(n, s), if that sum is short.
    fn ln_features_by_thinning(&self, ln_n: f64, ln_scale: f64) -> Option<f64> {
        let (n, scale) = (ln_n.exp(), ln_scale.exp());
        let is_whole = (n - n.round()).abs() < 1e-13 * n;
        // For other n the series goes on past j = n, and needs small odds to converge.
        if n * scale > 1000.0 || scale >= if is_whole { 1.0 - 1e-9 } else { 0.3 } {
            return None;
        }
        let (n, odds) = (if is_whole { n.round() } else { n }, scale / (1.0 - scale));
        // Chances are relative to that of J = 1 times exp(ln_unit), and Φ to the mass.
        let (mut chance, mut ln_unit, mut features, mut gain) = (1f64, 0.0, 1.0, 1.0);
        let (mut sum, mut j) = (1f64, 1.0);
        while (chance * features).abs() > 1e-17 * sum {
            chance *= odds * (n - j) / (j + 1.0);
            gain *= (self.shape() + (j - 1.0)) / (self.concentration + j);
            features += gain;
            sum += chance * features;
            j += 1.0;
            if sum > 1e200 {
                (chance, ln_unit, sum) = (chance / sum, ln_unit + sum.ln(), 1.0);
            }
        }
        Some(ln_n + ln_scale + (n - 1.0) * (-scale).ln_1p() + ln_unit + (self.mass * sum).ln())
    }
}

impl LevyMeasure for BetaProcess {
    fn ln_density(&self, weight: Weight) -> f64 {
        let power = self.shape() - 1.0;
        let ln_taper = if power == 0.0 {
            0.0
        } else {
            power * weight.ln_complement()
        };
        self.ln_coefficient - (1.0 + self.discount) * weight.ln() + ln_taper
    }

    fn support(&self) -> Support {
        Support::UNIT
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl ClosedForms for BetaProcess {
    fn expansion(&self) -> Option<Expansion> {
        let stretch = self.shape().max(1.0);
        Some(expansion(
            self.ln_coefficient,
            self.discount,
            -stretch.ln(),
            |j| (j - self.shape()) / (j * stretch),
        ))
    }

    fn tail_power(&self) -> Option<f64> {
        Some(self.shape())
    }

    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        Some(self.ln_coefficient + self.tail.ln_value(weight.ln(), weight.ln_complement()))
    }

    fn ln_features(&self, form: LikelihoodForm, ln_n: f64, ln_scale: f64) -> Option<f64> {
        let LikelihoodForm::Complement(power) = form else {
            return None;
        };
        let ln_n = ln_n + power.ln();
        let whole = (ln_scale == 0.0)
            .then(|| self.features_by_difference(ln_n.exp()))
            .flatten();
        whole
            .map(f64::ln)
            .or_else(|| self.ln_features_by_thinning(ln_n, ln_scale))
    }

    fn mean_mass(&self) -> Option<f64> {
        Some(self.mass)
    }

    fn bondesson_mark(&self) -> Option<Law> {
        let b = self.concentration - 1.0;
        (self.discount == 0.0 && b >= 0.0).then_some(Law::Beta { a: 1.0, b })
    }

    fn power_law(&self) -> Option<PowerLawForm> {
        Some(PowerLawForm {
            mass: self.mass,
            concentration: self.concentration,
            mark: None,
        })
    }

    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        Some(Arc::new(self.dominating().unwrap_or(*self)))
    }

    fn non_nested(&self, shape: f64) -> Option<Law> {
        Some(Law::Beta {
            a: shape,
            b: self.concentration,
        })
    }

    fn preimage(&self) -> Option<(Arc<dyn LevyMeasure>, Arc<dyn Mapping>)> {
        Some((
            Arc::new(BetaPrimeProcess::from(*self)),
            Arc::new(Probability),
        ))
    }
}
