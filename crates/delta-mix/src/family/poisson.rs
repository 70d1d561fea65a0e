//! An expected count that changes.

use std::f64::consts::TAU;

use crm_math::special::betaincc;
use crm_traits::family::{ConjugateFamily, Density, HUGE, Learning, Memory, Moments, Node, Real};

use super::given::{PriorCount, PriorSd, setters};
use super::{is_far, least_spread, pace, prior_learning};
use crate::engine::fieldwise;

/// Chebyshev fit of y δ(y) in 1/y, for y ≥ 1, where δ is Stirling's error. It is within 4e-13.
const STIRLING_ERROR: [f64; 14] = [
    0.083_333_333_333_161_5,
    6.644_188_472_150_485e-11,
    -0.002_777_781_794_367_36,
    8.804_870_868_996_71e-8,
    0.000_792_793_109_329_221_3,
    2.967_620_288_422_886e-6,
    -0.000_580_390_447_225_883_9,
    -0.000_208_788_317_997_835_6,
    0.001_895_491_362_266_617_8,
    -0.002_974_825_693_700_878_4,
    0.002_597_771_639_256_826_3,
    -0.001_387_665_638_816_548_4,
    0.000_426_701_870_478_859_87,
    -5.822_836_275_843_239_5e-5,
];
/// Densities are computed with counts and means held within this factor of 1.
const RANGE: f64 = 1e90;

/// Counts whose expectation changes.
///
/// A segment's expected count is drawn from the gamma law with mean `prior_mean` and standard
/// deviation `prior_sd`. A node with mean m and count c is Gamma(cm, rate c), and predicts a
/// negative binomial.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Poisson {
    prior_mean: Option<PriorCount>,
    prior_sd: Option<PriorSd>,
}

impl Poisson {
    /// The family with everything left to be learned.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Gives the mean of the segments' expected counts, from 0 to 1e90.
        with_prior_mean => prior_mean;
        /// Gives their standard deviation, from 1e-90 to 1e90.
        with_prior_sd => prior_sd;
    }
}

#[inline(always)]
fn in_range<R: Real>(value: R) -> R {
    value.at_least(RANGE.recip()).at_most(RANGE)
}

/// δ(z) = ln Γ(z) − (z − ½) ln z + z − ½ ln 2π.
#[inline(always)]
fn stirling_error<R: Real>(z: R) -> R {
    let inverse = (z + 1.0).recip();
    let next = inverse.polynomial(&STIRLING_ERROR) * inverse;
    (z + 0.5).mul_add(z.recip().ln_1p(), next - 1.0)
}

/// ln `ratio`, given also `ratio` − 1: the one is accurate near 0, and the other near 1.
#[inline(always)]
fn ln_ratio<R: Real>(ratio: R, excess: R) -> R {
    let rounding = R::select(
        ratio.is_above(0.5),
        (excess - (ratio - 1.0)) / ratio,
        ratio.constant(0.0),
    );
    ratio.ln() + rounding
}

