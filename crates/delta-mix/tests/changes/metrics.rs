//! Kinds of series that people have: each must keep its changes, and gain none.

use delta_mix::changes::{Detector, OnlineDetector};
use rand::{RngExt, rngs::StdRng, seq::SliceRandom};
use rand_distr::{Exp1, Poisson};

use crate::series::{NONE, drift, level, normal, offline, online, rng, traffic};

/// A name, a length, the size of a step, the rows by which a report may miss it, and the series
/// with given steps.
type Kind = (
    &'static str,
    usize,
    f64,
    usize,
    fn(&mut StdRng, usize, &[(usize, f64)]) -> Vec<f64>,
);

fn of_level(
    length: usize,
    steps: &[(usize, f64)],
    mut value: impl FnMut(usize, f64) -> f64,
) -> Vec<f64> {
    (0..length)
        .map(|row| value(row, level(steps, row)))
        .collect()
}

const KINDS: [Kind; 13] = [
    ("small shift", 3000, 0.6, 100, |rng, n, steps| {
        of_level(n, steps, |_, m| m + normal(rng))
    }),
    ("spread", 800, 1.2, 15, |rng, n, steps| {
        of_level(n, steps, |_, m| m.exp() * normal(rng))
    }),
    ("correlated", 300, 8.0, 5, |rng, n, steps| {
        let noise = drift(rng, n, 0.9, 1.0);
        of_level(n, steps, |row, m| m + noise[row])
    }),
    ("drift under noise", 2000, 5.0, 5, |rng, n, steps| {
        let slow = drift(rng, n, 0.98, 0.2);
        of_level(n, steps, |row, m| m + slow[row] + normal(rng))
    }),
    ("random walk", 800, 10.0, 5, |rng, n, steps| {
        let walk = drift(rng, n, 1.0, 1.0);
        of_level(n, steps, |row, m| m + walk[row])
    }),
    ("traffic", 3800, 0.3, 5, traffic),
    ("period of 37.3", 1200, 3.5, 5, |rng, n, steps| {
        of_level(n, steps, |row, m| {
            m + 7.0 * (row as f64 / 37.3 * std::f64::consts::TAU).sin() + normal(rng)
        })
    }),
    ("slow runs", 300, 3.5, 5, |rng, n, steps| {
        of_level(n, steps, |_, m| {
            90.0 + m
                + 0.7 * normal(rng)
                + f64::from(rng.random_bool(0.2)) * 7.0 * rng.sample::<f64, _>(Exp1)
        })
    }),
    ("two modes", 300, 3.5, 5, |rng, n, steps| {
        of_level(n, steps, |_, m| {
            20.0 + m + 0.4 * normal(rng) + 12.0 * f64::from(rng.random_bool(0.4))
        })
    }),
    ("lognormal", 1500, 0.9, 50, |rng, n, steps| {
        of_level(n, steps, |_, m| (3.0 + m + normal(rng)).exp())
    }),
    ("sparse counts", 1500, 1.2, 40, |rng, n, steps| {
        of_level(n, steps, |_, m| {
            rng.sample(Poisson::new(0.5 * m.exp()).unwrap())
        })
    }),
    ("rare events", 15_000, 1.8, 1000, |rng, n, steps| {
        of_level(n, steps, |_, m| f64::from(rng.random_bool(0.015 * m.exp())))
    }),
    ("carried forward", 1200, 5.0, 8, |rng, n, steps| {
        let readings = of_level(n, steps, |_, m| m + normal(rng));
        (0..n).map(|row| readings[row - row % 4]).collect()
    }),
];

/// The share of steps that is found, and the false reports for each series. Half of the series have
/// one step. Reports in the first `warm_up` of a series do not count.
fn score(find: fn(&[f64]) -> Vec<usize>, kind: &Kind, repeats: u64, warm_up: f64) -> (f64, f64) {
    let &(_, length, size, margin, draw) = kind;
    let (mut found, mut false_reports) = (0, 0);
    for seed in 0..2 * repeats {
        let mut rng = rng(seed);
        let step = (
            rng.random_range(length / 2..3 * length / 4),
            if rng.random() { size } else { -size },
        );
        let steps = &[step][..seed as usize % 2];
        let mut reports = find(&draw(&mut rng, length, steps));
        reports.retain(|&row| row as f64 >= warm_up * length as f64);
        let hit = usize::from(
            steps
                .iter()
                .any(|step| reports.iter().any(|row| row.abs_diff(step.0) <= margin)),
        );
        (found, false_reports) = (found + hit, false_reports + reports.len() - hit);
    }
    (
        found as f64 / repeats as f64,
        false_reports as f64 / (2 * repeats) as f64,
    )
}

#[test]
fn every_kind_is_right_offline() {
    for kind in &KINDS {
        let (found, false_reports) = score(offline, kind, 8, 0.0);
        assert!(
            found >= 0.85 && false_reports <= 0.15,
            "{}: {found} {false_reports}",
            kind.0
        );
    }
}

