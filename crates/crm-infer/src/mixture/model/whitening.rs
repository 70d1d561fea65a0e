//! The inverse Cholesky factor of a covariance matrix.

use nalgebra::{Cholesky, DMatrix};

/// The relative error allowed for in a sum of squares. Adding it to the diagonal keeps a matrix
/// positive definite when one direction is 10¹⁶ times as wide as another.
pub const ROUNDING: f64 = 1e-13;

/// A lower triangular W with Wᵀ W = Ψ⁻¹.
#[derive(Clone, Debug)]
pub struct Whitening {
    pub matrix: DMatrix<f64>,
    /// ln |Ψ|.
    pub ln_determinant: f64,
}

impl Whitening {
    /// Reads the lower triangle of Ψ. A matrix that is far from positive definite gives NaN.
    pub fn of(covariance: &DMatrix<f64>) -> Self {
        let size = covariance.nrows();
        let factor = [1.0, 1e3, 1e6].into_iter().find_map(|margin| {
            let mut padded = covariance.clone();
            padded.set_diagonal(&(covariance.diagonal() * (1.0 + margin * ROUNDING)));
            Cholesky::new(padded).map(Cholesky::unpack_dirty)
        });
        let factor = factor.unwrap_or_else(|| DMatrix::repeat(size, size, f64::NAN));
        let mut matrix = DMatrix::identity(size, size);
        // Column j of the inverse starts at row j, which saves two thirds of a full solve.
        for j in 0..size {
            let corner = factor.view_range(j.., j..);
            corner.solve_lower_triangular_unchecked_mut(&mut matrix.view_range_mut(j.., j));
        }
        Self {
            matrix,
            ln_determinant: (0..size).map(|j| 2.0 * factor[(j, j)].ln()).sum(),
        }
    }

    /// Ψ⁻¹.
    pub fn precision(&self) -> DMatrix<f64> {
        self.matrix.transpose() * &self.matrix
    }
}
