//! The gamma process.

use std::sync::Arc;

use crm_math::special::{UpperGamma, ln_1p_exp, ln_exp_m1, ln_gamma};
use crm_traits::{
    ClosedForms, Expansion, Law, LevyMeasure, LikelihoodForm, ParameterError, PowerLawForm,
    Support, Weight,
};

use super::{LomaxProcess, StableProcess, check_discount, check_positive, expansion};

/// The (generalised) gamma process: ν(θ) = γ λ^(1−d) / Γ(1−d) · θ^(−1−d) e^(−λθ).
///
/// The total mass has mean γ, and at d = 0 it is Gamma(γλ, rate λ). Normalised, that is the
/// Dirichlet process with concentration γλ. See Brix (1999) for d > 0.
///
/// ```
/// use crm_core::{GammaProcess, Poisson, Process};
///
/// let process = Process::new(GammaProcess::new(2.0, 1.0, 0.0)?)?;
/// // 99 observations use 2 ln 100 atoms on average.
/// assert!((process.features(Poisson, 99)? - 2.0 * 100f64.ln()).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GammaProcess {
    mass: f64,
    rate: f64,
    discount: f64,
    ln_rate: f64,
    ln_coefficient: f64,
    tail: UpperGamma,
}

parameters!(GammaProcess {
    mass,
    rate,
    discount
});

impl GammaProcess {
    /// The process with mass γ > 0, rate λ > 0 and discount 0 ≤ d < 1.
    ///
    /// # Errors
    /// If a parameter is out of range. Positive ones must lie between 1e-100 and 1e100.
    pub fn new(mass: f64, rate: f64, discount: f64) -> Result<Self, ParameterError> {
        let (mass, rate) = (check_positive("mass", mass)?, check_positive("rate", rate)?);
        let (discount, ln_rate) = (check_discount(discount)?, rate.ln());
        let ln_coefficient = mass.ln() + (1.0 - discount) * ln_rate - ln_gamma(1.0 - discount);
        Ok(Self {
            mass,
            rate,
            discount,
            ln_rate,
            ln_coefficient,
            tail: UpperGamma::new(discount),
        })
    }

    /// ln(1 + t/λ) at the t where the Laplace exponent is `exponent`.
    pub(crate) fn ln_stretch_at(&self, exponent: f64) -> f64 {
        let (d, relative) = (self.discount, exponent / (self.mass * self.rate));
        if d == 0.0 {
            relative
        } else {
            (d * relative).ln_1p() / d
        }
    }
}

impl LevyMeasure for GammaProcess {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.ln_coefficient - (1.0 + self.discount) * weight.ln() - self.rate * weight.value()
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl ClosedForms for GammaProcess {
    fn expansion(&self) -> Option<Expansion> {
        Some(expansion(
            self.ln_coefficient,
            self.discount,
            -self.ln_rate,
            |j| -1.0 / j,
        ))
    }

    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        Some(
            self.ln_coefficient
                + self.discount * self.ln_rate
                + self.tail.ln_value(weight.ln() + self.ln_rate),
        )
    }

    /// γλ ((1 + t/λ)ᵈ − 1)/d, at t = ns.
    fn ln_features(&self, form: LikelihoodForm, ln_n: f64, ln_scale: f64) -> Option<f64> {
        let (d, ln_ratio) = (self.discount, ln_n + ln_scale - self.ln_rate);
        let ln_growth = match ln_ratio {
            ..-40.0 => ln_ratio,
            _ if d == 0.0 => ln_1p_exp(ln_ratio).ln(),
            _ => ln_exp_m1(d * ln_1p_exp(ln_ratio)) - d.ln(),
        };
        (form == LikelihoodForm::Exponential).then(|| self.mass.ln() + self.ln_rate + ln_growth)
    }

    fn ln_laplace_slope(&self, ln_t: f64) -> Option<f64> {
        Some(self.mass.ln() - (1.0 - self.discount) * ln_1p_exp(ln_t - self.ln_rate))
    }

    fn mean_mass(&self) -> Option<f64> {
        Some(self.mass)
    }

    fn bondesson_mark(&self) -> Option<Law> {
        (self.discount == 0.0).then_some(Law::Gamma {
            shape: 1.0,
            rate: self.rate,
        })
    }

    fn power_law(&self) -> Option<PowerLawForm> {
        let mark = Some(Law::Gamma {
            shape: self.rate,
            rate: self.rate,
        });
        Some(PowerLawForm {
            mass: self.mass,
            concentration: self.rate,
            mark,
        })
    }

    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        if self.discount == 0.0 {
            return Some(Arc::new(LomaxProcess::new(self.mass, self.rate).ok()?));
        }
        Some(Arc::new(StableProcess::with_coefficient(
            self.ln_coefficient,
            self.discount,
        )))
    }

    fn non_nested(&self, shape: f64) -> Option<Law> {
        Some(Law::Gamma {
            shape,
            rate: self.rate,
        })
    }

    fn pitman_yor(&self) -> Option<(f64, f64)> {
        (self.discount == 0.0).then_some((self.mass * self.rate, 0.0))
    }
}
