//! How residuals follow one another: their correlation, and the weight of their tails.

use fearless_simd::prelude::*;

use super::moments::{LANES, Lanes, TINY, load};
use super::residuals::Line;

const BLOCK: usize = 64;

/// Sums over residuals, each in units of its segment's noise.
pub struct Sums<S: Simd> {
    count: f64,
    freedom: f64,
    segments: f64,
    squares: f64,
    fourths: Lanes<S>,
    /// Of each square with the one before.
    paired_squares: Lanes<S>,
    /// Of squared moves between neighbours in one segment.
    moves: Lanes<S>,
    /// Of squared moves from one segment to the next.
    jumps: f64,
    last: f64,
}

impl<S: Simd> Sums<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        let zero = Lanes::splat(simd, 0.0);
        Self {
            count: 0.0,
            freedom: 0.0,
            segments: 0.0,
            squares: 0.0,
            fourths: zero,
            paired_squares: zero,
            moves: zero,
            jumps: 0.0,
            last: 0.0,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, simd: S, values: &[f64], line: &Line) {
        let Some(first) = line.rows.clone().find(|&row| !values[row].is_nan()) else {
            return;
        };
        let scale = line.noise.sqrt().recip();
        let mut last = (values[first] - line.at(first as f64)) * scale;
        self.jumps += (last - self.last).powi(2);
        let (zero, lanes) = (
            Lanes::splat(simd, 0.0),
            Lanes::from_fn(simd, |lane| lane as f64),
        );
        // The residual before a block, then the block's own, then NaN to fill a vector.
        let mut residuals = [0.0; BLOCK + 1 + LANES];
        for start in (first + 1..line.rows.end).step_by(BLOCK) {
            let block = &values[start..line.rows.end.min(start + BLOCK)];
            let (level, mut gaps) = (line.at(start as f64), 0);
            residuals[0] = last;
            for at in (0..block.len()).step_by(LANES) {
                let fitted = (lanes + at as f64) * line.slope + level;
                let residual = (load(simd, block, at) - fitted) * scale;
                gaps += LANES - residual.simd_eq(residual).to_bitmask().count_ones() as usize;
                residual.store_slice(&mut residuals[at + 1..at + 1 + LANES]);
            }
            let mut seen = block.len();
            if gaps > seen.next_multiple_of(LANES) - seen {
                seen = 0;
                for at in 1..=block.len() {
                    residuals[seen + 1] = residuals[at];
                    seen += usize::from(!residuals[at].is_nan());
                }
            }
            for at in (0..seen).step_by(LANES) {
                let inside = (lanes + at as f64).simd_lt(seen as f64);
                let before = inside.select(load(simd, &residuals, at), zero);
                let residual = inside.select(load(simd, &residuals, at + 1), zero);
                let (square, moved) = (residual * residual, residual - before);
                self.fourths += square * square;
                self.paired_squares += square * (before * before);
                self.moves += moved * moved;
            }
            last = residuals[seen];
        }
        self.count += line.moments.count;
        self.freedom += line.freedom();
        self.segments += 1.0;
        self.squares += line.squares / line.noise;
        self.last = last;
    }

    pub fn variance(&self) -> f64 {
        self.squares / (self.freedom + TINY)
    }

    /// The mean fourth power over the mean product of neighbouring squares.
    pub fn kurtosis(&self) -> f64 {
        self.fourths.reduce_sum() / (self.paired_squares.reduce_sum() + TINY)
    }

    /// What Gaussian AR(1) noise adds to the log likelihood, over white noise: −½ ln(1 − φ²) a row.
    pub fn gain_from_correlation(&self) -> f64 {
        let moves = self.moves.reduce_sum() + self.jumps + self.last * self.last;
        let correlation = (1.0 - 0.5 * moves / (self.squares + TINY)).max(0.0);
        -0.5 * self.count * (1.0 - correlation * correlation).max(TINY).ln()
    }

    /// The correlation of neighbours within segments, by von Neumann's ratio. Each cut was placed to
    /// lower the squares, which uses up one more value, and correlated values are used up faster.
    pub fn correlation(&self) -> f64 {
        if self.freedom < 1.0 {
            return 0.0;
        }
        let mean_move = self.moves.reduce_sum() / (self.count - self.segments);
        let fresh = 0.5 * mean_move / self.variance();
        let cuts = self.segments - 1.0;
        let used = cuts + 2.0 * (1.0 - fresh).max(0.0) * (self.count - self.freedom + cuts);
        (1.0 - fresh * self.count / (self.count + used)).clamp(0.0, 0.999_999)
    }
}
