//! What a filter believes after a step.

use crm_traits::family::{ConjugateFamily, Moments, Node};

use super::Filter;
use crate::engine::{Method, Slot};

/// A spread below this is what remains of no spread at all, and is reported as 0.
const RESOLUTION: f64 = 1e-98;

/// One node of a filter: a guess at when the last change was, and what follows from it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeSummary {
    /// The probability of this node.
    pub weight: f64,
    /// The expected number of steps in its segment, counting the latest. For a delta rule with a
    /// fixed rate, this is the count 1/α.
    pub run_length: f64,
    /// Its posterior mean of the tracked quantity.
    pub estimate: f64,
    /// The posterior standard deviation.
    pub sd: f64,
    /// The part of its latest error by which it moved.
    pub learning_rate: f64,
}

fn sd_of(variance: f64) -> f64 {
    let sd = variance.min(f64::MAX).sqrt();
    if sd < RESOLUTION { 0.0 } else { sd }
}

/// The mean of weighted values. It is measured from the heaviest, so that it is exact when they
/// are equal, and loses no digits to a common offset.
pub(crate) fn weighted_mean(parts: impl Iterator<Item = (f64, f64)> + Clone) -> f64 {
    let heavier = |a: (f64, f64), b: (f64, f64)| if b.0 > a.0 { b } else { a };
    let (_, origin) = parts.clone().fold((0.0, 0.0), heavier);
    origin
        + parts
            .map(|(weight, value)| weight * (value - origin))
            .sum::<f64>()
}

/// The mean and standard deviation of a mixture.
pub(super) fn mixture(parts: impl Iterator<Item = (f64, Moments<f64>)> + Clone) -> (f64, f64) {
    let mean = weighted_mean(parts.clone().map(|(weight, part)| (weight, part.mean)));
    let second = |part: Moments<f64>| (part.variance + (part.mean - mean).powi(2)).min(f64::MAX);
    (
        mean,
        sd_of(parts.map(|(weight, part)| weight * second(part)).sum()),
    )
}

impl<F: ConjugateFamily> Filter<F> {
    /// The posterior mean of the tracked quantity, after the latest value. `None` before the first
    /// value, if the prior is to be learned.
    pub fn estimate(&self) -> Option<f64> {
        let parts = self.estimates().map(|(weight, part)| (weight, part.mean));
        self.is_informed().then(|| weighted_mean(parts))
    }

    /// The posterior standard deviation of the tracked quantity. It is 0 while a noise that is to
    /// be learned has not shown itself, and `None` when the estimate is.
    pub fn sd(&self) -> Option<f64> {
        self.is_informed().then(|| mixture(self.estimates()).1)
    }

    /// The logarithm of the density (or probability) that the filter gave the latest value before
    /// seeing it. `None` if that value was missing.
    ///
    /// A value that was needed to fix a learned location or scale gets 0, since no density that is
    /// free of units can precede it. That is the first value and, for a learned noise, every value
    /// up to the first that differs.
    pub fn ln_predictive(&self) -> Option<f64> {
        self.stream.ln_predictive()
    }

    /// The expected number of steps in the current segment, counting the latest: 1 just after a
    /// sure change.
    pub fn run_length(&self) -> f64 {
        // The weights sum to 1 only within rounding.
        let least = self.steps.min(1) as f64;
        self.expectation(|slot| slot.run_length).max(least)
    }

    /// The probability that one of the latest `within` steps opened a new segment. The start of
    /// the stream is not a change.
    ///
    /// A merged node counts as having its mean run length. The fixed filter only knows its rules'
    /// counts, so its answer is rough.
    pub fn change_probability(&self, within: u64) -> f64 {
        let within = within.min(self.steps.saturating_sub(1)) as f64;
        self.expectation(|slot| (within + 1.0 - slot.run_length).clamp(0.0, 1.0))
            .min(1.0)
    }

    /// The effective learning rate: the weighted mean of the nodes' rates.
    pub fn learning_rate(&self) -> f64 {
        self.expectation(|slot| slot.posterior.rate)
    }

    /// The nodes, from the shortest run length to the longest. Some may have no weight.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = NodeSummary> + Clone {
        self.slots().map(|slot| {
            let moments = self.model.family.estimate(slot.posterior);
            NodeSummary {
                weight: slot.weight,
                run_length: slot.run_length,
                estimate: moments.mean,
                sd: sd_of(moments.variance),
                learning_rate: slot.posterior.rate,
            }
        })
    }

    /// The hazard for the next step, given or learned.
    pub fn hazard(&self) -> f64 {
        self.model.hazard(&self.stream)
    }

    /// The prior mean and variance of the tracked quantity in the next segment, given or learned.
    /// `None` when the estimate is.
    pub fn prior(&self) -> Option<Moments<f64>> {
        self.is_informed()
            .then(|| self.model.family.estimate(self.prior_node()))
    }

    pub(crate) fn prior_node(&self) -> Node<f64> {
        self.model.family.prior(&self.stream.memory)
    }

    /// The number of steps so far, missing values included.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The family, with what was given of it.
    pub fn family(&self) -> &F {
        &self.model.family
    }

    /// The learning rates of a fixed filter, fastest first.
    pub fn rates(&self) -> Option<&[f64]> {
        match &self.model.method {
            Method::Fixed(rules) => Some(rules.rates()),
            _ => None,
        }
    }

    pub(super) fn is_informed(&self) -> bool {
        self.model.is_informed(&self.stream)
    }

    fn estimates(&self) -> impl Iterator<Item = (f64, Moments<f64>)> + Clone {
        (self.slots()).map(|slot| (slot.weight, self.model.family.estimate(slot.posterior)))
    }

    fn expectation(&self, of: impl Fn(Slot<f64>) -> f64) -> f64 {
        self.slots().map(|slot| slot.weight * of(slot)).sum()
    }
}
