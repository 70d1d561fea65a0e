//! The coordinates that a mixture is fitted in.
//!
//! Columns are centred and scaled, so their units do not matter. Those that are constant, or linear
//! in earlier ones, are set aside: they say nothing new, and would make every density infinite.

use nalgebra::{DMatrix, DVector};

use super::Column;
use super::projection::Projection;
use crate::mixture::kernel::{Rows, tamed_gram};

/// A column is linear in others if they leave less than this share of its sum of squares.
const UNEXPLAINED: f64 = 1e-12;

#[derive(Clone, Debug)]
pub struct Frame {
    columns: Vec<Column>,
    /// The columns that carry information; never none.
    kept: Vec<usize>,
    /// Each other column that varies, with its coefficients on 1 and the kept columns before it.
    derived: Vec<(usize, DVector<f64>)>,
    projection: Option<Projection>,
}

impl Frame {
    /// The frame for the rows `used` of `data`, and those rows in it.
    pub fn new(data: &DMatrix<f64>, used: &[usize], columns: Vec<Column>) -> (Self, Rows) {
        let varies = |&j: &usize| columns[j].distinct_values > 1;
        let mut kept: Vec<usize> = (0..columns.len()).filter(varies).collect();
        if kept.is_empty() {
            kept.push(0);
        }
        let mut frame = Self {
            columns,
            kept,
            derived: Vec::new(),
            projection: None,
        };
        let mut rows = frame.standardize(data, used, &frame.kept);
        let size = frame.kept.len();
        if used.len() < 2 * size {
            let table = DMatrix::from_fn(used.len(), size, |row, j| rows.get(row, j));
            if let Some((projection, along)) = Projection::new(table, frame.noise().mean()) {
                rows = Rows::from_fn(used.len(), along.ncols(), |row, j| along[(row, j)]);
                frame.projection = Some(projection);
            }
        } else if size > 1 {
            frame.set_aside_derived(&tamed_gram(&rows));
            if frame.kept.len() < size {
                rows = frame.standardize(data, used, &frame.kept);
            }
        }
        (frame, rows)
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

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    pub fn kept(&self) -> &[usize] {
        &self.kept
    }

    pub fn standardize(&self, data: &DMatrix<f64>, rows: &[usize], columns: &[usize]) -> Rows {
        Rows::from_fn(rows.len(), columns.len(), |row, j| {
            self.columns[columns[j]].standardize(data[(rows[row], columns[j])])
        })
    }

    /// What standardizing these columns adds to a log density.
    pub fn ln_stretch(&self, columns: &[usize]) -> f64 {
        columns.iter().map(|&j| self.columns[j].spread.ln()).sum()
    }

    /// The variance from rounding of each coordinate that is fitted.
    pub fn noise(&self) -> DVector<f64> {
        let noise = DVector::from_fn(self.kept.len(), |j, _| self.columns[self.kept[j]].noise);
        match &self.projection {
            Some(projection) => projection.project_noise(&noise),
            None => noise,
        }
    }

    /// A mean and a covariance, from the fitted coordinates to the standardized kept columns.
    pub fn to_kept(
        &self,
        mean: &DVector<f64>,
        spread: DMatrix<f64>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        match &self.projection {
            Some(projection) => projection.lift(mean, &spread),
            None => (mean.clone(), spread),
        }
    }

    /// The same, to all the table's columns in their own units. Those set aside get their rounding
    /// noise, so that the covariance is positive definite.
    pub fn to_table(
        &self,
        mean: &DVector<f64>,
        spread: DMatrix<f64>,
    ) -> (DVector<f64>, DMatrix<f64>) {
        let (mean, spread) = self.to_kept(mean, spread);
        let size = self.columns.len();
        let (mut offset, mut map) = (DVector::zeros(size), DMatrix::zeros(size, self.kept.len()));
        let mut noise = DVector::from_fn(size, |j, _| self.columns[j].noise);
        for (at, &j) in self.kept.iter().enumerate() {
            (map[(j, at)], noise[j]) = (1.0, 0.0);
        }
        for (j, coefficients) in &self.derived {
            offset[*j] = coefficients[0];
            let slopes = coefficients.rows_range(1..);
            map.view_mut((*j, 0), (1, slopes.len()))
                .tr_copy_from(&slopes);
        }
        let mean = offset + &map * mean;
        let spread = &map * spread * map.transpose() + DMatrix::from_diagonal(&noise);
        let unit = |j: usize| self.columns[j].spread;
        (
            DVector::from_fn(size, |j, _| self.columns[j].centre + unit(j) * mean[j]),
            DMatrix::from_fn(size, size, |i, j| {
                unit(i) * unit(j) * spread[(i.max(j), i.min(j))]
            }),
        )
    }
}
