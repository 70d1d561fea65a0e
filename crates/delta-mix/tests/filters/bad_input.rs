//! Values that are refused, missing, constant or wild, for every filter and family.

use delta_mix::{Error, FamilyKind, Filter, FilterKind, Settings};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::{after, assert_close, every_kind, json, knowing, own_stream, score, values_of};

/// Steps, and checks that every output is a number.
#[track_caller]
fn step_soundly(filter: &mut Filter, value: f64) {
    filter.step(value).unwrap();
    let optional = [filter.estimate(), filter.sd(), filter.ln_predictive()];
    let always = [
        filter.run_length(),
        filter.learning_rate(),
        filter.change_probability(3),
        filter.hazard(),
    ];
    let mut outputs = optional.into_iter().flatten().chain(always);
    assert!(
        outputs.all(f64::is_finite),
        "{optional:?} {always:?} after {value:?}: {}",
        json(filter)
    );
    assert_eq!(optional[2].is_none(), value.is_nan(), "{}", json(filter));
}

/// Settings with nothing given, and with all that applies.
fn blank_and_knowing() -> impl Iterator<Item = Settings> {
    every_kind().flat_map(|blank| {
        let mut known = Settings {
            filter: blank.filter,
            ..knowing(blank.family, 0.02)
        };
        if known.filter == FilterKind::Fixed {
            (known.start, known.prior_sd) = (known.prior_mean.take(), None);
        }
        [blank, known]
    })
}

/// After `history`, the filter soon does nearly as well as one that never saw it.
#[track_caller]
fn assert_recovers(settings: &Settings, history: &[f64]) {
    let mut filter = settings.build().unwrap();
    history
        .iter()
        .for_each(|&value| step_soundly(&mut filter, value));
    let steps = own_stream(settings.family, 0.02, 1500, 8);
    let mut checked = filter.clone();
    steps[..100]
        .iter()
        .for_each(|step| step_soundly(&mut checked, step.value));
    let (found, _) = score(&mut filter, settings.family, &steps, 100);
    let (usual, _) = score(&mut settings.build().unwrap(), settings.family, &steps, 100);
    let last = &history[history.len().saturating_sub(3)..];
    assert!(
        found < 2.0 * usual,
        "{settings:?} after {} values, ending {last:?}: {found} against {usual}",
        history.len()
    );
}

#[test]
fn a_refused_value_leaves_the_filter_as_it_was() {
    for settings in every_kind() {
        let mut filter = after(&settings, &[1.0, 0.0, 1.0]);
        let before = json(&filter);
        let impossible: &[f64] = match settings.family {
            FamilyKind::Bernoulli => &[2.0, 0.5, -1.0, 1e-320],
            FamilyKind::Poisson => &[1.5, -1.0],
            _ => &[],
        };
        for &bad in [f64::INFINITY, f64::NEG_INFINITY].iter().chain(impossible) {
            assert!(matches!(filter.step(bad), Err(Error::Value { value, .. }) if value == bad));
            assert!(filter.run(&[0.0, bad], &mut [0.0; 2]).is_err());
            assert_eq!(json(&filter), before);
        }
    }
}

#[test]
fn a_missing_value_takes_time_and_teaches_nothing() {
    for settings in blank_and_knowing() {
        let mut filter = after(
            &settings,
            &values_of(&own_stream(settings.family, 0.02, 200, 7)),
        );
        let (hazard, prior, run_length) = (
            filter.hazard(),
            filter.prior().unwrap(),
            filter.run_length(),
        );
        step_soundly(&mut filter, f64::NAN);
        assert_eq!(
            (filter.hazard(), filter.prior(), filter.steps()),
            (hazard, Some(prior), 201)
        );
        if settings.filter != FilterKind::Fixed {
            assert_close(
                filter.run_length(),
                (1.0 - hazard) * run_length + 1.0,
                1e-12,
            );
            (0..3000).for_each(|_| step_soundly(&mut filter, f64::NAN));
            assert_close(filter.estimate().unwrap(), prior.mean, 1e-3);
        }
    }
}

#[test]
fn leading_missing_values_change_no_estimate() {
    for settings in blank_and_knowing() {
        let mut late = after(&settings, &[f64::NAN; 5]);
        if settings.filter == FilterKind::Fixed {
            // Its weights move on with time.
            assert_recovers(&settings, &[f64::NAN; 5]);
            continue;
        }
        let mut prompt = settings.build().unwrap();
        for value in values_of(&own_stream(settings.family, 0.02, 50, 9)) {
            step_soundly(&mut late, value);
            step_soundly(&mut prompt, value);
            assert_close(late.estimate().unwrap(), prompt.estimate().unwrap(), 1e-9);
        }
    }
    assert_eq!(after(&Settings::default(), &[f64::NAN]).estimate(), None);
}

