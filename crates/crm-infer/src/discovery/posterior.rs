//! The posterior of the shape and the discount, on a grid that closes in on it.

use std::ops::Range;

use super::model::Evidence;
use super::{Model, Tally};
use crate::Error;

/// Cells along each side of a grid.
const SIDE: usize = 48;
/// Cells kept around those that matter, since a narrow ridge can pass between the midpoints.
const MARGIN: usize = 4;
/// A cell this many nats below the best does not matter.
const NEGLIGIBLE: f64 = 14.0;
const LN_SHAPES: Range<f64> = -25.0..55.0;
/// Without a lump of prior at d = 0, every interval for d would leave that value out.
const CHANCE_OF_NO_DISCOUNT: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
pub struct Cell {
    /// α + d or λ.
    pub shape: f64,
    pub discount: f64,
    /// Φ(N) at unit mass.
    pub unit_features: f64,
    /// The posterior probability; its logarithm, up to a constant, until [`cells`] returns.
    pub weight: f64,
}

pub fn cells(tally: &Tally, model: Model) -> Result<Vec<Cell>, Error> {
    let mut cells = zoom(tally, model, 0.0..1.0)?;
    cells.extend(zoom(tally, model, 0.0..0.0)?);
    let best = greatest(&cells);
    cells.retain(|cell| cell.weight > best - NEGLIGIBLE);
    let total: f64 = cells.iter().map(|cell| (cell.weight - best).exp()).sum();
    for cell in &mut cells {
        cell.weight = (cell.weight - best).exp() / total;
    }
    Ok(cells)
}

fn greatest(cells: &[Cell]) -> f64 {
    cells
        .iter()
        .map(|cell| cell.weight)
        .fold(f64::NEG_INFINITY, f64::max)
}

/// Narrows the grid until the cells that matter fill most of it.
fn zoom(tally: &Tally, model: Model, mut discounts: Range<f64>) -> Result<Vec<Cell>, Error> {
    let mut ln_shapes = LN_SHAPES;
    loop {
        let cells = grid(tally, model, &ln_shapes, &discounts)?;
        let floor = greatest(&cells) - NEGLIGIBLE;
        let matter = || (0..cells.len()).filter(|&at| cells[at].weight > floor);
        let shapes_shrank = narrow(&mut ln_shapes, matter().map(|at| at % SIDE));
        let discounts_shrank = narrow(&mut discounts, matter().map(|at| at / SIDE));
        if !(shapes_shrank || discounts_shrank) {
            return Ok(cells);
        }
    }
}

/// Cuts `range` down to the cells around `wanted`, and says whether that was worth another grid.
fn narrow(range: &mut Range<f64>, wanted: impl Iterator<Item = usize>) -> bool {
    let (first, last) = wanted.fold((SIDE, 0), |(first, last), at| (at.min(first), at.max(last)));
    let (first, end) = (first.saturating_sub(MARGIN), SIDE.min(last + 1 + MARGIN));
    let step = (range.end - range.start) / SIDE as f64;
    if first >= end || step < 1e-9 {
        return false;
    }
    *range = range.start + step * first as f64..range.start + step * end as f64;
    4 * (end - first) < 3 * SIDE
}

/// Rows of equal discount. An empty range of discounts stands for the one value 0.
fn grid(
    tally: &Tally,
    model: Model,
    ln_shapes: &Range<f64>,
    discounts: &Range<f64>,
) -> Result<Vec<Cell>, Error> {
    let evidence = Evidence::new(tally, model);
    let step = |range: &Range<f64>| (range.end - range.start) / SIDE as f64;
    let midpoint = |range: &Range<f64>, at: usize| range.start + step(range) * (at as f64 + 0.5);
    let (rows, prior_of_row) = match discounts.is_empty() {
        true => (1, CHANCE_OF_NO_DISCOUNT),
        false => (SIDE, (1.0 - CHANCE_OF_NO_DISCOUNT) * step(discounts)),
    };
    let ln_area = (prior_of_row * step(ln_shapes)).ln();
    let ln_n = (tally.observations() as f64).ln();
    let columns: [(f64, f64); SIDE] = std::array::from_fn(|at| {
        let ln_shape = midpoint(ln_shapes, at);
        // A logistic prior, nearly flat from a shape of 0.1 to one of 10 N.
        let ln_prior = -2.0 * ((ln_shape - 0.5 * ln_n) / (3.0 + 0.5 * ln_n)).cosh().ln();
        (ln_shape.exp(), ln_prior + evidence.of_shape(ln_shape.exp()))
    });
    let mut cells = Vec::with_capacity(rows * SIDE);
    for discount in (0..rows).map(|at| midpoint(discounts, at)) {
        let of_row = ln_area + evidence.of_discount(discount);
        for (shape, of_column) in columns {
            let unit_features = model
                .process(1.0, shape, discount)?
                .features(tally.observations())?;
            let of_mass = -(tally.features() as f64) * unit_features.ln();
            let weight = of_row + of_column + evidence.of_both(shape, discount) + of_mass;
            cells.push(Cell {
                shape,
                discount,
                unit_features,
                weight,
            });
        }
    }
    Ok(cells)
}
