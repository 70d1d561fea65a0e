//! Each kind of change, and what is said of it.

use delta_mix::FamilyKind;
use delta_mix::changes::Detector;
use rand::RngExt;
use rand_distr::Poisson;

use crate::series::{NILE, NONE, Noise, assert_near, bump, noisy, normal, offline, rng};

fn find(family: FamilyKind, values: &[f64]) -> Vec<usize> {
    Detector::new()
        .with_family(family)
        .detect(values)
        .unwrap()
        .indices()
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
fn the_nile_fell_in_1899() {
    let flow = NILE.map(f64::from);
    let found = Detector::new().detect(&flow).unwrap();
    assert_eq!(found.indices(), [1899 - 1871]);
    let change = &found.changes[0];
    assert!((change.before[0] - mean(&flow[..28])).abs() < 1e-9);
    assert!((change.after[0] - mean(&flow[28..])).abs() < 1e-9);
    assert!(change.probability > 0.999);
    assert!((25..28).contains(&change.earliest) && (28..=31).contains(&change.latest));
}

#[test]
fn segments_cover_the_series_and_give_its_lines() {
    let line = |row: usize| {
        if row < 400 {
            5.0
        } else {
            50.0 + 0.1 * row as f64
        }
    };
    let found = Detector::new().detect(&noisy(1, 1000, line)).unwrap();
    let [flat, rising] = &found.segments[..] else {
        panic!("{:?}", found.indices());
    };
    assert_eq!(
        (flat.start, flat.end, rising.start, rising.end),
        (0, 400, 400, 1000)
    );
    assert_eq!(flat.fits[0].slope, 0.0);
    assert!((rising.fits[0].slope - 0.1).abs() < 1e-3);
    assert!((rising.fits[0].spread - 1.0).abs() < 0.1);
    assert!((rising.levels_at(900).next().unwrap() - line(900)).abs() < 0.3);
    assert!((found.changes[0].after[0] - line(400)).abs() < 0.3);
}

#[test]
fn a_steady_trend_is_one_segment() {
    for (seed, slope) in (0..).zip([0.01, 0.07, 1.0, -300.0]) {
        for length in [300, 20_000] {
            assert_eq!(
                offline(&noisy(seed, length, |row| slope * row as f64)),
                NONE,
                "{slope}"
            );
        }
    }
}

#[test]
fn a_change_of_slope_alone_is_found() {
    assert_near(
        &offline(&noisy(2, 400, |row| 0.1 * row.saturating_sub(200) as f64)),
        &[200],
        6,
    );
    for seed in 0..10 {
        assert_near(
            &offline(&noisy(seed, 400, |row| 5.0 * row.abs_diff(170) as f64)),
            &[170],
            1,
        );
    }
}

#[test]
fn a_small_step_on_a_steep_trend_is_found() {
    let values = noisy(3, 1000, |row| 100.0 * row as f64 + 4.0 * (row / 500) as f64);
    assert_near(&offline(&values), &[500], 2);
}

#[test]
fn a_change_of_spread_alone_is_found_unless_the_family_forbids() {
    let mut rng = rng(4);
    let values: Vec<_> = (0..600)
        .map(|row| 7.0 + [1.0, 3.0, 1.0][row / 200] * normal(&mut rng))
        .collect();
    assert_near(&find(FamilyKind::Gaussian, &values), &[200, 400], 10);
    assert_near(&find(FamilyKind::Variance, &values), &[200, 400], 10);
    assert_eq!(find(FamilyKind::Mean, &values), NONE);
}

#[test]
fn steps_in_a_quiet_stretch_are_not_drowned_by_a_loud_one() {
    for seed in 0..5 {
        let mut values = bump(seed);
        values.extend(
            noisy(seed + 5, 600, |_| 0.0)
                .iter()
                .map(|noise| 100.0 * noise),
        );
        assert_near(&offline(&values), &[100, 200, 300], 3);
    }
}

#[test]
fn a_tiny_shift_shows_in_a_long_series() {
    let found = Detector::new()
        .detect(&noisy(5, 100_000, |row| 0.1 * (row / 50_000) as f64))
        .unwrap();
    assert_near(&found.indices(), &[50_000], 2000);
    assert!((found.changes[0].earliest..=found.changes[0].latest).contains(&50_000));
}

#[test]
fn steps_show_through_correlated_and_heavy_tailed_noise() {
    for noise in [Noise::Autoregressive, Noise::StudentT3] {
        let mut values = noise.draw(&mut rng(6), 1000);
        for (row, value) in values.iter_mut().enumerate() {
            *value += 6.0 * (row / 200 % 2) as f64;
        }
        assert_near(&offline(&values), &[200, 400, 600, 800], 3);
    }
}

#[test]
fn a_series_that_wanders_gets_a_few_changes_and_keeps_its_crash() {
    for length in [400, 40_000] {
        let (mut rng, mut level) = (rng(7), 0.0);
        let walk = (0..length).map(|row| {
            level += normal(&mut rng)
                - if row == length / 4 {
                    2.0 * (length as f64).sqrt()
                } else {
                    0.0
                };
            level
        });
        let found = offline(&walk.collect::<Vec<_>>());
        assert!(
            found.len() <= 10 && found.contains(&(length / 4)),
            "{found:?}"
        );
    }
}

#[test]
fn sparse_counts_need_not_be_named() {
    let mut rng = rng(8);
    let mut counts = |rate: fn(usize) -> f64| -> Vec<f64> {
        (0..900)
            .map(|row| rng.sample(Poisson::new(rate(row)).unwrap()))
            .collect()
    };
    let (changing, steady) = (counts(|row| [0.1, 1.0, 0.1][row / 300]), counts(|_| 0.05));
    for family in [FamilyKind::Poisson, FamilyKind::Gaussian] {
        assert_near(&find(family, &changing), &[300, 600], 15);
        assert_eq!(find(family, &steady), NONE);
    }
    assert_eq!(
        find(FamilyKind::Poisson, &counts(|row| 1.0 + 0.05 * row as f64)),
        NONE
    );
}

#[test]
fn yes_or_no_data_need_not_be_named() {
    let mut rng = rng(9);
    let values: Vec<_> = (0..600)
        .map(|row| f64::from(rng.random_bool([0.1, 0.7, 0.1][row / 200])))
        .collect();
    let found = find(FamilyKind::Bernoulli, &values);
    assert_near(&found, &[200, 400], 15);
    assert_eq!(
        offline(&values.iter().map(|yes| 3.0 - 0.1 * yes).collect::<Vec<_>>()),
        found
    );
    let switch: Vec<_> = (0..40).map(|row| f64::from(row >= 20)).collect();
    assert_eq!(find(FamilyKind::Bernoulli, &switch), [20]);
}

#[test]
fn columns_pool_their_evidence() {
    let columns: Vec<_> = (0..16)
        .map(|seed| noisy(seed, 120, |row| [0.0, 0.7, 0.0][row / 40]))
        .collect();
    let alone = columns
        .iter()
        .filter(|column| offline(column).len() == 2)
        .count();
    assert!(alone <= 2, "{alone}");
    let found = Detector::new().detect_columns(&columns).unwrap();
    assert_near(&found.indices(), &[40, 80], 2);
    assert_eq!(found.changes[0].after.len(), 16);
}

#[test]
fn copies_of_a_column_count_once() {
    for seed in 0..20 {
        let copies = vec![noisy(seed, 300, |_| 0.0); 10];
        assert_eq!(
            Detector::new().detect_columns(&copies).unwrap().indices(),
            NONE
        );
    }
}

#[test]
fn columns_with_nothing_to_say_hide_nothing() {
    for seed in 0..10 {
        let ramp = (0..300).map(f64::from).collect();
        let columns = [bump(seed), vec![0.0; 300], vec![f64::NAN; 300], ramp];
        let found = Detector::new().detect_columns(&columns).unwrap();
        assert_near(&found.indices(), &[100, 200], 2);
        assert!(found.changes[0].before[2].is_nan());
    }
}

#[test]
fn more_sensitivity_gives_more_changes() {
    let values = noisy(10, 2000, |row| {
        [0.0, 0.5, 0.0, 1.0, 0.0, 3.0, 3.5, 3.0][row / 250]
    });
    let count = |sensitivity| {
        let detector = Detector::new().with_sensitivity(sensitivity).unwrap();
        detector.detect(&values).unwrap().changes.len()
    };
    let counts = [0.001, 0.1, 1.0, 3.0].map(count);
    assert!(
        counts.is_sorted() && counts[1] < counts[2] && counts[2] < counts[3],
        "{counts:?}"
    );
}
