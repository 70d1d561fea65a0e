//! The four built-in likelihoods.

use crm_math::special::{ln_1m_exp, ln_1p_exp, ln_gamma, ln_gamma_ratio};
use crm_traits::{Likelihood, LikelihoodForm, ParameterError, Support, Weight};
use rand::distr::Open01;
use rand::{Rng, RngExt};
use rand_distr::Gamma;

use crate::measures::{check_positive, parameters};

/// Below this ln θ, both −ln(1 − θ) and ln(1 + θ) round to θ.
const LINEAR_BELOW: f64 = -37.0;

/// Counts are Poisson with mean θ, so π(θ) = e^(−θ).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Poisson;

impl Likelihood for Poisson {
    fn ln_rate(&self, weight: Weight) -> f64 {
        weight.ln()
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64> {
        poisson(after_first_event(weight.value(), rng), rng)?.checked_add(1)
    }

    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        Some(ln_power(weight, count) - weight.value() - ln_gamma(count as f64 + 1.0))
    }

    fn form(&self) -> Option<LikelihoodForm> {
        Some(LikelihoodForm::Exponential)
    }
}

/// A count is 1 with probability θ, so π(θ) = 1 − θ. It needs weights below 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bernoulli;

impl Likelihood for Bernoulli {
    fn ln_rate(&self, weight: Weight) -> f64 {
        if weight.ln() < LINEAR_BELOW {
            weight.ln()
        } else {
            (-weight.ln_complement()).ln()
        }
    }

    fn support(&self) -> Support {
        Support::UNIT
    }

    fn sample_positive(&self, _: Weight, _: &mut dyn Rng) -> Option<u64> {
        Some(1)
    }

    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        Some(match count {
            0 => weight.ln_complement(),
            1 => weight.ln(),
            _ => f64::NEG_INFINITY,
        })
    }

    fn form(&self) -> Option<LikelihoodForm> {
        Some(LikelihoodForm::Complement(1.0))
    }
}

/// A count is 1 with odds θ, so π(θ) = 1/(1 + θ).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct OddsBernoulli;

impl Likelihood for OddsBernoulli {
    fn ln_rate(&self, weight: Weight) -> f64 {
        if weight.ln() < LINEAR_BELOW {
            weight.ln()
        } else {
            ln_1p_exp(weight.ln()).ln()
        }
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn sample_positive(&self, _: Weight, _: &mut dyn Rng) -> Option<u64> {
        Some(1)
    }

    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        Bernoulli.ln_probability(count, Weight::from_ln_odds(weight.ln()))
    }

    fn form(&self) -> Option<LikelihoodForm> {
        Some(LikelihoodForm::Odds(1.0))
    }
}

/// A count is the number of successes, each of probability θ, before s failures, so
/// π(θ) = (1 − θ)^s. It needs weights below 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NegativeBinomial {
    failures: f64,
    ln_failures: f64,
}

parameters!(NegativeBinomial { failures });

impl NegativeBinomial {
    /// The likelihood with s = `failures`, which need not be whole.
    ///
    /// # Errors
    /// Unless it lies between 1e-100 and 1e100.
    pub fn new(failures: f64) -> Result<Self, ParameterError> {
        Ok(Self {
            failures: check_positive("failures", failures)?,
            ln_failures: failures.ln(),
        })
    }
}

impl Likelihood for NegativeBinomial {
    fn ln_rate(&self, weight: Weight) -> f64 {
        self.ln_failures + Bernoulli.ln_rate(weight)
    }

    fn support(&self) -> Support {
        Support::UNIT
    }

    /// The count is a Poisson number of logarithmic jumps: the first, then all the others.
    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64> {
        let ln_failure = weight.ln_complement();
        let ln_repeat = ln_1m_exp(ln_failure * rng.sample::<f64, _>(Open01));
        let first = whole(1.0 + (rng.sample::<f64, _>(Open01).ln() / ln_repeat).abs())?;
        let failures_left = after_first_event(-self.failures * ln_failure, rng) / -ln_failure;
        let mean =
            Gamma::new(failures_left, weight.ln_odds().exp()).map_or(0.0, |law| rng.sample(law));
        poisson(mean, rng)?.checked_add(first)
    }

    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        let ln_ways = ln_gamma_ratio(self.failures, count as f64) - ln_gamma(count as f64 + 1.0);
        Some(ln_ways + ln_power(weight, count) + self.failures * weight.ln_complement())
    }

    fn form(&self) -> Option<LikelihoodForm> {
        Some(LikelihoodForm::Complement(self.failures))
    }
}

/// ln θ^count, which is 0 for a count of 0 even if θ is 0.
fn ln_power(weight: Weight, count: u64) -> f64 {
    if count == 0 {
        0.0
    } else {
        count as f64 * weight.ln()
    }
}

/// How much of an interval of this length is left after its first unit-rate event, given one.
fn after_first_event(length: f64, rng: &mut dyn Rng) -> f64 {
    (length + (rng.random::<f64>() * (-length).exp_m1()).ln_1p()).max(0.0)
}

fn poisson(mean: f64, rng: &mut dyn Rng) -> Option<u64> {
    if mean == 0.0 {
        return Some(0);
    }
    whole(rng.sample(rand_distr::Poisson::new(mean).ok()?))
}

fn whole(count: f64) -> Option<u64> {
    (count < u64::MAX as f64).then_some(count as u64)
}