impl ConjugateFamily for Poisson {
    #[inline(always)]
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
        let mean = in_range(match self.prior_mean {
            Some(mean) => memory.age.constant(mean.0),
            None => memory.mean.max((memory.age + 2.0).recip()),
        });
        // The memory's spread is relative: the variance over the squared mean.
        let rate = match self.prior_sd {
            Some(sd) => mean.constant(sd.0 * sd.0) / mean,
            None => (memory.spread * mean).max(
                (mean * least_spread(memory, 2.0, 0.0).at_most(1.0)).max(mean.at_most(1.0) * 0.1),
            ),
        };
        Node::new(mean, rate.at_least(1e-30).at_most(RANGE))
    }

    /// In saddle-point form, which keeps its digits at huge counts.
    #[inline(always)]
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
        let (mean, rate) = (in_range(node.mean), node.rate.at_most(RANGE));
        let (shape, count) = (mean / rate, x.at_least(1.0).at_most(RANGE));
        let inverse = count.mul_add(rate, mean).recip();
        let (growth, excess) = ((rate + 1.0) * inverse, (count - mean) * inverse);
        let deviance = shape * ln_ratio(mean * growth, -excess * rate)
            + count * ln_ratio(count * growth, excess);
        let errors = stirling_error(shape + count) - stirling_error(shape) - stirling_error(count);
        let is_zero = x.is_below(0.5);
        Density {
            factor: R::select(
                is_zero,
                x.constant(1.0),
                (mean * inverse / (count * TAU)).at_least(1e-200).sqrt(),
            ),
            exponent: R::select(is_zero, -shape * rate.ln_1p(), errors - deviance),
        }
    }

    #[inline(always)]
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
        Moments {
            mean: node.mean,
            variance: (node.mean * node.rate).at_most(HUGE),
        }
    }

    fn predict(&self, node: Node<f64>) -> Moments<f64> {
        Moments {
            mean: node.mean,
            variance: node.mean * (1.0 + node.rate),
        }
    }

    fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
        if x < 0.0 {
            return 0.0;
        }
        let rate = node.rate.clamp(1e-12, 1e15);
        betaincc(
            x.floor() + 1.0,
            in_range(node.mean) / rate,
            rate / (1.0 + rate),
        )
    }

    fn is_discrete(&self) -> bool {
        true
    }

    #[inline(always)]
    fn check(&self, x: f64) -> Result<(), &'static str> {
        if x >= 0.0 && x.fract() == 0.0 {
            Ok(())
        } else {
            Err("a count: a whole number from 0 up")
        }
    }

    #[inline(always)]
    fn open<R: Real>(&self, prior: Node<R>, x: R) -> Node<R> {
        let updated = self.update(prior, x);
        if self.prior_sd.is_some() {
            return updated;
        }
        let far = is_far(
            (x - prior.mean).at_least(0.0),
            prior.mean * (prior.rate + 1.0) + 1.0,
        );
        fieldwise!(a in Node::new(x, x.constant(1.0)), b in updated => R::select(far, a, b))
    }

    #[inline(always)]
    fn learning(&self) -> Learning {
        prior_learning(self.prior_mean, self.prior_sd)
    }

    #[inline(always)]
    fn is_blind<R: Real>(&self, memory: &Memory<R>) -> R::Mask {
        let values_needed = if self.prior_mean.is_some() { 0.0 } else { 1.0 };
        memory.age.is_below(values_needed)
    }

    #[inline(always)]
    fn bootstrap<R: Real>(&self, memory: Memory<R>, x: R) -> Memory<R> {
        Memory {
            mean: x.at_most(RANGE),
            ..memory
        }
    }

    #[inline(always)]
    fn lesson<R: Real>(&self, prior: Node<R>, node: Node<R>, x: R) -> [R; 3] {
        let inverse = prior.mean.recip();
        let ratio = in_range(node.mean) * inverse;
        let spread = (ratio - 1.0).square() + (ratio * node.rate.at_most(RANGE)) * inverse;
        [spread.at_most(25.0), x.constant(0.0), x.constant(0.0)]
    }

    #[inline(always)]
    fn learn<R: Real>(&self, memory: Memory<R>, [spread, ..]: [R; 3], x: R) -> Memory<R> {
        let pace = pace(&memory);
        // A wild count pulls no harder than one at ten times the mean.
        let mean = memory
            .mean
            .approach(x.min(memory.mean * 10.0 + 10.0), pace * 0.5);
        // Two counts in a row far from the prior: it belongs to another regime.
        let fell = ((x.max(memory.last) + 1.0) * 1e4).is_less(mean);
        let rose = ((mean + 1.0) * 1e2).is_less(x.min(memory.last));
        Memory {
            mean: in_range(R::select(fell | rose, x, mean)),
            spread: memory.spread.approach(spread, pace),
            last: x,
            ..memory
        }
    }
}
