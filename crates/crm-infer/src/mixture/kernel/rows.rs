//! The data, laid out so that one vector instruction serves many rows.

use std::ops::Range;

use fearless_simd::{f64x8, prelude::*};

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

/// A row with missing numbers.
#[derive(Clone, Debug)]
pub(super) struct Incomplete {
    pub lane: usize,
    pub values: Box<[f64]>,
    pub missing: Box<[usize]>,
}

/// Rows in tiles. A tile has one [`Lanes`] for each column of numbers, and the last tile is padded
/// with rows of no weight.
#[derive(Clone, Debug)]
pub struct Rows {
    lanes: Vec<Lanes>,
    columns: usize,
    len: usize,
    /// For each tile: the roots of the rows' weights, and its rows with a NaN.
    roots: Vec<Lanes>,
    incomplete: Vec<Vec<Incomplete>>,
    /// For each row and each column of categories, the slot of its value. Slot 0 is a missing one.
    slots: Vec<u32>,
    categorical: usize,
}

impl Rows {
    /// `len` rows of weight 1, from `value(row, column)`.
    pub fn from_fn(len: usize, columns: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        let mut lanes = Vec::with_capacity(len.div_ceil(TILE) * columns);
        let mut incomplete = Vec::new();
        for first in (0..len).step_by(TILE) {
            lanes.extend((0..columns).map(|column| tile_of(first..len, |row| value(row, column))));
            let tile = &lanes[lanes.len() - columns..];
            let has_gap = |lanes: &Lanes| lanes.0.iter().fold(false, |any, x| any | x.is_nan());
            let with_gap = |lane: usize| {
                let values: Box<[f64]> = tile.iter().map(|column| column.0[lane]).collect();
                let missing: Box<[usize]> = (0..columns).filter(|&j| values[j].is_nan()).collect();
                (!missing.is_empty()).then_some(Incomplete {
                    lane,
                    values,
                    missing,
                })
            };
            let suspects = if tile.iter().any(has_gap) { TILE } else { 0 };
            incomplete.push((0..suspects).filter_map(with_gap).collect());
        }
        let rows = Self {
            lanes,
            columns,
            len,
            roots: Vec::new(),
            incomplete,
            slots: Vec::new(),
            categorical: 0,
        };
        rows.with_roots(|_| 1.0)
    }

    pub fn with_weights(self, weight: impl Fn(usize) -> f64) -> Self {
        self.with_roots(|row| weight(row).sqrt())
    }

    fn with_roots(self, root: impl Fn(usize) -> f64) -> Self {
        let firsts = (0..self.len).step_by(TILE);
        let roots = firsts
            .map(|first| tile_of(first..self.len, &root))
            .collect();
        Self { roots, ..self }
    }

    /// With `categorical` columns of categories, from `slot(row, column)`.
    pub fn with_categories(self, categorical: usize, slot: impl Fn(usize, usize) -> u32) -> Self {
        let cells = 0..self.len * categorical;
        let slots = cells
            .map(|at| slot(at / categorical, at % categorical))
            .collect();
        Self {
            slots,
            categorical,
            ..self
        }
    }

    /// The same rows with other numbers, from `value(row, column)`.
    pub fn with_numbers(&self, columns: usize, value: impl Fn(usize, usize) -> f64) -> Self {
        Self {
            roots: self.roots.clone(),
            slots: self.slots.clone(),
            categorical: self.categorical,
            ..Self::from_fn(self.len, columns, value)
        }
    }

    pub fn select(&self, rows: &[usize]) -> Self {
        Self::from_fn(rows.len(), self.columns, |row, column| {
            self.get(rows[row], column)
        })
        .with_roots(|row| self.root(rows[row]))
        .with_categories(self.categorical, |row, column| {
            self.slots(rows[row])[column]
        })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// Of numbers.
    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn get(&self, row: usize, column: usize) -> f64 {
        self.lanes[row / TILE * self.columns + column].0[row % TILE]
    }

    #[inline(always)]
    pub fn slots(&self, row: usize) -> &[u32] {
        &self.slots[row * self.categorical..][..self.categorical]
    }

    pub fn weight(&self, row: usize) -> f64 {
        self.root(row).powi(2)
    }

    fn root(&self, row: usize) -> f64 {
        self.roots[row / TILE].0[row % TILE]
    }

    pub fn tiles(&self) -> usize {
        self.len.div_ceil(TILE)
    }

    /// The rows of a tile, padding aside.
    #[inline(always)]
    pub fn rows_in(&self, tile: usize) -> Range<usize> {
        tile * TILE..self.len.min((tile + 1) * TILE)
    }

    #[inline(always)]
    pub(super) fn tile(&self, tile: usize) -> &[Lanes] {
        &self.lanes[tile * self.columns..][..self.columns]
    }

    #[inline(always)]
    pub(super) fn roots(&self, tile: usize) -> &Lanes {
        &self.roots[tile]
    }

    #[inline(always)]
    pub(super) fn incomplete(&self, tile: usize) -> &[Incomplete] {
        &self.incomplete[tile]
    }
}

/// The values at the first of `rows`, and then zeros.
fn tile_of(rows: Range<usize>, value: impl Fn(usize) -> f64) -> Lanes {
    let mut lanes = Lanes::default();
    for (cell, row) in lanes.0.iter_mut().zip(rows) {
        *cell = value(row);
    }
    lanes
}
