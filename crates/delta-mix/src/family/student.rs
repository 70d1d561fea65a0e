//! A gamma posterior on the noise's precision, and the Student t predictions that it gives.

use crm_math::special::stdtr;
use crm_traits::family::{Density, HUGE, Mask, Memory, Moments, Node, Real, TINY};

use super::normal::MAX_DISPERSION;
use super::pace;

/// Chebyshev fit of Γ(a + ½)/(Γ(a) √(2πa)) in 1/(a + ½), for a ≥ 1. It is within 5e-11.
const T_CONSTANT: [f64; 9] = [
    0.398_942_280_357_032_7,
    -0.049_867_774_251_587_164,
    -0.021_817_589_768_749_82,
    -0.007_395_522_482_564_309_6,
    -0.001_281_888_009_543_868_9,
    0.000_470_930_940_675_570_3,
    -0.000_777_778_523_105_196_5,
    0.000_113_014_217_993_227_5,
    -7.354_677_416_122_405e-5,
];
/// A learned dispersion stays above this, so that a change in the noise can still be followed.
const MIN_LEARNED_DISPERSION: f64 = 1.0 / 32.0;

/// An observation's effect on a node. `kept` is the noise's part of the predictive variance.
#[derive(Clone, Copy)]
pub(super) struct Surprise<R> {
    node: Node<R>,
    kept: R,
    /// The factor by which the gamma law's shape grows.
    shape_growth: R,
    /// The factor by which its rate grows.
    rate_growth: R,
}

impl<R: Real> Surprise<R> {
    #[inline(always)]
    pub fn new(node: Node<R>, kept: R, x: R) -> Self {
        let (half, one) = (node.dispersion * 0.5, x.constant(1.0));
        let squared = (x - node.mean).square() * node.precision;
        Self {
            node,
            kept,
            shape_growth: half + 1.0,
            rate_growth: squared.mul_add(half * kept, one).at_most(1e300),
        }
    }

    #[inline(always)]
    fn dispersion(self) -> R {
        self.node.dispersion / self.shape_growth
    }

    #[inline(always)]
    pub fn density(self) -> Density<R> {
        let dispersion = self.dispersion();
        Density {
            factor: dispersion.polynomial(&T_CONSTANT) * (self.node.precision * self.kept).sqrt(),
            exponent: self.rate_growth.ln() * (-self.shape_growth / self.node.dispersion),
        }
    }

    /// The node with its precision updated.
    #[inline(always)]
    pub fn updated(self) -> Node<R> {
        Node {
            precision: bounded(self.node.precision * self.shape_growth / self.rate_growth),
            dispersion: self.dispersion(),
            ..self.node
        }
    }
}

#[inline(always)]
fn bounded<R: Real>(precision: R) -> R {
    precision.at_least(TINY).at_most(HUGE)
}

/// The expected variance of the noise.
#[inline(always)]
pub(super) fn noise_variance<R: Real>(node: Node<R>) -> R {
    (node.precision * (-node.dispersion + 1.0)).recip()
}

/// The node that expects this variance of the noise, with the count 1/`rate`.
#[inline(always)]
pub(super) fn with_noise_variance<R: Real>(mean: R, variance: R, rate: R) -> Node<R> {
    let growth = rate * 2.0 + 1.0;
    Node {
        mean,
        rate,
        precision: bounded(growth / variance.at_least(TINY)),
        dispersion: rate * 2.0 / growth,
    }
}

/// The predictive moments, when the level adds `extra` times the noise's variance.
pub(super) fn predict(node: Node<f64>, extra: f64) -> Moments<f64> {
    Moments {
        mean: node.mean,
        variance: noise_variance(node) * (1.0 + extra),
    }
}

pub(super) fn cdf(node: Node<f64>, extra: f64, x: f64) -> f64 {
    let t = (x - node.mean) * (node.precision / (1.0 + extra)).sqrt();
    stdtr(2.0 / node.dispersion, t.clamp(-1e150, 1e150))
}

/// Gives the prior's scale to a node that has none: it has seen only equal values, or a wild one.
#[inline(always)]
pub(super) fn refresh<R: Real>(mut node: Node<R>, prior: Node<R>) -> Node<R> {
    let wild = (prior.precision * 1e-60).at_least(1.5 * TINY);
    let unscaled = node.precision.is_above(0.6 * HUGE) | node.precision.is_less(wild);
    if unscaled.any() {
        let precision = bounded(prior.precision * (prior.dispersion / node.dispersion));
        node.precision = R::select(unscaled, precision, node.precision);
    }
    node
}

/// The mean and dispersion of the precision in a mixture, and the second node's part of that mean.
#[inline(always)]
pub(super) fn merge<R: Real>(first: Node<R>, second: Node<R>, share: R) -> (R, R, R) {
    let rest = -share + 1.0;
    let precision = first.precision.blend(second.precision, share);
    let inverse = precision.recip();
    let (a, b) = (
        (first.precision * inverse).at_most(1e100),
        (second.precision * inverse).at_most(1e100),
    );
    let within = (a.square() * first.dispersion).blend(b.square() * second.dispersion, share);
    let dispersion = (a - b).square().mul_add(share * rest, within);
    (
        precision,
        dispersion.at_most(MAX_DISPERSION),
        (b * share).at_most(1.0),
    )
}

/// The squared difference of two nodes' precisions, over about the sum of their variances.
#[inline(always)]
pub(super) fn contrast<R: Real>(first: Node<R>, second: Node<R>) -> R {
    let relative = (first.precision - second.precision) / (first.precision + second.precision);
    (relative + relative).square() / (first.dispersion + second.dispersion)
}

/// The prior's dispersion. The memory holds its distance from the widest, so that it starts there.
#[inline(always)]
pub(super) fn learned_dispersion<R: Real>(memory: &Memory<R>) -> R {
    (memory.dispersion + MAX_DISPERSION).at_least(MIN_LEARNED_DISPERSION)
}

/// A node's precision as a multiple of the prior's, and the expected square of its distance from 1.
#[inline(always)]
pub(super) fn lesson<R: Real>(prior: Node<R>, node: Node<R>) -> (R, R) {
    let ratio = (node.precision * prior.precision.recip()).at_most(4.0);
    let squared = ratio
        .square()
        .mul_add(node.dispersion, (ratio - 1.0).square());
    (ratio, squared)
}

/// Learns the dispersion, and returns the factor toward which the noise's variance should move.
#[inline(always)]
pub(super) fn learn<R: Real>(memory: &mut Memory<R>, ratio: R, squared: R) -> R {
    let gap = squared - MAX_DISPERSION - memory.dispersion;
    memory.dispersion = gap.mul_add(pace(memory), memory.dispersion).at_most(0.0);
    // Close to 1/ratio near 1, and bounded on both sides.
    (-ratio + 3.0) / (ratio + 1.0)
}
