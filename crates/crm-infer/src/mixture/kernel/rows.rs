//! The data, laid out so that one vector instruction serves many rows.

use fearless_simd::{f64x8, prelude::*};
use nalgebra::DVector;

/// Rows in a tile: enough vectors to hide the latency of a multiply-add.
pub const TILE: usize = 32;
/// Vectors of eight in a tile.
pub const PARTS: usize = TILE / 8;

/// One number for each row of a tile.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub struct Lanes(pub [f64; TILE]);

impl Lanes {
    #[inline(always)]
    pub(super) fn get<S: Simd>(&self, simd: S, part: usize) -> f64x8<S> {
        f64x8::from_slice(simd, &self.0[8 * part..][..8])
    }

    #[inline(always)]
    pub(super) fn set<S: Simd>(&mut self, part: usize, values: f64x8<S>) {
        values.store_slice(&mut self.0[8 * part..][..8]);
    }
}

/// Rows in tiles. A tile has one [`Lanes`] for each column, and the last is padded with zeros.
#[derive(Clone, Debug)]
pub struct Rows {
    lanes: Vec<Lanes>,
    columns: usize,
    len: usize,
}

impl Rows {
    /// `len` rows of at least one column, from `value(row, column)`.
    pub fn from_fn(len: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut lanes = vec![Lanes::default(); len.div_ceil(TILE) * columns];
        for (first, tile) in (0..).step_by(TILE).zip(lanes.chunks_exact_mut(columns)) {
            for (column, lanes) in tile.iter_mut().enumerate() {
                for (cell, row) in lanes.0.iter_mut().zip(first..len) {
                    *cell = value(row, column);
                }
            }
        }
        Self {
            lanes,
            columns,
            len,
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self::from_fn(rows.len(), self.columns, |row, column| {
            self.get(rows[row], column)
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn row(&self, row: usize) -> DVector<f64> {
        DVector::from_fn(self.columns, |column, _| self.get(row, column))
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.lanes[row / TILE * self.columns + column].0[row % TILE]
    }

    pub(super) fn tiles(&self) -> usize {
        self.len.div_ceil(TILE)
    }

    #[inline(always)]
    pub(super) fn tile(&self, tile: usize) -> &[Lanes] {
        &self.lanes[tile * self.columns..][..self.columns]
    }

    /// How many of a tile's rows are not padding.
    #[inline(always)]
    pub(super) fn rows_in(&self, tile: usize) -> usize {
        TILE.min(self.len - tile * TILE)
    }
}
