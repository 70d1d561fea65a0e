//! Priors, and statistics, that several tests use.

use std::sync::Arc;

use crm_bounds::crm_core::*;
use crm_bounds::{Method, Prior};
use rand::SeedableRng;
use rand::rngs::StdRng;

/// With some thousand z-scores in these tests, a sound sampler passes all at this limit 99.9% of the time.
pub const Z_LIMIT: f64 = 4.9;

pub fn rng() -> StdRng {
    StdRng::seed_from_u64(1)
}

pub fn gamma(mass: f64, rate: f64, discount: f64) -> GammaProcess {
    GammaProcess::new(mass, rate, discount).unwrap()
}

pub fn beta(mass: f64, concentration: f64, discount: f64) -> BetaProcess {
    BetaProcess::new(mass, concentration, discount).unwrap()
}

/// ν(θ) = 2 θ^(−1−d) exp(−θ²), known only by its density.
#[derive(Clone, Copy, Debug)]
pub struct Tempered(pub f64);

impl LevyMeasure for Tempered {
    fn ln_density(&self, weight: Weight) -> f64 {
        2f64.ln() - (1.0 + self.0) * weight.ln() - weight.value().powi(2)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

/// Every family and likelihood, at sizes that simulate quickly.
pub fn small_priors() -> Vec<Prior> {
    let priors = [
        Prior::new(gamma(1.5, 2.0, 0.0), Poisson),
        Prior::new(gamma(1.0, 0.5, 0.25), Poisson),
        Prior::new(beta(2.0, 2.5, 0.0), Bernoulli),
        Prior::new(beta(2.0, 0.4, 0.0), Bernoulli),
        Prior::new(beta(1.0, -0.1, 0.25), Bernoulli),
        Prior::new(beta(1.0, 3.0, 0.1), NegativeBinomial::new(2.5).unwrap()),
        Prior::new(BetaPrimeProcess::from(beta(2.0, 1.5, 0.0)), OddsBernoulli),
        Prior::new(StableProcess::new(1.0, 0.25).unwrap(), OddsBernoulli),
        Prior::new(Tempered(0.0), Poisson),
        Prior::new(Tempered(0.25), Poisson),
        Prior::normalized(gamma(2.0, 1.0, 0.0)),
        Prior::normalized(gamma(1.0, 1.0, 0.25)),
        Prior::normalized(beta(2.0, 0.4, 0.0)),
        Prior::normalized(Tempered(0.0)),
        Ok(Prior::pitman_yor(PitmanYor::new(1.0, 0.25).unwrap())),
    ];
    priors.map(Result::unwrap).into()
}

/// The representations that exist for a prior.
pub fn approximations(prior: &Prior) -> impl Iterator<Item = (Method, Arc<dyn Approximation>)> {
    Method::ALL
        .into_iter()
        .filter_map(move |method| match prior.approximation(method) {
            Ok(approximation) => Some((method, approximation)),
            Err(Error::Unavailable { .. }) => None,
            Err(error) => panic!("{method:?} of {prior:?}: {error}"),
        })
}

/// A sample mean, and its standard error.
pub fn mean_and_error(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (
        mean,
        (values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (count - 1.0)
            / count)
            .sqrt(),
    )
}
