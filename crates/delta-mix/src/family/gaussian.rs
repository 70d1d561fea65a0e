//! A level and a noise that change together.

use crm_traits::family::{ConjugateFamily, Density, HUGE, Learning, Memory, Moments, Node, Real};

use super::given::{Noise, PriorLevel, PriorSd, Shape, setters};
use super::normal::Normal;
use super::student::{self, Surprise};

/// Normal observations whose level and noise both change. The default, which needs no settings.
///
/// A segment's precision τ is drawn from a gamma law with the given `shape` and mean 1/`noise`², and
/// its level from Normal(`prior_mean`, `prior_sd`²/(τ `noise`²)). A node is a normal-gamma
/// posterior, and predicts a Student t. The estimate is of the level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Gaussian {
    noise: Option<Noise>,
    shape: Option<Shape>,
    prior_mean: Option<PriorLevel>,
    prior_sd: Option<PriorSd>,
}

impl Gaussian {
    /// The family with everything left to be learned.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Gives the typical standard deviation of the noise, from 1e-90 to 1e90.
        with_noise => noise;
        /// Gives the shape of the precision's gamma law, from 1.5 to 1e15. The larger it is, the
        /// less the noise differs between segments.
        with_shape => shape;
        /// Gives the mean of the segments' levels, within ±1e100.
        with_prior_mean => prior_mean;
        /// Gives the standard deviation of the levels at the typical noise, from 1e-90 to 1e90.
        with_prior_sd => prior_sd;
    }

    #[inline(always)]
    fn normal(&self) -> Normal {
        Normal::with_levels(self.noise, self.prior_mean, self.prior_sd)
    }
}

impl ConjugateFamily for Gaussian {
    #[inline(always)]
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
        Node {
            dispersion: match self.shape {
                Some(shape) => memory.age.constant(shape.0.recip()),
                None => student::learned_dispersion(memory),
            },
            ..self.normal().prior(memory)
        }
    }

    #[inline(always)]
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
        Surprise::new(node, (node.rate + 1.0).recip(), x).density()
    }

    #[inline(always)]
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
        Moments {
            mean: node.mean,
            variance: node.rate * student::noise_variance(node),
        }
    }

    fn predict(&self, node: Node<f64>) -> Moments<f64> {
        student::predict(node, node.rate)
    }

    fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
        student::cdf(node, node.rate, x)
    }

    #[inline(always)]
    fn update<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        let kept = (node.rate + 1.0).recip();
        Node {
            mean: (node.mean - x).mul_add(kept, x),
            rate: node.rate * kept,
            ..Surprise::new(node, kept, x).updated()
        }
    }

    /// Matches E τ, E τμ, E τμ² and Var τ.
    #[inline(always)]
    fn merge<R: Real>(&self, first: Node<R>, second: Node<R>, share: R) -> Node<R> {
        let (precision, dispersion, pull) = student::merge(first, second, share);
        let gap = ((second.mean - first.mean).square() * first.precision).at_most(HUGE);
        let rate = (gap * (-share + 1.0)).mul_add(pull, first.rate.blend(second.rate, share));
        Node {
            mean: first.mean.blend_wild(second.mean, pull),
            rate: rate.at_most(1e100),
            precision,
            dispersion,
        }
    }

    #[inline(always)]
    fn distance<R: Real>(&self, first: Node<R>, second: Node<R>) -> R {
        // The younger node's level is the less certain, so its noise sets the scale.
        let inverse = (first.rate + second.rate).recip();
        let unlike = (first.rate - second.rate) * inverse;
        let gap = (first.mean - second.mean).square() * first.precision;
        gap.mul_add(
            inverse,
            unlike.mul_add(unlike, student::contrast(first, second)),
        )
    }

    #[inline(always)]
    fn start_rule<R: Real>(&self, prior: Node<R>, rate: R) -> Node<R> {
        student::with_noise_variance(prior.mean, prior.precision.recip(), rate)
    }

    /// A second rule with the same rate follows the squared errors.
    #[inline(always)]
    fn update_rule<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        let squared = ((x - node.mean).square() / (node.rate + 1.0)).at_most(1e300);
        let variance = student::noise_variance(node).blend(squared, node.rate);
        student::with_noise_variance(node.mean.approach(x, node.rate), variance, node.rate)
    }

    #[inline(always)]
    fn open<R: Real>(&self, prior: Node<R>, x: R) -> Node<R> {
        self.normal().open(prior, self.update(prior, x), x)
    }

    #[inline(always)]
    fn refresh<R: Real>(&self, node: Node<R>, prior: Node<R>) -> Node<R> {
        student::refresh(node, prior)
    }

    #[inline(always)]
    fn learning(&self) -> Learning {
        let shape = self.shape.map_or(Learning::Prior, |_| Learning::Nothing);
        self.normal().learning().max(shape)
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
    fn lesson<R: Real>(&self, prior: Node<R>, node: Node<R>, _x: R) -> [R; 3] {
        let (ratio, squared) = student::lesson(prior, node);
        [Normal::spread_lesson(prior, node), ratio, squared]
    }

    #[inline(always)]
    fn learn<R: Real>(&self, mut memory: Memory<R>, lesson: [R; 3], x: R) -> Memory<R> {
        let noise = student::learn(&mut memory, lesson[1], lesson[2]);
        self.normal().learn(memory, lesson[0], noise, 20.0, x)
    }
}
