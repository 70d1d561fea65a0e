//! Series as people really have them.

use delta_mix::FamilyKind;
use delta_mix::changes::{Detector, Error, OnlineDetector};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::series::{NONE, assert_near, bump, feed, noisy, offline, online};

fn of_rows(length: usize, value: impl Fn(usize) -> f64) -> Vec<f64> {
    (0..length).map(value).collect()
}

#[test]
fn nothing_to_find_is_no_error() {
    for values in [
        vec![],
        vec![3.0],
        vec![1.0, 9.0],
        vec![0.1; 1000],
        vec![0.0; 50],
        vec![f64::NAN; 50],
    ] {
        let found = Detector::new().detect(&values).unwrap();
        assert_eq!(
            (found.changes.len(), found.segments.len()),
            (0, values.len().min(1))
        );
        assert_eq!(online(&values), NONE);
    }
}

#[test]
fn units_and_offsets_do_not_matter() {
    for seed in 0..5 {
        let values = noisy(seed, 600, |row| [0.0, 2.0, 0.5, 3.0][row / 150]);
        for (scale, offset) in [
            (1e-9, 0.0),
            (1e9, 0.0),
            (1.0, 1e9),
            (-3.0, 7.0),
            (1e-300, 0.0),
            (1e300, 0.0),
        ] {
            let moved: Vec<_> = values.iter().map(|value| scale * value + offset).collect();
            assert_eq!(offline(&moved), offline(&values), "{scale} {offset}");
            if scale.abs().log10().abs() < 10.0 {
                assert_eq!(online(&moved), online(&values), "{scale} {offset}");
            }
        }
    }
}

#[test]
fn a_spike_anywhere_is_an_outlier() {
    for (seed, row) in (0..).zip([0, 1, 2, 77, 197, 198, 199]) {
        for (size, slope) in [(12.0, 0.0), (-1e300, 0.0), (15.0, 100.0)] {
            let mut values = noisy(seed, 200, |row| slope * row as f64);
            values[row] += size;
            let found = Detector::new().detect(&values).unwrap();
            assert_eq!(found.indices(), NONE, "{size} at {row}");
            assert!(found.outliers.contains(&row), "{size} at {row}");
            assert!(found.segments[0].fits[0].spread < 1.3);
            assert_eq!(online(&values), NONE, "{size} at {row}");
        }
    }
}

#[test]
fn two_spikes_are_outliers_and_five_are_a_segment() {
    let plateau = |rows: usize| {
        noisy(1, 500, |row| {
            if (70..70 + rows).contains(&row) {
                12.0
            } else {
                0.0
            }
        })
    };
    assert_eq!(offline(&plateau(2)), NONE);
    assert_eq!(offline(&plateau(5)), [70, 75]);
}

#[test]
fn a_giant_step_hides_no_small_one() {
    let found = |giant: f64| {
        let values = noisy(2, 500, |row| [0.0, 4.0, giant, 0.0, 4.0][row / 100]);
        let found = Detector::new().detect(&values).unwrap();
        let rise = found.changes.iter().find(|change| change.index == 200);
        assert!((rise.unwrap().after[0] / giant - 1.0).abs() < 1e-6);
        found.indices()
    };
    assert_near(&found(1e9), &[100, 200, 300, 400], 2);
    // At this size the noise is lost to rounding, and the rows are a stuck stretch.
    assert_near(&found(1e300)[..3], &[100, 200, 300], 3);
}

#[test]
fn noise_free_shapes_are_cut_exactly() {
    let mut steps = of_rows(200, |row| [0.0, 1.0, 5.0, 2.0, 2.1][row / 40]);
    steps[10] = 30.0;
    assert_eq!(offline(&steps), [40, 80, 120, 160]);
    assert_eq!(online(&steps), [40, 80, 120, 160]);
    assert_eq!(
        offline(&of_rows(120, |row| (row / 30) as f64)),
        [30, 60, 90]
    );
    assert_eq!(offline(&of_rows(150, |row| (row % 50) as f64)), [50, 100]);
    assert_eq!(offline(&[0.0, 0.0, 0.0, 10.0, 10.0, 10.0]), [3]);
    assert_near(
        &offline(&of_rows(2000, |row| 0.1 * row.saturating_sub(777) as f64)),
        &[777],
        1,
    );
}

#[test]
fn a_noise_free_trend_has_no_change_beyond_its_last_digit() {
    for length in [10, 1000, 100_000] {
        for slope in [1.0, 0.1, 0.7312, 2.00003] {
            assert_eq!(
                offline(&of_rows(length, |row| 1e9 + slope * row as f64)),
                NONE
            );
            // Where the last digit slips only every few hundred rows, each slip is a step of that digit.
            let rounded = of_rows(length, |row| (100.0 * slope * row as f64).round() / 100.0);
            let changes = Detector::new().detect(&rounded).unwrap().changes;
            assert!(
                changes
                    .iter()
                    .all(|c| slope == 2.00003 && (c.after[0] - c.before[0] - slope).abs() < 0.011)
            );
        }
    }
}

