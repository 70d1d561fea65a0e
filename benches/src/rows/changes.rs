//! Offline change detection.

use delta_mix::changes::Detector;
use pelt::{Pelt, SegmentCostFunction};
use rand::{RngExt, SeedableRng, rngs::StdRng};
use rand_distr::StandardNormal;

use crate::{Scoreboard, Work};

const LENGTH: usize = 100_000;

/// Times the rows. A unit of work is one point.
pub fn run(board: &mut Scoreboard) {
    compare(board, "changes", &steps(LENGTH, 200));
    compare(board, "changes-dense", &steps(LENGTH, 50));
    compare(board, "changes-short", &steps(1000, 200));
    // With nothing to prune, the peer's time is quadratic, so this series is kept short.
    compare(board, "changes-none", &steps(10_000, 100_000));
}

/// The peer gets its fastest cost, its default of trying every fifth row, and the penalty that suits
/// the true noise. It finds only changes of level, and we learn the noise as well.
fn compare(board: &mut Scoreboard, name: &'static str, values: &[f64]) {
    let points = values.len() as f64;
    let detector = Detector::new();
    let peer = Pelt::new().with_segment_cost_function(SegmentCostFunction::L2);
    let ours = || detector.detect(values).expect("the values are finite");
    let theirs = || (peer.predict(values, 2.0 * points.ln())).expect("there are enough values");
    board.compare(
        name,
        [Work::new(points, ours)],
        [("pelt, L2 cost", Work::new(points, theirs))],
    );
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
