//! Conjugate families: what a change-point filter needs to know about the data.
//!
//! A family is written once, against [`Real`], and then runs on plain floats and in vector lanes.
//! Mark its generic methods `#[inline(always)]`: that is what lets them use the vector instructions
//! chosen at run time. The `delta_mix::family` module has a complete example.

mod node;
mod real;

use std::fmt::Debug;

pub use node::{Density, Learning, Memory, Moments, Node};
pub use real::{Mask, Real};

/// Squares and ratios are cut off here, so that one wild value cannot turn into NaN.
pub const HUGE: f64 = 1e200;
/// Variances and probabilities are kept above this.
pub const TINY: f64 = 1e-200;
/// Below the posterior variance of any node: a tiny noise over a long run.
const LEAST_VARIANCE: f64 = 1e-290;

/// A law for the observations, with a conjugate prior on its parameter.
///
/// The provided methods suit a one-parameter exponential family. There a posterior is the running
/// mean m of a statistic U(x), and a count c that includes the prior's strength. Observing x is one
/// step of a delta rule: c ← c + 1, then m ← m + (U(x) − m)/c. Such a family needs only the five
/// required methods. To learn its prior from the stream, it also replaces those from
/// [`learning`](Self::learning) on.
pub trait ConjugateFamily: Clone + Debug + Send + Sync {
    /// The posterior of a segment that has no data yet. `memory` holds what has been learned; a
    /// family that learns nothing uses it only to make constants, as in `memory.age.constant(1.0)`.
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R>;

    /// The predictive density (or probability) of `x`.
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R>;

    /// The posterior mean and variance of the quantity that is tracked.
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R>;

    /// The predictive mean and variance of an observation.
    fn predict(&self, node: Node<f64>) -> Moments<f64>;

    /// The predictive probability of an observation at or below `x`, for every finite `x`.
    fn cdf(&self, node: Node<f64>, x: f64) -> f64;

    /// Whether observations are whole numbers.
    fn is_discrete(&self) -> bool {
        false
    }

    /// Accepts or refuses a finite observation.
    ///
    /// # Errors
    /// Words for what is allowed, such as `"0 or 1"`.
    fn check(&self, _x: f64) -> Result<(), &'static str> {
        Ok(())
    }

    /// The sufficient statistic U(x).
    #[inline(always)]
    fn statistic<R: Real>(&self, x: R) -> R {
        x
    }

    /// The posterior after observing `x`.
    #[inline(always)]
    fn update<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        let (kept, statistic) = ((node.rate + 1.0).recip(), self.statistic(x));
        Node {
            // Measured from the statistic, so that a vague prior's mean cannot swamp it.
            mean: (node.mean - statistic).mul_add(kept, statistic),
            rate: node.rate * kept,
            ..node
        }
    }

    /// One posterior with the moments of the mixture of two. `second` has the fraction `share` of
    /// the weight.
    ///
    /// The provided method takes the posterior variance to be in proportion to the rate.
    #[inline(always)]
    fn merge<R: Real>(&self, first: Node<R>, second: Node<R>, share: R) -> Node<R> {
        let (a, b) = (self.estimate(first), self.estimate(second));
        let gap = (b.mean - a.mean).square().at_most(HUGE);
        let variance = (gap * share).mul_add(-share + 1.0, a.variance.blend(b.variance, share));
        let merged = Node {
            mean: first.mean.blend_wild(second.mean, share),
            rate: first.rate.blend(second.rate, share),
            ..first
        };
        let widening = variance / self.estimate(merged).variance.at_least(LEAST_VARIANCE);
        Node {
            rate: (merged.rate * widening.at_least(0.5)).at_most(HUGE),
            ..merged
        }
    }

    /// How unlike two posteriors are: 0 if they are equal. With means m and variances v, the
    /// provided method gives (m₁ − m₂)²/(v₁ + v₂) + ((v₁ − v₂)/(v₁ + v₂))².
    #[inline(always)]
    fn distance<R: Real>(&self, first: Node<R>, second: Node<R>) -> R {
        let (a, b) = (self.estimate(first), self.estimate(second));
        let inverse = (a.variance + b.variance).at_least(LEAST_VARIANCE).recip();
        let unlike = (a.variance - b.variance) * inverse;
        (a.mean - b.mean).square().mul_add(inverse, unlike.square())
    }

    /// A delta rule with a fixed `rate`, which starts from the prior's estimate.
    #[inline(always)]
    fn start_rule<R: Real>(&self, prior: Node<R>, rate: R) -> Node<R> {
        Node { rate, ..prior }
    }

    /// A delta rule after observing `x`: m ← m + α (U(x) − m), with the rate α unchanged.
    #[inline(always)]
    fn update_rule<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        Node {
            mean: node.mean.approach(self.statistic(x), node.rate),
            ..node
        }
    }

    /// The posterior of a segment that opens with `x`.
    #[inline(always)]
    fn open<R: Real>(&self, prior: Node<R>, x: R) -> Node<R> {
        self.update(prior, x)
    }

    /// Brings a node up to date with what all segments share, before it is used.
    #[inline(always)]
    fn refresh<R: Real>(&self, node: Node<R>, _prior: Node<R>) -> Node<R> {
        node
    }

    /// What this family learns from the stream.
    fn learning(&self) -> Learning {
        Learning::Nothing
    }

    /// Whether `memory` holds too little to give the next observation a density. If so, the filter
    /// shows that observation to [`bootstrap`](Self::bootstrap) first, and does not score it.
    #[inline(always)]
    fn is_blind<R: Real>(&self, memory: &Memory<R>) -> R::Mask {
        memory.age.is_below(0.0)
    }

    /// `memory` with a first location or scale taken from `x`.
    #[inline(always)]
    fn bootstrap<R: Real>(&self, memory: Memory<R>, _x: R) -> Memory<R> {
        memory
    }

    /// What a `node` that has just observed `x` says about the prior. Every entry must be finite.
    #[inline(always)]
    fn lesson<R: Real>(&self, _prior: Node<R>, _node: Node<R>, x: R) -> [R; 3] {
        [x.constant(0.0); 3]
    }

    /// `memory` after observing `x`, given the weighted mean of the nodes' lessons.
    #[inline(always)]
    fn learn<R: Real>(&self, memory: Memory<R>, _lesson: [R; 3], _x: R) -> Memory<R> {
        memory
    }
}
