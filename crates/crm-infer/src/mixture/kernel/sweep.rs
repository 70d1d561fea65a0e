//! One pass over the rows: each is shared among the components, and its shares are summed.

use std::ops::Range;

use crm_math::vector::{exp_normal, ln_normal};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::DMatrix;

use super::Distance;
use super::gram::{BLOCK, Collector};
use super::rows::{Lanes, PARTS, Rows, TILE};

/// A share below e⁻¹⁶ of the row's greatest is 0. The entropy is that of the shares so cut, so the
/// evidence bound is still exact.
const LEAST_SCORE: f64 = -8.0;
/// Multiply-adds below which a second thread does not pay.
const WORK_OF_A_TASK: usize = 1 << 20;

/// A component's claim on a row x: its share is proportional to e^(2 (height − distance(x))).
/// Half the logarithm is kept because the sums need the root of the share.
#[derive(Clone, Debug)]
pub struct Scorer {
    pub height: f64,
    pub distance: Distance,
}

/// What a pass gathers.
#[derive(Debug)]
pub struct Sweep {
    /// For each component, the lower triangle of Σ r u uᵀ, with share r and u = (1, x − centre).
    pub grams: Vec<DMatrix<f64>>,
    /// −Σ r ln r, over rows and components.
    pub entropy: f64,
}

pub fn sweep(rows: &Rows, scorers: &[Scorer]) -> Sweep {
    sweep_tiles(Level::new(), rows, scorers, 0..rows.tiles())
}

/// The halving depends only on the sizes, so the order of the sums is the same on any threads.
fn sweep_tiles(level: Level, rows: &Rows, scorers: &[Scorer], tiles: Range<usize>) -> Sweep {
    let work = tiles.len() * TILE * scorers.len() * (rows.columns() + 4).pow(2);
    if work < 4 * WORK_OF_A_TASK || tiles.len() < 4 * BLOCK {
        return dispatch!(level, simd => sweep_blocks(simd, rows, scorers, tiles));
    }
    let middle = tiles.start + (tiles.len() / 2).next_multiple_of(BLOCK);
    let (mut first, second) = rayon::join(
        || sweep_tiles(level, rows, scorers, tiles.start..middle),
        || sweep_tiles(level, rows, scorers, middle..tiles.end),
    );
    for (gram, other) in first.grams.iter_mut().zip(&second.grams) {
        *gram += other;
    }
    first.entropy += second.entropy;
    first
}

#[inline(always)]
fn sweep_blocks<S: Simd>(simd: S, rows: &Rows, scorers: &[Scorer], tiles: Range<usize>) -> Sweep {
    let (size, count) = (rows.columns() + 1, scorers.len());
    let mut grams = vec![DMatrix::zeros(size, size); count];
    let mut entropy = 0.0;
    let mut collector = Collector::new(rows);
    let mut roots = vec![Lanes::default(); count * BLOCK.min(tiles.len())];
    let mut weighty = vec![0; roots.len()];
    for first in tiles.clone().step_by(BLOCK) {
        let block = first..tiles.end.min(first + BLOCK);
        for (slot, tile) in block.clone().enumerate() {
            let roots = &mut roots[slot * count..][..count];
            score(simd, rows.tile(tile), scorers, roots);
            let weighty = &mut weighty[slot * count..][..count];
            entropy += share(simd, roots, weighty, rows.rows_in(tile));
        }
        for (k, (scorer, gram)) in scorers.iter().zip(&mut grams).enumerate() {
            let centre = scorer.distance.centre().as_slice();
            for (slot, tile) in block.clone().enumerate() {
                let at = slot * count + k;
                collector.add(simd, rows.tile(tile), &roots[at], weighty[at], centre);
            }
            collector.drain_into(simd, centre, gram);
        }
    }
    Sweep { grams, entropy }
}

#[inline(always)]
fn score<S: Simd>(simd: S, tile: &[Lanes], scorers: &[Scorer], scores: &mut [Lanes]) {
    for (scorer, scores) in scorers.iter().zip(scores) {
        let distances = scorer.distance.squared(simd, tile);
        let height = f64x8::splat(simd, scorer.height);
        for part in 0..PARTS {
            scores.set(part, height - distances.get(simd, part));
        }
    }
}

