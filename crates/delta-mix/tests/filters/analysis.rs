//! The supplement's moments and the best rates.

use delta_mix::analysis::{Horizon, LevelModel};
use delta_mix::family::AnyFamily;
use delta_mix::{Error, Filter};
use serde::Deserialize;

use crate::{assert_close, known_mean, stream, table};

#[test]
fn moments_match_the_kernel_sums() {
    #[derive(Deserialize)]
    struct Row {
        rate_i: f64,
        rate_j: f64,
        steps: u64,
        hazard: f64,
        noise: f64,
        prior_mean: f64,
        prior_sd: f64,
        mu_i_m: f64,
        mu_i_mu_j: f64,
    }
    let rows: Vec<Row> = table(include_str!("reference/error-moments.jsonl"));
    assert_eq!(rows.len(), 9);
    for row in rows {
        let model = LevelModel::new(row.hazard, row.noise, row.prior_sd).unwrap();
        let model = model.with_prior_mean(row.prior_mean).unwrap();
        let horizon = Horizon::Steps(row.steps);
        assert_close(
            model.rule_times_level(row.rate_i, horizon).unwrap(),
            row.mu_i_m,
            1e-12,
        );
        let product = model.rule_times_rule(row.rate_i, row.rate_j, horizon);
        assert_close(product.unwrap(), row.mu_i_mu_j, 1e-12);
    }
}

fn offset_model() -> LevelModel {
    LevelModel::new(0.1, 2.0, 3.0)
        .unwrap()
        .with_prior_mean(4.0)
        .unwrap()
}

#[test]
fn moments_are_the_sums_of_the_correlations() {
    let (model, steps) = (offset_model(), 37);
    let kernel = |rate: f64, age: u64| rate * (1.0 - rate).powi(age as i32);
    let (mut with_level, mut with_rule) = (0.0, 0.0);
    for a in 0..steps {
        with_level += kernel(0.1, a) * model.value_times_level(a);
        for b in 0..steps {
            with_rule += kernel(0.1, a) * kernel(0.45, b) * model.autocorrelation(a.abs_diff(b));
        }
    }
    let horizon = Horizon::Steps(steps);
    assert_close(
        model.rule_times_level(0.1, horizon).unwrap(),
        with_level,
        1e-12,
    );
    assert_close(
        model.rule_times_rule(0.1, 0.45, horizon).unwrap(),
        with_rule,
        1e-12,
    );
}

#[test]
fn a_blend_has_the_error_that_its_moments_imply() {
    let (model, rates, weights) = (offset_model(), [1.0, 0.1, 0.02], [0.5, 0.7, -0.3]);
    for horizon in [0, 1, 2, 30, u64::MAX]
        .map(Horizon::Steps)
        .into_iter()
        .chain([Horizon::LongRun])
    {
        let mut expected = model.level_square();
        for (&i, weight) in rates.iter().zip(weights) {
            expected -= 2.0 * weight * model.rule_times_level(i, horizon).unwrap();
            for (&j, other) in rates.iter().zip(weights) {
                expected += weight * other * model.rule_times_rule(i, j, horizon).unwrap();
            }
        }
        assert_close(
            model.blend_error(&rates, &weights, horizon).unwrap(),
            expected,
            1e-12,
        );
    }
}

#[test]
fn the_long_run_is_the_limit_even_at_tiny_rates() {
    let model = LevelModel::new(1e-12, 1.0, 1e3).unwrap();
    let limit = model.rule_error(1e-12, Horizon::LongRun).unwrap();
    assert_close(limit, 0.5e6, 1e-9);
    assert_close(
        model.rule_error(1e-12, Horizon::Steps(1 << 50)).unwrap(),
        limit,
        1e-9,
    );
    // Without changes only the noise remains, however wide the prior is.
    let quiet = LevelModel::new(0.0, 1.0, 1e9).unwrap();
    assert_close(
        quiet.rule_error(1e-9, Horizon::LongRun).unwrap(),
        1e-9 / (2.0 - 1e-9),
        1e-12,
    );
}

#[test]
fn the_best_single_rate_matches_the_reference() {
    #[derive(Deserialize)]
    struct Row {
        hazard: f64,
        noise: f64,
        prior_sd: f64,
        rate: f64,
        mean_squared_error: f64,
    }
    let rows: Vec<Row> = table(include_str!("reference/best-rate.jsonl"));
    assert_eq!(rows.len(), 5);
    for row in rows {
        let model = LevelModel::new(row.hazard, row.noise, row.prior_sd).unwrap();
        let rate = model.best_rate().unwrap();
        assert_close(rate, row.rate, 1e-4);
        assert_close(
            model.rule_error(rate, Horizon::LongRun).unwrap(),
            row.mean_squared_error,
            1e-9,
        );
    }
}

#[test]
fn best_rates_have_the_errors_that_a_plain_simulation_finds() {
    let (hazard, family) = (0.05, AnyFamily::Mean(known_mean(3.0)));
    let model = LevelModel::new(hazard, 1.0, 3.0).unwrap();
    let steps = stream(known_mean(3.0), hazard, 100_000, 5);
    let forecast_error = |filter: Filter, shrinkage: f64| {
        let mut filter = filter.with_hazard(hazard).unwrap();
        let squares = steps.windows(2).map(|pair| {
            filter.step(pair[0].value).unwrap();
            (shrinkage * filter.estimate().unwrap() - pair[1].segment.mean).powi(2)
        });
        squares.sum::<f64>() / steps.len() as f64
    };
    let exact = forecast_error(
        Filter::exact(family).with_pruning(1e-9).unwrap(),
        1.0 - hazard,
    );
    let mut previous = f64::INFINITY;
    for nodes in 1..=3 {
        let best = model.best_rates(nodes).unwrap();
        assert_eq!(best.rates.len(), nodes);
        let simulated = forecast_error(Filter::fixed(family, &best.rates).unwrap(), 1.0);
        assert_close(best.mean_squared_error, simulated, 0.05);
        assert_close(best.exact_mean_squared_error.unwrap(), exact, 0.05);
        assert!(exact < simulated && simulated < previous);
        previous = simulated;
    }
}

#[test]
fn best_rates_state_their_limits() {
    let rare = LevelModel::new(1e-9, 1.0, 1.0).unwrap();
    assert_eq!(rare.best_rates(1).unwrap().exact_mean_squared_error, None);
    for (nodes, name) in [(0, "nodes"), (13, "nodes"), (2, "hazard")] {
        assert!(
            matches!(rare.best_rates(nodes), Err(Error::Parameter(error)) if error.name == name)
        );
    }
}

#[test]
fn a_further_node_is_not_wasted() {
    let model = LevelModel::new(0.01, 1.0, 3.0).unwrap();
    let (three, four) = (model.best_rates(3).unwrap(), model.best_rates(4).unwrap());
    assert!(
        four.mean_squared_error < three.mean_squared_error,
        "{three:?} {four:?}"
    );
}
