//! A table that fills itself in where it is read.

use std::cell::OnceCell;

use crate::quadrature::panel::{self, Values};

const FIRST_WIDTH: f64 = 4.0;
const CELLS_A_SIDE: usize = 64;
const MAX_DEPTH: u32 = 10;

/// A smooth function on the whole line, interpolated to an absolute tolerance.
///
/// Cells double in width away from a centre, and are fitted and split on first use. They are fixed
/// in advance, so a value never depends on what was read before. Where no polynomial fits, the
/// function itself is called.
///
/// ```
/// let table = crm_math::tables::LazyTable::new(f64::atan, 0.0, 1e-12);
/// assert!((table.value(2.5) - 2.5f64.atan()).abs() < 1e-12);
/// ```
pub struct LazyTable<'a> {
    function: Box<dyn Fn(f64) -> f64 + 'a>,
    centre: f64,
    tolerance: f64,
    sides: [[OnceCell<Cell>; CELLS_A_SIDE]; 2],
}

enum Cell {
    Fitted(Box<Values>),
    Split(Box<[OnceCell<Cell>; 2]>),
    Unfit,
}

impl<'a> LazyTable<'a> {
    /// A table of `function`, which bends most near `centre`.
    pub fn new(function: impl Fn(f64) -> f64 + 'a, centre: f64, tolerance: f64) -> Self {
        let sides = std::array::from_fn(|_| std::array::from_fn(|_| OnceCell::new()));
        Self {
            function: Box::new(function),
            centre,
            tolerance,
            sides,
        }
    }

    /// The function at `x`.
    pub fn value(&self, x: f64) -> f64 {
        let offset = (x - self.centre) / FIRST_WIDTH;
        if !(offset.abs() < 1e18) {
            return (self.function)(x);
        }
        let index = (offset.abs() as u64 + 1).ilog2();
        let edge = |power: u32| {
            self.centre + (((1u64 << power) - 1) as f64 * FIRST_WIDTH).copysign(offset)
        };
        let (mut from, mut to) = (edge(index), edge(index + 1));
        let mut cell = &self.sides[usize::from(offset.is_sign_positive())][index as usize];
        let mut depth = 0;
        loop {
            let t = 2.0 * (x - from) / (to - from) - 1.0;
            match cell.get_or_init(|| self.fit(from, to, depth)) {
                Cell::Fitted(polynomial) => return panel::evaluate(polynomial, t),
                Cell::Unfit => return (self.function)(x),
                Cell::Split(halves) => {
                    let middle = 0.5 * (from + to);
                    *(if t < 0.0 { &mut to } else { &mut from }) = middle;
                    cell = &halves[usize::from(t >= 0.0)];
                    depth += 1;
                }
            }
        }
    }

    fn fit(&self, from: f64, to: f64, depth: u32) -> Cell {
        let values = panel::nodes(from, to).map(&self.function);
        let misfit = panel::misfit(&values);
        if misfit.is_finite()
            && misfit
                <= self.tolerance + 1e-14 * panel::mean(&values).abs() + f64::EPSILON * to.abs()
        {
            Cell::Fitted(Box::new(panel::interpolate(&values)))
        } else if misfit.is_finite() && depth < MAX_DEPTH {
            Cell::Split(Box::default())
        } else {
            Cell::Unfit
        }
    }
}

impl std::fmt::Debug for LazyTable<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "LazyTable around {}", self.centre)
    }
}
