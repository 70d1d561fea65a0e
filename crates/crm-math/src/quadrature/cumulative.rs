//! A running integral, tabulated once and then read or inverted cheaply.

use std::array::from_fn;

use super::panel::{self, NODES, Values};
use crate::NumericError;

/// The longest step that may approach a mark.
const STEP_AT_MARK: f64 = 4.0;
const MAX_STEPS: usize = 20_000;

/// F(z) = ∫ f from −∞ to z, for a positive f with a finite integral, to a relative tolerance at
/// every z.
///
/// ```
/// use crm_math::quadrature::Cumulative;
///
/// // f(z) = exp(z − eᶻ) has F(z) = 1 − exp(−eᶻ).
/// let running = Cumulative::new(|z| z - z.exp(), -35.0, &[0.0], |_| 1e-12)?;
/// assert!((running.ln_value(0.0).exp() - (1.0 - (-1f64).exp())).abs() < 1e-12);
/// assert!((running.inverse(-500.0) + 500.0).abs() < 1e-9);
/// # Ok::<(), crm_math::NumericError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cumulative {
    /// The pieces' ends, and ln F there.
    edges: Vec<f64>,
    ln_values: Vec<f64>,
    /// `None` where ln F is a straight line, which may be far longer than a polynomial could be.
    pieces: Vec<Option<Piece>>,
    /// The slope of ln F left of the first edge.
    growth: f64,
}

/// F/F(start of the piece) = 1 + offset + t · integral(t), with t on [−1, 1].
#[derive(Clone, Debug)]
struct Piece {
    slope: Values,
    integral: Values,
    offset: f64,
}

impl Piece {
    fn new(slope: Values) -> Self {
        let integral = from_fn(|k| slope[k] / (k + 1) as f64);
        Self {
            slope,
            integral,
            offset: panel::evaluate(&integral, -1.0),
        }
    }

    fn gain(&self, t: f64) -> f64 {
        self.offset + t * panel::evaluate(&self.integral, t)
    }

    /// Newton's method, kept inside a bracket.
    fn solve(&self, gain: f64, mut t: f64) -> f64 {
        let (mut low, mut high) = (-1.0, 1.0);
        for _ in 0..60 {
            let excess = self.gain(t) - gain;
            *(if excess > 0.0 { &mut high } else { &mut low }) = t;
            let next = t - excess / panel::evaluate(&self.slope, t);
            if (next - t).abs() < 1e-8 {
                return next;
            }
            t = if next > low && next < high {
                next
            } else {
                0.5 * (low + high)
            };
        }
        t
    }
}

impl Cumulative {
    /// Tabulates from `start`. Left of it, F is continued as an exponential, which is exact if f is
    /// one there. The rising `marks` are where f bends, on a scale of 1; past the last, f must fall.
    /// The `tolerance` is a function of z, so that it can allow for rounding noise in f.
    ///
    /// # Errors
    /// If `ln_f` is NaN or +∞, is −∞ at `start`, or the tolerance cannot be met.
    pub fn new(
        mut ln_f: impl FnMut(f64) -> f64,
        start: f64,
        marks: &[f64],
        tolerance: impl Fn(f64) -> f64,
    ) -> Result<Self, NumericError> {
        let growth = growth_before(&mut ln_f, start, tolerance(start))?;
        Self::build(&mut ln_f, start, growth, marks, tolerance)
    }

    /// [`Cumulative::new`], where f is known to be ∝ exp(`growth` · z) left of `start`.
    ///
    /// # Errors
    /// As for [`Cumulative::new`].
    pub fn with_growth(
        mut ln_f: impl FnMut(f64) -> f64,
        start: f64,
        growth: f64,
        marks: &[f64],
        tolerance: impl Fn(f64) -> f64,
    ) -> Result<Self, NumericError> {
        Self::build(&mut ln_f, start, growth, marks, tolerance)
    }

