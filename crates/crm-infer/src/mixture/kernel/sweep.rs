//! One pass over the rows: each is shared among the components, and its shares are summed.

use std::f64::consts::TAU;
use std::ops::Range;

use crm_math::vector::{exp_normal, ln_normal};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};

use super::gram::{BLOCK, Collector};
use super::rows::{Lanes, PARTS, Rows, TILE};
use super::{Completion, Distance};

/// A share below e⁻¹⁶ of the row's greatest is 0. The entropy is that of the shares so cut, so the
/// evidence bound is still exact.
const LEAST_SCORE: f64 = -8.0;
/// Multiply-adds below which a second thread does not pay.
const WORK_OF_A_TASK: usize = 1 << 20;

/// The variance that goes with a scorer's distance, which is a quarter of the squared standard error.
const VARIANCE: f64 = 0.25;

/// A component's claim on a row x: its share is proportional to e^(2 (height − distance(x))), where
/// each of the row's categories adds to the height. Half the logarithm is kept because the sums need
/// the root of the share.
#[derive(Clone, Debug)]
pub struct Scorer {
    pub height: f64,
    pub distance: Distance,
    /// What each slot adds. It is empty if there are no categories.
    pub slots: DVector<f64>,
}

/// What a pass gathers.
#[derive(Debug)]
pub struct Sweep {
    pub components: Vec<Sums>,
    /// −Σ r ln r, over rows and components.
    pub entropy: f64,
}

/// Sums over the rows, each with its share r in one component.
#[derive(Debug)]
pub struct Sums {
    /// The lower triangle of Σ r E u uᵀ, with u = (1, x − centre).
    pub gram: DMatrix<f64>,
    /// Σ r in each slot.
    pub tallies: DVector<f64>,
    /// Σ r times the entropy of the row's missing numbers.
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
    for (sums, other) in first.components.iter_mut().zip(&second.components) {
        sums.gram += &other.gram;
        sums.tallies += &other.tallies;
        sums.entropy += other.entropy;
    }
    first.entropy += second.entropy;
    first
}

#[inline(always)]
fn sweep_blocks<S: Simd>(simd: S, rows: &Rows, scorers: &[Scorer], tiles: Range<usize>) -> Sweep {
    let (size, count) = (rows.columns() + 1, scorers.len());
    let empty = |scorer: &Scorer| Sums {
        gram: DMatrix::zeros(size, size),
        tallies: DVector::zeros(scorer.slots.len()),
        entropy: 0.0,
    };
    let (mut components, mut entropy): (Vec<_>, _) = (scorers.iter().map(empty).collect(), 0.0);
    let (mut collector, mut completion) = (Collector::new(rows), Completion::default());
    let mut roots = vec![Lanes::default(); count * BLOCK.min(tiles.len())];
    let mut weighty = vec![0; roots.len()];
    for first in tiles.clone().step_by(BLOCK) {
        let block = first..tiles.end.min(first + BLOCK);
        for (slot, tile) in block.clone().enumerate() {
            let roots = &mut roots[slot * count..][..count];
            score(simd, (rows, tile), scorers, &mut completion, roots);
            let weighty = &mut weighty[slot * count..][..count];
            entropy += share(simd, roots, weighty, rows.roots(tile));
        }
        for (k, (scorer, sums)) in scorers.iter().zip(&mut components).enumerate() {
            let centre = scorer.distance.centre().as_slice();
            for (slot, tile) in block.clone().enumerate() {
                let (roots, weighty) = (&roots[slot * count + k], weighty[slot * count + k]);
                if weighty == 0 {
                    continue;
                }
                let filled = completion.with_spread(
                    (rows, tile),
                    &scorer.distance,
                    (roots, VARIANCE),
                    &mut sums.gram,
                );
                collector.add(simd, filled, roots, weighty, centre);
                for row in rows.incomplete(tile) {
                    let half_size = 0.5 * completion.missing.0[row.lane];
                    sums.entropy +=
                        roots.0[row.lane].powi(2) * (ln_volume(&completion, row.lane) + half_size);
                }
                if !scorer.slots.is_empty() {
                    for (row, root) in rows
                        .rows_in(tile)
                        .zip(roots.0)
                        .filter(|(_, root)| *root > 0.0)
                    {
                        rows.slots(row)
                            .iter()
                            .for_each(|&slot| sums.tallies[slot as usize] += root * root);
                    }
                }
            }
            collector.drain_into(simd, centre, &mut sums.gram);
        }
    }
    Sweep {
        components,
        entropy,
    }
}

