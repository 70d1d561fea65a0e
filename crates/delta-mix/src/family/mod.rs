//! The laws that observations may follow.
//!
//! | family | observations | what changes, and is estimated |
//! |---|---|---|
//! | [`Gaussian`] | real | the level (the noise changes with it) |
//! | [`Mean`] | real | the level, under one noise |
//! | [`Variance`] | real | the noise's standard deviation, about one centre |
//! | [`Bernoulli`] | 0 or 1 | the probability of a 1 |
//! | [`Poisson`] | counts | the expected count |
//!
//! What a family is given it uses as given, and the rest it learns from the stream.
//!
//! # A family of your own
//!
//! Waiting times are exponential with a mean that has an inverse gamma prior. With running mean m
//! and count c, the posterior has shape c + 1 and scale cm.
//!
//! ```
//! use delta_mix::Filter;
//! use delta_mix::family::{ConjugateFamily, Density, Memory, Moments, Node, Real};
//!
//! #[derive(Clone, Debug)]
//! struct Waits;
//!
//! impl ConjugateFamily for Waits {
//!     #[inline(always)]
//!     fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
//!         Node::new(memory.age.constant(1.0), memory.age.constant(0.5))
//!     }
//!
//!     #[inline(always)]
//!     fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
//!         Density {
//!             factor: (node.rate + 1.0) / node.mean,
//!             exponent: -(node.rate.recip() + 2.0) * (x * node.rate / node.mean).ln_1p(),
//!         }
//!     }
//!
//!     #[inline(always)]
//!     fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
//!         // For large counts; the exact variance is infinite up to c = 1.
//!         Moments { mean: node.mean, variance: node.mean.square() * node.rate }
//!     }
//!
//!     fn predict(&self, node: Node<f64>) -> Moments<f64> {
//!         Moments { mean: node.mean, variance: node.mean.powi(2) * (1.0 + 2.0 * node.rate) }
//!     }
//!
//!     fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
//!         1.0 - (1.0 + x.max(0.0) * node.rate / node.mean).powf(-1.0 / node.rate - 1.0)
//!     }
//!
//!     fn check(&self, x: f64) -> Result<(), &'static str> {
//!         if x >= 0.0 { Ok(()) } else { Err("a waiting time") }
//!     }
//! }
//!
//! let mut filter = Filter::adaptive(Waits);
//! for wait in [1.0; 100].into_iter().chain([20.0; 30]) {
//!     filter.step(wait)?;
//! }
//! assert!(filter.estimate().is_some_and(|mean| (mean - 20.0).abs() < 2.0));
//! # Ok::<(), delta_mix::Error>(())
//! ```

mod any;
mod bernoulli;
mod gaussian;
mod given;
mod mean;
mod normal;
mod poisson;
mod student;
mod variance;

pub use any::AnyFamily;
pub use bernoulli::Bernoulli;
pub use crm_traits::family::{
    ConjugateFamily, Density, Learning, Mask, Memory, Moments, Node, Real,
};
pub use gaussian::Gaussian;
pub use mean::Mean;
pub use poisson::Poisson;
pub use variance::Variance;

/// What is left to learn of a prior with this mean and standard deviation.
#[inline(always)]
fn prior_learning<M, S>(mean: Option<M>, sd: Option<S>) -> Learning {
    match (mean, sd) {
        (Some(_), Some(_)) => Learning::Nothing,
        _ => Learning::Prior,
    }
}

/// The step size of online EM for the latest value: about 3/age + hazard/100. A plain average would
/// never forget the guesses that it made while the prior was still wrong.
#[inline(always)]
fn pace<R: Real>(memory: &Memory<R>) -> R {
    (memory.changes * 0.01 + 3.0) / (memory.age + 6.0)
}

/// A learned prior's least spread, relative to its family's natural unit: wide until several
/// changes have shown how far they go.
#[inline(always)]
fn least_spread<R: Real>(memory: &Memory<R>, at_first: f64, in_the_end: f64) -> R {
    memory.changes.constant(at_first) / (memory.changes + 1.0) + in_the_end
}

/// Whether a `gap` from a learned prior's mean is more than five predictive standard deviations.
/// A segment that opens there starts from its own value, since that prior was too narrow for it.
#[inline(always)]
fn is_far<R: Real>(gap: R, variance: R) -> R::Mask {
    (variance * 25.0).is_less(gap.square())
}
