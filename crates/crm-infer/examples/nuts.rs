//! Estimates a density with a Dirichlet(α/K) prior on the weights of K Gaussian bumps, whose common
//! width is unknown too, and samples the posterior with NUTS.
//!
//! Run it with `cargo run --release -p crm-infer --features nuts --example nuts`.

use crm_infer::Error;
use crm_infer::crm_bounds::{Method, Prior};
use crm_infer::crm_core::PitmanYor;
use crm_infer::hmc::{Chains, Coordinates, Nuts};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

/// The bumps sit at 0, 1, …, K − 1.
const LEVEL: usize = 30;
const TRUE_WIDTH: f64 = 0.3;

/// The likelihood of `data`, with its derivatives in the log weights and in the log width.
fn ln_likelihood(
    data: &[f64],
    ln_weights: &[f64],
    ln_width: f64,
    slopes: &mut [f64],
) -> (f64, f64) {
    let (mut sum, mut width_slope) = (0.0, 0.0);
    let precision = (-2.0 * ln_width).exp();
    for x in data {
        let squares: [f64; LEVEL] = std::array::from_fn(|k| precision * (x - k as f64).powi(2));
        let logs: [f64; LEVEL] = std::array::from_fn(|k| ln_weights[k] - 0.5 * squares[k]);
        let top = logs.into_iter().fold(f64::NEG_INFINITY, f64::max);
        let terms = logs.map(|log| {
            if log > top - 40.0 {
                (log - top).exp()
            } else {
                0.0
            }
        });
        let total: f64 = terms.iter().sum();
        sum += top + total.ln() - ln_width;
        for ((slope, term), square) in slopes.iter_mut().zip(terms).zip(squares) {
            *slope += term / total;
            width_slope += term / total * (square - 1.0);
        }
    }
    (sum, width_slope)
}

fn sample(seed: u64) -> Result<(Coordinates, Chains), Error> {
    let mut rng = StdRng::seed_from_u64(seed);
    let centres = [4.0, 4.0, 4.0, 4.0, 4.0, 11.0, 11.0, 11.0, 20.0, 26.0];
    let data: Vec<f64> = (centres.iter().cycle().take(60))
        .map(|centre| centre + TRUE_WIDTH * rng.sample::<f64, _>(StandardNormal))
        .collect();

    let prior = Prior::pitman_yor(PitmanYor::dirichlet(1.0)?);
    let (level, observations) = (LEVEL as u64, data.len() as u64);
    let error = prior.bound(Method::NonNested, observations, level)?.error;
    println!("Dirichlet(1/{level}) is within {error:.2} of the Dirichlet process");
    let weights = Coordinates::normalized(
        &*prior.approximation(Method::NonNested)?,
        level,
        observations,
    )?;

    // The position is the weights' coordinates, and then the log width, whose prior is N(0, 1).
    let ln_posterior = |position: &[f64], gradient: &mut [f64]| {
        let (ln_width, mut width_slope) = (position[LEVEL], 0.0);
        let value = weights.ln_posterior(position, gradient, |ln_weights, slopes| {
            let value;
            (value, width_slope) = ln_likelihood(&data, ln_weights, ln_width, slopes);
            value
        });
        gradient[LEVEL] = width_slope - ln_width;
        value - 0.5 * ln_width * ln_width
    };
    let chains = Nuts::default().sample(&[0.0; LEVEL + 1], ln_posterior, &mut rng)?;
    Ok((weights, chains))
}

fn worst_r_hat(chains: &Chains) -> f64 {
    let each = (0..=LEVEL).map(|i| chains.r_hat(|position| position[i]));
    each.fold(0.0, f64::max)
}

fn mean(chains: &Chains, quantity: impl Fn(&[f64]) -> f64) -> f64 {
    chains.draws().map(quantity).sum::<f64>() / chains.draws().count() as f64
}

fn main() -> Result<(), Error> {
    let seed = std::env::args().nth(1).and_then(|seed| seed.parse().ok());
    let (weights, chains) = sample(seed.unwrap_or(1))?;
    let (draws, divergences) = (chains.draws().count(), chains.divergences());
    println!(
        "{draws} draws, {divergences} divergences, R-hat at most {:.4}",
        worst_r_hat(&chains)
    );
    let width = mean(&chains, |position| position[LEVEL].exp());
    println!("width {width:.3} (truly {TRUE_WIDTH})");
    for k in 0..LEVEL {
        let weight = mean(&chains, |position| weights.ln_weights(position)[k].exp());
        if weight > 0.01 {
            println!("bump at {k}: weight {weight:.3}");
        }
    }
    Ok(())
}

#[test]
fn the_chains_agree_and_none_diverges() {
    let (_, chains) = sample(1).unwrap();
    assert_eq!(chains.divergences(), 0);
    assert!(worst_r_hat(&chains) < 1.01);
    assert!((mean(&chains, |position| position[LEVEL].exp()) - TRUE_WIDTH).abs() < 0.08);
}
