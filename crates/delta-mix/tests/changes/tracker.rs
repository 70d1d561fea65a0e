//! The tracker, against the signal that made its data.

use delta_mix::family::{AnyFamily, Gaussian};
use delta_mix::{Filter, Tracker};

use crate::series::{bump, drift, noisy, normal, rng, traffic};

/// What `read` gives after each of `values`.
fn readings<T>(mut tracker: Tracker, values: &[f64], read: impl Fn(&Tracker) -> T) -> Vec<T> {
    let step = |&value: &f64| {
        tracker.step(value).unwrap();
        read(&tracker)
    };
    values.iter().map(step).collect()
}

fn lognormal() -> Vec<f64> {
    noisy(1, 2000, |_| 3.0).into_iter().map(f64::exp).collect()
}

#[test]
fn forecasts_hold_nine_values_in_ten() {
    let mut rng = rng(2);
    let modes = (0..1000)
        .map(|_| 9.0 * normal(&mut rng).signum() + normal(&mut rng))
        .collect();
    for values in [
        noisy(1, 300, |_| 5.0),
        lognormal(),
        modes,
        drift(&mut rng, 1000, 1.0, 1.0),
        traffic(&mut rng, 3000, &[]),
    ] {
        let forecasts = readings(Tracker::new(), &values, |tracker| {
            tracker.forecast().unwrap()
        });
        let held = forecasts
            .iter()
            .zip(&values[1..])
            .filter(|(f, value)| (f.low..=f.high).contains(value));
        let share = held.count() as f64 / values.len() as f64;
        assert!((0.87..0.93).contains(&share), "{share} of {}", values.len());
    }
}

#[test]
fn the_forecast_and_the_density_know_the_season() {
    let wave = |row: usize| 20.0 * f64::from(row % 24 < 8);
    let read = |tracker: &Tracker| (tracker.forecast().unwrap().mean, tracker.ln_predictive());
    let seen = readings(Tracker::new(), &noisy(3, 2000, wave), read);
    let mean = |of_row: &dyn Fn(usize) -> f64| (1000..2000).map(of_row).sum::<f64>() / 1000.0;
    assert!(mean(&|row| (seen[row].0 - wave(row + 1)).powi(2)) < 0.06);
    // The entropy of a unit Gaussian is 1.419.
    assert!((mean(&|row| seen[row].1.unwrap()) + 1.43).abs() < 0.06);
}

#[test]
fn a_jump_is_followed_at_once_and_skewed_noise_is_none() {
    let read = |t: &Tracker| {
        (
            t.estimate().unwrap(),
            t.change_probability(5),
            t.run_length(),
        )
    };
    let seen = readings(
        Tracker::new(),
        &noisy(4, 300, |row| 10.0 * (row / 200) as f64),
        read,
    );
    assert!(seen[199].0.abs() < 0.3 && (seen[203].0 - 10.0).abs() < 1.5);
    assert!(seen[199].1 < 0.1 && seen[203].1 > 0.9 && seen[220].1 < 0.1);
    assert!((seen[199].2 - 200.0).abs() < 5.0 && (seen[249].2 - 50.0).abs() < 2.0);
    let alarms = readings(Tracker::new(), &lognormal(), read)
        .into_iter()
        .filter(|seen| seen.1 > 0.5);
    assert!(alarms.count() < 20);
}

#[test]
fn units_do_not_matter_and_the_first_row_has_no_spread() {
    let plain = readings(Tracker::new(), &bump(5), Tracker::estimate_and_sd);
    assert_eq!(plain[0], (Some(bump(5)[0]), None));
    for unit in [1e-120, 1e120] {
        let values: Vec<_> = bump(5).iter().map(|value| unit * value).collect();
        for (scaled, plain) in readings(Tracker::new(), &values, Tracker::estimate_and_sd)
            .iter()
            .zip(&plain)
            .skip(1)
        {
            assert!((scaled.0.unwrap() / unit - plain.0.unwrap()).abs() < 1e-4);
            assert!((scaled.1.unwrap() / unit - plain.1.unwrap()).abs() < 1e-4);
        }
    }
}

#[test]
fn a_filter_that_is_taken_over_answers_until_the_model_can() {
    let values = noisy(6, 900, |row| 50.0 + 9.0 * f64::from(row % 7 == 0));
    let mut filter = Filter::adaptive(AnyFamily::Gaussian(Gaussian::new()));
    values[..300]
        .iter()
        .for_each(|&value| filter.step(value).unwrap());
    let seen = readings(filter.clone().into(), &values[300..], |t| {
        (t.steps(), t.estimate().unwrap())
    });
    filter.step(values[300]).unwrap();
    assert_eq!(seen[0], (301, filter.estimate().unwrap()));
    assert!((seen[896 - 300].1 - 59.0).abs() < 0.5);
}

#[test]
fn a_series_on_a_log_scale_may_turn_negative_or_fall_to_zero() {
    let turned = [lognormal(), noisy(7, 100, |_| -20.0)].concat();
    let last = readings(Tracker::new(), &turned, Tracker::estimate).pop();
    assert!((last.flatten().unwrap() + 20.0).abs() < 1.0);

    let mut patchy = lognormal();
    patchy
        .iter_mut()
        .skip(500)
        .filter(|value| **value < 25.0)
        .for_each(|value| *value = 0.0);
    let most = 4.0 * patchy.iter().copied().fold(0.0, f64::max);
    assert!(
        readings(Tracker::new(), &patchy, |t| t.forecast().unwrap().high)
            .iter()
            .all(|&high| high < most)
    );
}
