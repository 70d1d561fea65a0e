//! A probability that changes.

use crm_traits::Interval;
use crm_traits::family::{ConjugateFamily, Density, Learning, Memory, Moments, Node, Real};

use super::given::{PriorChance, PriorSd};
use super::{least_spread, pace, prior_learning};
use crate::Error;

/// No outcome is given less chance than this, so that a rule which has reached 0 or 1 recovers.
const LEAST_CHANCE: f64 = 1e-100;

/// Observations of 0 or 1, whose probability changes.
///
/// A segment's probability is drawn from the beta law with mean `prior_mean` and standard deviation
/// `prior_sd`. A node with mean m and count c is Beta(cm, c(1 − m)), and gives a 1 the chance m.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bernoulli {
    prior_mean: Option<PriorChance>,
    prior_sd: Option<PriorSd>,
}

impl Bernoulli {
    /// The family with everything left to be learned.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the mean m of the segments' probabilities, from 0 to 1.
    ///
    /// # Errors
    /// If it is outside that range, or no beta law has it with the given standard deviation.
    pub fn with_prior_mean(mut self, prior_mean: f64) -> Result<Self, Error> {
        self.prior_mean = Some(prior_mean.try_into()?);
        self.prior_sd
            .map_or(Ok(self), |sd| self.with_prior_sd(sd.0))
    }

    /// Gives their standard deviation, from 1e-90 to below √(m(1 − m)).
    ///
    /// # Errors
    /// If it is outside that range.
    pub fn with_prior_sd(mut self, prior_sd: f64) -> Result<Self, Error> {
        let mean = self.prior_mean.map_or(0.5, |mean| mean.0);
        let allowed = Interval::at_least(1e-90).below((mean * (1.0 - mean)).sqrt());
        self.prior_sd = Some(PriorSd(allowed.check("prior_sd", prior_sd)?));
        Ok(self)
    }
}

#[inline(always)]
fn outcome_variance<R: Real>(mean: R) -> R {
    (mean * (-mean + 1.0)).at_least(LEAST_CHANCE)
}

impl ConjugateFamily for Bernoulli {
    #[inline(always)]
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
        // The memory holds the mean's distance from ½, so that it starts there.
        let mean = match self.prior_mean {
            Some(mean) => memory.age.constant(mean.0),
            None => {
                let margin = (memory.age + 2.0).recip();
                (memory.mean + 0.5).max(margin).min(-margin + 1.0)
            }
        };
        // The part of an outcome's variance that lies between segments is 1/(c + 1).
        let between = match self.prior_sd {
            Some(sd) => (mean.constant(sd.0 * sd.0) / outcome_variance(mean)).at_most(1.0 - 1e-9),
            None => (memory.spread / outcome_variance(mean))
                .max(least_spread(memory, 2.0, 0.02).at_most(1.0 / 3.0))
                .at_most(0.9),
        };
        Node::new(mean, between / (-between + 1.0))
    }

    #[inline(always)]
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
        Density {
            factor: R::select(x.is_above(0.5), node.mean, -node.mean + 1.0).at_least(LEAST_CHANCE),
            exponent: x.constant(0.0),
        }
    }

    #[inline(always)]
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
        Moments {
            mean: node.mean,
            variance: outcome_variance(node.mean) * (node.rate / (node.rate + 1.0)),
        }
    }

    fn predict(&self, node: Node<f64>) -> Moments<f64> {
        Moments {
            mean: node.mean,
            variance: outcome_variance(node.mean),
        }
    }

    fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
        match x {
            ..0.0 => 0.0,
            ..1.0 => 1.0 - node.mean,
            _ => 1.0,
        }
    }

    fn is_discrete(&self) -> bool {
        true
    }

    #[inline(always)]
    fn check(&self, x: f64) -> Result<(), &'static str> {
        if x == 0.0 || x == 1.0 {
            Ok(())
        } else {
            Err("0 or 1")
        }
    }

    #[inline(always)]
    fn learning(&self) -> Learning {
        prior_learning(self.prior_mean, self.prior_sd)
    }

    #[inline(always)]
    fn lesson<R: Real>(&self, prior: Node<R>, node: Node<R>, x: R) -> [R; 3] {
        let spread = (node.mean - prior.mean).square() + self.estimate(node).variance;
        [spread, x.constant(0.0), x.constant(0.0)]
    }

    #[inline(always)]
    fn learn<R: Real>(&self, memory: Memory<R>, [spread, ..]: [R; 3], x: R) -> Memory<R> {
        let pace = pace(&memory);
        Memory {
            mean: memory.mean.approach(x - 0.5, pace * 0.5),
            spread: memory.spread.approach(spread, pace),
            ..memory
        }
    }
}
