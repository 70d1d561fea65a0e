//! Seasons, times, and what is said of a change.

use std::f64::consts::TAU;

use delta_mix::changes::{
    ChangeKind, Detector, Error, OnlineDetector, Period, Segmentation, Status,
};

use crate::series::{NONE, feed, noisy, normal, rng, traffic};

const DAY: f64 = 86_400.0;

fn half_hourly(detector: Detector, values: &[f64]) -> Segmentation {
    let times: Vec<_> = (0..values.len()).map(|row| 1800.0 * row as f64).collect();
    detector.detect_at(&times, &[values]).unwrap()
}

#[test]
fn days_inside_weeks_are_found_and_a_step_is_in_percent() {
    let found = half_hourly(
        Detector::new(),
        &traffic(&mut rng(1), 3000, &[(2000, 1.25_f64.ln())]),
    );
    let seasons: Vec<_> = found
        .seasons
        .iter()
        .map(|s| (s.period, s.seconds))
        .collect();
    assert_eq!(seasons, [(48.0, Some(DAY)), (336.0, Some(7.0 * DAY))]);
    assert_eq!(
        (found.indices(), found.changes[0].kind),
        (vec![2000], ChangeKind::Level)
    );
    assert!((found.changes[0].percent[0].unwrap() - 25.0).abs() < 2.0);
}

#[test]
fn an_outage_is_two_changes_at_every_sensitivity_and_is_fitted_as_one() {
    let mut values = traffic(&mut rng(2), 4000, &[]);
    values[2200..2680].fill(0.0);
    let found = half_hourly(Detector::new(), &values);
    assert_eq!(found.indices(), [2200, 2680]);
    assert!((found.changes[0].percent[0].unwrap() + 100.0).abs() < 0.1);
    assert_eq!(found.changes[1].percent, [None]);
    assert!(
        found.fitted[0][2200..2680]
            .iter()
            .all(|fitted| fitted.abs() < 1.0)
    );
    assert!(
        found.fitted[0][..2200]
            .iter()
            .zip(&values)
            .all(|(fitted, value)| (fitted / value - 1.0).abs() < 0.3)
    );
    for sensitivity in [0.3, 3.0, 4.0, 8.0] {
        let rows = half_hourly(
            Detector::new().with_sensitivity(sensitivity).unwrap(),
            &values,
        )
        .indices();
        assert!(
            [2200, 2680]
                .iter()
                .all(|&end| rows.iter().any(|row| row.abs_diff(end) <= 2)),
            "{sensitivity}: {rows:?}"
        );
    }
}

#[test]
fn a_period_need_not_be_whole_however_long_the_series() {
    for length in [1000, 60_000] {
        let found = Detector::new()
            .detect(&noisy(3, length, |row| {
                9.0 * (TAU * row as f64 / 29.53).sin()
            }))
            .unwrap();
        assert_eq!((found.indices(), found.seasons.len()), (vec![], 1));
        assert!((found.seasons[0].period - 29.53).abs() < 0.01);
    }
}

#[test]
fn seasons_may_be_given_or_ruled_out() {
    let values = noisy(4, 300, |row| 6.0 * f64::from(row % 100 < 40));
    let find = |periods: &[Period]| Detector::new().with_seasons(periods)?.detect(&values);
    assert_eq!(find(&[Period::Rows(100.0)]).unwrap().indices(), NONE);
    assert_eq!(find(&[]).unwrap().indices(), [40, 100, 140, 200, 240]);
    assert_eq!(find(&[Period::Seconds(DAY)]), Err(Error::NoTimes(DAY)));
    assert_eq!(find(&[Period::Rows(7.0); 5]), Err(Error::Seasons(5)));
    assert!(matches!(
        find(&[Period::Rows(1.0)]),
        Err(Error::Parameter(_))
    ));
}

#[test]
fn growth_across_a_gap_in_the_times_is_no_step() {
    let times: Vec<_> = (0..300)
        .chain(420..600)
        .map(|row| 60.0 * f64::from(row))
        .collect();
    let values = noisy(5, times.len(), |row| times[row] / 300.0);
    assert_eq!(
        Detector::new()
            .detect_at(&times, &[&values])
            .unwrap()
            .indices(),
        NONE
    );
    assert_eq!(Detector::new().detect(&values).unwrap().indices(), [300]);
    let mut detector = OnlineDetector::new();
    let alerts = times
        .iter()
        .zip(&values)
        .flat_map(|(&time, &value)| detector.observe(Some(time), &[value]).unwrap());
    assert!(
        alerts
            .into_iter()
            .all(|alert| alert.status != Status::Confirmed || alert.index < 50)
    );
}

#[test]
fn months_of_any_length_make_a_year() {
    let days = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let times: Vec<_> = (0..96)
        .map(|row| {
            DAY * (0..row)
                .map(|month| f64::from(days[month % 12]))
                .sum::<f64>()
        })
        .collect();
    let values = noisy(6, 96, |row| 40.0 * f64::from(row % 12 == 11));
    let found = Detector::new().detect_at(&times, &[values]).unwrap();
    assert_eq!(
        (found.indices(), found.seasons[0].period, found.outliers),
        (vec![], 12.0, vec![])
    );
}

