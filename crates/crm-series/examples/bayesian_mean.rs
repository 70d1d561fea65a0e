//! A credible interval for a mean, with no parametric model: the posterior of a Dirichlet process.

use crm_series::crm_core::PitmanYor;
use crm_series::{Approximation, Error, StickBreaking};
use rand::distr::Distribution;
use rand::rngs::StdRng;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::Exp1;

const WAITS: [f64; 12] = [0.4, 1.9, 0.2, 3.1, 0.8, 7.5, 1.2, 0.1, 2.4, 0.6, 1.5, 4.2];
const CONCENTRATION: f64 = 2.0;

/// The posterior's base measure: the data, mixed with the prior's exponential of mean 2.
struct Base;

impl Distribution<f64> for Base {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> f64 {
        let pick = rng.random_range(0.0..WAITS.len() as f64 + CONCENTRATION);
        WAITS
            .get(pick as usize)
            .copied()
            .unwrap_or_else(|| 2.0 * rng.sample::<f64, _>(Exp1))
    }
}

fn main() -> Result<(), Error> {
    let posterior = PitmanYor::dirichlet(CONCENTRATION + WAITS.len() as f64)?;
    let sampler = StickBreaking::new(posterior)
        .sampler(300)?
        .with_locations(Base);
    let (mut rng, mut means) = (StdRng::seed_from_u64(1), Vec::new());
    for _ in 0..10_000 {
        let mut measure = rng.sample(&sampler);
        measure.weights.normalize()?;
        means.push(
            measure
                .weights
                .weights()
                .iter()
                .zip(&measure.locations)
                .map(|(p, x)| p * x)
                .sum::<f64>(),
        );
    }
    means.sort_by(f64::total_cmp);
    println!(
        "mean wait: {:.2}, with a 90% interval of {:.2} to {:.2}",
        means[5000], means[500], means[9500]
    );
    Ok(())
}
