//! Missing numbers, under one Gaussian.
//!
//! With precision P, those at the columns M are Gaussian with precision P_MM about the values that
//! make the distance least. That least distance is the one over the columns that are present.

use nalgebra::DMatrix;

use super::Distance;
use super::rows::{Incomplete, Lanes, Rows};

/// Room to fill in the rows of a tile.
#[derive(Default)]
pub struct Completion {
    tile: Vec<Lanes>,
    /// For each row, ln |P_MM| and the size of M.
    pub ln_determinants: Lanes,
    pub missing: Lanes,
    /// The Cholesky factor of the latest P_MM, row after row, with its diagonal inverted.
    factor: Vec<f64>,
    gaps: Vec<f64>,
    shifts: Vec<f64>,
}

impl Completion {
    /// The tile at `index`, with the likeliest values under `distance` in place of the missing ones.
    #[inline(always)]
    pub fn of<'a>(&'a mut self, rows: &'a Rows, index: usize, distance: &Distance) -> &'a [Lanes] {
        if rows.incomplete(index).is_empty() {
            return rows.tile(index);
        }
        self.begin(rows.tile(index));
        for row in rows.incomplete(index) {
            self.fill(row, distance);
        }
        &self.tile
    }

    /// The same for the rows that have weight, given as its root. Adds to the lower triangle of `gram`
    /// their weighted P_MM⁻¹, times `variance`.
    #[inline(always)]
    pub(super) fn with_spread<'a>(
        &'a mut self,
        (rows, index): (&'a Rows, usize),
        distance: &Distance,
        (roots, variance): (&Lanes, f64),
        gram: &mut DMatrix<f64>,
    ) -> &'a [Lanes] {
        if rows.incomplete(index).is_empty() {
            return rows.tile(index);
        }
        self.begin(rows.tile(index));
        for row in rows.incomplete(index) {
            let weight = variance * roots.0[row.lane].powi(2);
            if weight == 0.0 {
                row.missing
                    .iter()
                    .for_each(|&j| self.tile[j].0[row.lane] = 0.0);
                continue;
            }
            self.fill(row, distance);
            for (at, &j) in row.missing.iter().enumerate() {
                self.shifts.fill(0.0);
                self.shifts[at] = weight;
                solve(&self.factor, &mut self.shifts, at);
                for (&i, shift) in row.missing.iter().zip(&self.shifts).skip(at) {
                    gram[(1 + i, 1 + j)] += shift;
                }
            }
        }
        &self.tile
    }

    fn begin(&mut self, tile: &[Lanes]) {
        tile.clone_into(&mut self.tile);
        (self.ln_determinants, self.missing) = Default::default();
    }

    #[inline(always)]
    fn fill(&mut self, row: &Incomplete, distance: &Distance) {
        let (centre, size) = (distance.centre().as_slice(), row.missing.len());
        let precision = distance.precision().as_slice();
        self.gaps.clear();
        (self.gaps).extend(
            centre
                .iter()
                .zip(&row.values)
                .map(|(centre, value)| centre - value),
        );
        row.missing.iter().for_each(|&j| self.gaps[j] = 0.0);
        self.shifts.resize(size, 0.0);
        self.factor.resize(size * size, 0.0);
        let (mut product, mut ln_product) = (1.0, 0.0);
        for (i, &column) in row.missing.iter().enumerate() {
            let entries = &precision[column * centre.len()..][..centre.len()];
            self.shifts[i] = dot(entries, &self.gaps);
            let (above, own) = self.factor.split_at_mut(i * size);
            for (j, known) in above.chunks_exact(size).enumerate() {
                own[j] = (entries[row.missing[j]] - dot(&own[..j], &known[..j])) * known[j];
            }
            let pivot = (entries[column] - dot(&own[..i], &own[..i])).max(1e-15 * entries[column]);
            own[i] = pivot.sqrt().recip();
            product *= pivot;
            if !(1e-50..1e50).contains(&product) {
                ln_product += std::mem::replace(&mut product, 1.0).ln();
            }
        }
        solve(&self.factor, &mut self.shifts, 0);
        for (&j, shift) in row.missing.iter().zip(&self.shifts) {
            self.tile[j].0[row.lane] = centre[j] + shift;
        }
        self.ln_determinants.0[row.lane] = ln_product + product.ln();
        self.missing.0[row.lane] = size as f64;
    }
}

/// Replaces b by (L Lᵀ)⁻¹ b from the entry `first` on, before which b is 0.
#[inline(always)]
fn solve(factor: &[f64], values: &mut [f64], first: usize) {
    let size = values.len();
    for i in first..size {
        let row = &factor[i * size..][..=i];
        values[i] = (values[i] - dot(&row[first..i], &values[first..i])) * row[i];
    }
    for i in (first..size).rev() {
        let row = &factor[i * size..][..=i];
        values[i] *= row[i];
        let solved = values[i];
        (values[first..i].iter_mut().zip(&row[first..])).for_each(|(x, l)| *x -= solved * l);
    }
}

/// In four sums, which the compiler may keep in one vector.
#[inline(always)]
fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b.as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|i| sums[i] + a[i] * b[i]);
    }
    let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
    rest.fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, x| sum + x)
}
