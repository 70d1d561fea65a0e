//! Bounds against values computed elsewhere, and against each other.

use crm_bounds::crm_core::mappings::{Mapped, Odds};
use crm_bounds::crm_core::*;
use crm_bounds::crm_series::Bondesson;
use crm_bounds::{ErrorModel, Hyperprior, Method, Prior};

use crate::common::*;

#[track_caller]
fn assert_close(ours: f64, other: f64, what: impl std::fmt::Debug) {
    assert!(
        (ours / other - 1.0).abs() < 1e-6,
        "{what:?}: {ours:e} against {other:e}"
    );
}

#[test]
fn every_reference_row() {
    for line in include_str!("../data/bounds.jsonl").lines() {
        let row: serde_json::Value = serde_json::from_str(line).unwrap();
        let number = |key: &str| row[key].as_f64().unwrap();
        let prior = match row["process"].as_str().unwrap() {
            "gamma" => Prior::new(
                gamma(number("mass"), number("rate"), number("discount")),
                Poisson,
            )
            .unwrap(),
            "beta" => Prior::new(
                beta(number("mass"), number("concentration"), number("discount")),
                Bernoulli,
            )
            .unwrap(),
            _ => Prior::pitman_yor(PitmanYor::dirichlet(number("concentration")).unwrap()),
        };
        let method = Method::ALL
            .into_iter()
            .find(|method| row["rep"] == method.name())
            .unwrap();
        let bound = prior
            .bound(
                method,
                number("observations") as u64,
                number("level") as u64,
            )
            .unwrap();
        let ours = [
            ("error", Some(bound.error)),
            ("error_at_most", Some(bound.error)),
            ("theorem", bound.theorem),
            ("closed_form", bound.closed_form),
        ];
        for (key, ours) in ours.into_iter().filter(|(key, _)| row[key].is_number()) {
            assert_close(ours.unwrap(), number(key), line);
            assert!(
                ours.unwrap() >= number(key),
                "a bound is below the truth: {line}"
            );
        }
    }
}

/// A gamma process known only by its density.
#[derive(Clone, Copy, Debug)]
struct Plain(GammaProcess);

impl LevyMeasure for Plain {
    fn ln_density(&self, weight: Weight) -> f64 {
        self.0.ln_density(weight)
    }

    fn support(&self) -> Support {
        Support::POSITIVE
    }
}

#[test]
fn a_users_measure_gets_the_bounds_of_the_built_in_one() {
    for d in [0.0, 0.4] {
        let measure = gamma(2.0, 1.5, d);
        let counts = (
            Prior::new(measure, Poisson),
            Prior::new(Plain(measure), Poisson),
        );
        for (known, plain) in [
            counts,
            (
                Prior::normalized(measure),
                Prior::normalized(Plain(measure)),
            ),
        ] {
            let (known, plain) = (known.unwrap(), plain.unwrap());
            // The envelope that is found for a user's measure is not quite the built-in one.
            for (method, _) in
                approximations(&plain).filter(|&(method, _)| method != Method::Rejection || d > 0.0)
            {
                for level in [3, 40, 1_000_000]
                    .into_iter()
                    .filter(|_| plain.error_model(method).is_ok())
                {
                    let [ours, other] =
                        [&plain, &known].map(|prior| prior.bound(method, 10, level).unwrap().error);
                    assert_close(ours, other, (method, d, level));
                }
            }
        }
    }
}

#[test]
fn beta_prime_with_odds_has_the_bounds_of_beta() {
    for (alpha, d) in [(2.0, 0.0), (0.4, 0.0), (1.0, 0.3)] {
        let plain = Prior::new(beta(2.0, alpha, d), Bernoulli).unwrap();
        let prime = Prior::new(BetaPrimeProcess::from(beta(2.0, alpha, d)), OddsBernoulli).unwrap();
        // Where both have a Bondesson form of their own, those differ.
        let is_shared = |method| {
            alpha < 1.0 || !matches!(method, Method::Bondesson | Method::DecoupledBondesson)
        };
        for (method, _) in approximations(&plain).filter(|&(method, _)| is_shared(method)) {
            assert_close(
                prime.bound(method, 20, 30).unwrap().error,
                plain.bound(method, 20, 30).unwrap().error,
                (method, alpha),
            );
        }
    }
    let mapped = Mapped::approximation(Bondesson::new(beta(3.0, 2.0, 0.0)).unwrap(), Odds).unwrap();
    assert_close(
        ErrorModel::new(&mapped, OddsBernoulli)
            .unwrap()
            .bound(10, 20)
            .unwrap()
            .error,
        0.633570794,
        "mapped",
    );
}

