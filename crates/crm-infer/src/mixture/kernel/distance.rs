//! Squared Mahalanobis distances, a tile of rows at a time.

use std::sync::OnceLock;

use fearless_simd::{f64x8, prelude::*};
use nalgebra::{DMatrix, DVector};

use super::rows::{Lanes, PARTS};

/// The function x ↦ |W (x − centre)|², for a lower triangular W.
#[derive(Clone, Debug)]
pub struct Distance {
    /// Row after row: that entry of −W·centre, then the row of W up to the diagonal.
    packed: Vec<f64>,
    centre: DVector<f64>,
    /// WᵀW, which only missing values need.
    precision: OnceLock<DMatrix<f64>>,
}

impl Distance {
    /// The distance from `centre` with W = √`factor` · `whitening`.
    pub fn new(centre: &DVector<f64>, whitening: &DMatrix<f64>, factor: f64) -> Self {
        let (size, scale) = (centre.len(), factor.sqrt());
        let mut packed = Vec::with_capacity(size * (size + 3) / 2);
        for (i, offset) in (whitening * centre).iter().enumerate() {
            packed.push(-scale * offset);
            packed.extend((0..=i).map(|j| scale * whitening[(i, j)]));
        }
        Self {
            packed,
            centre: centre.clone(),
            precision: OnceLock::new(),
        }
    }

    pub fn centre(&self) -> &DVector<f64> {
        &self.centre
    }

    pub(super) fn precision(&self) -> &DMatrix<f64> {
        self.precision.get_or_init(|| {
            let size = self.centre.len();
            let entry = |j, i| {
                if j > i {
                    0.0
                } else {
                    self.packed[i * (i + 3) / 2 + 1 + j]
                }
            };
            let transposed = DMatrix::from_fn(size, size, entry);
            &transposed * transposed.transpose()
        })
    }

    #[inline(always)]
    pub(super) fn squared<S: Simd>(&self, simd: S, tile: &[Lanes]) -> Lanes {
        let mut total = Lanes::default();
        let mut rest = self.packed.as_slice();
        for i in 0..tile.len() {
            let row;
            (row, rest) = rest.split_at(i + 2);
            let mut whitened = [f64x8::splat(simd, row[0]); PARTS];
            for (&entry, column) in row[1..].iter().zip(tile) {
                for (part, sum) in whitened.iter_mut().enumerate() {
                    *sum = column.get(simd, part).mul_add(entry, *sum);
                }
            }
            for (part, value) in whitened.into_iter().enumerate() {
                total.set(part, value.mul_add(value, total.get(simd, part)));
            }
        }
        total
    }
}
