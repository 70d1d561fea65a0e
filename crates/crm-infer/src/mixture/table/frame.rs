//! The coordinates that a mixture is fitted in.
//!
//! Columns are centred and scaled, so their units do not matter. Those that are constant, or linear
//! in earlier ones, are set aside: they say nothing new, and would make every density infinite.

use nalgebra::{DMatrix, DVector};

use super::Column;
use crate::mixture::kernel::{Rows, tamed_gram};

/// A column is linear in others if they leave less than this share of its sum of squares.
const UNEXPLAINED: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Frame {
    pub columns: Vec<Column>,
    /// The columns that carry information; never none.
    pub kept: Vec<usize>,
    /// Each other column that varies, with its coefficients on 1 and the kept columns before it.
    derived: Vec<(usize, DVector<f64>)>,
}

impl Frame {
    /// The frame for the `rows` of `data`, each of which has a value.
    pub fn new(data: &DMatrix<f64>, rows: &[usize], columns: Vec<Column>) -> Self {
        let varies = |&j: &usize| columns[j].distinct_values > 1;
        let mut kept: Vec<usize> = (0..columns.len()).filter(varies).collect();
        if kept.is_empty() {
            kept.extend((0..columns.len()).find(|&j| !data[(rows[0], j)].is_nan()));
        }
        let mut complete = rows.to_vec();
        for &j in &kept {
            complete.retain(|&row| !data[(row, j)].is_nan());
        }
        let mut frame = Self {
            columns,
            kept,
            derived: Vec::new(),
        };
        let size = frame.kept.len();
        let shows = |&j: &usize| {
            complete
                .iter()
                .any(|&row| data[(row, j)] != data[(complete[0], j)])
        };
        if size > 1 && complete.len() >= 2 * size && frame.kept.iter().all(shows) {
            let value = |row: usize, at: usize| {
                let j = frame.kept[at];
                frame.columns[j].standardize(data[(complete[row], j)])
            };
            frame.set_aside_derived(&tamed_gram(&Rows::from_fn(complete.len(), size, value)));
        }
        frame
    }

    /// Builds a Cholesky factor a column at a time, and passes over those that add nothing.
    fn set_aside_derived(&mut self, gram: &DMatrix<f64>) {
        let mut factor = DMatrix::zeros(gram.nrows(), gram.nrows());
        factor[(0, 0)] = gram[(0, 0)].sqrt();
        let mut basis = vec![0];
        for (at, column) in (1..).zip(std::mem::take(&mut self.kept)) {
            let size = basis.len();
            let known = factor.view((0, 0), (size, size));
            let mut row = DVector::from_fn(size, |i, _| gram[(basis[i], at)]);
            known.solve_lower_triangular_unchecked_mut(&mut row);
            let unexplained = gram[(at, at)] - row.norm_squared();
            if unexplained > UNEXPLAINED * gram[(at, at)] || self.kept.is_empty() {
                factor.view_mut((size, 0), (1, size)).tr_copy_from(&row);
                factor[(size, size)] = unexplained.sqrt();
                basis.push(at);
                self.kept.push(column);
            } else {
                known.tr_solve_lower_triangular_unchecked_mut(&mut row);
                self.derived.push((column, row));
            }
        }
    }

    /// Turns a mean and a covariance of the standardized kept columns, with zeros at the others, into
    /// those of all columns in their own units. Those set aside get their rounding noise, so that the
    /// covariance is positive definite.
    pub fn to_table(
        &self,
        mut mean: DVector<f64>,
        mut spread: DMatrix<f64>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let size = self.columns.len();
        for (j, coefficients) in &self.derived {
            let mut slopes = DVector::zeros(size);
            (self.kept.iter().zip(coefficients.iter().skip(1)))
                .for_each(|(&i, &slope)| slopes[i] = slope);
            let mut products = &spread * &slopes;
            products[*j] = products.dot(&slopes);
            mean[*j] = coefficients[0] + mean.dot(&slopes);
            spread.set_column(*j, &products);
            spread.set_row(*j, &products.transpose());
        }
        for j in (0..size).filter(|j| self.kept.binary_search(j).is_err()) {
            spread[(j, j)] += self.columns[j].noise;
        }
        let unit = |j: usize| self.columns[j].spread;
        (
            DVector::from_fn(size, |j, _| self.columns[j].centre + unit(j) * mean[j]),
            DMatrix::from_fn(size, size, |i, j| {
                unit(i) * unit(j) * spread[(i.max(j), i.min(j))]
            }),
        )
    }
}
