//! How an atom's weight becomes an observed count.

use std::fmt::Debug;
use std::sync::Arc;

use rand::Rng;

use crate::{Support, Weight};

/// The law h(· | θ) of the count that one observation gives an atom of weight θ.
///
/// The bounds need only π(θ) = h(0 | θ), which must fall from 1 as θ rises from 0.
pub trait Likelihood: Debug + Send + Sync + 'static {
    /// ln(−ln π(θ)), so that n observations all pass an atom by with probability exp(−n · rate).
    /// The double logarithm keeps its digits at weights that underflow.
    fn ln_rate(&self, weight: Weight) -> f64;

    /// The weights at which the likelihood is defined.
    fn support(&self) -> Support;

    /// A count, given that it is not zero. `None` if it does not fit in a `u64`.
    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64>;

    /// ln h(`count` | θ). Only posteriors need it, so by default it is known for a count of 0 alone.
    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        (count == 0).then(|| -self.ln_rate(weight).exp())
    }

    /// π(θ), if it has one of the forms that closed formulas know.
    fn form(&self) -> Option<LikelihoodForm> {
        None
    }
}

impl<L: Likelihood + ?Sized> Likelihood for Arc<L> {
    fn ln_rate(&self, weight: Weight) -> f64 {
        L::ln_rate(self, weight)
    }

    fn support(&self) -> Support {
        L::support(self)
    }

    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64> {
        L::sample_positive(self, weight, rng)
    }

    fn ln_probability(&self, count: u64, weight: Weight) -> Option<f64> {
        L::ln_probability(self, count, weight)
    }

    fn form(&self) -> Option<LikelihoodForm> {
        L::form(self)
    }
}

/// The usual forms of π(θ), the chance of a zero count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LikelihoodForm {
    /// e^(−θ).
    Exponential,
    /// (1 − θ)^s.
    Complement(f64),
    /// (1 + θ)^(−s).
    Odds(f64),
}
