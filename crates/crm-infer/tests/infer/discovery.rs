//! Forecasts, against data simulated by the marginal processes.

use crm_infer::Error;
use crm_infer::crm_core::{BetaProcess, Count, GammaPoisson, GammaProcess, IndianBuffet};
use crm_infer::discovery::{Discovery, FittedProcess, Frequency, Model, Tally};
use rand::{SeedableRng, rngs::StdRng};

fn beta(mass: f64, concentration: f64, discount: f64) -> FittedProcess {
    FittedProcess::Beta(BetaProcess::new(mass, concentration, discount).unwrap())
}

fn gamma(mass: f64, rate: f64, discount: f64) -> FittedProcess {
    FittedProcess::Gamma(GammaProcess::new(mass, rate, discount).unwrap())
}

fn simulate(process: FittedProcess, observations: u64, seed: u64) -> Vec<Count> {
    let rng = &mut StdRng::seed_from_u64(seed);
    let counts = match process {
        FittedProcess::Beta(process) => IndianBuffet::new(process).observe(observations, rng),
        FittedProcess::Gamma(process) => GammaPoisson::new(process).observe(observations, rng),
        FittedProcess::Finite(_) => unreachable!("pools are drawn in `pools`"),
    };
    counts.unwrap().map(Result::unwrap).collect()
}

fn fit(tally: &Tally) -> Discovery {
    Discovery::fit(tally, tally.suitable_model()).unwrap()
}

/// The share of `runs` in which the 90% interval holds the number of features that then came.
fn coverage(process: FittedProcess, seen: u64, ahead: u64, runs: u64) -> f64 {
    let covered = (0..runs).filter(|&seed| {
        let counts = simulate(process, seen + ahead, seed);
        let all = counts.iter().map(|entry| entry.feature + 1).max().unwrap();
        let tally = Tally::from_counts(
            seen,
            counts.into_iter().filter(|entry| entry.observation < seen),
        )
        .unwrap();
        let forecast = fit(&tally).forecast(ahead, 0.9).unwrap();
        (forecast.low..=forecast.high).contains(&((all - tally.features()) as f64))
    });
    covered.count() as f64 / runs as f64
}

#[test]
fn the_interval_covers_85_to_95_percent_of_the_time() {
    for process in [beta(10.0, 2.0, 0.5), gamma(10.0, 2.0, 0.3)] {
        let covered = coverage(process, 50, 500, 400);
        assert!((0.85..=0.95).contains(&covered), "{process:?}: {covered}");
    }
}

#[test]
#[ignore = "takes two minutes; it prints the table of docs/inference.md"]
fn coverage_over_a_range_of_processes() {
    let mut all = Vec::new();
    for (mass, shape, discount) in [
        (5.0, 1.0, 0.0),
        (10.0, 5.0, 0.0),
        (10.0, 2.0, 0.1),
        (3.0, 1.0, 0.3),
        (20.0, 30.0, 0.5),
        (5.0, 1.0, 0.8),
    ] {
        for process in [beta(mass, shape, discount), gamma(mass, shape, discount)] {
            let covered = [(100, 300), (30, 600)].map(|(n, m)| coverage(process, n, m, 1000));
            println!("{mass} {shape} {discount}: {covered:?}");
            all.extend(covered);
        }
    }
    assert!(all.iter().all(|covered| (0.85..=0.95).contains(covered)));
}

#[test]
fn much_data_gives_back_the_process() {
    for truth in [beta(200.0, 20.0, 0.6), gamma(200.0, 20.0, 0.6)] {
        let fit = fit(&Tally::from_counts(1000, simulate(truth, 1000, 1)).unwrap());
        let (mass, shape) = match (fit.process(), truth) {
            (FittedProcess::Beta(p), FittedProcess::Beta(_)) => (p.mass(), p.concentration()),
            (FittedProcess::Gamma(p), FittedProcess::Gamma(_)) => (p.mass(), p.rate()),
            _ => panic!("the wrong model"),
        };
        assert!((mass / 200.0 - 1.0).abs() < 0.05 && (shape / 20.0 - 1.0).abs() < 0.12);
        assert!((fit.process().discount() - 0.6).abs() < 0.012);
        let expected = truth.features(5000).unwrap() - truth.features(1000).unwrap();
        assert!((fit.forecast(4000, 0.9).unwrap().mean / expected - 1.0).abs() < 0.025);
    }
}

#[test]
fn bursts_of_repeats_choose_the_beta_model() {
    let counts = simulate(gamma(20.0, 5.0, 0.5), 200, 1);
    let model = |counts: Vec<Count>| Tally::from_counts(200, counts).unwrap().suitable_model();
    let burst = |entry: &Count| Count {
        count: entry.count + u64::from(entry.observation.is_multiple_of(5)),
        ..*entry
    };
    assert_eq!(model(counts.iter().map(burst).collect()), Model::Beta);
    assert_eq!(model(counts), Model::Gamma);
}

