//! Discovery where the features have an end, against pools that are drawn here.

use crm_infer::crm_core::{BetaProcess, Count, IndianBuffet};
use crm_infer::discovery::{Discovery, Model, Tally};
use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::index};
use rand_distr::{Beta, Gamma};

fn fit(tally: &Tally) -> Discovery {
    Discovery::fit(tally, tally.suitable_model()).unwrap()
}

#[test]
fn an_even_pool_is_not_forecast_past_its_end() {
    let mut rng = StdRng::seed_from_u64(1);
    let shown = |observation| {
        let features = index::sample(&mut rng, 1000, 10).into_iter();
        features.map(move |feature| Count {
            observation,
            feature: feature as u64,
            count: 1,
        })
    };
    let tally = Tally::from_counts(100, (0..100).flat_map(shown)).unwrap();
    let (fit, left) = (fit(&tally), 1000.0 - tally.features() as f64);
    assert!((fit.forecast(1000, 0.9).unwrap().mean / left - 1.0).abs() < 0.25);
    let total = fit.total(0.9).unwrap().unwrap();
    assert!(
        total.low < 1000.0 && 1000.0 < total.high && total.high < 1400.0,
        "{total:?}"
    );
    assert!((fit.coverage() - tally.features() as f64 / 1000.0).abs() < 0.05);
    assert!(fit.process().discount() < -5.0);
    assert!((fit.process().features(100).unwrap() / tally.features() as f64 - 1.0).abs() < 1e-9);
}

#[test]
fn the_intervals_hold_for_uneven_pools() {
    let (mut rng, runs) = (StdRng::seed_from_u64(2), 100);
    let (mut forecasts, mut totals) = (0, 0);
    for _ in 0..runs {
        let chances: Vec<f64> = (0..400)
            .map(|_| rng.sample(Beta::new(0.7, 5.0).unwrap()))
            .collect();
        let cells = (0..100).flat_map(|observation| {
            (0..400).map(move |feature| Count {
                observation,
                feature,
                count: 1,
            })
        });
        let mut counts: Vec<_> = cells
            .filter(|cell| rng.random_bool(chances[cell.feature as usize]))
            .collect();
        let all = Tally::from_counts(100, counts.clone()).unwrap().features();
        counts.retain(|entry| entry.observation < 20);
        let tally = Tally::from_counts(20, counts).unwrap();
        let (fit, new) = (fit(&tally), (all - tally.features()) as f64);
        let forecast = fit.forecast(80, 0.9).unwrap();
        forecasts += u32::from((forecast.low..=forecast.high).contains(&new));
        totals += u32::from(
            fit.total(0.9)
                .unwrap()
                .is_some_and(|total| (total.low..=total.high).contains(&400.0)),
        );
    }
    assert!(forecasts >= 82 && totals >= 80, "{forecasts} {totals}");
}

#[test]
fn counts_of_individuals_give_the_coverage_and_the_total() {
    let mut rng = StdRng::seed_from_u64(3);
    let weights: Vec<f64> = (0..3000)
        .map(|_| rng.sample(Gamma::new(1.0, 1.0).unwrap()))
        .collect();
    let (species, mut counts) = (WeightedIndex::new(&weights).unwrap(), vec![0; 3000]);
    (0..9000).for_each(|_| counts[rng.sample(&species)] += 1);
    let tally = Tally::of_individuals(counts.iter().map(|&count| (count, 1))).unwrap();
    assert_eq!(
        (tally.observations(), tally.suitable_model()),
        (9000, Model::Gamma)
    );

    let known = weights
        .iter()
        .zip(&counts)
        .filter(|(_, count)| **count > 0)
        .map(|(weight, _)| weight);
    let fit = fit(&tally);
    assert!((fit.coverage() - known.sum::<f64>() / weights.iter().sum::<f64>()).abs() < 0.01);
    assert!((fit.total(0.9).unwrap().unwrap().mean / 3000.0 - 1.0).abs() < 0.06);
    assert!((fit.process().discount() + 1.0).abs() < 0.25);
}

#[test]
fn a_power_law_has_no_total() {
    let buffet = IndianBuffet::new(BetaProcess::new(20.0, 3.0, 0.5).unwrap());
    let counts = buffet
        .observe(200, &mut StdRng::seed_from_u64(4))
        .unwrap()
        .map(Result::unwrap);
    let fit = fit(&Tally::from_counts(200, counts).unwrap());
    assert!(fit.total(0.9).unwrap().is_none() && fit.finite_probability() < 1e-3);
}

#[test]
fn good_toulmin_uses_the_counts_of_one_observation() {
    let counts = (0..).zip([1, 1, 1, 2, 2, 5]).map(|(feature, count)| Count {
        observation: 0,
        feature,
        count,
    });
    assert_eq!(
        Tally::from_counts(1, counts).unwrap().good_toulmin(1),
        Some(3.0 - 2.0 + 1.0)
    );
}
