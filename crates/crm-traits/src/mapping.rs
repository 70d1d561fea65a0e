//! Functions that turn one random measure into another.

use std::fmt::Debug;

use crate::{LikelihoodForm, Support, Weight};

/// A rising function f of the weights, with f(0) = 0.
///
/// Passing every weight through it carries a representation, and its bounds, over to the image.
pub trait Mapping: Debug + Send + Sync + 'static {
    /// f(θ).
    fn apply(&self, weight: Weight) -> Weight;

    /// Replaces each ln θ by ln f(θ). Override it with vector code where that pays.
    fn apply_in_place(&self, ln_weights: &mut [f64]) {
        for ln_weight in ln_weights {
            *ln_weight = self.apply(Weight::from_ln(*ln_weight)).ln();
        }
    }

    /// The θ with f(θ) = `image`.
    fn invert(&self, image: Weight) -> Weight;

    /// ln f′(θ).
    fn ln_slope(&self, weight: Weight) -> f64;

    /// The weights at which f is defined.
    fn domain(&self) -> Support {
        Support::POSITIVE
    }

    /// The form of π(f(θ)), if it is a known one.
    fn pull_back(&self, _form: LikelihoodForm) -> Option<LikelihoodForm> {
        None
    }
}
