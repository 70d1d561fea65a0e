//! Weighted sums of products of columns.
//!
//! A row x of weight r enters as √r · (1, x − centre). The sums of products of those vectors hold
//! the count, the sum and the scatter at once.

use fearless_simd::{Level, dispatch, prelude::*};
use nalgebra::DMatrix;

use super::rows::{Lanes, PARTS, Rows, TILE};

/// Tiles that are summed together, so that the sums across lanes are a small part of the work.
pub const BLOCK: usize = 16;
/// Products are summed for squares of this many columns, which just fit in sixteen registers.
const SIDE: usize = 3;

/// Collects the rows of up to [`BLOCK`] tiles that have weight.
pub struct Collector {
    /// Weighted and centred rows, in tiles of `width` columns.
    ready: Vec<Lanes>,
    ready_tiles: usize,
    width: usize,
    /// Rows picked out of sparse tiles, with the roots of their weights.
    picked: Vec<Lanes>,
    picked_roots: Lanes,
    picked_rows: usize,
}

impl Collector {
    pub fn new(rows: &Rows) -> Self {
        let width = (rows.columns() + 1).next_multiple_of(SIDE);
        Self {
            ready: vec![Lanes::default(); width * BLOCK.min(rows.tiles())],
            ready_tiles: 0,
            width,
            picked: vec![Lanes::default(); rows.columns()],
            picked_roots: Lanes::default(),
            picked_rows: 0,
        }
    }

    /// Takes a tile's rows. `weighty` has a bit for each root of a weight that may be above 0.
    #[inline(always)]
    pub fn add<S: Simd>(
        &mut self,
        simd: S,
        tile: &[Lanes],
        roots: &Lanes,
        mut weighty: u32,
        centre: &[f64],
    ) {
        // The more columns, the more it pays to pick out the rows that have weight.
        if weighty.count_ones() as usize >= (6 + tile.len()).min(TILE - 4) {
            let target = &mut self.ready[self.ready_tiles * self.width..];
            weigh(simd, tile, roots, centre, target);
            self.ready_tiles += 1;
            return;
        }
        while weighty != 0 {
            let (from, to) = (weighty.trailing_zeros() as usize, self.picked_rows % TILE);
            weighty &= weighty - 1;
            self.picked_roots.0[to] = roots.0[from];
            for (picked, column) in self.picked.iter_mut().zip(tile) {
                picked.0[to] = column.0[from];
            }
            self.picked_rows += 1;
            if self.picked_rows == TILE {
                self.flush_picked(simd, centre);
            }
        }
    }

    #[inline(always)]
    fn flush_picked<S: Simd>(&mut self, simd: S, centre: &[f64]) {
        let target = &mut self.ready[self.ready_tiles * self.width..];
        weigh(simd, &self.picked, &self.picked_roots, centre, target);
        self.ready_tiles += 1;
        (self.picked_roots, self.picked_rows) = (Lanes::default(), 0);
    }

    /// Adds the products of the rows taken to the lower triangle of `gram`, and forgets the rows.
    #[inline(always)]
    pub fn drain_into<S: Simd>(&mut self, simd: S, centre: &[f64], gram: &mut DMatrix<f64>) {
        if self.picked_rows > 0 {
            self.flush_picked(simd, centre);
        }
        let tiles = &self.ready[..std::mem::take(&mut self.ready_tiles) * self.width];
        if tiles.is_empty() {
            return;
        }
        for top in (0..self.width).step_by(SIDE) {
            for left in (0..top).step_by(SIDE) {
                add_square::<S, false>(simd, tiles, self.width, (top, left), gram);
            }
            add_square::<S, true>(simd, tiles, self.width, (top, top), gram);
        }
    }
}

#[inline(always)]
fn weigh<S: Simd>(simd: S, tile: &[Lanes], roots: &Lanes, centre: &[f64], target: &mut [Lanes]) {
    target[0] = *roots;
    for ((target, column), &centre) in target[1..].iter_mut().zip(tile).zip(centre) {
        for part in 0..PARTS {
            let weighted = (column.get(simd, part) - centre) * roots.get(simd, part);
            target.set(part, weighted);
        }
    }
}

#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "i and j index three arrays")]
fn add_square<S: Simd, const DIAGONAL: bool>(
    simd: S,
    tiles: &[Lanes],
    width: usize,
    (top, left): (usize, usize),
    gram: &mut DMatrix<f64>,
) {
    let mut sums = [[S::f64s::splat(simd, 0.0); SIDE]; SIDE];
    let lanes = S::f64s::LEN;
    for tile in tiles.chunks_exact(width) {
        let (down, across) = (&tile[top..][..SIDE], &tile[left..][..SIDE]);
        for at in 0..TILE / lanes {
            for i in 0..SIDE {
                let a = S::f64s::from_slice(simd, &down[i].0[at * lanes..][..lanes]);
                for j in 0..if DIAGONAL { i + 1 } else { SIDE } {
                    let b = S::f64s::from_slice(simd, &across[j].0[at * lanes..][..lanes]);
                    sums[i][j] = a.mul_add(b, sums[i][j]);
                }
            }
        }
    }
    for i in 0..SIDE {
        for j in 0..if DIAGONAL { i + 1 } else { SIDE } {
            if let Some(entry) = gram.get_mut((top + i, left + j)) {
                *entry += sums[i][j].reduce_sum();
            }
        }
    }
}

/// Σ u uᵀ, where u is (1, x) scaled to length 1. It has the linear relations of the columns, and
/// no wild row can swamp it.
pub fn tamed_gram(rows: &Rows) -> DMatrix<f64> {
    let origin = vec![0.0; rows.columns()];
    let mut gram = DMatrix::zeros(origin.len() + 1, origin.len() + 1);
    let mut collector = Collector::new(rows);
    for first in (0..rows.tiles()).step_by(BLOCK) {
        dispatch!(Level::new(), simd => {
            for index in first..rows.tiles().min(first + BLOCK) {
                let (tile, mut roots) = (rows.tile(index), Lanes::default());
                for (lane, root) in roots.0[..rows.rows_in(index).len()].iter_mut().enumerate() {
                    let squares: f64 = tile.iter().map(|column| column.0[lane].powi(2)).sum();
                    *root = (1.0 + squares).sqrt().recip();
                }
                collector.add(simd, tile, &roots, u32::MAX, &origin);
            }
            collector.drain_into(simd, &origin, &mut gram);
        });
    }
    gram.fill_upper_triangle_with_lower_triangle();
    gram
}