#[test]
fn tiny_bounds_keep_their_relative_accuracy() {
    // So few removed atoms are used that the closed form is exact.
    let prior = Prior::new(beta(3.0, 2.0, 0.0), Bernoulli).unwrap();
    for level in [300, 4000] {
        assert_close(
            prior.bound(Method::Bondesson, 100, level).unwrap().error,
            300.0 * (6f64 / 7.0).powi(level as i32),
            level,
        );
    }
    assert_close(
        prior.bound(Method::SizeBiased, 1, MAX_COUNT).unwrap().error,
        6.0 / MAX_COUNT as f64,
        "size-biased",
    );
    // One Bernoulli observation uses the removed mass, whose mean telescopes at α = 1, d = 1/2.
    let prior = Prior::new(beta(1.0, 1.0, 0.5), Bernoulli).unwrap();
    for level in [1, 50, MAX_COUNT] {
        assert_close(
            prior.bound(Method::PowerLaw, 1, level).unwrap().error,
            -(-3.0 / (level as f64 + 3.0)).exp_m1(),
            level,
        );
    }
}

#[test]
fn pitman_yor_sticks_have_their_exact_error() {
    let error = |alpha, d, n, k| {
        Prior::pitman_yor(PitmanYor::new(alpha, d).unwrap())
            .bound(Method::StickBreaking, n, k)
            .unwrap()
            .error
    };
    for n in [1, 5, 11, 12, 1000, 1_000_000_000_000] {
        // One stick: 1 − E U^N for U ~ Beta(1 − d, α + d).
        let ln_moment =
            crm_math::special::ln_beta(0.4 + n as f64, 0.3) - crm_math::special::ln_beta(0.4, 0.3);
        assert_close(error(-0.3, 0.6, n, 1), -ln_moment.exp_m1(), n);
        for k in [3, 25, 90] {
            assert_close(error(1.5, 1e-12, n, k), error(1.5, 0.0, n, k), (n, k));
        }
    }
}

#[test]
fn no_observations_and_no_atoms_have_their_natural_answers() {
    for prior in small_priors() {
        let features = prior.likelihood().map(|likelihood| {
            Process::new(prior.measure().unwrap().clone())
                .unwrap()
                .features(likelihood.clone(), 3)
                .unwrap()
        });
        for model in approximations(&prior).filter_map(|(method, _)| prior.error_model(method).ok())
        {
            assert_eq!(model.bound(0, 5).unwrap().error, 0.0);
            assert_eq!(model.least_level(0, 1e-9), Ok(0));
            assert_close(
                model.bound(3, 0).unwrap().error,
                1.0 - (-features.unwrap_or(f64::INFINITY)).exp(),
                &model,
            );
        }
    }
}

#[test]
fn a_hyperprior_averages_the_error() {
    // With m = γ ln(1 + N/(1 + K)), the error 1 − e^(−m) has a closed mean for a gamma γ.
    let model = |mass| {
        Prior::new(GammaProcess::new(mass, 1.0, 0.0)?, Poisson)?.error_model(Method::SizeBiased)
    };
    let hyperprior = Hyperprior::new(
        Law::Gamma {
            shape: 0.5,
            rate: 0.25,
        },
        model,
    )
    .unwrap();
    let exact = |level: u64| 1.0 - (1.0 + (100.0 / (1.0 + level as f64)).ln_1p() / 0.25).powf(-0.5);
    assert_close(hyperprior.error(100, 500).unwrap(), exact(500), "average");
    let level = hyperprior.least_level(100, 0.01).unwrap();
    assert!(exact(level) <= 0.01 && exact(level - 1) > 0.01 - 1e-8);
}
