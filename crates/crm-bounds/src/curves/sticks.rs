//! Stick-breaking: each observation falls past the kept sticks with the chance R that is left.

use crm_core::{Bernoulli, Error, Usage, WeightFunction};
use crm_traits::Weight;

use super::Curve;
use super::decay::Decay;
use crate::BoundKind;

pub struct Sticks {
    decay: Decay,
    ln_observations: f64,
}

impl Sticks {
    pub fn new(concentration: f64, discount: f64, observations: f64) -> Self {
        Self {
            decay: Decay {
                rate: concentration,
                discount,
            },
            ln_observations: observations.ln(),
        }
    }

    fn ln_by_mean(&self, level: u64) -> f64 {
        ln_any_in_share(self.decay.ln_mean_share(level), self.ln_observations)
    }
}

/// ln(1 − (1 − share)^N).
pub fn ln_any_in_share(ln_share: f64, ln_observations: f64) -> f64 {
    Usage::new(&Bernoulli, ln_observations).ln_value(Weight::from_ln(ln_share.min(0.0)))
}

impl Curve for Sticks {
    fn kind(&self) -> BoundKind {
        if self.decay.discount == 0.0 {
            BoundKind::Protobound
        } else {
            BoundKind::MeanShare
        }
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        if self.decay.discount > 0.0 {
            return Ok(self.ln_by_mean(level));
        }
        let ln_any = |ln_share| ln_any_in_share(ln_share, self.ln_observations);
        Ok(self.decay.ln_average(level, self.ln_observations, ln_any)?)
    }

    fn ln_theorem(&self, level: u64, _: f64) -> Result<Option<f64>, Error> {
        Ok(Some(self.ln_by_mean(level)))
    }

    fn ln_closed_form(&self, level: u64, _: f64) -> Option<f64> {
        Some(self.ln_by_mean(level))
    }
}
