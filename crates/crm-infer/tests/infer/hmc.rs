//! Every form's coordinates, against finite differences and against its own sampler.

use std::sync::Arc;

use crm_infer::Error;
use crm_infer::crm_bounds::{Method, Prior};
use crm_infer::crm_core::{
    Approximation, BetaPrimeProcess, BetaProcess, GammaProcess, LevyMeasure, PitmanYor, Poisson,
    StableProcess, Support, Weight,
};
use crm_infer::hmc::Coordinates;
use rand::{RngExt, SeedableRng, rngs::StdRng};

/// A user's measure, with no closed forms.
#[derive(Debug)]
struct Tempered;

impl LevyMeasure for Tempered {
    fn ln_density(&self, weight: Weight) -> f64 {
        -weight.ln() - weight.value() - weight.value().powi(2)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

/// Each fixed-count approximation of a range of priors, with a name for failures.
fn approximations() -> Vec<(String, Arc<dyn Approximation>)> {
    let priors = [
        Prior::new(GammaProcess::new(2.0, 0.7, 0.0).unwrap(), Poisson),
        Prior::new(GammaProcess::new(2.0, 3.0, 0.4).unwrap(), Poisson),
        Prior::new(BetaProcess::new(2.0, 2.5, 0.0).unwrap(), Poisson),
        Prior::new(BetaProcess::new(2.0, 1.0, 0.0).unwrap(), Poisson),
        Prior::new(BetaProcess::new(2.0, 0.6, 0.0).unwrap(), Poisson),
        Prior::new(BetaProcess::new(1.0, 1.5, 0.5).unwrap(), Poisson),
        Prior::new(BetaPrimeProcess::new(1.0, 2.0, 0.0).unwrap(), Poisson),
        Prior::new(StableProcess::new(1.0, 0.6).unwrap(), Poisson),
        Prior::new(Tempered, Poisson),
        Ok(Prior::pitman_yor(PitmanYor::new(1.5, 0.3).unwrap())),
    ];
    let mut all = Vec::new();
    for (at, prior) in priors.into_iter().map(Result::unwrap).enumerate() {
        let built = Method::ALL
            .into_iter()
            .filter_map(|method| prior.approximation(method).ok());
        all.extend(
            built
                .filter(|a| a.has_fixed_count())
                .map(|a| (format!("prior {at}, {}", a.name()), a)),
        );
    }
    assert_eq!(all.len(), 31);
    all
}

#[test]
fn gradients_match_finite_differences() {
    let mut rng = StdRng::seed_from_u64(1);
    let ln_likelihood = |ln_weights: &[f64], slopes: &mut [f64]| {
        let terms = ln_weights
            .iter()
            .zip(slopes)
            .zip(1..)
            .map(|((ln, slope), k)| {
                *slope = f64::from(k) - ln.exp() / (1.0 + ln.exp());
                f64::from(k) * ln - ln.exp().ln_1p()
            });
        terms.sum()
    };
    for (name, approximation) in approximations() {
        for build in [Coordinates::new, Coordinates::normalized] {
            let coordinates = build(&*approximation, 6, 20).unwrap();
            let size = coordinates.dimension();
            let position: Vec<f64> = (0..size).map(|_| rng.random_range(-2.0..5.0)).collect();
            let mut gradient = vec![f64::NAN; size];
            coordinates.ln_posterior(&position, &mut gradient, ln_likelihood);
            for (i, slope) in gradient.into_iter().enumerate() {
                let at = |step: f64| {
                    let mut moved = position.clone();
                    moved[i] += step;
                    coordinates.ln_posterior(&moved, &mut vec![0.0; size], ln_likelihood)
                };
                let expected = (at(1e-5) - at(-1e-5)) / 2e-5;
                assert!(
                    (slope - expected).abs() < 1e-6 * (1.0 + expected.abs()),
                    "{name}: {slope} for {expected}"
                );
            }
        }
    }
}

/// ∫ f(log weights) over the prior, on a grid of one or two coordinates.
fn integrate<const N: usize>(
    coordinates: &Coordinates,
    f: impl Fn(&[f64]) -> [f64; N],
) -> [f64; N] {
    let (size, points) = (coordinates.dimension(), 220usize);
    let mut sums = [0.0; N];
    for index in 0..points.pow(size as u32) {
        let u = [index % points, index / points].map(|i| 0.04 * i as f64 - 3.2);
        let position = u.map(|u| 2.0 * u.sinh());
        let volume: f64 = u[..size].iter().map(|u| 0.08 * u.cosh()).product();
        let mass = volume * coordinates.ln_prior(&position, &mut [0.0; 2]).exp();
        if mass > 1e-12 {
            let values = f(&coordinates.ln_weights(&position));
            sums.iter_mut()
                .zip(values)
                .for_each(|(sum, value)| *sum += mass * value);
        }
    }
    sums
}

#[test]
fn the_prior_sums_to_one_and_has_the_law_of_the_sampler() {
    let mut rng = StdRng::seed_from_u64(2);
    for (name, approximation) in approximations() {
        let level = if approximation.name() == "bondesson" {
            1
        } else {
            2
        };
        let last = |ln_weights: &[f64]| 1.0 / (1.0 + (-ln_weights[level - 1]).exp());
        let coordinates = Coordinates::new(&*approximation, level as u64, 3).unwrap();
        let [total, mean] = integrate(&coordinates, |ln_weights| [1.0, last(ln_weights)]);
        // The stable process has 1 part in 200 of its heavy tail beyond the grid.
        assert!(
            (total - 1.0).abs()
                < if name.starts_with("prior 7") {
                    5e-3
                } else {
                    1e-5
                },
            "{name}: {total}"
        );

        let sampler = approximation.sampler(level as u64).unwrap();
        let draws = (0..40_000).map(|_| {
            let mut draw = rng.sample(&sampler);
            if approximation.name() == "stick-breaking" {
                draw.normalize().unwrap();
            }
            last(draw.ln_weights())
        });
        let sampled = draws.sum::<f64>() / 40_000.0;
        assert!(
            (mean - sampled).abs() < 0.005,
            "{name}: {mean} for {sampled}"
        );
    }
}

#[test]
fn dirichlet_weights_keep_their_law_whatever_the_observations() {
    let prior = Prior::pitman_yor(PitmanYor::dirichlet(1.0).unwrap());
    let approximation = prior.approximation(Method::NonNested).unwrap();
    for observations in [0, 4] {
        let coordinates = Coordinates::normalized(&*approximation, 2, observations).unwrap();
        let [total, square] = integrate(&coordinates, |ln_weights| {
            [1.0, (2.0 * ln_weights[0]).exp()]
        });
        // The second moment of Beta(½, ½).
        assert!((total - 1.0).abs() < 1e-6 && (square - 0.375).abs() < 1e-6);
    }
}

#[test]
fn a_random_number_of_atoms_is_refused() {
    let prior = Prior::new(GammaProcess::new(1.0, 1.0, 0.0).unwrap(), Poisson).unwrap();
    let build = |method, level| Coordinates::new(&*prior.approximation(method).unwrap(), level, 10);
    for method in [Method::Rejection, Method::Thinning, Method::SizeBiased] {
        assert!(matches!(build(method, 5), Err(Error::Unsupported { .. })));
    }
    assert!(matches!(
        build(Method::Bondesson, 0),
        Err(Error::Parameter(_))
    ));
}
