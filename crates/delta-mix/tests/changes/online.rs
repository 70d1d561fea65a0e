//! What only the online detector does.

use delta_mix::FamilyKind;
use delta_mix::changes::{Error, OnlineDetector};
use rand::RngExt;
use rand_distr::Poisson;

use crate::series::{NILE, assert_near, bump, feed, noisy, normal, online, rng};

#[test]
fn each_change_is_reported_once_soon_and_where_it_began() {
    let changes = feed(&mut OnlineDetector::new(), &bump(1));
    let [up, down] = changes[..] else {
        panic!("{changes:?}");
    };
    assert_near(&[up.index as usize, down.index as usize], &[100, 200], 1);
    assert!(up.detected_at < 106 && down.detected_at < 206);
    assert!(up.before.abs() < 0.5 && (down.before - 4.0).abs() < 0.5 && up.after > 2.5);
    assert!((up.earliest..=up.latest).contains(&100) && up.probability > 0.9);
}

#[test]
fn no_calm_spike_or_trend_delays_a_report() {
    for seed in 0..10 {
        let calm = noisy(seed, 500, |row| if row < 420 { 0.0 } else { 4.0 });
        let trend = noisy(
            seed,
            500,
            |row| if row < 420 { 0.05 * row as f64 } else { 0.0 },
        );
        let mut spiked = calm.clone();
        spiked[200] = 1e300;
        for values in [calm, spiked, trend] {
            let last = feed(&mut OnlineDetector::new(), &values).pop().unwrap();
            assert!((422..434).contains(&last.detected_at), "{last:?}");
        }
    }
}

#[test]
fn the_nile_fell_in_1899() {
    assert_eq!(online(&NILE.map(f64::from)), [1899 - 1871]);
}

#[test]
fn a_steady_trend_is_not_reported_once_it_has_shown() {
    let mut early = 0;
    for (seed, slope) in (0..30).zip([0.07, 0.5, 10.0].into_iter().cycle()) {
        let values = noisy(seed, 1000, |row| slope * row as f64);
        let changes = feed(&mut OnlineDetector::new(), &values);
        assert!(
            changes.iter().all(|change| change.detected_at < 100),
            "{changes:?}"
        );
        early += changes.len();
    }
    assert!(early <= 4, "{early}");
}

#[test]
fn changes_of_spread_and_of_counts_are_reported() {
    let mut rng = rng(2);
    let spread: Vec<_> = (0..400)
        .map(|row| [1.0, 5.0][row / 200] * normal(&mut rng))
        .collect();
    assert_near(&online(&spread), &[200], 5);

    let counts: Vec<_> = (0..400)
        .map(|row| rng.sample(Poisson::new([0.3, 3.0][row / 200]).unwrap()))
        .collect();
    let changes = feed(
        &mut OnlineDetector::new().with_family(FamilyKind::Poisson),
        &counts,
    );
    assert_near(
        &changes
            .iter()
            .map(|change| change.index as usize)
            .collect::<Vec<_>>(),
        &[200],
        5,
    );
}

#[test]
fn a_change_across_a_very_long_gap_is_reported() {
    let mut values = noisy(3, 100_200, |row| if row < 100 { 0.0 } else { 5.0 });
    values[100..100_100].fill(f64::NAN);
    assert_eq!(online(&values), [100_100]);
}

#[test]
fn a_refused_value_leaves_no_trace() {
    let values = bump(4);
    let mut detector = OnlineDetector::new();
    let mut changes = feed(&mut detector, &values[..101]);
    assert!(matches!(
        detector.step(f64::INFINITY),
        Err(Error::Value { index: 101, .. })
    ));
    changes.extend(feed(&mut detector, &values[101..]));
    assert_eq!(changes, feed(&mut OnlineDetector::new(), &values));
}
