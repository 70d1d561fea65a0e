//! From a Lévy density of your own to a posterior: the code of `docs/posteriors.md`.
//!
//! Run it with `cargo run --release -p crm-infer --example own_density`.

use crm_infer::crm_bounds::{Prior, parameter_for_count};
use crm_infer::crm_core::{LevyMeasure, Poisson, Posterior, Support, Weight};
use crm_infer::mixture::GibbsMixture;
use crm_infer::nalgebra::DMatrix;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// ν(θ) = mass · θ^(−1.2) exp(−θ²).
#[derive(Debug)]
struct Tempered {
    mass: f64,
}

impl LevyMeasure for Tempered {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.mass.ln() - 1.2 * weight.ln() - weight.value().powi(2)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

fn main() -> Result<(), crm_infer::Error> {
    let normalized = |mass| Prior::normalized(Tempered { mass });
    let mass = parameter_for_count(normalized, 300, 8.0)?;
    let prior = normalized(mass)?;
    let law = prior.count_law(300)?;
    println!(
        "mass {mass:.2}: {} to {} clusters",
        law.quantile(0.05),
        law.quantile(0.95)
    );
    println!("{}", prior.plan(300, 1e-3)?);

    let mut rng = StdRng::seed_from_u64(1);
    let data = DMatrix::from_fn(300, 2, |row, _| {
        6.0 * (row % 3) as f64 + rng.sample::<f64, _>(StandardNormal)
    });
    let fit = GibbsMixture::new(prior)?.fit(&data)?;
    println!(
        "P(k clusters) = {:.3?}, {:.3?}",
        fit.cluster_count(),
        fit.count_mixing()
    );
    println!("truncation error {:.1e}", fit.mixture().truncation_error());

    // Not normalised, the same measure is a prior on rates. Ten observations showed two features.
    let posterior = Posterior::new(Tempered { mass }, Poisson, 10, [vec![3, 1, 2], vec![1]])?;
    println!(
        "the first has a mean rate of {:.3}",
        posterior.fixed_atoms()[0].mean()?
    );
    let unseen = Prior::new(posterior.remaining().measure().clone(), Poisson)?;
    println!(
        "90 more will show {:.1} new ones",
        unseen.expected_count(90)?
    );
    Ok(())
}