    fn build(
        ln_f: &mut dyn FnMut(f64) -> f64,
        start: f64,
        growth: f64,
        marks: &[f64],
        tolerance: impl Fn(f64) -> f64,
    ) -> Result<Self, NumericError> {
        let mut ln_sum = ln_f(start) - growth.ln();
        if !ln_sum.is_finite() {
            return Err(NumericError::NotANumber { at: start });
        }
        let mut table = Self {
            edges: vec![start],
            ln_values: vec![ln_sum],
            pieces: Vec::new(),
            growth,
        };
        let (mut from, mut step) = (start, STEP_AT_MARK.min(3.0 / growth));
        for _ in 0..MAX_STEPS {
            let ahead = marks.iter().find(|&&mark| mark > from);
            step = ahead.map_or(step, |mark| step.min(STEP_AT_MARK.max(0.8 * (mark - from))));
            let to = from + step;
            let tolerance = tolerance(from).max(tolerance(to));
            let ln_values = panel::sample(ln_f, from, to)?;
            let rounding = 8.0 * f64::EPSILON * (ln_sum.abs() + from.abs());
            if let Some(rise) =
                exponential_rise(&ln_values, to - from, ln_sum, tolerance + rounding)
            {
                ln_sum += rise;
                table.push(None, to, ln_sum);
                (from, step) = (to, 4.0 * step);
                continue;
            }
            let mut values = ln_values.map(|value| value - ln_sum);
            crate::vector::exp_in_place(&mut values);
            values = values.map(|value| value * 0.5 * (to - from));
            let noise = rounding * panel::mean(&values);
            let room = (tolerance + noise) / panel::misfit(&values);
            step *= if room.is_nan() {
                0.3
            } else {
                (0.9 * room.powf(1.0 / 15.0)).clamp(0.3, 4.0)
            };
            if !(room >= 1.0) {
                continue;
            }
            ln_sum += (2.0 * panel::mean(&values)).ln_1p();
            table.push(Some(Piece::new(panel::interpolate(&values))), to, ln_sum);
            let (ln_inner, ln_edge) = (ln_values[0], ln_values[NODES - 1]);
            let beyond = (ln_edge - ln_sum).exp() * (to - from) / (ln_inner - ln_edge);
            let ended =
                ln_edge == f64::NEG_INFINITY || (ln_inner > ln_edge && beyond < 1e-3 * tolerance);
            if ahead.is_none() && ended {
                return Ok(table);
            }
            from = to;
        }
        Err(NumericError::NoConvergence {
            method: "a running integral",
        })
    }

    fn push(&mut self, piece: Option<Piece>, end: f64, ln_value: f64) {
        self.pieces.push(piece);
        self.edges.push(end);
        self.ln_values.push(ln_value);
    }

    /// Where the table starts, and where F has reached its total.
    pub fn range(&self) -> (f64, f64) {
        (self.edges[0], self.edges[self.pieces.len()])
    }

    /// ln F(∞).
    pub fn ln_total(&self) -> f64 {
        self.ln_values[self.pieces.len()]
    }

    /// ln F(z).
    pub fn ln_value(&self, z: f64) -> f64 {
        let Some(i) = self.edges.partition_point(|&edge| edge <= z).checked_sub(1) else {
            return self.ln_values[0] + self.growth * (z - self.edges[0]);
        };
        let Some(piece) = self.pieces.get(i) else {
            return self.ln_total();
        };
        let t = 2.0 * (z - self.edges[i]) / (self.edges[i + 1] - self.edges[i]) - 1.0;
        let straight = || 0.5 * (t + 1.0) * (self.ln_values[i + 1] - self.ln_values[i]);
        self.ln_values[i]
            + piece
                .as_ref()
                .map_or_else(straight, |piece| (1.0 + piece.gain(t)).ln())
    }

    /// The z at which ln F(z) is `ln_value`, or the end of the range if it never is.
    pub fn inverse(&self, ln_value: f64) -> f64 {
        let Some(i) = self
            .ln_values
            .partition_point(|&v| v <= ln_value)
            .checked_sub(1)
        else {
            return self.edges[0] + (ln_value - self.ln_values[0]) / self.growth;
        };
        let Some(piece) = self.pieces.get(i) else {
            return self.edges[i];
        };
        let rise = ln_value - self.ln_values[i];
        let guess = 2.0 * rise / (self.ln_values[i + 1] - self.ln_values[i]) - 1.0;
        let t = piece
            .as_ref()
            .map_or(guess, |piece| piece.solve(rise.exp() - 1.0, guess));
        self.edges[i] + 0.5 * (t + 1.0) * (self.edges[i + 1] - self.edges[i])
    }
}

/// How far ln F rises over a panel, if f is an exponential there and F has come to follow it.
fn exponential_rise(ln_values: &Values, width: f64, ln_start: f64, tolerance: f64) -> Option<f64> {
    let shares = panel::nodes(0.0, 1.0);
    let rise = (ln_values[NODES - 1] - ln_values[0]) / (shares[NODES - 1] - shares[0]);
    let ln_first = ln_start + (rise / width).ln();
    let tolerance = tolerance + 8.0 * f64::EPSILON * rise;
    let follows =
        |(ln_value, share): (&f64, f64)| (ln_value - ln_first - rise * share).abs() < tolerance;
    (rise > 1.0 && ln_values.iter().zip(shares).all(follows)).then_some(rise)
}

/// f over its integral up to `end`: the slope of ln f if that is constant, else by quadrature.
fn growth_before(
    ln_f: &mut dyn FnMut(f64) -> f64,
    end: f64,
    tolerance: f64,
) -> Result<f64, NumericError> {
    let reach = 64f64.max(end.abs());
    let [ln_last, ln_near, ln_far] = [0.0, 1.0, 2.0].map(|reaches| ln_f(end - reaches * reach));
    let growth = (ln_near - ln_far) / reach;
    if growth > 0.0
        && (ln_last - 2.0 * ln_near + ln_far).abs() < tolerance + 1e-14 * (reach + ln_last.abs())
    {
        return Ok(growth);
    }
    Ok((ln_last - super::ln_integral(ln_f, &[f64::NEG_INFINITY, end], 0.1, tolerance)?).exp())
}
