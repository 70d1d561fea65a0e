//! The inverse Cholesky factor of a covariance matrix.

use nalgebra::{Cholesky, DMatrix};

/// The relative error allowed for in a sum of squares. Adding it to the diagonal keeps a matrix
/// positive definite when one direction is 10¹⁶ times as wide as another.
pub const ROUNDING: f64 = 1e-13;
/// A larger matrix is halved, so that most of the work is in fast matrix products.
const LARGEST_WHOLE: usize = 28;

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
        let matrix = [1.0, 1e3, 1e6].into_iter().find_map(|margin| {
            let mut padded = covariance.clone();
            (0..size).for_each(|j| padded[(j, j)] *= 1.0 + margin * ROUNDING);
            inverse_factor(padded)
        });
        let matrix = matrix.unwrap_or_else(|| DMatrix::repeat(size, size, f64::NAN));
        Self {
            ln_determinant: (0..size).map(|j| -2.0 * matrix[(j, j)].ln()).sum(),
            matrix,
        }
    }

    /// Ψ⁻¹.
    pub fn precision(&self) -> DMatrix<f64> {
        self.matrix.transpose() * &self.matrix
    }
}

fn inverse_factor(matrix: DMatrix<f64>) -> Option<DMatrix<f64>> {
    let size = matrix.nrows();
    let mut inverse = DMatrix::zeros(size, size);
    if size == 0 {
        return Some(inverse);
    }
    if size <= LARGEST_WHOLE {
        let factor = Cholesky::new(matrix)?.unpack_dirty();
        // Column j of the inverse starts at row j, which saves two thirds of a full solve.
        for (j, column) in inverse.as_mut_slice().chunks_exact_mut(size).enumerate() {
            column[j] = 1.0;
            for (i, known) in factor.as_slice().chunks_exact(size).enumerate().skip(j) {
                let solved = column[i] / known[i];
                column[i] = solved;
                (column[i + 1..].iter_mut().zip(&known[i + 1..]))
                    .for_each(|(x, l)| *x -= solved * l);
            }
        }
        return Some(inverse);
    }
    let half = size / 2;
    let first = inverse_factor(matrix.view_range(..half, ..half).into_owned())?;
    let coupling = matrix.view_range(half.., ..half) * first.transpose();
    let mut rest = matrix.view_range(half.., half..).into_owned();
    rest.gemm(-1.0, &coupling, &coupling.transpose(), 1.0);
    let second = inverse_factor(rest)?;
    (inverse.view_range_mut(half.., ..half)).gemm(-1.0, &second, &(coupling * &first), 0.0);
    inverse.view_range_mut(..half, ..half).copy_from(&first);
    inverse.view_range_mut(half.., half..).copy_from(&second);
    Some(inverse)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_whitens_whole_and_halved_matrices() {
        for size in [1, 5, 61] {
            let root = DMatrix::from_fn(size, 2 * size, |i, j| {
                ((i * i + 3 * i * j + j * j * j) as f64).cos()
            });
            let covariance = &root * root.transpose();
            let Whitening {
                matrix,
                ln_determinant,
            } = Whitening::of(&covariance.lower_triangle());
            assert!((&matrix * &covariance * matrix.transpose()).is_identity(1e-9));
            assert!(
                matrix == matrix.lower_triangle()
                    && (ln_determinant - covariance.determinant().ln()).abs() < 1e-9
            );
        }
    }
}