#[test]
fn common_features_of_another_law_do_not_sway_the_forecast() {
    let truth = beta(100.0, 60.0, 0.4);
    let counts = simulate(truth, 400, 1);
    let plain = fit(&Tally::from_counts(400, counts.clone()).unwrap());
    let common = (0..400).flat_map(|observation| {
        (0..40).map(move |k| Count {
            observation,
            feature: u64::MAX - k,
            count: 1,
        })
    });
    let mixed = fit(&Tally::from_counts(400, counts.into_iter().chain(common)).unwrap());
    assert!(mixed.is_of_rare_features() && !plain.is_of_rare_features());
    let expected = truth.features(1600).unwrap() - truth.features(400).unwrap();
    assert!((mixed.forecast(1200, 0.9).unwrap().mean / expected - 1.0).abs() < 0.05);
}

#[test]
fn observations_of_unequal_size_widen_the_interval() {
    let counts = simulate(gamma(50.0, 5.0, 0.6), 400, 1);
    let even = Tally::from_counts(400, counts.clone()).unwrap();
    // Pooling a hundred observations into each of two, and leaving the rest as they are.
    let pooled = counts.into_iter().map(|entry| Count {
        observation: if entry.observation < 200 {
            entry.observation / 100
        } else {
            entry.observation
        },
        ..entry
    });
    let uneven = Tally::from_counts(400, pooled).unwrap();
    assert!(even.dispersion() == 1.0 && uneven.dispersion() > 100.0);
    let width = |tally: &Tally| {
        let forecast = Discovery::fit(tally, Model::Gamma)
            .unwrap()
            .forecast(400, 0.9)
            .unwrap();
        forecast.high - forecast.low
    };
    let widening = width(&uneven) / width(&even) / uneven.dispersion().sqrt();
    assert!((0.7..1.3).contains(&widening), "{widening}");
}

fn tally(observations: u64, counts: &[u64]) -> Result<Tally, Error> {
    Tally::new(
        observations,
        counts.iter().map(|&count| Frequency {
            observations: count,
            total: count,
        }),
    )
}

#[test]
fn the_model_free_figures_match_sums_by_hand() {
    let tally = tally(4, &[1, 1, 1, 2, 4]).unwrap();
    assert!((tally.good_toulmin(2).unwrap() - (3.0 / 2.0 - 1.0 / 4.0 - 1.0 / 16.0)).abs() < 1e-12);
    // At t = 2, L is Binomial(2, ½).
    assert!((tally.good_toulmin(8).unwrap() - (3.0 * 2.0 * 0.75 - 4.0 * 0.25)).abs() < 1e-12);
    assert_eq!(tally.good_toulmin(40), None);
    assert!((tally.rarefied(2) - (3.0 * 0.5 + 5.0 / 6.0 + 1.0)).abs() < 1e-12);
    assert_eq!((tally.rarefied(0), tally.rarefied(4)), (0.0, 5.0));
}

#[test]
fn extreme_data_give_finite_ordered_forecasts() {
    let huge = 1_000_000_000_000;
    for (observations, counts) in [
        (1, &[1][..]),
        (1, &[1; 500]),
        (50, &[1; 50]),
        (50, &[50; 9]),
        (huge, &[1, 1, huge]),
    ] {
        for model in [Model::Beta, Model::Gamma] {
            let fit = Discovery::fit(&tally(observations, counts).unwrap(), model).unwrap();
            assert!((0.0..=1.0).contains(&fit.coverage()));
            let total = fit.total(0.9).unwrap();
            assert!(total.is_none_or(|total| total.low <= total.high && total.mean.is_finite()));
            assert_eq!(fit.forecast(0, 0.9).unwrap().high, 0.0);
            for ahead in [1, 1000, 1 << 52] {
                let forecast = fit.forecast(ahead, 0.9).unwrap();
                assert!(
                    forecast.mean.is_finite()
                        && forecast.mean >= 0.0
                        && forecast.low <= forecast.high
                );
            }
        }
    }
}

#[test]
fn impossible_data_are_refused() {
    assert_eq!(tally(5, &[]), Err(Error::NoFeatures));
    assert!(matches!(
        tally(5, &[6]),
        Err(Error::ImpossibleFrequency { .. })
    ));
    assert!(tally(5, &[3]).unwrap().with_observations(2).is_err());
    let fit = fit(&tally(5, &[3]).unwrap());
    assert!(fit.forecast(u64::MAX, 0.9).is_err() && fit.forecast(1, 1.0).is_err());
}
