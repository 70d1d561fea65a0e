//! NUTS on the coordinates, against conjugate posteriors.

use crm_infer::crm_bounds::{Method, Prior};
use crm_infer::crm_core::{Bernoulli, BetaProcess, GammaProcess, PitmanYor, Poisson};
use crm_infer::hmc::{Coordinates, Nuts};
use rand::{SeedableRng, rngs::StdRng};

const LEVEL: u64 = 30;
/// Bondesson's marks and gaps are correlated by the data, and need more than the default.
const DRAWS: u64 = 2500;
const N: f64 = 200.0;
const COUNTS: [f64; 5] = [120.0, 60.0, 15.0, 4.0, 1.0];

fn count(k: usize) -> f64 {
    COUNTS.get(k).copied().unwrap_or(0.0)
}

/// The posterior means of the first five weights and of the sum of the rest. `term` takes an atom's
/// count and log weight, and gives its log likelihood and the derivative.
fn posterior_means(coordinates: &Coordinates, term: fn(f64, f64) -> (f64, f64)) -> [f64; 6] {
    let ln_posterior = |position: &[f64], gradient: &mut [f64]| {
        coordinates.ln_posterior(position, gradient, |ln_weights, slopes| {
            let terms = ln_weights
                .iter()
                .enumerate()
                .map(|(k, &ln)| term(count(k), ln));
            terms
                .zip(slopes)
                .map(|((value, derivative), slope)| {
                    *slope = derivative;
                    value
                })
                .sum()
        })
    };
    let start = vec![0.0; coordinates.dimension()];
    let chains = Nuts::default()
        .with_draws(DRAWS)
        .sample(&start, ln_posterior, &mut StdRng::seed_from_u64(1))
        .unwrap();
    let r_hat = (0..start.len())
        .map(|i| chains.r_hat(|position| position[i]))
        .fold(0.0, f64::max);
    assert!(
        chains.divergences() == 0 && r_hat < 1.01,
        "{} divergences, R-hat {r_hat}",
        chains.divergences()
    );
    let mut means = [0.0; 6];
    for position in chains.draws() {
        for (k, ln_weight) in coordinates.ln_weights(position).into_iter().enumerate() {
            means[k.min(5)] += ln_weight.exp() / (4 * DRAWS) as f64;
        }
    }
    means
}

/// For posterior means of (`shape` + count) / `total`.
fn assert_conjugate(means: [f64; 6], shape: f64, total: f64) {
    for (k, mean) in means.into_iter().enumerate() {
        let expected = if k < 5 {
            shape + count(k)
        } else {
            25.0 * shape
        };
        // A tenth of the posterior's standard deviation.
        assert!(
            (mean * total - expected).abs() < 0.1 * expected.sqrt(),
            "atom {k}: {} for {expected}",
            mean * total
        );
    }
}

fn poisson(count: f64, ln: f64) -> (f64, f64) {
    (count * ln - N * ln.exp(), count - N * ln.exp())
}

fn categorical(count: f64, ln: f64) -> (f64, f64) {
    (count * ln, count)
}

fn coordinates(prior: &Prior, method: Method) -> Coordinates {
    let build = if prior.likelihood().is_some() {
        Coordinates::new
    } else {
        Coordinates::normalized
    };
    build(&*prior.approximation(method).unwrap(), LEVEL, N as u64).unwrap()
}

#[test]
fn gamma_weights_with_poisson_counts() {
    let prior = Prior::new(GammaProcess::new(1.0, 2.0, 0.0).unwrap(), Poisson).unwrap();
    assert_conjugate(
        posterior_means(&coordinates(&prior, Method::NonNested), poisson),
        2.0 / 30.0,
        2.0 + N,
    );
}

#[test]
fn beta_weights_with_bernoulli_counts() {
    let prior = Prior::new(BetaProcess::new(1.0, 2.0, 0.0).unwrap(), Bernoulli).unwrap();
    let bernoulli = |count: f64, ln: f64| {
        (
            count * ln + (N - count) * (-ln.exp_m1()).ln(),
            count - (N - count) / (-ln).exp_m1(),
        )
    };
    assert_conjugate(
        posterior_means(&coordinates(&prior, Method::NonNested), bernoulli),
        2.0 / 30.0,
        2.0 / 30.0 + 2.0 + N,
    );
}

#[test]
fn dirichlet_weights_with_categorical_draws() {
    let prior = Prior::pitman_yor(PitmanYor::dirichlet(1.0).unwrap());
    assert_conjugate(
        posterior_means(&coordinates(&prior, Method::NonNested), categorical),
        1.0 / 30.0,
        1.0 + N,
    );
}

#[test]
fn sticks_with_categorical_draws() {
    let prior = Prior::pitman_yor(PitmanYor::dirichlet(1.0).unwrap());
    let means = posterior_means(&coordinates(&prior, Method::StickBreaking), categorical);
    // The first stick is Beta(1 + 120, 1 + 80), and the second Beta(1 + 60, 1 + 20).
    assert!(
        (means[0] - 121.0 / 202.0).abs() < 0.003
            && (means[1] - 81.0 / 202.0 * 61.0 / 82.0).abs() < 0.003
    );
}

#[test]
fn the_other_forms_sample_cleanly_and_follow_the_data() {
    for (method, discount) in [
        (Method::Thresholded, 0.0),
        (Method::Thresholded, 0.5),
        (Method::InverseLevy, 0.3),
        (Method::Bondesson, 0.0),
    ] {
        let prior = Prior::new(GammaProcess::new(1.0, 1.0, discount).unwrap(), Poisson).unwrap();
        let means = posterior_means(&coordinates(&prior, method), poisson);
        assert!(
            (means[0] - 0.6).abs() < 0.01 && (means[1] - 0.3).abs() < 0.01,
            "{method:?}: {means:?}"
        );
    }
}

#[test]
fn a_start_at_the_mode_is_fine() {
    let ln_density = |position: &[f64], gradient: &mut [f64]| {
        (gradient.iter_mut().zip(position)).for_each(|(slope, x)| *slope = -x);
        -0.5 * position.iter().map(|x| x * x).sum::<f64>()
    };
    let chains = Nuts::default()
        .sample(&[0.0; 2], ln_density, &mut StdRng::seed_from_u64(1))
        .unwrap();
    let variance = chains
        .draws()
        .map(|position| position[0].powi(2))
        .sum::<f64>()
        / 4000.0;
    assert!(
        (variance - 1.0).abs() < 0.12
            && chains.mixing(|position| position[1]).effective_size > 1000.0
    );
}
