//! What a draw promises beyond its atoms' law.

use crm_bounds::crm_core::*;
use crm_bounds::crm_series::{Bondesson, InverseLevy};
use crm_bounds::crm_superpose::PowerLaw;
use crm_bounds::{Method, Prior};
use crm_math::special::{gammainc, kolmogorov};
use rand::RngExt;
use rand_distr::Beta;

use crate::common::*;

#[test]
fn the_total_mass_of_a_gamma_process_is_gamma() {
    const DRAWS: usize = 20_000;
    for (mass, rate) in [(1.0, 1.0), (5.0, 2.0), (0.1, 0.5)] {
        let (sampler, mut rng) = (
            Bondesson::new(gamma(mass, rate, 0.0))
                .unwrap()
                .sampler(300)
                .unwrap(),
            rng(),
        );
        let mut uniforms: Vec<f64> = (0..DRAWS)
            .map(|_| {
                gammainc(
                    mass * rate,
                    rate * rng.sample(&sampler).ln_total_mass().exp(),
                )
            })
            .collect();
        uniforms.sort_by(f64::total_cmp);
        let gaps = uniforms
            .iter()
            .enumerate()
            .map(|(i, u)| (u - (i as f64 + 0.5) / DRAWS as f64).abs());
        assert!(
            kolmogorov(gaps.fold(0.0, f64::max) * (DRAWS as f64).sqrt()) > 1e-3,
            "mass {mass}, rate {rate}"
        );
    }
}

#[test]
fn an_extended_draw_keeps_its_atoms_and_has_the_law_of_a_fresh_one() {
    let (mut rng, priors) = (rng(), small_priors());
    for prior in [&priors[3], &priors[4], &priors[10], &priors[14]] {
        for (method, approximation) in approximations(prior) {
            let (low, high) = (
                approximation.sampler(3).unwrap(),
                approximation.sampler(12).unwrap(),
            );
            if matches!(method, Method::NonNested | Method::Thresholded) {
                assert!(matches!(
                    high.extend(&mut rng, &mut Draw::default()),
                    Err(Error::NotExtensible { .. })
                ));
                continue;
            }
            let statistic = |draw: &Draw| {
                draw.terms()
                    .zip(draw.ln_weights())
                    .map(|(term, x)| term as f64 * x.atan())
                    .sum::<f64>()
            };
            let (mut extended, mut fresh) = (Vec::new(), Vec::new());
            for _ in 0..3000 {
                let before = rng.sample(&low);
                let mut after = before.clone();
                high.extend(&mut rng, &mut after).unwrap();
                assert!(
                    after.ln_weights().starts_with(before.ln_weights())
                        && after
                            .terms()
                            .skip(before.len())
                            .all(|term| (4..=12).contains(&term))
                );
                extended.push(statistic(&after));
                fresh.push(statistic(&rng.sample(&high)));
            }
            let ((ours, error), (other, other_error)) =
                (mean_and_error(&extended), mean_and_error(&fresh));
            assert!(
                (ours - other).abs() < Z_LIMIT * error.hypot(other_error),
                "{method:?} of {prior:?}"
            );
        }
    }
}

#[test]
fn a_power_law_round_has_the_law_of_its_product_of_betas() {
    let (alpha, d, round, mut rng) = (-0.2, 0.4, 6, rng());
    let sampler = PowerLaw::new(beta(1e5, alpha, d))
        .unwrap()
        .sampler(round)
        .unwrap();
    let draw = rng.sample(sampler);
    let ours: Vec<f64> = draw
        .terms()
        .zip(draw.ln_weights())
        .filter(|&(term, _)| term == round)
        .map(|(_, &x)| x)
        .collect();
    let mut stick = |j: u64| rng.sample(Beta::new(1.0 - d, alpha + j as f64 * d).unwrap());
    let products: Vec<f64> = (0..100_000)
        .map(|_| {
            stick(round).ln()
                + (1..round)
                    .map(|j| (1.0 - stick(j)).max(1e-17).ln())
                    .sum::<f64>()
        })
        .collect();
    for power in [0.1, 0.5] {
        let moment = |values: &[f64]| {
            mean_and_error(&values.iter().map(|x| (power * x).exp()).collect::<Vec<_>>())
        };
        let ((ours, error), (other, other_error)) = (moment(&ours), moment(&products));
        assert!(
            (ours - other).abs() < Z_LIMIT * error.hypot(other_error),
            "{ours} against {other}"
        );
    }
}

#[test]
fn a_one_off_draw_equals_the_samplers() {
    for (mass, d) in [(2.0, 0.0), (2.0, 0.5), (1e4, 0.2)] {
        let (series, mut once) = (InverseLevy::new(beta(mass, 2.0, d)).unwrap(), [0.0; 1000]);
        series.fill_once(&mut rng(), &mut once).unwrap();
        let draw = rng().sample(series.sampler(1000).unwrap());
        assert!(
            once.iter()
                .zip(draw.ln_weights())
                .all(|(a, b)| (a - b).abs() < 1e-12)
        );
    }
}

#[test]
fn a_draw_is_normalised_even_if_every_weight_underflows() {
    let mut draw = rng().sample(
        Bondesson::new(gamma(1e-12, 1.0, 0.0))
            .unwrap()
            .sampler(5)
            .unwrap(),
    );
    assert_eq!(draw.weights(), [0.0; 5]);
    draw.normalize().unwrap();
    assert_eq!(draw.weights(), [1.0, 0.0, 0.0, 0.0, 0.0]);
}

#[test]
fn a_missing_representation_says_why_and_names_the_others() {
    let message = Prior::new(gamma(1.0, 1.0, 0.5), Poisson)
        .unwrap()
        .approximation(Method::Bondesson)
        .unwrap_err()
        .to_string();
    assert!(
        message.contains("discount")
            && message.ends_with(
                "inverse-levy, rejection, thinning, power-law, size-biased, thresholded"
            ),
        "{message}"
    );
}

#[test]
fn too_large_a_draw_is_refused_before_any_work() {
    let prior = Prior::new(gamma(1.0, 1.0, 0.9), Poisson).unwrap();
    for (method, approximation) in approximations(&prior) {
        assert!(
            matches!(
                approximation.sampler(MAX_COUNT),
                Err(Error::TooManyAtoms { .. })
            ),
            "{method:?}"
        );
    }
}
