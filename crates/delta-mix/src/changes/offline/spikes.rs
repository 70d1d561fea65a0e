//! Finds spikes: one or two values far from a series that then goes on as before.

use fearless_simd::{Level, dispatch, prelude::*};

use super::moments::{LANES, Lanes, load};
use super::texture::{NORMAL_MEDIAN, bend};

/// A spike is this many local noise widths out.
const WIDTHS: f64 = 4.0;
/// The rows on each side that give the local noise.
const SIDE: usize = 24;
/// The rows that share one rough noise figure in the first sieve.
const CHUNK: usize = 32;

/// Each spike's row, and the value that its neighbours suggest. `least_noise` gives the smallest
/// noise width to assume at a level.
pub fn find(level: Level, values: &[f64], least_noise: impl Fn(f64) -> f64) -> Vec<(usize, f64)> {
    let length = values.len();
    if length < 2 * super::MIN_LENGTH {
        return Vec::new();
    }
    let roughness = dispatch!(level, simd => roughness(simd, values));
    let mut spikes = Vec::new();
    let mut examine = |row: usize, rough_noise: f64| {
        let expected = expected(values, row);
        let limit = (values[row] - expected).abs() / WIDTHS;
        if 1.25 * limit > rough_noise
            && limit > least_noise(expected)
            && !continues_a_line(values, row, limit)
            && is_quiet(values, row.saturating_sub(SIDE + 2), limit)
            && is_quiet(values, row + 1, limit)
        {
            spikes.push((row, expected));
        }
    };
    examine(0, 0.0);
    examine(1, 0.0);
    for (chunk, &(_, sharpest)) in roughness.iter().enumerate() {
        // A spike inflates its own chunk, so the calmest of three is taken.
        let near = &roughness[chunk.saturating_sub(1)..roughness.len().min(chunk + 2)];
        let noise = near.iter().map(|near| near.0).fold(f64::INFINITY, f64::min);
        let sieve = 2.5 * noise;
        if sharpest > sieve {
            for t in (chunk * CHUNK).max(1)..((chunk + 1) * CHUNK).min(length - 3) {
                if bend(values, t).abs() > sieve {
                    examine(t + 1, noise);
                }
            }
        }
    }
    examine(length - 2, 0.0);
    examine(length - 1, 0.0);
    spikes
}

/// For each chunk, the noise width that its mean bend suggests, and its sharpest bend.
#[inline(always)]
fn roughness<S: Simd>(simd: S, values: &[f64]) -> Vec<(f64, f64)> {
    let (zero, bends) = (Lanes::splat(simd, 0.0), values.len() - 2);
    let mut chunks = Vec::with_capacity(bends / CHUNK + 1);
    for start in (0..bends).step_by(CHUNK) {
        let rows = CHUNK.min(bends - start);
        let (mut sum, mut sharpest) = (zero, zero);
        for t in (start..start + rows).step_by(LANES) {
            let middle = load(simd, values, t + 1);
            let size =
                ((load(simd, values, t + 2) - middle) - (middle - load(simd, values, t))).abs();
            let size = size.simd_eq(size).select(size, zero);
            (sum, sharpest) = (sum + size, sharpest.max(size));
        }
        let unit = 6f64.sqrt().recip();
        let mean = unit * sum.reduce_sum() / rows as f64;
        chunks.push((
            mean * std::f64::consts::FRAC_PI_2.sqrt(),
            unit * sharpest.reduce_max(),
        ));
    }
    chunks
}

/// The median of the five values around `row`, after taking out a plain trend.
fn expected(values: &[f64], row: usize) -> f64 {
    let start = row.saturating_sub(2).min(values.len() - 5);
    let slope = plain_slope(values, row);
    let [a, b, c, d, e]: [f64; 5] =
        std::array::from_fn(|i| values[start + i] - slope * ((start + i) as f64 - row as f64));
    let (low, high) = (a.min(b).max(c.min(d)), a.max(b).min(c.max(d)));
    low.min(high).max(low.max(high).min(e))
}

/// The middle of the nearby moves that do not involve `row`, if they all go one way; otherwise 0.
fn plain_slope(values: &[f64], row: usize) -> f64 {
    let first = row.saturating_sub(3).min(values.len().saturating_sub(7));
    let mut moves = (first..(first + 6).min(values.len() - 1))
        .filter(|&t| t != row && t + 1 != row)
        .map(|t| values[t + 1] - values[t]);
    let [a, b, c] = [(); 3].map(|()| moves.next().unwrap_or(0.0));
    let d = moves.next().unwrap_or(c);
    if a.min(b).min(c.min(d)) * a.max(b).max(c.max(d)) <= 0.0 {
        return 0.0;
    }
    0.5 * (a.min(b).max(c.min(d)) + a.max(b).min(c.max(d)))
}

/// Whether the value lies on the line through the three before it or the three after, as a peak does.
fn continues_a_line(values: &[f64], row: usize, noise: f64) -> bool {
    // `t` starts the four values, and `far` the pair of them that is farthest from `row`.
    let is_straight = |t: usize, far: usize| {
        let steepness = (values[far + 1] - values[far]).abs();
        let tolerance = (0.25 * noise).max(0.3 * steepness - 0.2 * noise).min(noise);
        bend(values, t).abs().max(bend(values, t + 1).abs()) < tolerance
    };
    (row >= 3 && is_straight(row - 3, row - 3))
        || (row + 3 < values.len() && is_straight(row, row + 2))
}

/// Whether the noise is below `limit` in the rows from `start`, moved inward at the series' end.
fn is_quiet(values: &[f64], start: usize, limit: f64) -> bool {
    let size = SIDE.min(values.len() - 2);
    let start = start.min(values.len() - 2 - size);
    let small = |&t: &usize| bend(values, t).abs() < NORMAL_MEDIAN * limit;
    2 * (start..start + size).filter(small).count() > size
}
