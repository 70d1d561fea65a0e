//! Marks the rows where the level seems to jump. The marks are generous: the search drops most.

use fearless_simd::{Level, dispatch, prelude::*};

use super::moments::{LANES, Lanes, load};

const TILE: usize = 512;
/// The rows that share a local estimate of the noise, and the factor that allows for its error.
const BLOCK: usize = 64;
const ALLOWANCE: f64 = 1.3;
/// Window lengths, each four times the last, and the z-score that marks a row for each.
const WINDOWS: [(usize, f64); 3] = [(1, 4.5), (4, 3.5), (16, 2.7)];
/// The rows beyond a tile that its widest window and its peaks reach.
const MARGIN: usize = 24;

/// The rows at which the means of the windows before and after differ most. The bar rises with
/// the number of `columns`, so that all together make no more false marks than one.
pub fn find(level: Level, values: &[f64], noise: f64, columns: usize) -> Vec<usize> {
    dispatch!(level, simd => scan(simd, values, noise, columns))
}

#[inline(always)]
fn scan<S: Simd>(simd: S, values: &[f64], noise: f64, columns: usize) -> Vec<usize> {
    let crowding = 2.0 * (columns as f64).ln();
    let mut marks = Vec::new();
    let (mut sums, mut wider) = (Vec::new(), Vec::new());
    for start in (0..values.len()).step_by(TILE) {
        let first = start.saturating_sub(MARGIN);
        sums.clear();
        sums.extend_from_slice(&values[first..values.len().min(start + TILE + MARGIN)]);
        let mut noises = [noise; (TILE + 2 * MARGIN).div_ceil(BLOCK)];
        for (noise, block) in noises.iter_mut().zip(sums.chunks_exact(BLOCK)) {
            *noise = noise.min(ALLOWANCE * local_noise(simd, block));
        }
        for (window, z) in WINDOWS {
            if sums.len() < 2 * window {
                break;
            }
            let widths = ((z * z + crowding) * 2.0 * window as f64).sqrt();
            let contrast = |at: usize| (sums[at + window] - sums[at]).abs();
            let count = sums.len() - window;
            for group in (0..count).step_by(LANES) {
                let contrasts = load(simd, &sums, group + window) - load(simd, &sums, group);
                let threshold = widths * noises[(group + window) / BLOCK];
                let mut over = contrasts.abs().simd_gt(threshold).to_bitmask();
                while over != 0 {
                    let at = group + over.trailing_zeros() as usize;
                    over &= over - 1;
                    let (height, row) = (contrast(at), first + at + window);
                    let is_peak = (1..=window / 2).all(|reach| {
                        (at < reach || contrast(at - reach) < height)
                            && (at + reach >= count || contrast(at + reach) <= height)
                    });
                    if is_peak && (start..start + TILE).contains(&row) {
                        marks.push(row);
                    }
                }
            }
            if window == WINDOWS[2].0 || sums.len() < 4 * window {
                break;
            }
            let quarters = (sums.iter().zip(&sums[window..]))
                .zip(sums[2 * window..].iter().zip(&sums[3 * window..]));
            wider.clear();
            wider.extend(quarters.map(|((a, b), (c, d))| (a + b) + (c + d)));
            std::mem::swap(&mut sums, &mut wider);
        }
    }
    marks
}

/// The width of white noise with the same mean move, so that a quiet stretch gets its marks too.
#[inline(always)]
fn local_noise<S: Simd>(simd: S, values: &[f64]) -> f64 {
    let groups = (values.len() - 1) / LANES;
    let mut sum = Lanes::splat(simd, 0.0);
    for group in 0..groups {
        sum += (load(simd, values, group * LANES + 1) - load(simd, values, group * LANES)).abs();
    }
    0.5 * std::f64::consts::PI.sqrt() * sum.reduce_sum() / (groups * LANES).max(1) as f64
}