/// Turns a tile's scores into the roots of the shares of its first `rows` rows, marks those above
/// 0 in `weighty`, and returns their entropy.
#[inline(always)]
fn share<S: Simd>(simd: S, scores: &mut [Lanes], weighty: &mut [u32], rows: usize) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
    let lane_numbers = f64x8::from_slice(simd, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]);
    let mut entropy = zero;
    weighty.fill(0);
    for part in 0..PARTS {
        let mut top = scores[0].get(simd, part);
        for scores in &scores[1..] {
            top = top.max(scores.get(simd, part));
        }
        let (mut total, mut total_score) = (zero, zero);
        for (scores, weighty) in scores.iter_mut().zip(&mut *weighty) {
            let score = (scores.get(simd, part) - top).max(LEAST_SCORE);
            let counts = score.simd_gt(LEAST_SCORE);
            *weighty |= (counts.to_bitmask() as u32) << (8 * part);
            let root = counts.select(exp_normal(score), zero);
            let share = root * root;
            total += share;
            total_score = share.mul_add(score, total_score);
            scores.set(part, root);
        }
        let real = (lane_numbers + (8 * part) as f64).simd_lt(rows as f64);
        let scale = real.select(total.sqrt().recip(), zero);
        entropy += real.select(ln_normal(total), zero) - total_score * scale * scale * 2.0;
        for roots in &mut *scores {
            roots.set(part, roots.get(simd, part) * scale);
        }
    }
    entropy.reduce_sum()
}

/// Calls `visit` with each tile's rows, and with every scorer's height − distance at them.
pub fn for_each_tile(
    rows: &Rows,
    scorers: &[Scorer],
    mut visit: impl FnMut(Range<usize>, &mut [Lanes]),
) {
    let mut scores = vec![Lanes::default(); scorers.len()];
    for tile in 0..rows.tiles() {
        score_tile(rows.tile(tile), scorers, &mut scores);
        visit(tile * TILE..tile * TILE + rows.rows_in(tile), &mut scores);
    }
}

fn score_tile(tile: &[Lanes], scorers: &[Scorer], scores: &mut [Lanes]) {
    dispatch!(Level::new(), simd => score(simd, tile, scorers, scores));
}

#[cfg(test)]
mod tests {
    use nalgebra::DVector;
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    use super::*;

    #[test]
    fn every_instruction_set_matches_the_textbook_sums() {
        let mut rng = StdRng::seed_from_u64(1);
        // Few components make dense tiles, and many narrow ones make sparse tiles.
        for (len, size, count, factor) in [(1, 1, 1, 1.0), (700, 4, 3, 0.3), (4001, 7, 40, 90.0)] {
            let mut random = |r, c| DMatrix::from_fn(r, c, |_, _| rng.random_range(-1.0..1.0));
            let data = random(size, len);
            let parts: Vec<(DVector<f64>, DMatrix<f64>)> = (0..count)
                .map(|_| {
                    (
                        random(size, 1).column(0).into(),
                        random(size, size).lower_triangle(),
                    )
                })
                .collect();
            let mut grams = vec![DMatrix::zeros(size + 1, size + 1); count];
            let mut entropy = 0.0;
            for x in data.column_iter() {
                let logs = DVector::from_fn(count, |k, _| {
                    k as f64 - 2.0 * factor * (&parts[k].1 * (x - &parts[k].0)).norm_squared()
                });
                let shares = logs.add_scalar(-logs.max()).map(f64::exp);
                for (k, &share) in (&shares / shares.sum()).iter().enumerate() {
                    let u = (x - &parts[k].0).insert_row(0, 1.0);
                    grams[k] += share * &u * u.transpose();
                    entropy -= share * share.max(1e-300).ln();
                }
            }
            let rows = Rows::from_fn(len, size, |row, column| data[(column, row)]);
            let scorers: Vec<Scorer> = (parts.iter().enumerate())
                .map(|(k, (centre, whitening))| Scorer {
                    height: 0.5 * k as f64,
                    distance: Distance::new(centre, whitening, factor),
                })
                .collect();
            for level in crm_math::vector::available_levels() {
                let sums = sweep_tiles(level, &rows, &scorers, 0..rows.tiles());
                assert!(
                    (sums.entropy - entropy).abs() < 1e-6 * len as f64,
                    "{level:?}"
                );
                for (ours, plain) in sums.grams.iter().zip(&grams) {
                    assert!(
                        (ours - plain.lower_triangle()).amax() < 1e-7 * len as f64,
                        "{level:?}"
                    );
                }
            }
        }
    }
}
