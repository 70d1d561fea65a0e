//! The chance that some observation uses an atom.

use crm_math::special::ln_1m_exp_neg_exp;
use crm_traits::{Likelihood, Support, Weight};

use crate::{Error, Process};

/// A positive function g(θ) to integrate against a Lévy measure. Near 0 it is a power of θ.
pub trait WeightFunction {
    /// ln g(θ).
    fn ln_value(&self, weight: Weight) -> f64;

    /// About the weight at which it leaves that power.
    fn edge(&self) -> Weight;

    /// ln ∫ g(sθ) ν(dθ) from ln s, if there is a formula for it.
    fn closed_form(&self, _process: &Process, _ln_scale: f64) -> Option<f64> {
        None
    }
}

/// u(θ) = 1 − π(θ)ⁿ, the chance that at least one of n observations uses an atom of weight θ.
#[derive(Clone, Copy, Debug)]
pub struct Usage<'a> {
    likelihood: &'a dyn Likelihood,
    ln_observations: f64,
}

impl<'a> Usage<'a> {
    /// The usage by n observations, from ln n. n need not be whole.
    pub fn new(likelihood: &'a dyn Likelihood, ln_observations: f64) -> Self {
        Self {
            likelihood,
            ln_observations,
        }
    }

    /// Checks that a likelihood is defined on all of `support`.
    ///
    /// # Errors
    /// [`Error::OutsideSupport`] if it is not.
    pub fn check_support(likelihood: &dyn Likelihood, support: Support) -> Result<(), Error> {
        if support > likelihood.support() {
            return Err(Error::OutsideSupport {
                what: "likelihood",
                limit: likelihood.support().limit().value(),
            });
        }
        Ok(())
    }
}

impl WeightFunction for Usage<'_> {
    #[inline]
    fn ln_value(&self, weight: Weight) -> f64 {
        ln_1m_exp_neg_exp(self.likelihood.ln_rate(weight) + self.ln_observations)
    }

    fn edge(&self) -> Weight {
        const PROBE: f64 = -300.0;
        let [near, far] = [PROBE, 2.0 * PROBE].map(|x| self.likelihood.ln_rate(Weight::from_ln(x)));
        Weight::from_ln(PROBE - (near + self.ln_observations) * PROBE / (far - near))
    }

    fn closed_form(&self, process: &Process, ln_scale: f64) -> Option<f64> {
        if self.ln_observations + ln_scale == f64::NEG_INFINITY {
            return Some(f64::NEG_INFINITY);
        }
        process.measure().closed_forms().ln_features(
            self.likelihood.form()?,
            self.ln_observations,
            ln_scale,
        )
    }
}
