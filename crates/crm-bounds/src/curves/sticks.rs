//! Stick-breaking: each observation falls past the kept sticks with the chance R that is left.

use crm_core::{Bernoulli, Error, Usage, WeightFunction};
use crm_traits::Weight;

use super::decay::Decay;
use super::{Curve, pitman_yor};
use crate::BoundKind;

pub struct Sticks {
    decay: Decay,
    observations: f64,
}

impl Sticks {
    pub fn new(concentration: f64, discount: f64, observations: f64) -> Self {
        Self {
            decay: Decay {
                rate: concentration,
                discount,
            },
            observations,
        }
    }

    fn ln_by_mean(&self, level: u64) -> f64 {
        ln_any_in_share(self.decay.ln_mean_share(level), self.observations.ln())
    }
}

/// ln(1 − (1 − share)^N).
pub fn ln_any_in_share(ln_share: f64, ln_observations: f64) -> f64 {
    Usage::new(&Bernoulli, ln_observations).ln_value(Weight::from_ln(ln_share.min(0.0)))
}

impl Curve for Sticks {
    fn kind(&self) -> BoundKind {
        BoundKind::Protobound
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        if self.decay.discount > 0.0 && level > 0 {
            // Where rounding swamps the exact value, as at huge α with a tiny d, the mean is as good.
            let ln_exact = pitman_yor::ln_error(self.decay, level as f64, self.observations);
            return Ok(ln_exact.min(self.ln_by_mean(level)));
        }
        let ln_any = |ln_share| ln_any_in_share(ln_share, self.observations.ln());
        Ok(self
            .decay
            .ln_average(level, self.observations.ln(), ln_any)?)
    }

    fn ln_theorem(&self, level: u64, _: f64) -> Result<Option<f64>, Error> {
        Ok(Some(self.ln_by_mean(level)))
    }

    fn ln_closed_form(&self, level: u64, _: f64) -> Option<f64> {
        Some(self.ln_by_mean(level))
    }
}
