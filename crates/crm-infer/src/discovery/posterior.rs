//! The posterior of the shape and the discount, on a grid that closes in on it.
//!
//! A row of the grid has a slant s from −1 to 1, and the discount s/(1 + min(s, 0)). So the lowest rows
//! are pools of features that are all equally common. There the shape grows with −d, and a column is
//! the logarithm of shape/(1 − min(d, 0)).

use std::ops::Range;

use crm_math::special::gammaincc;

use super::model::Evidence;
use super::{Model, Tally};
use crate::Error;

/// Cells along each side of a grid.
const SIDE: usize = 32;
/// Cells kept around those that matter, since a narrow ridge can pass between the midpoints.
const MARGIN: usize = 3;
/// A cell this many nats below the best does not matter.
const NEGLIGIBLE: f64 = 12.0;
const LEAST_LN_SHAPE: f64 = -25.0;
/// In units of N. Beyond it Φ is all but straight, as it also is with d near 1.
const GREATEST_SHAPE: f64 = 1000.0;
/// The prior of the slant: power laws, the log series, uneven pools, and even ones. Without a lump at a
/// value, every interval would leave it out. Below 0 the density rises as −2s, which gives the total a
/// mean. The weights lean to pools: a power law soon shows itself, but a small survey cannot rule one out.
const SLANTS: [(Range<f64>, f64); 4] = [
    (0.0..1.0, 0.13),
    (0.0..0.0, 0.03),
    (-1.0..0.0, 0.48),
    (-0.999..-0.999, 0.36),
];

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

impl Cell {
    /// 1 − min(d, 0).
    pub fn stretch(&self) -> f64 {
        1.0 - self.discount.min(0.0)
    }
}

/// What a posterior is conditioned on.
#[derive(Clone, Copy)]
pub struct Data<'a> {
    pub tally: &'a Tally,
    pub model: Model,
    /// Of a count above this, only that much is used.
    pub rare_up_to: Option<u32>,
    /// The log likelihood is divided by this.
    pub dispersion: f64,
}

impl Data<'_> {
    /// The observed and expected numbers of features with each count up to `last`, and then above.
    fn classes(self, cell: &Cell, last: u32) -> Vec<(f64, f64)> {
        let Self { tally, model, .. } = self;
        let features = tally.features() as f64;
        let expected = model.expected_spectrum(tally.observations(), cell.shape, cell.discount);
        let mut classes: Vec<(f64, f64)> = ((1..=last).zip(expected))
            .map(|(count, unit)| {
                (
                    tally.features_with(model, count.into()),
                    unit * features / cell.unit_features,
                )
            })
            .collect();
        let rest = (classes.iter()).fold((features, features), |rest, class| {
            (rest.0 - class.0, rest.1 - class.1)
        });
        classes.push(rest);
        classes
    }

    /// Whether Pearson's test, on the counts up to 4, rejects even the best cell at the 5% level.
    pub fn is_misfit(self, cells: &[Cell]) -> bool {
        let best = cells.iter().max_by(|a, b| a.weight.total_cmp(&b.weight));
        let mut classes = best.map_or_else(Vec::new, |cell| self.classes(cell, 4));
        classes.retain(|&(_, expected)| expected >= 5.0);
        let statistic: f64 = classes
            .iter()
            .map(|(seen, expected)| (seen - expected).powi(2) / expected)
            .sum();
        classes.len() > 3 && gammaincc(0.5 * (classes.len() - 2) as f64, 0.5 * statistic) < 0.05
    }
}

pub fn cells(data: Data) -> Result<Vec<Cell>, Error> {
    let mut cells = Vec::new();
    for (slants, chance) in SLANTS {
        // An empty range has no width to share its chance over.
        let density = if slants.is_empty() {
            chance
        } else {
            chance / (slants.end - slants.start)
        };
        cells.extend(zoom(data, slants)?.into_iter().map(|cell| Cell {
            weight: cell.weight + density.ln(),
            ..cell
        }));
    }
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
fn zoom(data: Data, mut slants: Range<f64>) -> Result<Vec<Cell>, Error> {
    let mut ln_shapes = LEAST_LN_SHAPE..(GREATEST_SHAPE * data.tally.observations() as f64).ln();
    loop {
        let cells = grid(data, &ln_shapes, &slants)?;
        let floor = greatest(&cells) - NEGLIGIBLE;
        let matter = || (0..cells.len()).filter(|&at| cells[at].weight > floor);
        let shapes_shrank = narrow(&mut ln_shapes, matter().map(|at| at % SIDE));
        let slants_shrank = narrow(&mut slants, matter().map(|at| at / SIDE));
        if !(shapes_shrank || slants_shrank) {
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

/// Rows of equal discount. An empty range of slants stands for the one value at its start.
fn grid(data: Data, ln_shapes: &Range<f64>, slants: &Range<f64>) -> Result<Vec<Cell>, Error> {
    let Data { tally, model, .. } = data;
    let evidence = Evidence::new(tally, model);
    let step = |range: &Range<f64>| (range.end - range.start) / SIDE as f64;
    let midpoint = |range: &Range<f64>, at: usize| range.start + step(range) * (at as f64 + 0.5);
    let (rows, height) = match slants.is_empty() {
        true => (1, 1.0),
        false => (SIDE, step(slants)),
    };
    let ln_area = (height * step(ln_shapes)).ln();
    let ln_n = (tally.observations() as f64).ln();
    let columns: [(f64, f64, f64); SIDE] = std::array::from_fn(|at| {
        let ln_shape = midpoint(ln_shapes, at);
        // A logistic prior, nearly flat from a shape of 0.1 to one of 10 N.
        let ln_prior = -2.0 * ((ln_shape - 0.5 * ln_n) / (3.0 + 0.5 * ln_n)).cosh().ln();
        (
            ln_shape.exp(),
            ln_area + ln_prior,
            evidence.of_shape(ln_shape.exp()),
        )
    });
    let mut cells = Vec::with_capacity(rows * SIDE);
    for slant in (0..rows).map(|at| midpoint(slants, at)) {
        let stretch = (1.0 + slant.min(0.0)).recip();
        let discount = slant * stretch;
        let ln_ramp = if slant < 0.0 && rows > 1 {
            (-2.0 * slant).ln()
        } else {
            0.0
        };
        let of_row = evidence.of_discount(discount);
        for (shape, ln_prior, of_column) in columns {
            let shape = shape * stretch;
            let unit_features = model
                .process(1.0, shape, discount)?
                .features(tally.observations())?;
            let mut cell = Cell {
                shape,
                discount,
                unit_features,
                weight: ln_prior + ln_ramp,
            };
            let ln_likelihood = match data.rare_up_to {
                Some(last) => (data.classes(&cell, last).iter())
                    .map(|(seen, expected)| seen * expected.max(1e-300).ln())
                    .sum(),
                None => {
                    let of_mass = -(tally.features() as f64) * unit_features.ln();
                    let of_column = if slant < 0.0 {
                        evidence.of_shape(shape)
                    } else {
                        of_column
                    };
                    of_row + of_column + evidence.of_both(shape, discount) + of_mass
                }
            };
            cell.weight += ln_likelihood / data.dispersion;
            cells.push(cell);
        }
    }
    Ok(cells)
}
