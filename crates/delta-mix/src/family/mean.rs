//! A level that changes, under noise that does not.

use std::f64::consts::TAU;

use crm_math::special::ndtr;
use crm_traits::family::{ConjugateFamily, Density, HUGE, Learning, Memory, Moments, Node, Real};

use super::given::{Noise, PriorLevel, PriorSd, setters};
use super::normal::Normal;

/// Normal observations whose level changes, while the noise σ stays the same.
///
/// A segment's level is drawn from Normal(`prior_mean`, `prior_sd`²). A node with mean m and count
/// c predicts Normal(m, σ²(1 + 1/c)). This is the model of Wilson, Nassar and Gold (2013).
///
/// ```
/// use delta_mix::family::Mean;
///
/// let learns_everything = Mean::new();
/// let learns_nothing = Mean::new().with_noise(5.0)?.with_prior_mean(0.0)?.with_prior_sd(16.0)?;
/// # Ok::<(), delta_mix::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mean {
    noise: Option<Noise>,
    prior_mean: Option<PriorLevel>,
    prior_sd: Option<PriorSd>,
}

impl Mean {
    /// The family with everything left to be learned.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Gives the noise's standard deviation, from 1e-90 to 1e90.
        with_noise => noise;
        /// Gives the mean of the segments' levels, within ±1e100.
        with_prior_mean => prior_mean;
        /// Gives the standard deviation of the segments' levels, from 1e-90 to 1e90.
        with_prior_sd => prior_sd;
    }

    #[inline(always)]
    fn normal(&self) -> Normal {
        Normal::with_levels(self.noise, self.prior_mean, self.prior_sd)
    }
}

impl ConjugateFamily for Mean {
    #[inline(always)]
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
        self.normal().prior(memory)
    }

    #[inline(always)]
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
        let precision = node.precision * (node.rate + 1.0).recip();
        Density {
            factor: (precision * TAU.recip()).sqrt(),
            exponent: ((x - node.mean).square() * (precision * -0.5)).at_least(-1e300),
        }
    }

    #[inline(always)]
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
        Moments {
            mean: node.mean,
            variance: node.rate / node.precision,
        }
    }

    fn predict(&self, node: Node<f64>) -> Moments<f64> {
        Moments {
            mean: node.mean,
            variance: (1.0 + node.rate) / node.precision,
        }
    }

    fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
        ndtr((x - node.mean) / self.predict(node).variance.sqrt())
    }

    #[inline(always)]
    fn merge<R: Real>(&self, first: Node<R>, second: Node<R>, share: R) -> Node<R> {
        let gap = ((second.mean - first.mean).square() * first.precision).at_most(HUGE);
        let rate = (gap * share).mul_add(-share + 1.0, first.rate.blend(second.rate, share));
        Node {
            mean: first.mean.blend_wild(second.mean, share),
            rate: rate.at_most(1e100),
            ..first
        }
    }

    #[inline(always)]
    fn distance<R: Real>(&self, first: Node<R>, second: Node<R>) -> R {
        let inverse = (first.rate + second.rate).recip();
        let unlike = (first.rate - second.rate) * inverse;
        ((first.mean - second.mean).square() * first.precision).mul_add(inverse, unlike.square())
    }

    #[inline(always)]
    fn open<R: Real>(&self, prior: Node<R>, x: R) -> Node<R> {
        self.normal().open(prior, self.update(prior, x), x)
    }

    #[inline(always)]
    fn refresh<R: Real>(&self, node: Node<R>, prior: Node<R>) -> Node<R> {
        Node {
            precision: prior.precision,
            ..node
        }
    }

    #[inline(always)]
    fn learning(&self) -> Learning {
        self.normal().learning()
    }

    #[inline(always)]
    fn is_blind<R: Real>(&self, memory: &Memory<R>) -> R::Mask {
        self.normal().is_blind(memory)
    }

    #[inline(always)]
    fn bootstrap<R: Real>(&self, memory: Memory<R>, x: R) -> Memory<R> {
        self.normal().bootstrap(memory, x, x)
    }

    #[inline(always)]
    fn lesson<R: Real>(&self, prior: Node<R>, node: Node<R>, x: R) -> [R; 3] {
        let residual = (x - node.mean).square().mul_add(node.precision, node.rate);
        let spread = Normal::spread_lesson(prior, node);
        [spread, residual.at_most(16.0), x.constant(0.0)]
    }

    #[inline(always)]
    fn learn<R: Real>(&self, memory: Memory<R>, [spread, noise, _]: [R; 3], x: R) -> Memory<R> {
        self.normal().learn(memory, spread, noise, 5.0, x)
    }
}
