//! The inverse of a rising function, as polynomials in its value.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f64x4, prelude::*};

use crate::NumericError;
use crate::quadrature::panel::evaluate;

const ORDER: usize = 12;
const MAX_STEPS: usize = 50_000;

/// How wrong an [`InverseTable`] may be. The three allowances add up.
#[derive(Clone, Copy, Debug)]
pub struct Accuracy {
    /// In the argument z, times max(1, |z|).
    pub argument: f64,
    /// In the value u.
    pub absolute: f64,
    /// In the value u, times |u|.
    pub relative: f64,
}

/// z as a function of u = f(z). Building it solves no equations: it interpolates the pairs (u, z)
/// the other way round, as in Derflinger, Hörmann and Leydold (2010).
///
/// ```
/// use crm_math::tables::{Accuracy, InverseTable};
///
/// let accuracy = Accuracy { argument: 1e-13, absolute: 0.0, relative: 0.0 };
/// let ln = InverseTable::new(f64::exp, -5.0, 5.0, accuracy)?;
/// assert!((ln.value(7.0) - 7f64.ln()).abs() < 1e-12);
/// # Ok::<(), crm_math::NumericError>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseTable {
    pieces: Vec<Piece>,
    /// Where each piece ends; the last is +∞.
    ends: Vec<f64>,
    /// For equal cells of u, the first piece that reaches each.
    guide: Vec<u32>,
    cells_per_unit: f64,
    range: (f64, f64),
}

#[derive(Clone, Debug)]
struct Piece {
    middle: f64,
    stretch: f64,
    coefficients: [f64; ORDER],
}

impl Piece {
    /// The polynomial through the points (u, z).
    fn through(us: &[f64; ORDER], zs: &[f64; ORDER]) -> Self {
        let (middle, stretch) = (0.5 * (us[0] + us[ORDER - 1]), 2.0 / (us[ORDER - 1] - us[0]));
        let ts = us.map(|u| (u - middle) * stretch);
        // Divided differences, then Newton's form multiplied out (Björck and Pereyra, 1970).
        let mut coefficients = zs.map(|z| z - zs[0]);
        for gap in 1..ORDER {
            for i in (gap..ORDER).rev() {
                coefficients[i] = (coefficients[i] - coefficients[i - 1]) / (ts[i] - ts[i - gap]);
            }
        }
        for node in (0..ORDER - 1).rev() {
            for i in node..ORDER - 1 {
                coefficients[i] -= ts[node] * coefficients[i + 1];
            }
        }
        coefficients[0] += zs[0];
        Self {
            middle,
            stretch,
            coefficients,
        }
    }

    fn constant(z: f64) -> Self {
        Self {
            middle: 0.0,
            stretch: 0.0,
            coefficients: from_fn(|i| if i == 0 { z } else { 0.0 }),
        }
    }

    #[inline(always)]
    fn value(&self, u: f64) -> f64 {
        evaluate(&self.coefficients, (u - self.middle) * self.stretch)
    }
}

impl InverseTable {
    /// Tabulates the inverse of `f`, which rises between `low` and `high`.
    ///
    /// # Errors
    /// If `f` is NaN, or too rough for the accuracy.
    pub fn new(
        f: impl Fn(f64) -> f64,
        low: f64,
        high: f64,
        accuracy: Accuracy,
    ) -> Result<Self, NumericError> {
        let (pieces, mut ends) = fit(&f, low, high, accuracy)?;
        let range = (f(low), f(high));
        ends.pop();
        ends.push(f64::INFINITY);
        let cells = 16 * pieces.len();
        let cells_per_unit = cells as f64 / (range.1 - range.0);
        let guide = (0..=cells)
            .map(|cell| {
                ends.partition_point(|&end| end < range.0 + cell as f64 / cells_per_unit) as u32
            })
            .collect();
        Ok(Self {
            pieces,
            ends,
            guide,
            cells_per_unit,
            range,
        })
    }

    /// The least and greatest u that the table covers.
    pub fn range(&self) -> (f64, f64) {
        self.range
    }

    /// z at `u`, which is first brought into the range.
    pub fn value(&self, u: f64) -> f64 {
        let (piece, u) = self.find(u);
        piece.value(u)
    }

