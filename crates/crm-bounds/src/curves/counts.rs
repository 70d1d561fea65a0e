//! Nested representations, where each observation gives every atom a count.

use std::rc::Rc;

use crm_core::{Error, Process, Usage, WeightFunction};
use crm_math::special::ln_1m_exp_neg_exp;
use crm_traits::{Likelihood, LikelihoodForm};

use super::removed::Removed;
use super::{Curve, Nested, OUTER};
use crate::BoundKind;

/// Given the removed intensity ν⁺, the removed atoms in use are Poisson with mean m = ∫ (1 − π^N) ν⁺.
pub struct Counts<'a> {
    process: &'a Process,
    nested: &'a Nested,
    likelihood: &'a dyn Likelihood,
    observations: f64,
    used: Removed<'a>,
}

impl<'a> Counts<'a> {
    pub fn new(
        process: &'a Process,
        nested: &'a Nested,
        likelihood: &'a dyn Likelihood,
        observations: f64,
    ) -> Result<Self, Error> {
        let used = Removed::new(
            process,
            nested,
            Rc::new(Usage::new(likelihood, observations.ln())),
        )?;
        Ok(Self {
            process,
            nested,
            likelihood,
            observations,
            used,
        })
    }
}

impl Curve for Counts<'_> {
    fn kind(&self) -> BoundKind {
        BoundKind::Protobound
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        Ok(match &self.used {
            Removed::Series(process, series, ln_used) => {
                series.ln_average(process, level, |g| ln_1m_exp_neg_exp(ln_used(g)), OUTER)?
            }
            fixed => ln_1m_exp_neg_exp(fixed.ln_mean(level)?),
        })
    }

    fn ln_theorem(&self, level: u64, ln_error: f64) -> Result<Option<f64>, Error> {
        Ok(Some(match self.nested {
            Nested::Series(_) => ln_1m_exp_neg_exp(self.used.ln_mean(level)?),
            _ => ln_error,
        }))
    }

    fn ln_closed_form(&self, level: u64, ln_error: f64) -> Option<f64> {
        let form = self.likelihood.form()?;
        if let Nested::Unused(ordering) = self.nested {
            // Then m is Φ(K + N) − Φ(K), which the integral gives without the cancellation.
            let has_formula = Usage::new(self.likelihood, 30.0)
                .closed_form(self.process, 0.0)
                .is_some();
            return (has_formula && ordering.form() == Some(form)).then_some(ln_error);
        }
        // 1 − π^N ≤ slope · θ.
        let slope = match form {
            LikelihoodForm::Exponential => self.observations,
            LikelihoodForm::Complement(power) => (power * self.observations).max(1.0),
            LikelihoodForm::Odds(power) => power * self.observations,
        };
        let ln_share = self.nested.decay()?.ln_mean_share(level);
        Some(ln_1m_exp_neg_exp(
            slope.ln() + self.process.mean_mass()?.ln() + ln_share,
        ))
    }
}