#[test]
fn a_constant_stream_is_followed_and_then_left_behind() {
    for settings in blank_and_knowing() {
        let length = if settings.filter == FilterKind::Exact {
            500
        } else {
            5000
        };
        let noisy = values_of(&own_stream(settings.family, 0.02, 100, 10));
        for constant in [0.0, 1.0] {
            assert_recovers(&settings, &vec![constant; length]);
            assert_recovers(&settings, &[noisy.clone(), vec![constant; length]].concat());
        }
    }
}

#[test]
fn a_million_equal_values_stay_exact() {
    for filter in [FilterKind::Adaptive, FilterKind::Fixed] {
        let settings = Settings {
            filter,
            ..Settings::default()
        };
        let mut filter = after(&settings, &vec![0.1; 1_000_000]);
        assert_eq!((filter.estimate(), filter.sd()), (Some(0.1), Some(0.0)));
        (0..10).for_each(|_| step_soundly(&mut filter, 0.7));
        assert_close(filter.estimate().unwrap(), 0.7, 0.01);
    }
}

#[test]
fn one_wild_value_is_forgotten_wherever_it_comes() {
    for settings in blank_and_knowing().filter(|settings| settings.family != FamilyKind::Bernoulli)
    {
        for (position, wild) in [
            (0, 1e300),
            (1, 1e300),
            (2, f64::MAX),
            (300, 1e300),
            (300, 1e12),
        ] {
            // The published recursion takes its time over a value that is in range.
            if settings.filter == FilterKind::Fixed && wild < 1e100 {
                continue;
            }
            let mut history = values_of(&own_stream(settings.family, 0.02, position, 11));
            history.push(wild);
            assert_recovers(&settings, &history);
        }
    }
}

#[test]
fn a_huge_step_is_one_change_at_the_right_place() {
    for family in [FamilyKind::Gaussian, FamilyKind::Mean] {
        for size in [20.0, 1e3, 1e8] {
            let mut values = values_of(&own_stream(family, 0.0, 330, 12));
            values[300..].iter_mut().for_each(|value| *value += size);
            let filter = after(
                &Settings {
                    family,
                    ..Settings::default()
                },
                &values,
            );
            assert_close(filter.run_length(), 30.0, 0.1);
        }
    }
}

#[test]
fn no_settings_and_values_give_nan_or_a_state_that_cannot_be_stored() {
    let rng = &mut StdRng::seed_from_u64(13);
    let sizes = [
        0.0,
        1e-320,
        1e-200,
        1e-90,
        1e-9,
        0.5,
        1.0,
        1.0,
        2.0,
        3.0,
        1e9,
        1e90,
        1e150,
        1e300,
        f64::MAX,
    ];
    let kinds: Vec<_> = every_kind().collect();
    let mut tried = 0;
    while tried < 3000 {
        let mut maybe = || rng.random_bool(0.3).then(|| *sizes.choose(rng).unwrap());
        let (hazard, noise, centre, start, prior_mean, prior_sd) =
            (maybe(), maybe(), maybe(), maybe(), maybe(), maybe());
        let rates = maybe().map(|rate| vec![rate, 1.0, 1e-15]);
        let settings = Settings {
            hazard,
            noise,
            centre,
            start,
            prior_mean,
            prior_sd,
            rates,
            ..kinds.choose(rng).unwrap().clone()
        };
        let Ok(mut filter) = settings.build() else {
            continue;
        };
        tried += 1;
        let mut value = 0.0;
        for _ in 0..40 {
            if rng.random_bool(0.6) {
                value =
                    sizes.choose(rng).unwrap() * [1.0, 1.0, -1.0, f64::NAN].choose(rng).unwrap();
            }
            if filter.clone().step(value).is_ok() {
                step_soundly(&mut filter, value);
            }
        }
        let stored = json(&filter);
        let restored =
            serde_json::from_str(&stored).unwrap_or_else(|error| panic!("{error}: {stored}"));
        assert_eq!(json(&restored), stored);
        if let Ok(forecast) = filter.forecast(0.9) {
            assert!(
                forecast.low <= forecast.high && forecast.sd >= 0.0,
                "{forecast:?}: {stored}"
            );
        }
    }
}
