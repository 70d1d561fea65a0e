//! The change detectors.

use changepoint::rv::dist::NormalGamma;
use changepoint::{BocpdLike, BocpdTruncated};
use delta_mix::changes::{Detector, OnlineDetector};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::{Exp1, StandardNormal};

use crate::{Scoreboard, Work};

const LENGTH: usize = 100_000;
const HALF_HOURS_A_YEAR: usize = 365 * 48;

/// Times the rows. A unit of work is one point.
pub fn run(board: &mut Scoreboard) {
    offline(board, "changes", &steps(LENGTH, 200), 1.0);
    offline(board, "changes-dense", &steps(LENGTH, 50), 1.0);
    offline(board, "changes-short", &steps(1000, 200), 1.0);
    // With nothing to prune, the peer's time is quadratic, so this series is kept short.
    offline(board, "changes-none", &steps(10_000, LENGTH), 1.0);
    // The peer knows no seasons. With the variance of the whole series it cuts only each day and night.
    let year = traffic(HALF_HOURS_A_YEAR);
    let mean = year.iter().sum::<f64>() / year.len() as f64;
    let variance = year.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / year.len() as f64;
    offline(board, "changes-seasonal", &year, variance);
    online(board);
}

/// The peer gets the penalty that suits noise of `variance`. It finds only changes of level, and we
/// learn the noise as well.
fn offline(board: &mut Scoreboard, name: &'static str, values: &[f64], variance: f64) {
    let points = values.len() as f64;
    let ours = || {
        Detector::new()
            .detect(values)
            .expect("the values are finite")
    };
    let theirs = || pelt(values, 2.0 * variance * points.ln());
    board.compare(
        name,
        [Work::new(points, ours)],
        [("a plain PELT", Work::new(points, theirs))],
    );
}

/// Whole streams from their first row, so that every fit of the model counts. The slowest is reported.
fn online(board: &mut Scoreboard) {
    let mut rng = StdRng::seed_from_u64(2);
    let noise = steps(2 * LENGTH, 4 * LENGTH);
    let walk = noise
        .iter()
        .scan(0.0, |sum, x| Some(std::mem::replace(sum, *sum + x)));
    let skewed = noise
        .iter()
        .map(|x| x + f64::from(rng.random_bool(0.25)) * 8.0 * rng.sample::<f64, _>(Exp1));
    let kinds = [
        walk.collect(),
        skewed.collect(),
        traffic(2 * LENGTH),
        steps(2 * LENGTH, 50),
        steps(2 * LENGTH, 200),
    ];
    let ours = kinds.iter().map(|values: &Vec<f64>| {
        Work::new(values.len() as f64, || {
            let mut detector = OnlineDetector::new();
            values
                .iter()
                .filter(|&&value| matches!(detector.step(value), Ok(Some(_))))
                .count()
        })
    });
    let values = super::filters::jumping_levels();
    let mut truncated =
        BocpdTruncated::new(200.0, NormalGamma::new_unchecked(0.0, 1.0 / 9.0, 2.0, 2.0));
    let theirs = || {
        values
            .iter()
            .map(|value| truncated.step(value)[0])
            .sum::<f64>()
    };
    board.compare(
        "changes-online",
        ours,
        [(
            "changepoint::BocpdTruncated",
            Work::new(values.len() as f64, theirs),
        )],
    );
}

/// PELT ([Killick, Fearnhead and Eckley, 2012](https://arxiv.org/abs/1101.1438)) for changes of
/// level, at every row. Returns them from the last.
fn pelt(values: &[f64], penalty: f64) -> Vec<usize> {
    let mut previous = vec![0; values.len() + 1];
    // Each start with the sum before it, its cost so far, and its cost up to the present row.
    let (mut starts, mut sum) = (vec![(0, 0.0, 0.0, 0.0)], 0.0);
    for (end, value) in (1..).zip(values) {
        sum += value;
        let mut best = f64::MAX;
        for (start, before, cost, total) in &mut starts {
            *total = *cost - (sum - *before) * (sum - *before) / (end - *start) as f64;
            if *total < best {
                (best, previous[end]) = (*total, *start);
            }
        }
        starts.retain(|start| start.3 <= best + penalty);
        starts.push((end, sum, best + penalty, 0.0));
    }
    let earlier = |&row: &usize| Some(previous[row]).filter(|&row| row > 0);
    std::iter::successors(earlier(&values.len()), earlier).collect()
}

/// Unit noise about a level that moves by 2 to 5, every `spacing` rows on average.
fn steps(length: usize, spacing: usize) -> Vec<f64> {
    let mut rng = StdRng::seed_from_u64(1);
    let (mut values, mut level) = (Vec::new(), 0.0);
    while values.len() < length {
        for _ in 0..rng.random_range(spacing / 2..=3 * spacing / 2) {
            values.push(level + rng.sample::<f64, _>(StandardNormal));
        }
        level += rng.random_range(2.0..5.0) * if rng.random() { 1.0 } else { -1.0 };
    }
    values.truncate(length);
    values
}

/// Half-hourly requests with working days, weekends, a drift, and one quarter that is 30% higher.
fn traffic(length: usize) -> Vec<f64> {
    let (mut rng, mut drift) = (StdRng::seed_from_u64(1), 0.0);
    let requests = |row: usize| {
        let [shock, noise] = [0.012, 0.04].map(|sd| sd * rng.sample::<f64, _>(StandardNormal));
        drift = 0.95 * drift + shock;
        let peak = (-((row % 48) as f64 / 8.0 - 3.2).powi(2)).exp();
        let usual = 2250.0 + peak * if row / 48 % 7 < 5 { 9000.0 } else { 2700.0 };
        (usual * (drift + noise).exp() * if 4 * row / length == 2 { 1.3 } else { 1.0 }).round()
    };
    (0..length).map(requests).collect()
}
