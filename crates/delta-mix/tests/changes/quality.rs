//! Hits on clean steps, false alarms in plain noise, and the honesty of the ranges.

use delta_mix::changes::{Detector, OnlineDetector};

use crate::series::{Noise, Pattern, feed, noisy, offline, online, rng};

type Find = fn(&[f64]) -> Vec<usize>;

/// F1 with a margin of five rows, pooled over series with `points` values in all.
fn f1(find: Find, pattern: Pattern, gaps: (usize, usize), length: usize, points: usize) -> f64 {
    let mut rng = rng(length as u64);
    let (mut hits, mut total) = (0, 0);
    for _ in 0..points / length {
        let (values, truth) = pattern.draw(&mut rng, length, gaps);
        let found = find(&values);
        // True changes are far enough apart that none can share a find.
        let is_hit = |&&row: &&usize| {
            let first = found.partition_point(|&index| index + 5 < row);
            found.get(first).is_some_and(|&index| index <= row + 5)
        };
        hits += truth.iter().filter(is_hit).count();
        total += truth.len() + found.len();
    }
    2.0 * hits as f64 / total as f64
}

/// Changes reported per 100,000 values of noise.
fn false_alarms(find: Find, noise: Noise, length: usize, points: usize) -> f64 {
    let mut rng = rng(length as u64);
    let found: usize = (0..points / length)
        .map(|_| find(&noise.draw(&mut rng, length)).len())
        .sum();
    1e5 * found as f64 / points as f64
}

/// Over 2,000 steps of two noise widths: the share of credible ranges that hold the true row, and
/// their mean length.
fn coverage() -> (f64, f64) {
    let (values, truth) = Pattern::Random.draw(&mut rng(7), 200_000, (50, 150));
    let changes = Detector::new().detect(&values).unwrap().changes;
    let ranges = changes.iter().map(|change| change.earliest..=change.latest);
    let held = ranges
        .clone()
        .filter(|range| truth.iter().any(|row| range.contains(row)))
        .count();
    let rows: usize = ranges.map(Iterator::count).sum();
    (
        held as f64 / changes.len() as f64,
        rows as f64 / changes.len() as f64,
    )
}

/// The median number of rows from a step of `size` noise widths to its report.
fn delay(size: f64) -> u64 {
    let values = noisy(8, 30_000, |row| size * (row / 300 % 2) as f64);
    let changes = feed(&mut OnlineDetector::new(), &values);
    let mut delays: Vec<_> = changes
        .iter()
        .map(|change| change.detected_at % 300)
        .collect();
    delays.sort_unstable();
    delays[delays.len() / 2]
}

/// Steps at exactly even distances are a season, so the gaps vary. Some twenty steps this small and
/// this close, up and down in turn, are now and then too few to be told from a drift.
#[test]
fn clean_steps_are_found_offline() {
    for pattern in Pattern::ALL {
        for (gaps, length, points, least) in [
            ((30, 60), 200, 20_000, 0.95),
            ((30, 60), 1000, 40_000, 0.9),
            ((30, 60), 10_000, 40_000, 0.95),
            ((30, 60), 100_000, 200_000, 0.95),
            ((30, 150), 1000, 40_000, 0.95),
            ((30, 150), 100_000, 200_000, 0.95),
            ((1000, 5000), 100_000, 500_000, 0.95),
        ] {
            let score = f1(offline, pattern, gaps, length, points);
            assert!(score >= least, "{pattern:?} {gaps:?} {length}: {score}");
        }
    }
}

#[test]
fn clean_steps_are_found_online() {
    for pattern in Pattern::ALL {
        for (gaps, length, points) in [
            ((30, 60), 200, 10_000),
            ((30, 60), 10_000, 10_000),
            ((30, 60), 100_000, 100_000),
            ((30, 150), 10_000, 10_000),
            ((500, 2000), 100_000, 100_000),
        ] {
            let score = f1(online, pattern, gaps, length, points);
            assert!(score >= 0.9, "{pattern:?} {gaps:?} {length}: {score}");
        }
    }
}

#[test]
fn noise_alone_gives_few_changes() {
    for length in [1000, 100_000] {
        assert!(false_alarms(offline, Noise::Gaussian, length, 300_000) <= 2.0);
        assert!(false_alarms(offline, Noise::StudentT3, length, 300_000) <= 5.0);
        assert!(false_alarms(offline, Noise::Autoregressive, length, 300_000) <= 5.0);
        assert!(false_alarms(online, Noise::Gaussian, length, 100_000) <= 2.0);
        assert!(false_alarms(online, Noise::StudentT3, length, 100_000) <= 5.0);
        // Until correlation shows, which takes some tens of values, it can pass for a step.
        assert!(
            false_alarms(online, Noise::Autoregressive, length, 100_000)
                <= 2.0 + 3e4 / length as f64
        );
    }
}

#[test]
fn credible_ranges_hold_the_truth_and_are_short() {
    let (held, rows) = coverage();
    assert!(held >= 0.95 && rows < 6.0, "{held} {rows}");
}

#[test]
fn larger_steps_are_reported_sooner() {
    assert!(delay(2.0) <= 12);
    assert_eq!(delay(10.0), 2);
}

#[test]
#[ignore = "prints the tables of docs/change-points.md"]
fn tables() {
    const LENGTHS: [usize; 4] = [200, 1000, 10_000, 100_000];
    for (name, find) in [("offline", offline as Find), ("online", online)] {
        for gaps in [(30, 60), (30, 150), (1000, 5000)] {
            let worst = |length: usize| {
                let points = if gaps.0 < 1000 { 100_000 } else { 1_000_000 };
                let scores = Pattern::ALL.map(|pattern| f1(find, pattern, gaps, length, points));
                scores.into_iter().fold(f64::NAN, f64::min)
            };
            let scores: Vec<_> = LENGTHS
                .into_iter()
                .filter(|&length| length > gaps.1)
                .map(worst)
                .collect();
            println!("{name}, F1, gaps {gaps:?}: {scores:.3?}");
        }
        for noise in Noise::ALL {
            let rates = LENGTHS.map(|length| false_alarms(find, noise, length, 300_000));
            println!("{name}, false alarms, {noise:?}: {rates:.1?}");
        }
    }
    println!("coverage and length of ranges: {:.3?}", coverage());
    println!(
        "delays at 2, 3, 5 and 10 widths: {:?}",
        [2.0, 3.0, 5.0, 10.0].map(delay)
    );
}
