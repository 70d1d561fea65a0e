//! The law of a new row: for each block of columns, a mixture of Student's t and categorical laws.

use std::f64::consts::PI;

use crm_math::special::ln_gamma_ratio;
use crm_math::vector::{exp_in_place, ln_in_place};
use nalgebra::{DMatrix, DVector};

use super::kernel::{Completion, Distance, Lanes, TILE, distances};
use super::model::Whitening;
use super::table::{Column, Layout};

/// What a fitted mixture says of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Prediction {
    /// The index of the likeliest cluster.
    pub label: usize,
    /// The probability that the row belongs there, and not to another cluster or a new one.
    pub probability: f64,
    /// The log predictive density of the values that the row has, in the table's units.
    pub ln_density: f64,
}

/// Some columns, and their mixture. The last law is that of a new component.
#[derive(Clone, Debug)]
pub struct Block {
    pub layout: Layout,
    pub laws: Vec<Law>,
}

/// A multivariate t distribution of the standardized numbers, and the log probability of each slot.
#[derive(Clone, Debug)]
pub struct Law {
    pub weight: f64,
    pub freedom: f64,
    pub mean: DVector<f64>,
    pub scale: DMatrix<f64>,
    pub ln_shares: DVector<f64>,
}

/// A [`Law`], whose log density falls with ln(1 + `distance`) from a peak.
struct Shape {
    distance: Distance,
    /// By the count of missing numbers.
    peaks: Vec<f64>,
}

impl Law {
    fn shape(&self) -> Shape {
        let (size, whitening) = (self.mean.len(), Whitening::of(&self.scale));
        let ln_volume = 0.5 * (whitening.ln_determinant + size as f64 * self.freedom.ln());
        let peak = |missing: usize| {
            let half = 0.5 * (size - missing) as f64;
            self.weight.max(1e-300).ln() + ln_gamma_ratio(0.5 * self.freedom, half)
                - half * PI.ln()
                - ln_volume
        };
        Shape {
            distance: Distance::new(&self.mean, &whitening.matrix, self.freedom.recip()),
            peaks: (0..=size).map(peak).collect(),
        }
    }
}

impl Block {
    /// Calls `visit` with each of the `len` rows of `data` at `index(0)`, `index(1)` and so on: its
    /// place among them, its log density, and each law's share of that.
    pub fn for_each_row(
        &self,
        columns: &[Column],
        (data, len, index): (&DMatrix<f64>, usize, &dyn Fn(usize) -> usize),
        mut visit: impl FnMut(usize, f64, &mut dyn Iterator<Item = f64>),
    ) {
        let rows = self.layout.rows(columns, data, len, index);
        let shapes: Vec<_> = self.laws.iter().map(Law::shape).collect();
        let ln_units: Vec<_> = self
            .layout
            .all()
            .map(|j| (j, columns[j].ln_unit()))
            .collect();
        let (mut scores, mut completion) =
            (vec![Lanes::default(); shapes.len()], Completion::default());
        for tile in 0..rows.tiles() {
            let mut top = [f64::MIN; TILE];
            for ((law, shape), Lanes(scores)) in self.laws.iter().zip(&shapes).zip(&mut scores) {
                *scores = distances(&rows, tile, &shape.distance, &mut completion)
                    .0
                    .map(|distance| 1.0 + distance);
                ln_in_place(scores);
                for (lane, row) in rows.rows_in(tile).enumerate() {
                    let missing = completion.missing.0[lane];
                    let power = 0.5 * (law.freedom + rows.columns() as f64 - missing);
                    let categories = rows
                        .slots(row)
                        .iter()
                        .map(|&slot| law.ln_shares[slot as usize]);
                    scores[lane] = shape.peaks[missing as usize] + categories.sum::<f64>()
                        - 0.5 * completion.ln_determinants.0[lane]
                        - power * scores[lane];
                    top[lane] = top[lane].max(scores[lane]);
                }
            }
            let mut totals = [0.0; TILE];
            for Lanes(scores) in &mut scores {
                *scores = std::array::from_fn(|lane| (scores[lane] - top[lane]).clamp(-700.0, 0.0));
                exp_in_place(scores);
                (totals.iter_mut().zip(scores)).for_each(|(total, share)| *total += *share);
            }
            for (lane, row) in rows.rows_in(tile).enumerate() {
                let at = index(row);
                let present = ln_units.iter().filter(|(j, _)| !data[(at, *j)].is_nan());
                let ln_density =
                    top[lane] + totals[lane].ln() - present.map(|unit| unit.1).sum::<f64>();
                let inverse = totals[lane].recip();
                visit(
                    row,
                    ln_density,
                    &mut scores.iter().map(|shares| shares.0[lane] * inverse),
                );
            }
        }
    }
}

/// The log density of some rows, chosen as for [`Block::for_each_row`], under all of `blocks`.
pub fn ln_densities<'a>(
    blocks: impl IntoIterator<Item = &'a Block>,
    columns: &[Column],
    rows: (&DMatrix<f64>, usize, &dyn Fn(usize) -> usize),
) -> Vec<f64> {
    let mut sums = vec![0.0; rows.1];
    for block in blocks {
        block.for_each_row(columns, rows, |row, ln_density, _| sums[row] += ln_density);
    }
    sums
}
