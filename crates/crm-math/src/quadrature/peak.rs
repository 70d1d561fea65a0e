//! Integrals whose mass lies around one peak, which is searched for first.

use super::ln_integral;
use crate::NumericError;
use crate::special::{exp_excess, stirling_error};

/// How far the log integrand may fall across the bracket that gives the peak's width.
const FALL: f64 = 2.5;
/// A peak below this is so far past the range of floats that its width does not matter.
const NEGLIGIBLE: f64 = -1e7;

/// ln ∫ exp(`ln_f`) over the line, for an integrand with one peak.
///
/// The search begins at `start` with steps of `scale`; the peak may be far away and of any width.
/// `kinks` are other places where the integrand is not smooth.
///
/// # Errors
/// As for [`ln_integral`].
pub fn ln_peaked_integral(
    mut ln_f: impl FnMut(f64) -> f64,
    start: f64,
    scale: f64,
    kinks: &[f64],
    tolerance: f64,
) -> Result<f64, NumericError> {
    let [left, top, right] = bracket(&mut ln_f, start, scale)?;
    if top.1 < NEGLIGIBLE {
        return Ok(top.1);
    }
    let width = scale.min(0.5 * (right.0 - left.0));
    let mut marks = vec![f64::NEG_INFINITY, top.0, f64::INFINITY];
    marks.extend(kinks.iter().filter(|&&kink| ln_f(kink) > top.1 - 30.0));
    marks.sort_by(f64::total_cmp);
    ln_integral(ln_f, &marks, width, tolerance)
}

/// Marks for [`ln_integral`] that close in on a peak narrower than its scale.
///
/// # Errors
/// If the function is NaN, or has no peak.
pub fn peak_marks(mut ln_f: impl FnMut(f64) -> f64, start: f64) -> Result<[f64; 5], NumericError> {
    let [left, top, right] = bracket(&mut ln_f, start, 1.0)?;
    Ok([-8.0, -2.0, 0.0, 2.0, 8.0].map(|widths| top.0 + widths * (right.0 - left.0)))
}

/// ln E exp(`ln_f`(G)) for G ~ Gamma(`shape`, 1), at a cost that does not grow with the shape.
///
/// The mass may lie far out in a tail of G. A shape of 0 means G = 0. `kinks` are values of G.
///
/// # Errors
/// As for [`ln_integral`].
pub fn ln_gamma_expectation(
    mut ln_f: impl FnMut(f64) -> f64,
    shape: f64,
    kinks: &[f64],
    tolerance: f64,
) -> Result<f64, NumericError> {
    if shape == 0.0 {
        return Some(ln_f(0.0))
            .filter(|value| !value.is_nan())
            .ok_or(NumericError::NotANumber { at: 0.0 });
    }
    // In y = ln(G / shape) the density has no large terms to cancel.
    let ln_top = 0.5 * (shape / std::f64::consts::TAU).ln() - stirling_error(shape);
    let integrand = |y: f64| ln_top - shape * exp_excess(y) + ln_f((shape * y.exp()).min(1e300));
    let kinks: Vec<f64> = kinks.iter().map(|kink| (kink / shape).ln()).collect();
    ln_peaked_integral(integrand, 0.0, shape.sqrt().recip(), &kinks, tolerance)
}

/// Three points, the middle one highest, and the others not far below it.
fn bracket(
    ln_f: &mut dyn FnMut(f64) -> f64,
    start: f64,
    scale: f64,
) -> Result<[(f64, f64); 3], NumericError> {
    let mut probe = |at: f64| match ln_f(at) {
        value if value.is_nan() || !at.is_finite() => Err(NumericError::NotANumber { at }),
        value => Ok((at, value)),
    };
    let (mut left, mut top, mut right) =
        (probe(start - scale)?, probe(start)?, probe(start + scale)?);
    while left.1 > top.1 {
        (left, top, right) = (probe(left.0 - 2.0 * (top.0 - left.0))?, left, top);
    }
    while right.1 > top.1 {
        (left, top, right) = (top, right, probe(right.0 + 2.0 * (right.0 - top.0))?);
    }
    for _ in 0..120 {
        if top.1 - left.1.min(right.1) <= FALL || top.1 == f64::NEG_INFINITY {
            break;
        }
        // A golden section of the longer side.
        if top.0 - left.0 > right.0 - top.0 {
            let inner = probe(top.0 - 0.382 * (top.0 - left.0))?;
            (left, top, right) = if inner.1 > top.1 {
                (left, inner, top)
            } else {
                (inner, top, right)
            };
        } else {
            let inner = probe(top.0 + 0.382 * (right.0 - top.0))?;
            (left, top, right) = if inner.1 > top.1 {
                (top, inner, right)
            } else {
                (left, top, inner)
            };
        }
    }
    Ok([left, top, right])
}