#[test]
fn bad_times_are_named() {
    let find = |times: &[f64]| {
        Detector::new()
            .detect_at(times, &[[1.0, 2.0, 3.0]])
            .unwrap_err()
    };
    assert_eq!(find(&[1.0]), Error::Times { times: 1, rows: 3 });
    assert_eq!(find(&[3.0, 2.0, 1.0]), Error::Order(1));
    assert!(matches!(
        find(&[1.0, f64::NAN, 3.0]),
        Error::Time { index: 1, .. }
    ));
}

#[test]
fn a_ramp_is_a_trend_and_a_louder_noise_a_spread() {
    let kinds = |values: &[f64]| {
        Vec::from_iter(
            Detector::new()
                .detect(values)
                .unwrap()
                .changes
                .iter()
                .map(|c| (c.kind, c.percent[0])),
        )
    };
    assert_eq!(
        kinds(&noisy(7, 400, |row| 100.0 + 0.1 * row.saturating_sub(200) as f64)),
        [(ChangeKind::Trend, None)]
    );
    let mut rng = rng(8);
    let louder: Vec<_> = (0..400)
        .map(|row| 100.0 + [1.0, 4.0][row / 200] * normal(&mut rng))
        .collect();
    assert_eq!(kinds(&louder), [(ChangeKind::Spread, None)]);
    assert_eq!(
        Vec::from_iter(
            feed(&mut OnlineDetector::new(), &louder)
                .iter()
                .map(|c| c.kind)
        ),
        [ChangeKind::Spread]
    );
}

#[test]
fn one_or_two_far_rows_at_the_end_are_pending() {
    for rows in 0..4 {
        let found = Detector::new()
            .detect(&noisy(9, 60 + rows, |row| [100.0, 130.0][row / 60]))
            .unwrap();
        assert_eq!(found.indices(), [60][..rows / 3]);
        let pending = found.pending.map(|p| {
            (
                p.index,
                (p.before[0] / 5.0).round(),
                (p.after[0] / 5.0).round(),
            )
        });
        assert_eq!(pending, [1, 2].contains(&rows).then_some((60, 20.0, 26.0)));
    }
}

#[test]
fn a_warning_is_withdrawn_or_confirmed() {
    let values = noisy(10, 400, |row| {
        if row == 200 {
            -15.0
        } else {
            15.0 * (row / 300) as f64
        }
    });
    let mut detector = OnlineDetector::new();
    let alerts = values
        .iter()
        .flat_map(|&value| detector.observe(None, &[value]).unwrap());
    let told: Vec<_> = alerts
        .filter(|alert| alert.index >= 200)
        .map(|a| (a.status, a.index, a.detected_at))
        .collect();
    let expected = [
        (Status::Pending, 200, 200),
        (Status::Withdrawn, 200, 203),
        (Status::Pending, 300, 300),
        (Status::Confirmed, 300, 302),
    ];
    assert_eq!(told, expected);
}

#[test]
fn a_ramp_that_ends_hides_no_later_step() {
    for seed in 0..8 {
        let ramp = |row: usize| 0.2 * (row.clamp(200, 300) - 200) as f64;
        let values = noisy(seed, 1200, |row| {
            ramp(row) + 2.5 * (row.max(600) / 150 % 2) as f64
        });
        let found = Detector::new().detect(&values).unwrap().indices();
        let truth = [200, 300, 750, 900, 1050];
        let is_near = |(found, row): (&usize, usize)| found.abs_diff(row) <= 12;
        assert!(
            found.len() == 5 && found.iter().zip(truth).all(is_near),
            "{found:?}"
        );
    }
}

#[test]
fn an_outage_in_one_of_two_cycles_is_no_part_of_the_season() {
    for start in [300, 1100] {
        // It begins and ends too slowly to be a leap.
        let dip = |row: usize| (1.5 - row.abs_diff(start + 40) as f64 / 30.0).clamp(0.0, 1.0);
        let values = noisy(9, 1600, |row| {
            5.0 * (row as f64 * std::f64::consts::TAU / 800.0).sin() - 60.0 * dip(row)
        });
        let detector = Detector::new()
            .with_seasons(&[Period::Rows(800.0)])
            .unwrap();
        let (found, twin) = (detector.detect(&values).unwrap(), (start + 840) % 1600);
        let large = found
            .changes
            .iter()
            .filter(|c| (c.after[0] - c.before[0]).abs() > 5.0);
        assert!(
            large
                .map(|c| c.index)
                .all(|row| row.abs_diff(start + 40) < 60)
        );
        assert!((found.fitted[0][twin] - values[twin]).abs() < 5.0);
        assert!(
            found
                .segments
                .iter()
                .all(|s| !(s.start..s.end).contains(&twin) || s.fits[0].level.abs() < 6.0)
        );
    }
}