/// What integrating over the missing numbers of a row adds to its log density at the likeliest ones.
#[inline(always)]
fn ln_volume(completion: &Completion, lane: usize) -> f64 {
    0.5 * (completion.missing.0[lane] * (TAU * VARIANCE).ln() - completion.ln_determinants.0[lane])
}

#[inline(always)]
fn score<S: Simd>(
    simd: S,
    (rows, tile): (&Rows, usize),
    scorers: &[Scorer],
    completion: &mut Completion,
    scores: &mut [Lanes],
) {
    for (scorer, scores) in scorers.iter().zip(scores) {
        let distances =
            (scorer.distance).squared(simd, completion.of(rows, tile, &scorer.distance));
        let height = f64x8::splat(simd, scorer.height);
        for part in 0..PARTS {
            scores.set(part, height - distances.get(simd, part));
        }
        for row in rows.incomplete(tile) {
            scores.0[row.lane] += 0.5 * ln_volume(completion, row.lane);
        }
        if !scorer.slots.is_empty() {
            for (score, row) in scores.0.iter_mut().zip(rows.rows_in(tile)) {
                *score += rows
                    .slots(row)
                    .iter()
                    .map(|&slot| scorer.slots[slot as usize])
                    .sum::<f64>();
            }
        }
    }
}

/// Turns a tile's scores into the roots of the shares of rows whose weights have the roots `own`,
/// marks those that may be above 0 in `weighty`, and returns their entropy.
#[inline(always)]
fn share<S: Simd>(simd: S, scores: &mut [Lanes], weighty: &mut [u32], own: &Lanes) -> f64 {
    let zero = f64x8::splat(simd, 0.0);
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
        let own = own.get(simd, part);
        let scale = own / total.sqrt();
        entropy += ln_normal(total) * own * own - total_score * scale * scale * 2.0;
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
    let (mut scores, mut completion) =
        (vec![Lanes::default(); scorers.len()], Completion::default());
    for tile in 0..rows.tiles() {
        score_tile((rows, tile), scorers, &mut completion, &mut scores);
        visit(rows.rows_in(tile), &mut scores);
    }
}

fn score_tile(
    tile: (&Rows, usize),
    scorers: &[Scorer],
    completion: &mut Completion,
    scores: &mut [Lanes],
) {
    dispatch!(Level::new(), simd => score(simd, tile, scorers, completion, scores));
}

/// The distances of a tile's rows, over the numbers that each has.
pub fn distances(
    rows: &Rows,
    tile: usize,
    distance: &Distance,
    completion: &mut Completion,
) -> Lanes {
    (completion.ln_determinants, completion.missing) = Default::default();
    dispatch!(Level::new(), simd => distance.squared(simd, completion.of(rows, tile, distance)))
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
                    slots: DVector::zeros(0),
                })
                .collect();
            for level in crm_math::vector::available_levels() {
                let sums = sweep_tiles(level, &rows, &scorers, 0..rows.tiles());
                assert!(
                    (sums.entropy - entropy).abs() < 1e-6 * len as f64,
                    "{level:?}"
                );
                for (ours, plain) in sums.components.iter().zip(&grams) {
                    assert!(
                        (&ours.gram - plain.lower_triangle()).amax() < 1e-7 * len as f64,
                        "{level:?}"
                    );
                }
            }
        }
    }
}
