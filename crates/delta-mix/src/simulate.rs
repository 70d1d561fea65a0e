//! Streams drawn from the model that the filters assume.
//!
//! ```
//! use delta_mix::{family::Mean, simulate::Generator};
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! let family = Mean::new().with_noise(1.0)?.with_prior_mean(0.0)?.with_prior_sd(3.0)?;
//! let stream = Generator::new(family, 0.01, StdRng::seed_from_u64(1))?;
//! let changes = stream.take(10_000).filter(|step| step.is_change).count();
//! assert!((70..130).contains(&changes));
//! # Ok::<(), delta_mix::Error>(())
//! ```

use crm_traits::Interval;
use rand::{Rng, RngExt};
use rand_distr::{Distribution, Gamma, StandardNormal};

use crate::Error;
use crate::family::{
    Bernoulli, ConjugateFamily, Gaussian, Learning, Mean, Memory, Node, Poisson, Variance,
};

/// A family that can generate data.
pub trait Draw: ConjugateFamily {
    /// A segment's parameters, drawn from `prior`.
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment;

    /// An observation in `segment`. The provided method draws it from a normal law.
    fn draw_value(&self, segment: Segment, rng: &mut impl Rng) -> f64 {
        segment.mean + segment.sd * normal(rng)
    }
}

/// The truth about one segment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Segment {
    /// The mean of its observations.
    pub mean: f64,
    /// Their standard deviation.
    pub sd: f64,
}

/// One step of a generated stream.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The observation.
    pub value: f64,
    /// The segment that it belongs to.
    pub segment: Segment,
    /// Whether it opens that segment. The first step is not a change.
    pub is_change: bool,
}

/// An endless stream: at each step, with probability `hazard`, a new segment is drawn from the prior.
#[derive(Clone, Debug)]
pub struct Generator<F, R> {
    family: F,
    hazard: f64,
    segment: Option<Segment>,
    rng: R,
}

impl<F: Draw, R: Rng> Generator<F, R> {
    /// A stream that takes its randomness from `rng`, which may be a `&mut`.
    ///
    /// # Errors
    /// If `hazard` is not from 0 to 1, or the family has something left to be learned.
    pub fn new(family: F, hazard: f64, rng: R) -> Result<Self, Error> {
        if family.learning() != Learning::Nothing {
            return Err(Error::IncompleteFamily);
        }
        Ok(Self {
            family,
            hazard: Interval::PROBABILITY.check("hazard", hazard)?,
            segment: None,
            rng,
        })
    }
}

impl<F: Draw, R: Rng> Iterator for Generator<F, R> {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        let is_change = self.segment.is_some() && self.rng.random::<f64>() < self.hazard;
        if is_change {
            self.segment = None;
        }
        let segment = *self.segment.get_or_insert_with(|| {
            let prior = self.family.prior(&Memory::default());
            self.family.draw_segment(prior, &mut self.rng)
        });
        Some(Step {
            value: self.family.draw_value(segment, &mut self.rng),
            segment,
            is_change,
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (usize::MAX, None)
    }
}

fn normal(rng: &mut impl Rng) -> f64 {
    StandardNormal.sample(rng)
}

/// The logarithm of a gamma variable with scale 1, which stays finite at tiny shapes.
fn ln_gamma_variable(shape: f64, rng: &mut impl Rng) -> f64 {
    let larger = Gamma::new(shape + 1.0, 1.0).expect("a prior's shape is finite");
    larger.sample(rng).ln() + (-rng.random::<f64>()).ln_1p() / shape.max(1e-300)
}

fn draw_noise(prior: Node<f64>, rng: &mut impl Rng) -> f64 {
    let ln_relative = ln_gamma_variable(prior.dispersion.recip(), rng) + prior.dispersion.ln();
    (-0.5 * ln_relative).exp() / prior.precision.sqrt()
}

fn draw_level(prior: Node<f64>, sd: f64, rng: &mut impl Rng) -> Segment {
    let mean = prior.mean + sd * prior.rate.sqrt() * normal(rng);
    Segment { mean, sd }
}

impl Draw for Mean {
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment {
        draw_level(prior, prior.precision.sqrt().recip(), rng)
    }
}

impl Draw for Gaussian {
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment {
        draw_level(prior, draw_noise(prior, rng), rng)
    }
}

impl Draw for Variance {
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment {
        Segment {
            mean: prior.mean,
            sd: draw_noise(prior, rng),
        }
    }
}

impl Draw for Bernoulli {
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment {
        let ln_odds = ln_gamma_variable(prior.mean / prior.rate, rng)
            - ln_gamma_variable((1.0 - prior.mean) / prior.rate, rng);
        let mean = (1.0 + (-ln_odds).exp()).recip();
        Segment {
            mean,
            sd: (mean * (1.0 - mean)).sqrt(),
        }
    }

    fn draw_value(&self, segment: Segment, rng: &mut impl Rng) -> f64 {
        f64::from(rng.random::<f64>() < segment.mean)
    }
}

impl Draw for Poisson {
    fn draw_segment(&self, prior: Node<f64>, rng: &mut impl Rng) -> Segment {
        let mean = ln_gamma_variable(prior.mean / prior.rate, rng).exp() * prior.rate;
        Segment {
            mean,
            sd: mean.sqrt(),
        }
    }

    fn draw_value(&self, segment: Segment, rng: &mut impl Rng) -> f64 {
        match rand_distr::Poisson::new(segment.mean) {
            Ok(law) => law.sample(rng),
            // The mean is 0, or so large that the law is normal to every digit.
            Err(_) => (segment.mean + segment.sd * normal(rng)).round(),
        }
    }
}
