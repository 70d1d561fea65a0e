//! Adaptive integration over the line, a half-line or an interval.

use super::panel::{self, NODES};
use crate::NumericError;

/// The width of a panel beside a mark, in units of the caller's scale.
const FIRST_WIDTH: f64 = 4.0;
const WIDENING: f64 = 3.0;
/// Enough to close in on a few jumps. More would only chase rounding noise, slowly.
const MAX_SPLITS: usize = 200;
const FAILED: NumericError = NumericError::NoConvergence {
    method: "an integral",
};

/// ln ∫ exp(`ln_f`), from the first of the rising `marks` to the last, to a relative `tolerance`.
///
/// The ends may be infinite, if some mark is finite. `scale` is the size of the integrand's
/// features at the marks; past the outer finite marks it must fall off, at last, like an
/// exponential or faster.
///
/// # Errors
/// If the integrand is NaN or +∞, or the integral diverges or misses its tolerance.
pub fn ln_integral(
    mut ln_f: impl FnMut(f64) -> f64,
    marks: &[f64],
    scale: f64,
    tolerance: f64,
) -> Result<f64, NumericError> {
    let sum = Sum {
        ln_f: &mut ln_f,
        panels: Vec::with_capacity(16),
        ln_unit: f64::MIN,
        tolerance,
    };
    sum.run(marks, FIRST_WIDTH * scale)
}

struct Panel {
    from: f64,
    to: f64,
    value: f64,
    error: f64,
}

/// Panels whose values and errors are in units of exp(`ln_unit`).
struct Sum<'a> {
    ln_f: &'a mut dyn FnMut(f64) -> f64,
    panels: Vec<Panel>,
    ln_unit: f64,
    tolerance: f64,
}

impl Sum<'_> {
    fn run(mut self, marks: &[f64], width: f64) -> Result<f64, NumericError> {
        if !(width > 0.0) {
            return Err(FAILED);
        }
        let mut finite = marks.iter().copied().filter(|mark| mark.is_finite());
        let first = finite.next().ok_or(FAILED)?;
        let mut last = first;
        for mark in finite {
            self.span(last, mark, width)?;
            last = mark;
        }
        if marks.last() == Some(&f64::INFINITY) {
            self.tail(last, width)?;
        }
        if marks[0] == f64::NEG_INFINITY {
            self.tail(first, -width)?;
        }
        for _ in 0..MAX_SPLITS {
            if self.panels.iter().map(|panel| panel.error).sum::<f64>() <= self.allowed() {
                return Ok(self.ln_unit + self.total().ln());
            }
            let by_error =
                |&a: &usize, &b: &usize| self.panels[a].error.total_cmp(&self.panels[b].error);
            let worst = (0..self.panels.len()).max_by(by_error).ok_or(FAILED)?;
            let Panel { from, to, .. } = self.panels.swap_remove(worst);
            self.add(from, 0.5 * (from + to))?;
            self.add(0.5 * (from + to), to)?;
        }
        Err(FAILED)
    }

    fn total(&self) -> f64 {
        self.panels.iter().fold(0.0, |sum, panel| sum + panel.value)
    }

    /// A huge logarithm is itself rounded, which limits what can be asked.
    fn allowed(&self) -> f64 {
        self.total()
            * self
                .tolerance
                .max(f64::EPSILON * self.ln_unit.abs())
                .min(1.0)
    }

    /// Covers a finite stretch with panels that widen from both ends.
    fn span(&mut self, mut from: f64, mut to: f64, mut width: f64) -> Result<(), NumericError> {
        while to - from > 2.5 * width {
            self.add(from, from + width)?;
            self.add(to - width, to)?;
            (from, to, width) = (from + width, to - width, width * WIDENING);
        }
        if to > from {
            self.add(from, to)?;
        }
        Ok(())
    }

    /// Walks outward until what lies beyond, at the present rate of decay, is negligible.
    fn tail(&mut self, mut from: f64, mut step: f64) -> Result<(), NumericError> {
        step = step.abs().max(1e-13 * from.abs()).copysign(step);
        while (from + step).is_finite() {
            let ln_values = self.add(from, from + step)?;
            let (ln_inner, ln_edge) = (ln_values[NODES - 5], ln_values[NODES - 1]);
            // Those two nodes lie over a sixth of the panel apart.
            let decay = (ln_inner - ln_edge) / (0.2 * step.abs());
            let beyond = (ln_edge - self.ln_unit).exp() / decay;
            if ln_edge == f64::NEG_INFINITY || (decay > 0.0 && beyond <= 0.1 * self.allowed()) {
                return Ok(());
            }
            (from, step) = (from + step, step * WIDENING);
        }
        Err(FAILED)
    }

    /// Adds a panel, and returns the log integrand at its nodes.
    fn add(&mut self, from: f64, to: f64) -> Result<panel::Values, NumericError> {
        let ln_values = panel::sample(self.ln_f, from, to)?;
        let mut values = ln_values;
        let ln_unit = panel::exponentiate(&mut values);
        if ln_unit > self.ln_unit {
            let shrink = (self.ln_unit - ln_unit).exp();
            for panel in &mut self.panels {
                panel.value *= shrink;
                panel.error *= shrink;
            }
            self.ln_unit = ln_unit;
        }
        let mean = panel::mean(&values);
        let value = mean * (to - from).abs() * (ln_unit - self.ln_unit).exp();
        // The rule's error is about the square of the interpolant's; the power 3/2 leaves room.
        let misfit = panel::misfit(&values) / mean.max(f64::MIN_POSITIVE);
        let error = value * misfit * misfit.sqrt();
        self.panels.push(Panel {
            from,
            to,
            value,
            error,
        });
        Ok(ln_values)
    }
}