    /// Replaces each u by z, in any order.
    pub fn in_place(&self, values: &mut [f64]) {
        dispatch!(Level::new(), simd => for value in values.iter_mut() {
            let (piece, u) = self.find(*value);
            // Neighbours fall in different pieces, so the lanes share out one polynomial.
            let t = (u - piece.middle) * piece.stretch;
            let (square, terms) = (t * t, &piece.coefficients);
            let low = f64x4::from_slice(simd, &terms[..4]);
            let high = f64x4::from_slice(simd, &terms[8..]).mul_add(square * square, f64x4::from_slice(simd, &terms[4..8]));
            let (first, second) = high.mul_add(square * square, low).split();
            let pair = second.mul_add(square, first);
            *value = pair[0] + pair[1] * t;
        });
    }

    #[inline(always)]
    fn find(&self, u: f64) -> (&Piece, f64) {
        let u = if u > self.range.0 { u } else { self.range.0 };
        let u = if u < self.range.1 { u } else { self.range.1 };
        let mut i = self.guide[((u - self.range.0) * self.cells_per_unit) as i32 as usize] as usize;
        if u > self.ends[i] {
            i += self.ends[i..].partition_point(|&end| end < u);
        }
        (&self.pieces[i], u)
    }

    /// Replaces rising values of u, all in the range, by z. Runs within one piece use vector code.
    pub fn sorted_in_place(&self, values: &mut [f64]) {
        let first = values
            .first()
            .map_or(0, |&u| self.ends.partition_point(|&end| end < u));
        dispatch!(Level::new(), _ => {
            let mut values = &mut *values;
            for (piece, &end) in self.pieces[first..].iter().zip(&self.ends[first..]) {
                let run;
                (run, values) = values.split_at_mut(leading(values, end));
                for value in run {
                    *value = piece.value(*value);
                }
                if values.is_empty() {
                    break;
                }
            }
        });
    }
}

/// How many of the rising `values` are at most `end`; quick when there are few.
#[inline(always)]
fn leading(values: &[f64], end: f64) -> usize {
    let blocks = values
        .chunks_exact(16)
        .take_while(|block| block[15] <= end)
        .count();
    16 * blocks
        + values[16 * blocks..]
            .iter()
            .take_while(|&&u| u <= end)
            .count()
}

fn fit(
    f: &dyn Fn(f64) -> f64,
    low: f64,
    high: f64,
    accuracy: Accuracy,
) -> Result<(Vec<Piece>, Vec<f64>), NumericError> {
    let shares: [f64; ORDER] =
        from_fn(|i| 0.5 - 0.5 * (std::f64::consts::PI * i as f64 / (ORDER - 1) as f64).cos());
    let (mut pieces, mut ends) = (Vec::new(), Vec::new());
    let (mut from, mut step, mut slack) = (low, (high - low) / 64.0, 1.0f64);
    for _ in 0..MAX_STEPS {
        let to = if from + 1.1 * step < high {
            from + step
        } else {
            high
        };
        let zs = shares.map(|share| from + share * (to - from));
        let us = zs.map(f);
        if us.iter().any(|u| u.is_nan()) {
            return Err(NumericError::NotANumber { at: from });
        }
        let rise = us[ORDER - 1] - us[0];
        let in_value = slack * (accuracy.absolute + accuracy.relative * us[0].abs());
        let in_argument = slack * accuracy.argument * from.abs().max(1.0);
        let (piece, room) = if rise <= in_value || to - from <= in_argument {
            (Piece::constant(0.5 * (from + to)), f64::INFINITY)
        } else {
            let piece = Piece::through(&us, &zs);
            let room_in = |gap: usize| {
                let z = 0.5 * (zs[gap] + zs[gap + 1]);
                let allowed =
                    in_argument + in_value * (zs[gap + 1] - zs[gap]) / (us[gap + 1] - us[gap]);
                (allowed / (piece.value(f(z)) - z).abs()).max(0.0)
            };
            let room = [0, 2, ORDER / 2 - 1, ORDER - 4, ORDER - 2]
                .map(room_in)
                .into_iter()
                .fold(f64::INFINITY, f64::min);
            (
                piece,
                if us.is_sorted_by(|a, b| a < b) {
                    room
                } else {
                    0.0
                },
            )
        };
        step = (to - from) * (0.9 * room.powf(1.0 / ORDER as f64)).clamp(0.25, 2.0);
        if room < 1.0 {
            // Shorter steps do not cure rounding noise in f, so repeated failure loosens the test.
            slack = (2.0 * slack).min(32.0);
            continue;
        }
        pieces.push(piece);
        ends.push(us[ORDER - 1].max(ends.last().copied().unwrap_or(f64::NEG_INFINITY)));
        if to == high {
            return Ok((pieces, ends));
        }
        (from, step, slack) = (to, step.max(to - from), (0.75 * slack).max(1.0));
    }
    Err(NumericError::NoConvergence {
        method: "a table of an inverse",
    })
}
