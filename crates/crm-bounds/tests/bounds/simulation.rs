//! Bounds against the simulated rate of the event that they bound.

use crm_bounds::crm_core::{Bernoulli, Observations};
use crm_bounds::{BoundKind, Method, Prior};
use rand::RngExt;

use crate::common::*;

const DRAWS: u64 = 4000;

fn assert_rates_match(priors: &[Prior]) {
    let mut rng = rng();
    for prior in priors {
        for (method, _) in
            approximations(prior).filter(|&(method, _)| prior.error_model(method).is_ok())
        {
            let level = prior.choose(method, 4, 0.3).unwrap().level;
            let (bound, check) = (
                prior.bound(method, 4, level).unwrap(),
                prior.check(method, 4, level, DRAWS, &mut rng).unwrap(),
            );
            let what = format!("{method:?} of {prior:?}: {bound:?}, {check:?}");
            assert!(
                check.unsimulated < 0.05 * check.rate
                    && check.rate < bound.error + Z_LIMIT * check.standard_error,
                "{what}"
            );
            let least = if bound.kind == BoundKind::Protobound {
                bound.error - Z_LIMIT * check.standard_error
            } else {
                0.1 * bound.error
            };
            assert!(check.rate > least, "{what}");
        }
    }
}

#[test]
fn simulated_rates_match_the_bounds_for_counts() {
    assert_rates_match(&small_priors()[..10]);
}

#[test]
fn simulated_rates_match_the_bounds_for_choices() {
    assert_rates_match(&small_priors()[10..]);
}

#[test]
fn for_one_observation_the_normalised_theorem_is_exact() {
    let mut rng = rng();
    for prior in small_priors()
        .iter()
        .filter(|prior| prior.likelihood().is_none())
    {
        for (method, _) in approximations(prior) {
            if let Some(theorem) = prior
                .bound(method, 1, 2)
                .ok()
                .and_then(|bound| bound.theorem)
            {
                let check = prior.check(method, 1, 2, DRAWS, &mut rng).unwrap();
                assert!(
                    (check.rate - theorem).abs()
                        < Z_LIMIT * check.standard_error
                            + check.unsimulated
                            + 1.0 / check.draws as f64,
                    "{method:?} of {prior:?}"
                );
            }
        }
    }
}

#[test]
fn simulated_data_use_removed_atoms_as_often_as_the_error_says() {
    let (prior, mut rng) = (Prior::new(beta(3.0, 2.0, 0.0), Bernoulli).unwrap(), rng());
    let sampler = prior
        .approximation(Method::Bondesson)
        .unwrap()
        .sampler(120)
        .unwrap();
    let mut uses_removed = || {
        Observations::new(&rng.sample(&sampler), Bernoulli, 10, &mut rng)
            .unwrap()
            .any(|entry| entry.unwrap().feature >= 20)
    };
    let (rate, error) = mean_and_error(
        &(0..10_000)
            .map(|_| f64::from(uses_removed()))
            .collect::<Vec<_>>(),
    );
    assert!((rate - prior.bound(Method::Bondesson, 10, 20).unwrap().error).abs() < Z_LIMIT * error);
}
