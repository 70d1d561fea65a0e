//! One test that every pair of process and representation goes through.

use std::collections::HashMap;
use std::sync::Arc;

use crm_bounds::crm_core::mappings::{Mapped, Scale};
use crm_bounds::crm_core::*;
use crm_bounds::crm_series::{Rejection, Thinning};
use crm_bounds::crm_superpose::{DecoupledBondesson, SizeBiased};
use crm_bounds::{ErrorModel, Prior};
use rand::distr::Distribution;
use rand::rngs::StdRng;
use rand::{Rng, RngExt};

use crate::common::*;

/// How many atoms one pair draws in all.
const ATOMS: f64 = 2e5;

/// π(θ) = exp(−(θ/scale)^power): a user's own likelihood.
#[derive(Clone, Copy, Debug)]
struct Probe {
    ln_scale: f64,
    power: f64,
}

impl Likelihood for Probe {
    fn ln_rate(&self, weight: Weight) -> f64 {
        self.power * (weight.ln() - self.ln_scale)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }

    fn sample_positive(&self, _: Weight, _: &mut dyn Rng) -> Option<u64> {
        Some(1)
    }
}

/// Draws the approximation deep enough to hold all atoms above `least`, and checks their counts and
/// the Laplace transform of the total mass.
fn assert_conforms(process: &Process, approximation: &dyn Approximation, least: f64) {
    let what = format!("{} of {:?}", approximation.name(), process.measure());
    let error_model =
        |ln_scale, power| ErrorModel::new(approximation, Probe { ln_scale, power }).unwrap();
    let tolerance = (0.003 * process.tail_mass(Weight::new(least)).unwrap().sqrt()).min(0.5);
    let level = error_model(least.ln(), 4.0)
        .least_level(1, tolerance)
        .expect(&what);
    // Bounds on independent weights are loose, and at the largest mass ask for too many.
    let is_nested = !matches!(approximation.name(), "non-nested" | "thresholded");
    if !is_nested && level > 1_000_000 {
        return;
    }
    let sampler = approximation.sampler(level).expect(&what);
    let draws = (ATOMS / sampler.expected_atoms()).clamp(1.0, 10_000.0) as usize;
    let t = crm_math::roots::of_rising(
        |y| process.laplace_exponent(y.exp()).unwrap() - 0.1 * tolerance.sqrt(),
        0.0,
        0.1,
    )
    .unwrap()
    .exp();

    let (thresholds, mut rng, mut draw) = (
        [1.0, 3.0, 10.0].map(|times| Weight::new(times * least)),
        rng(),
        sampler.buffer(),
    );
    let (mut counts, mut transforms, mut atoms) = ([const { Vec::new() }; 3], Vec::new(), 0.0);
    for _ in 0..draws {
        sampler.fill(&mut rng, &mut draw);
        assert!(
            draw.ln_weights()
                .iter()
                .all(|ln_weight| ln_weight.is_finite())
                && draw.terms().is_sorted(),
            "{what}"
        );
        for (counts, threshold) in counts.iter_mut().zip(thresholds) {
            counts.push(
                draw.ln_weights()
                    .iter()
                    .filter(|&&ln_weight| ln_weight > threshold.ln())
                    .count() as f64,
            );
        }
        transforms.push((-t * draw.ln_total_mass().exp()).exp());
        atoms += draw.len() as f64;
    }

    let n = draws as f64;
    let assert_poisson = |total: f64, mean: f64| {
        assert!(
            (total - mean).abs() < Z_LIMIT * (mean + 1.0).sqrt(),
            "{what}: {total} against {mean}"
        )
    };
    // The number of terms that rejection drops may vary more than the number that it keeps.
    let variance = if approximation.name() == "rejection" {
        level as f64
    } else {
        sampler.expected_atoms()
    };
    assert!(
        (atoms - n * sampler.expected_atoms()).abs() < Z_LIMIT * (n * variance + 1.0).sqrt(),
        "{what}: {atoms} atoms"
    );
    for (counts, threshold) in counts.iter().zip(thresholds) {
        let mean = process.tail_mass(threshold).unwrap();
        assert_poisson(counts.iter().sum(), n * mean);
        if n * mean > 100.0 && n > 100.0 {
            let dispersion = counts
                .iter()
                .map(|count| (count - mean).powi(2))
                .sum::<f64>()
                / (n * mean);
            assert!(
                (dispersion - 1.0).abs() < Z_LIMIT * ((2.0 + 1.0 / mean) / n).sqrt(),
                "{what}: dispersion {dispersion}"
            );
        }
    }
    // With a large discount the atoms past any level still weigh something, which the bound gives.
    let error = error_model(-t.ln(), 1.0)
        .bound(1, level)
        .expect(&what)
        .error;
    let transform = |t| (-process.laplace_exponent(t).unwrap()).exp();
    let spread = ((transform(2.0 * t) - transform(t).powi(2)) / n).sqrt();
    let ours = transforms.iter().sum::<f64>() / n;
    let gap = if is_nested {
        (ours * (1.0 - error) - transform(t)).abs()
    } else {
        (ours - transform(t)).abs() - error
    };
    assert!(
        gap < Z_LIMIT * spread,
        "{what}: transform {ours} against {}",
        transform(t)
    );
}

