//! A noise that changes, about a centre that does not.

use crm_traits::family::{ConjugateFamily, Density, Learning, Memory, Moments, Node, Real};

use super::given::{Centre, PriorNoise, PriorSd, setters};
use super::normal::Normal;
use super::student::{self, Surprise};

/// Normal observations whose spread changes, while their centre μ stays the same.
///
/// A node holds the running mean m of (x − μ)² and a count c. It predicts a Student t with c + 2
/// degrees of freedom and squared scale cm/(c + 2). The estimate is √m, the standard deviation of
/// the observations, and its own standard deviation is taken as √(m/2c). The prior is stated in
/// those two terms.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Variance {
    centre: Option<Centre>,
    prior_mean: Option<PriorNoise>,
    prior_sd: Option<PriorSd>,
}

impl Variance {
    /// The family with everything left to be learned.
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        /// Gives the mean of the observations, within ±1e100.
        with_centre => centre;
        /// Gives √m for a new segment, from 1e-90 to 1e90.
        with_prior_mean => prior_mean;
        /// Gives √(m/2c) for a new segment, from 1e-90 to 1e90.
        with_prior_sd => prior_sd;
    }

    #[inline(always)]
    fn normal(&self) -> Normal {
        Normal {
            noise: self.prior_mean.map(|given| given.0),
            mean: self.centre.map(|given| given.0),
            sd: None,
            has_levels: false,
        }
    }
}

/// `node` with the rate that its dispersion implies.
#[inline(always)]
fn with_rate<R: Real>(node: Node<R>) -> Node<R> {
    Node {
        rate: node.dispersion * 0.5 / (-node.dispersion + 1.0),
        ..node
    }
}

impl ConjugateFamily for Variance {
    #[inline(always)]
    fn prior<R: Real>(&self, memory: &Memory<R>) -> Node<R> {
        let (centre, variance) = (
            self.normal().mean(memory),
            self.normal().noise_variance(memory),
        );
        let learned = with_rate(Node {
            mean: centre,
            rate: centre,
            precision: variance.recip(),
            dispersion: student::learned_dispersion(memory),
        });
        let rate = match self.prior_sd {
            Some(sd) => (learned.precision * (2.0 * sd.0 * sd.0))
                .at_least(1e-15)
                .at_most(1e9),
            None if self.prior_mean.is_none() => return learned,
            None => learned.rate,
        };
        student::with_noise_variance(centre, variance, rate)
    }

    #[inline(always)]
    fn density<R: Real>(&self, node: Node<R>, x: R) -> Density<R> {
        Surprise::new(node, x.constant(1.0), x).density()
    }

    #[inline(always)]
    fn estimate<R: Real>(&self, node: Node<R>) -> Moments<R> {
        let variance = student::noise_variance(node);
        Moments {
            mean: variance.sqrt(),
            variance: variance * node.rate * 0.5,
        }
    }

    fn predict(&self, node: Node<f64>) -> Moments<f64> {
        student::predict(node, 0.0)
    }

    fn cdf(&self, node: Node<f64>, x: f64) -> f64 {
        student::cdf(node, 0.0, x)
    }

    #[inline(always)]
    fn update<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        with_rate(Surprise::new(node, x.constant(1.0), x).updated())
    }

    /// Matches the mean and the variance of the precision.
    #[inline(always)]
    fn merge<R: Real>(&self, first: Node<R>, second: Node<R>, share: R) -> Node<R> {
        let (precision, dispersion, _) = student::merge(first, second, share);
        with_rate(Node {
            precision,
            dispersion,
            ..first
        })
    }

    #[inline(always)]
    fn distance<R: Real>(&self, first: Node<R>, second: Node<R>) -> R {
        let unlike =
            (first.dispersion - second.dispersion) / (first.dispersion + second.dispersion);
        unlike.mul_add(unlike, student::contrast(first, second))
    }

    #[inline(always)]
    fn start_rule<R: Real>(&self, prior: Node<R>, rate: R) -> Node<R> {
        let variance = match self.prior_mean {
            Some(_) => student::noise_variance(prior),
            None => prior.precision.recip(),
        };
        student::with_noise_variance(prior.mean, variance, rate)
    }

    #[inline(always)]
    fn update_rule<R: Real>(&self, node: Node<R>, x: R) -> Node<R> {
        let squared = (x - node.mean).square().at_most(1e300);
        let variance = student::noise_variance(node).blend(squared, node.rate);
        student::with_noise_variance(node.mean, variance, node.rate)
    }

    #[inline(always)]
    fn refresh<R: Real>(&self, node: Node<R>, prior: Node<R>) -> Node<R> {
        Node {
            mean: prior.mean,
            ..student::refresh(node, prior)
        }
    }

    #[inline(always)]
    fn learning(&self) -> Learning {
        match (self.centre, self.prior_mean, self.prior_sd) {
            (Some(_), Some(_), Some(_)) => Learning::Nothing,
            (Some(_), Some(_), None) => Learning::Prior,
            _ => Learning::Likelihood,
        }
    }

    #[inline(always)]
    fn is_blind<R: Real>(&self, memory: &Memory<R>) -> R::Mask {
        self.normal().is_blind(memory)
    }

    #[inline(always)]
    fn bootstrap<R: Real>(&self, memory: Memory<R>, x: R) -> Memory<R> {
        let origin = match self.centre {
            Some(centre) => x.constant(centre.0),
            None => x,
        };
        self.normal().bootstrap(memory, origin, x)
    }

    #[inline(always)]
    fn lesson<R: Real>(&self, prior: Node<R>, node: Node<R>, x: R) -> [R; 3] {
        let (ratio, squared) = student::lesson(prior, node);
        [x.constant(0.0), ratio, squared]
    }

    #[inline(always)]
    fn learn<R: Real>(&self, mut memory: Memory<R>, lesson: [R; 3], x: R) -> Memory<R> {
        let noise = student::learn(&mut memory, lesson[1], lesson[2]);
        self.normal().learn(memory, lesson[0], noise, 20.0, x)
    }
}
