//! Several rows in one step, by their sufficient statistics.
//!
//! In Gaussian noise about a line, rows say nothing but their mean, their slope and their scatter.

use std::f64::consts::TAU;

use crm_math::vector::ln_normal;
use fearless_simd::prelude::*;

use super::likelihood::{MAX_SCALE, MIN_SCALE};
use super::node::*;
use super::step::{Lanes, each_part};
use crate::changes::line_sums::LineSums;
use crate::changes::model::Row;
use crate::changes::model::prior::TAME;

/// Fewer rows are quicker one by one, and more would too often hold a wild value.
const MIN_ROWS: usize = 3;
pub const MAX_ROWS: usize = 24;

/// The least-squares line through some rows.
pub struct Block {
    count: f64,
    /// The steps from the row before to the middle, and from there to the last row.
    gaps: [f64; 2],
    mean: f64,
    slope: f64,
    /// The sums of squares of the steps about their mean, and of the values about the line.
    leverage: f64,
    scatter: f64,
    /// The largest of the latter squares.
    furthest: f64,
    rounding: f64,
}

impl Block {
    #[inline(always)]
    pub fn of(rows: &[Row], blur: f64) -> Option<Self> {
        let origin = rows.get(MIN_ROWS - 1)?.value;
        let points = || {
            rows.iter().scan(-rows[0].gap, |at, row| {
                *at += row.gap;
                Some((*at, row.value - origin))
            })
        };
        let mut sums = LineSums::default();
        points().for_each(|(at, value)| sums.add(at, value));
        let ([middle, mean], [leverage, product, _]) = (sums.means(), sums.centred());
        let slope = product / leverage;
        let (mut scatter, mut furthest, mut last) = (0.0, 0.0, 0.0);
        for (at, value) in points() {
            let square = (value - mean - slope * (at - middle)).powi(2);
            (scatter, last) = (scatter + square, at);
            furthest = if square > furthest { square } else { furthest };
        }
        (leverage > 0.0).then_some(Self {
            count: sums.count(),
            gaps: [rows[0].gap + middle, last - middle],
            mean: origin + mean,
            slope,
            leverage,
            scatter,
            furthest,
            rounding: rows[0].rounding + blur,
        })
    }
}

impl<S: Simd> Lanes<'_, S> {
    /// Whether no node would take a row of `block` as wild, or its noise as mere rounding.
    #[inline(always)]
    pub fn admits(&self, block: &Block) -> bool {
        let scale = self.get(SCALE);
        let error = self.get(SLOPE).mul_add(block.gaps[0], self.get(LEVEL)) - block.mean;
        let turn = (self.get(SLOPE) - block.slope) * block.gaps[1];
        let doubt = self.get(covariance(SLOPE, SLOPE)) * block.gaps[0].powi(2)
            + self.get(covariance(LEVEL, LEVEL));
        let is_near = (error * error + turn * turn).simd_lt((scale + doubt) * TAME);
        let least = (block.furthest / TAME).max(100.0 * block.rounding);
        let most = 100.0 * block.scatter / (block.count - 2.0);
        (is_near & scale.simd_gt(least) & scale.simd_lt(most)).all_true()
    }

    /// Takes in the block's mean and slope as two values, and all its squares for the scale.
    #[inline(always)]
    pub fn take(&mut self, block: &Block) {
        let (scale, shape) = (self.get(SCALE), self.get(SHAPE));
        let noise = scale + block.rounding;
        let precision = noise.recip();
        let (mut squares, mut determinant) = (precision * block.scatter, self.splat(1.0));
        self.predict(block.gaps[0]);
        for (part, value, weight) in [
            (LEVEL, block.mean, block.count),
            (SLOPE, block.slope, block.leverage),
        ] {
            let mut gains = [scale; 4];
            each_part!(a => gains[a] = self.get(covariance(part, a)));
            let variance = noise.mul_add(weight.recip(), gains[part].abs());
            let (error, information) = (self.splat(value) - self.get(part), variance.recip());
            self.update(&gains, error * information, information);
            squares += error * error * information;
            determinant *= variance * precision * weight;
        }
        self.predict(block.gaps[1]);
        // The marginal likelihood under the gamma law on the precision, by Stirling's formula.
        let half = 0.5 * block.count;
        let ratio = squares.mul_add(0.5, shape) / (shape + half);
        let cost = ln_normal(noise * TAU) * half
            + ln_normal(ratio) * (shape + half)
            + ln_normal(determinant * (shape + half) / shape) * 0.5;
        self.add(LN_WEIGHT, -cost - half);
        let bounds = [self.splat(MIN_SCALE), self.splat(MAX_SCALE)];
        self.put(SCALE, (scale * ratio).max(bounds[0]).min(bounds[1]));
        self.put(SHAPE, shape + half);
        self.put(WILD, self.splat(0.0));
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};
    use rand_distr::StandardNormal;

    use super::super::Bank;
    use super::*;
    use crate::FamilyKind;
    use crate::changes::fit;
    use crate::changes::series::Series;
    use crate::season::Periods;

    #[test]
    fn blocks_end_where_single_rows_do() {
        let mut rng = StdRng::seed_from_u64(1);
        let positions: Vec<_> = (0..600).map(|row| f64::from(row + row / 7)).collect();
        let value = |at: &f64| 0.05 * at + rng.sample::<f64, _>(StandardNormal);
        let values: Vec<_> = positions.iter().map(value).collect();
        let series = Series {
            values: &values,
            positions: &positions,
        };
        let fit = fit::explain(series, FamilyKind::Gaussian, &Periods::Given(vec![]), 0.5);
        let [blocks, singles] = [MAX_ROWS, 1].map(|length| {
            let mut banks = [Bank::of(&fit.first_cursor().node)];
            (fit.rows.chunks(length)).for_each(|rows| Bank::run(&mut banks, &fit.model, rows));
            banks[0].node(0).0
        });
        // They differ only in how often the scale is learned.
        assert!(
            blocks[SCALE] != singles[SCALE] && (blocks[SCALE] / singles[SCALE] - 1.0).abs() < 0.03
        );
        for part in [LEVEL, SLOPE] {
            let sd = singles[covariance(part, part)].sqrt();
            assert!((blocks[part] - singles[part]).abs() < 0.2 * sd);
            assert!((blocks[covariance(part, part)].sqrt() / sd - 1.0).abs() < 0.05);
        }
        assert!((blocks[LN_WEIGHT] - singles[LN_WEIGHT]).abs() < 1.0);
    }
}