fn assert_all_conform(measure: impl LevyMeasure + Clone, least: f64, methods: usize) {
    let (process, prior) = (
        Process::new(measure.clone()).unwrap(),
        Prior::new(measure, Poisson).unwrap(),
    );
    assert_eq!(approximations(&prior).count(), methods, "{process:?}");
    approximations(&prior)
        .for_each(|(_, approximation)| assert_conforms(&process, &*approximation, least));
}

#[test]
fn gamma_processes() {
    for (mass, rate, d, least) in [
        (2.0, 3.0, 0.0, 0.03),
        (1.0, 0.5, 0.5, 0.1),
        (2.0, 1.0, 1e-9, 0.05),
        (5.0, 1.0, 0.95, 0.1),
        (1e-3, 1.0, 0.0, 1e-9),
        (1e6, 0.3, 0.0, 2.0),
    ] {
        assert_all_conform(gamma(mass, rate, d), least, if d == 0.0 { 9 } else { 6 });
    }
}

#[test]
fn beta_and_beta_prime_processes() {
    let cases = [
        (3.0, 2.5, 0.0),
        (2.0, 1.0, 0.0),
        (2.0, 0.3, 0.0),
        (2.0, 2.0, 0.5),
        (2.0, -0.4, 0.5),
        (2.0, 1.5, 1e-9),
        (5.0, -0.5, 0.95),
        (1e-3, 3.0, 0.3),
    ];
    for (mass, alpha, d) in cases {
        let methods = if d == 0.0 { 9 } else { 6 };
        assert_all_conform(beta(mass, alpha, d), 0.06, methods);
        assert_all_conform(BetaPrimeProcess::from(beta(mass, alpha, d)), 0.2, methods);
    }
    assert_all_conform(beta(1e6, 0.1, 0.2), 0.09, 6);
}

/// A beta process below a limit, written the obvious way, which loses its digits near the limit.
#[derive(Clone, Copy, Debug)]
struct Subtracting {
    limit: f64,
    shape: f64,
}

impl LevyMeasure for Subtracting {
    fn ln_density(&self, weight: Weight) -> f64 {
        ((self.limit - weight.value()).powf(self.shape - 1.0) / weight.value()).ln()
    }

    fn support(&self) -> Support {
        Support::below(self.limit).unwrap()
    }
}

#[test]
fn other_and_user_defined_processes() {
    assert_all_conform(StableProcess::new(2.0, 0.5).unwrap(), 0.2, 5);
    assert_all_conform(LomaxProcess::new(1.0, 2.0).unwrap(), 0.1, 9);
    assert_all_conform(
        Subtracting {
            limit: 1.0,
            shape: 0.3,
        },
        0.09,
        6,
    );
    assert_all_conform(
        Subtracting {
            limit: 1.0,
            shape: 1.0,
        },
        0.09,
        8,
    );
    assert_all_conform(
        Subtracting {
            limit: 3.0,
            shape: 1.5,
        },
        0.09,
        8,
    );
    assert_all_conform(Tempered(0.0), 0.05, 8);
    assert_all_conform(Tempered(0.5), 0.1, 5);
    assert_all_conform(
        Mapped::measure(beta(2.0, 2.0, 0.0), Scale::new(5.0).unwrap()).unwrap(),
        0.3,
        9,
    );
}

#[test]
fn representations_with_other_settings() {
    let measure = gamma(2.0, 1.0, 0.0);
    let others: [Arc<dyn Approximation>; 4] = [
        Arc::new(
            Rejection::new(measure)
                .unwrap()
                .with_envelope(LomaxProcess::new(6.0, 0.5).unwrap())
                .unwrap(),
        ),
        Arc::new(
            Thinning::new(measure)
                .unwrap()
                .with_proposal(Law::BetaPrime { a: 0.5, b: 2.0 })
                .unwrap(),
        ),
        Arc::new(
            DecoupledBondesson::new(measure)
                .unwrap()
                .with_decay_rate(0.5)
                .unwrap(),
        ),
        Arc::new(SizeBiased::new(measure, OddsBernoulli).unwrap()),
    ];
    others
        .iter()
        .for_each(|other| assert_conforms(&Process::new(measure).unwrap(), &**other, 0.1));
    assert!(
        Rejection::new(measure)
            .unwrap()
            .with_envelope(LomaxProcess::new(1.0, 2.0).unwrap())
            .is_err()
    );
}

