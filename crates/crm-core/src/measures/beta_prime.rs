//! The beta prime process.

use std::sync::Arc;

use crm_math::special::ln_1p_exp;
use crm_traits::{
    ClosedForms, Expansion, Law, LevyMeasure, LikelihoodForm, Mapping, ParameterError, Support,
    Weight,
};

use super::{BetaProcess, expansion};
use crate::mappings::{Odds, Probability};

/// The beta prime process: ν(θ) = γ / B(1−d, α+d) · θ^(−1−d) (1+θ)^(−α).
///
/// Its weights are the odds of a [`BetaProcess`]'s (Broderick, Wilson and Jordan, 2018).
///
/// ```
/// use crm_core::{BetaPrimeProcess, OddsBernoulli, Process};
///
/// let process = Process::new(BetaPrimeProcess::new(3.0, 2.0, 0.0)?)?;
/// assert!((process.features(OddsBernoulli, 1)? - 3.0).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(transparent)
)]
pub struct BetaPrimeProcess(BetaProcess);

impl BetaPrimeProcess {
    /// The process with mass γ > 0, concentration α > −d and discount 0 ≤ d < 1.
    ///
    /// # Errors
    /// As for [`BetaProcess::new`].
    pub fn new(mass: f64, concentration: f64, discount: f64) -> Result<Self, ParameterError> {
        BetaProcess::new(mass, concentration, discount).map(Self)
    }

    /// The beta process whose odds these are. It has the same parameters.
    pub fn beta(&self) -> BetaProcess {
        self.0
    }
}

impl From<BetaProcess> for BetaPrimeProcess {
    fn from(beta: BetaProcess) -> Self {
        Self(beta)
    }
}

impl LevyMeasure for BetaPrimeProcess {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.0.ln_coefficient
            - (1.0 + self.0.discount()) * weight.ln()
            - self.0.concentration() * ln_1p_exp(weight.ln())
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl ClosedForms for BetaPrimeProcess {
    fn expansion(&self) -> Option<Expansion> {
        let alpha = self.0.concentration();
        let stretch = alpha.max(1.0);
        Some(expansion(
            self.0.ln_coefficient,
            self.0.discount(),
            -stretch.ln(),
            |j| (1.0 - j - alpha) / (j * stretch),
        ))
    }

    fn tail_power(&self) -> Option<f64> {
        self.0.tail_power()
    }

    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        self.0.ln_tail_mass(Probability.apply(weight))
    }

    fn ln_features(&self, form: LikelihoodForm, ln_n: f64, ln_scale: f64) -> Option<f64> {
        let form = Odds.pull_back(form).filter(|_| ln_scale == 0.0)?;
        self.0.ln_features(form, ln_n, 0.0)
    }

    fn mean_mass(&self) -> Option<f64> {
        let excess = self.0.shape() - 1.0;
        Some(if excess > 0.0 {
            self.0.mass() * self.0.concentration() / excess
        } else {
            f64::INFINITY
        })
    }

    fn bondesson_mark(&self) -> Option<Law> {
        self.non_nested(1.0).filter(|_| self.0.discount() == 0.0)
    }

    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        Some(Arc::new(self.0.dominating().map_or(*self, Self)))
    }

    fn non_nested(&self, shape: f64) -> Option<Law> {
        Some(Law::BetaPrime {
            a: shape,
            b: self.0.concentration(),
        })
    }

    fn preimage(&self) -> Option<(Arc<dyn LevyMeasure>, Arc<dyn Mapping>)> {
        Some((Arc::new(self.0), Arc::new(Odds)))
    }
}