#[test]
fn coarse_rounding_adds_no_changes_and_hides_none() {
    let rounded = |values: Vec<f64>, to: f64| -> Vec<f64> {
        values.iter().map(|value| (value / to).round()).collect()
    };
    for to in [1.0, 2.0, 4.0] {
        assert_near(&offline(&rounded(bump(3), to)), &[100, 200], 3);
        assert_eq!(offline(&rounded(noisy(4, 5000, |_| 0.3), to)), NONE);
    }
}

#[test]
fn a_long_stuck_stretch_is_a_segment() {
    let mut values = vec![-5.0; 50_000];
    values.extend(bump(5));
    assert_near(&offline(&values), &[50_000, 50_100, 50_200], 2);
}

#[test]
fn missing_values_keep_their_rows() {
    let mut values = bump(6);
    values[80..120].fill(f64::NAN);
    values
        .iter_mut()
        .skip(1)
        .step_by(3)
        .for_each(|value| *value = f64::NAN);
    let found = Detector::new().detect(&values).unwrap();
    assert_eq!(found.indices(), [120, 200]);
    assert!(found.changes[0].earliest < 85);
    assert_eq!(online(&values), [120, 200]);

    let mut trend = noisy(7, 1000, |row| row as f64);
    trend[300..500].fill(f64::NAN);
    assert_eq!((offline(&trend), online(&trend)), (vec![], vec![]));
}

#[test]
fn bad_input_is_named() {
    let message = |family, values: &[f64]| {
        Detector::new()
            .with_family(family)
            .detect(values)
            .unwrap_err()
            .to_string()
    };
    assert_eq!(
        message(FamilyKind::Gaussian, &[1.0, f64::INFINITY]),
        "the value at index 1 is inf, but must be a finite number"
    );
    assert!(message(FamilyKind::Bernoulli, &[1.0, 0.0, 2.0]).contains("index 2 is 2.0"));
    assert!(message(FamilyKind::Poisson, &[1.5]).contains("index 0 is 1.5"));

    let detector = Detector::new();
    let uneven = detector.detect_columns(&[vec![1.0], vec![]]);
    assert_eq!(
        uneven,
        Err(Error::Length {
            column: 1,
            length: 0,
            expected: 1
        })
    );
    for count in [0, Detector::MAX_COLUMNS + 1] {
        assert_eq!(
            detector.detect_columns(&vec![[1.0]; count]),
            Err(Error::Columns(count))
        );
    }
    for sensitivity in [0.0, f64::NAN, 1e4] {
        assert!(matches!(
            detector.with_sensitivity(sensitivity),
            Err(Error::Parameter(_))
        ));
    }
}

/// Runs of equal values, of every size that a float can have.
fn wild_series() -> impl Strategy<Value = Vec<f64>> {
    let extreme = prop::sample::select(vec![f64::MAX, f64::MIN, 5e-324, 1e300, 1e-300, f64::NAN]);
    let any_size = prop::num::f64::NORMAL;
    let value =
        prop_oneof![4 => -3.0..3.0, 4 => (0..3).prop_map(f64::from), 1 => extreme, 1 => any_size];
    let run = (value, prop_oneof![3 => Just(1), 1 => 1..40_usize])
        .prop_map(|(value, rows)| vec![value; rows]);
    prop::collection::vec(run, 0..40).prop_map(|runs| runs.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 600,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_series_gives_a_sound_result(
        values in wild_series(),
        family in prop::sample::select(FamilyKind::ALL),
        sensitivity in prop::sample::select(vec![1e-3, 1.0, 1.0, 1e3]),
    ) {
        let allowed = |value: f64| match family {
            _ if value.is_nan() => value,
            FamilyKind::Bernoulli => f64::from(value > 0.5),
            FamilyKind::Poisson => value.abs().floor(),
            _ => value,
        };
        let values: Vec<_> = values.into_iter().map(allowed).collect();
        let detector = Detector::new().with_family(family).with_sensitivity(sensitivity)?;
        let found = detector.detect(&values)?;
        for (change, pair) in found.changes.iter().zip(found.segments.windows(2)) {
            prop_assert!(pair[0].start < change.index && change.index == pair[1].start);
            prop_assert!((change.earliest..=change.latest).contains(&change.index));
            let least = if sensitivity > 1.0 { 0.0 } else { 0.5 };
            prop_assert!((least..=1.0).contains(&change.probability));
            prop_assert!(change.before[0].is_finite() && change.after[0].is_finite(), "{change:?}");
            prop_assert!(pair.iter().all(|segment| segment.fits[0].spread.is_finite()), "{pair:?}");
        }

        let mut detector = OnlineDetector::new().with_family(family).with_sensitivity(sensitivity)?;
        let changes = feed(&mut detector, &values);
        prop_assert!(changes.is_sorted_by(|a, b| a.index < b.index));
        prop_assert!(changes.iter().all(|change| change.index <= change.detected_at));

        let mut tracker = delta_mix::Tracker::new();
        for &value in &values {
            tracker.step(value)?;
            let (estimate, sd) = tracker.estimate_and_sd();
            let forecast = tracker.forecast().map(|forecast| forecast.mean);
            let outputs = [estimate, sd, forecast, tracker.ln_predictive(), Some(tracker.run_length())];
            prop_assert!(outputs.into_iter().flatten().all(f64::is_finite), "{outputs:?}");
        }
    }
}