const OBSERVATIONS: u64 = 5;
const DATA_SETS: usize = 2500;

/// The number of features, of those that one observation has, and of counts above 1.
fn summarize(entries: impl Iterator<Item = (u64, u64)>) -> [f64; 3] {
    let (mut users, mut large) = (HashMap::new(), 0.0);
    for (feature, count) in entries {
        *users.entry(feature).or_insert(0) += 1;
        large += f64::from(count > 1);
    }
    [
        users.len() as f64,
        users.values().filter(|&&users| users == 1).count() as f64,
        large,
    ]
}

fn of_counts(data: Result<Observations, Error>) -> [f64; 3] {
    summarize(
        data.unwrap()
            .map(Result::unwrap)
            .map(|entry| (entry.feature, entry.count)),
    )
}

fn of_choices(features: impl IntoIterator<Item = u64>) -> [f64; 3] {
    summarize(
        features
            .into_iter()
            .take(OBSERVATIONS as usize)
            .map(|feature| (feature, 1)),
    )
}

fn assert_data_match(prior: Result<Prior, Error>, exact: impl Fn(&mut StdRng) -> [f64; 3]) {
    let (prior, mut rng) = (prior.unwrap(), rng());
    let mut means = |draw: &dyn Fn(&mut StdRng) -> [f64; 3]| {
        let summaries: Vec<[f64; 3]> = (0..DATA_SETS).map(|_| draw(&mut rng)).collect();
        [0, 1, 2].map(|i| {
            mean_and_error(
                &summaries
                    .iter()
                    .map(|summary| summary[i])
                    .collect::<Vec<_>>(),
            )
        })
    };
    let exact = means(&exact);
    for (method, approximation) in approximations(&prior) {
        // Where no bound is known, this many independent weights are ample.
        let sampler = approximation
            .sampler(
                prior
                    .choose(method, OBSERVATIONS, 0.01)
                    .map_or(1000, |choice| choice.level),
            )
            .unwrap();
        let truncated = means(&|rng| match (rng.sample(&sampler), prior.likelihood()) {
            (draw, Some(likelihood)) => of_counts(Observations::new(
                &draw,
                likelihood.clone(),
                OBSERVATIONS,
                rng,
            )),
            (draw, None) => draw.choices().map_or([0.0; 3], |choices| {
                of_choices(choices.sample_iter(rng).map(|atom| atom as u64))
            }),
        });
        for ((ours, error), (mean, other_error)) in truncated.into_iter().zip(exact) {
            assert!(
                (ours - mean).abs() <= Z_LIMIT * error.hypot(other_error),
                "{method:?} of {prior:?}: {ours} against {mean}"
            );
        }
    }
}

#[test]
fn counts_match_the_marginal_processes() {
    for d in [0.0, 0.3] {
        let (gamma, beta) = (gamma(1.5, 0.7, d), beta(1.5, 0.6, d));
        assert_data_match(Prior::new(gamma, Poisson), |rng| {
            of_counts(GammaPoisson::new(gamma).observe(OBSERVATIONS, rng))
        });
        let buffet =
            |rng: &mut StdRng| of_counts(IndianBuffet::new(beta).observe(OBSERVATIONS, rng));
        assert_data_match(Prior::new(beta, Bernoulli), buffet);
        assert_data_match(
            Prior::new(BetaPrimeProcess::from(beta), OddsBernoulli),
            buffet,
        );
    }
    let rounds = SizeBiased::new(Tempered(0.2), Poisson).unwrap();
    assert_data_match(Prior::new(Tempered(0.2), Poisson), |rng| {
        of_counts(rounds.observe(OBSERVATIONS, rng))
    });
}

#[test]
fn choices_match_the_marginal_processes() {
    for d in [0.0, 0.3] {
        let (sticks, gamma) = (PitmanYor::new(1.5, d).unwrap(), gamma(1.0, 0.7, d));
        assert_data_match(Ok(Prior::pitman_yor(sticks)), |rng| {
            of_choices(ChineseRestaurant::new(sticks).seat(rng))
        });
        assert_data_match(Prior::normalized(gamma), |rng| {
            of_choices(ChineseRestaurant::NormalizedGamma(gamma).seat(rng))
        });
    }
    let (stable, beta) = (StableProcess::new(1.0, 0.3).unwrap(), beta(2.0, 0.5, 0.1));
    assert_data_match(Prior::normalized(stable), |rng| {
        of_choices(ChineseRestaurant::new(PitmanYor::new(0.0, 0.3).unwrap()).seat(rng))
    });
    assert_data_match(Prior::normalized(beta), |rng| {
        of_choices(crm_bounds::crm_superpose::choices(beta, OBSERVATIONS, rng).unwrap())
    });
}
