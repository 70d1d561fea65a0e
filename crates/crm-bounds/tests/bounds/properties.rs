//! What must hold over the whole range of parameters.

use std::sync::Arc;

use crm_bounds::crm_core::*;
use crm_bounds::{Method, Prior};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::common::*;

/// The rounding that two separately computed bounds may differ by.
const SLACK: f64 = 1.0 + 1e-7;

fn powers_of_ten(low: f64, high: f64) -> impl Strategy<Value = f64> {
    (low..high).prop_map(|power| 10f64.powf(power))
}

fn counts(most_digits: f64) -> impl Strategy<Value = u64> {
    prop_oneof![powers_of_ten(0.0, 3.0), powers_of_ten(0.0, most_digits)]
        .prop_map(|count| count as u64)
}

fn priors(is_normalized: bool) -> impl Strategy<Value = Prior> {
    let discounts = prop_oneof![3 => Just(0.0), 1 => Just(1e-9), 3 => 0.0..0.95, 1 => Just(0.95)];
    (
        0..7u8,
        powers_of_ten(-3.0, 6.0),
        powers_of_ten(-2.0, 3.0),
        discounts,
    )
        .prop_map(move |(family, mass, shape, d): (u8, f64, f64, f64)| {
            let beta = beta(mass, shape - d, d);
            let (measure, likelihood): (Arc<dyn LevyMeasure>, Arc<dyn Likelihood>) = match family {
                0 if is_normalized => {
                    return Prior::pitman_yor(PitmanYor::new(shape - d, d).unwrap());
                }
                0 | 1 => (Arc::new(gamma(mass, shape, d)), Arc::new(Poisson)),
                2 => (Arc::new(beta), Arc::new(Bernoulli)),
                3 => (
                    Arc::new(beta),
                    Arc::new(NegativeBinomial::new(0.37).unwrap()),
                ),
                4 => (
                    Arc::new(BetaPrimeProcess::from(beta)),
                    Arc::new(OddsBernoulli),
                ),
                5 => (
                    Arc::new(StableProcess::new(mass, d.max(0.01)).unwrap()),
                    Arc::new(Poisson),
                ),
                _ => (Arc::new(Tempered(d)), Arc::new(Poisson)),
            };
            if is_normalized {
                Prior::normalized(measure)
            } else {
                Prior::new(measure, likelihood)
            }
            .unwrap()
        })
}

fn bounded_methods(prior: &Prior) -> impl Iterator<Item = Method> {
    approximations(prior)
        .map(|(method, _)| method)
        .filter(|&method| !matches!(prior.error_model(method), Err(Error::NoBound(_))))
}

fn assert_ordered(prior: &Prior, n: u64, k: u64) {
    for method in bounded_methods(prior) {
        let bound = |n, k| {
            prior
                .bound(method, n, k)
                .unwrap_or_else(|error| panic!("{method:?}, {n}, {k}: {error}"))
        };
        let here = bound(n, k);
        let chain = [
            Some(f64::MIN_POSITIVE),
            Some(here.error),
            here.theorem,
            here.closed_form,
            Some(1.0),
        ];
        assert!(chain.iter().flatten().is_sorted(), "{method:?}: {here:?}");
        assert!(
            bound(2 * n, k).error * SLACK >= here.error,
            "{method:?} falls with N"
        );
        assert!(
            bound(n, k + 1 + k / 10).error <= here.error * SLACK,
            "{method:?} rises with K"
        );
    }
}

fn assert_least(prior: &Prior, n: u64, tolerance: f64) {
    let plan = prior.plan(n, tolerance).unwrap();
    for option in plan.options() {
        let error = |n, level| prior.bound(option.method, n, level).unwrap().error;
        match &option.outcome {
            Ok(choice) => {
                assert_eq!(choice.error, error(n, choice.level));
                assert!(
                    choice.error <= tolerance
                        && (choice.level == 0 || error(n, choice.level - 1) > tolerance),
                    "{choice:?}"
                );
                let most = prior
                    .error_model(option.method)
                    .unwrap()
                    .most_observations(choice.level, tolerance)
                    .unwrap();
                assert!(
                    most >= n && (most == MAX_COUNT || error(most + 1, choice.level) > tolerance),
                    "{most} for {choice:?}"
                );
            }
            Err(Error::OutOfReach { .. }) => assert!(error(n, MAX_COUNT) > tolerance),
            Err(Error::Unavailable { .. } | Error::NoBound(_)) => {}
            Err(error) => panic!("{:?}: {error}", option.method),
        }
    }
    let choices = || {
        plan.options()
            .iter()
            .filter_map(|option| option.outcome.as_ref().ok())
    };
    assert!(choices().is_sorted_by_key(|choice| choice.expected_atoms));
    let fewest = choices()
        .filter(|choice| choice.approximation.has_fixed_count())
        .map(|choice| choice.level)
        .min();
    assert_eq!(plan.recommended().ok().map(|choice| choice.level), fewest);
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(120))]

    #[test]
    fn bounds_are_ordered(prior in priors(false), n in counts(12.0), k in counts(15.5)) {
        assert_ordered(&prior, n, k);
    }

    #[test]
    fn planned_levels_are_least(prior in priors(false), n in counts(12.0), tolerance in powers_of_ten(-15.0, -0.1)) {
        assert_least(&prior, n, tolerance);
    }
}

proptest! {
    #![proptest_config(config(4))]

    #[test]
    fn normalised_bounds_are_ordered(prior in priors(true), n in counts(12.0), k in counts(15.5)) {
        assert_ordered(&prior, n, k);
    }

    #[test]
    fn normalised_levels_are_least(prior in priors(true), n in counts(12.0), tolerance in powers_of_ten(-15.0, -0.1)) {
        assert_least(&prior, n, tolerance);
    }
}
