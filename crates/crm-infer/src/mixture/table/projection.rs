//! Principal axes, for tables with too few rows to tell a full covariance matrix.

use nalgebra::{DMatrix, DVector};
use rand::{RngExt, SeedableRng, rngs::StdRng};

const ROWS_AN_AXIS: usize = 5;
const MOST_AXES: usize = 40;
/// Rounds of subspace iteration. Axes that stand out from the noise settle in far fewer.
const ROUNDS: usize = 8;

/// Clusters differ along the axes. Across them, all have the same spherical spread.
#[derive(Clone, Debug)]
pub struct Projection {
    mean: DVector<f64>,
    /// Orthonormal columns.
    axes: DMatrix<f64>,
    variance_across: f64,
}

impl Projection {
    /// The projection of `table` and the rows' coordinates, unless it is narrow enough already.
    pub fn new(mut table: DMatrix<f64>, least_variance: f64) -> Option<(Self, DMatrix<f64>)> {
        let (rows, columns) = table.shape();
        let count = (rows / ROWS_AN_AXIS).clamp(2, MOST_AXES).min(rows);
        if columns <= count {
            return None;
        }
        let mean = table.row_mean_tr();
        for (mut column, mean) in table.column_iter_mut().zip(&mean) {
            column.add_scalar_mut(-mean);
        }
        let (transposed, mut rng) = (table.transpose(), StdRng::seed_from_u64(0));
        // Starting among the rows makes the result the same whichever way a column is signed.
        let mut coordinates = DMatrix::from_fn(rows, count, |_, _| rng.random_range(-1.0..1.0));
        let mut axes = DMatrix::zeros(0, 0);
        for _ in 0..ROUNDS {
            // Without the division, one wild value would overflow.
            let size = f64::max(coordinates.amax(), 1.0);
            axes = (&transposed * (coordinates / size)).qr().q();
            coordinates = &table * &axes;
        }
        let across = |count: usize| {
            let along = coordinates.columns(0, count) * axes.columns(0, count).transpose();
            let cells = rows.saturating_sub(count + 1).max(1) * (columns - count);
            ((&table - along).norm_squared() / cells as f64).max(least_variance)
        };
        // Noise alone gives sums of squares up to this edge (Marchenko and Pastur 1967).
        let edge = across(count) * ((rows as f64).sqrt() + (columns as f64).sqrt()).powi(2);
        let count = (coordinates.column_iter().skip(1))
            .take_while(|along| along.norm_squared() > edge)
            .count()
            + 1;
        let projection = Self {
            mean,
            axes: axes.columns(0, count).into(),
            variance_across: across(count),
        };
        Some((projection, coordinates.columns(0, count).into()))
    }

    /// The variance along each axis that independent noise in the columns gives.
    pub fn project_noise(&self, noise: &DVector<f64>) -> DVector<f64> {
        self.axes.map(|entry| entry * entry).tr_mul(noise)
    }

    pub fn lift(&self, mean: &DVector<f64>, spread: &DMatrix<f64>) -> (DVector<f64>, DMatrix<f64>) {
        let across = |size| DMatrix::from_diagonal_element(size, size, self.variance_across);
        let along = &self.axes * (spread - across(mean.len())) * self.axes.transpose();
        (
            &self.mean + &self.axes * mean,
            along + across(self.mean.len()),
        )
    }
}