#[test]
fn every_kind_is_right_online() {
    for kind in &KINDS {
        let (found, false_reports) = score(online, kind, 4, 0.4);
        assert!(
            found >= 0.75 && false_reports <= 0.3,
            "{}: {found} {false_reports}",
            kind.0
        );
    }
}

#[test]
fn any_kind_in_random_order_has_no_changes() {
    for &(name, length, size, _, draw) in &KINDS {
        let mut rng = rng(3);
        let mut values = draw(&mut rng, length, &[(length / 2, size)]);
        values.shuffle(&mut rng);
        assert_eq!(offline(&values), NONE, "{name}");
    }
}

#[test]
fn one_column_of_many_is_found_and_named() {
    let mut rng = rng(1);
    let column = |nth| {
        of_level(120, &[(70, if nth == 37 { 5.0 } else { 0.0 })], |_, m| {
            m + normal(&mut rng)
        })
    };
    let columns: Vec<_> = (0..200).map(column).collect();
    let changes = Detector::new().detect_columns(&columns).unwrap().changes;
    assert_eq!(
        changes
            .iter()
            .map(|c| (c.index, &c.moved[..]))
            .collect::<Vec<_>>(),
        [(70, &[37][..])]
    );
}

#[test]
fn online_names_the_columns_that_moved_together() {
    let (mut rng, mut detector, mut alerts) = (rng(2), OnlineDetector::new(), Vec::new());
    for row in 0..400 {
        let step = f64::from(row >= 300);
        let values = [8.0 * step, 0.0, -6.0 * step].map(|m| m + normal(&mut rng));
        alerts.extend(detector.observe(None, &values).unwrap());
    }
    alerts.retain(|alert| alert.probability.is_some());
    assert_eq!(
        alerts
            .iter()
            .map(|a| (a.index, &a.moved[..]))
            .collect::<Vec<_>>(),
        [(300, &[0, 2][..])]
    );
}

#[test]
fn smooth_drift_in_one_sensor_is_no_staircase() {
    for seed in 0..4 {
        let mut rng = rng(seed);
        let curve =
            |row: usize| 6.0 * (row as f64 / 1500.0).powi(2) + 2.0 * (row as f64 / 290.0).sin();
        let column = |nth| {
            of_level(1500, &[], |row, _| {
                f64::from(nth == 3) * curve(row) + normal(&mut rng)
            })
        };
        let columns: Vec<_> = (0..8).map(column).collect();
        let found = Detector::new().detect_columns(&columns).unwrap().indices();
        assert!(found.len() <= 1, "{found:?}");
    }
}

#[test]
fn a_walk_has_turns_and_no_changes() {
    let mut rng = rng(4);
    let walk = drift(&mut rng, 600, 1.0, 1.0);
    let values = of_level(600, &[], |row, _| {
        walk[row] - 0.25 * row.abs_diff(300) as f64
    });
    let found = Detector::new().detect(&values).unwrap();
    assert_eq!(found.indices(), NONE);
    assert!(
        found.turns.len() <= 5 && found.turns.iter().any(|turn| turn.abs_diff(300) < 60),
        "{:?}",
        found.turns
    );
}

#[test]
fn many_calm_streams_seldom_give_a_change() {
    let (mut rng, detector) = (rng(5), Detector::new().with_streams(200));
    let mut has_change = |step| {
        !detector
            .detect(&of_level(100, &[(70, step)], |_, m| {
                50.0 + m + normal(&mut rng)
            }))
            .unwrap()
            .changes
            .is_empty()
    };
    assert_eq!((0..4000).filter(|_| has_change(0.0)).count(), 0);
    assert!((0..20).all(|_| has_change(5.0)));
}

#[test]
#[ignore = "prints a table of docs/change-points.md"]
fn table() {
    for kind in &KINDS {
        println!(
            "{}: {:.2?} {:.2?}",
            kind.0,
            score(offline, kind, 100, 0.0),
            score(online, kind, 100, 0.4)
        );
    }
}

#[test]
fn changes_of_different_columns_a_few_rows_apart_are_each_told() {
    let mut rng = rng(6);
    let steps = [(90, -9.0, 1.0), (92, 9.0, 1.0), (95, 200.0, 0.0)];
    let columns = steps.map(|(row, size, sd)| {
        of_level(120, &[(row, size)], |_, m| {
            1000.0 + m + sd * normal(&mut rng)
        })
    });
    let changes = Detector::new().detect_columns(&columns).unwrap().changes;
    let told: Vec<_> = changes.iter().map(|c| (c.index, c.moved.clone())).collect();
    assert_eq!(told, [(90, vec![0]), (92, vec![1]), (95, vec![2])]);
    assert_eq!((changes[2].earliest, changes[2].latest), (95, 95));

    let mut detector = OnlineDetector::new();
    let alerts = (0..120).flat_map(|row| {
        detector
            .observe(None, &columns.each_ref().map(|c| c[row]))
            .unwrap()
    });
    let mut moved: Vec<_> = alerts
        .filter(|a| a.probability.is_some())
        .flat_map(|a| a.moved)
        .collect();
    moved.sort_unstable();
    assert_eq!(moved, [0, 1, 2]);
}
