//! Roots of functions of one variable.

use crate::NumericError;

/// A root of `f` between `low` and `high`, where its signs differ, to within `tolerance` or the
/// spacing of floats there. Infinite values of `f` are allowed.
///
/// The method is Chandrupatla's (1997): inverse quadratic steps where they are safe, else bisection.
///
/// ```
/// let root = crm_math::roots::between(|x| x * x - 2.0, 0.0, 2.0, 1e-14)?;
/// assert!((root - 2f64.sqrt()).abs() < 1e-13);
/// # Ok::<(), crm_math::NumericError>(())
/// ```
///
/// # Errors
/// If the signs do not differ, or `f` gives NaN.
pub fn between(
    mut f: impl FnMut(f64) -> f64,
    low: f64,
    high: f64,
    tolerance: f64,
) -> Result<f64, NumericError> {
    let ends = (evaluate(&mut f, low)?, evaluate(&mut f, high)?);
    refine(&mut f, ends.0, ends.1, tolerance)
}

/// The root of a function that rises over the whole line, searched for outward from `guess`.
///
/// # Errors
/// If there is none, or `f` gives NaN.
pub fn of_rising(
    mut f: impl FnMut(f64) -> f64,
    guess: f64,
    tolerance: f64,
) -> Result<f64, NumericError> {
    let mut near = evaluate(&mut f, guess)?;
    let mut step = (0.5 + 1e-3 * guess.abs()).copysign(-near.1);
    while (near.0 + step).is_finite() {
        let far = evaluate(&mut f, near.0 + step)?;
        if straddle(near, far) {
            return refine(&mut f, near, far, tolerance);
        }
        (near, step) = (far, 4.0 * step);
    }
    Err(NumericError::NoRoot {
        low: guess.min(near.0),
        high: guess.max(near.0),
    })
}

/// The least whole number above `low` at which `holds`, given that it holds from there up to `high`.
/// It steps up from `low` in doubling strides, so a near answer is quick.
///
/// # Errors
/// Those of `holds`.
pub fn first_true<E>(
    mut holds: impl FnMut(u64) -> Result<bool, E>,
    mut low: u64,
    mut high: u64,
) -> Result<u64, E> {
    let mut stride = 1u64;
    while high.saturating_sub(low) > 1 {
        let probe = low + stride.min((high - low) / 2);
        *(if holds(probe)? { &mut high } else { &mut low }) = probe;
        stride = stride.saturating_mul(2);
    }
    Ok(high)
}

/// An argument and the function's value there.
type Point = (f64, f64);

fn evaluate(f: &mut dyn FnMut(f64) -> f64, at: f64) -> Result<Point, NumericError> {
    let value = f(at);
    if value.is_nan() {
        return Err(NumericError::NotANumber { at });
    }
    Ok((at, value))
}

fn straddle(a: Point, b: Point) -> bool {
    a.1 == 0.0 || b.1 == 0.0 || (a.1 < 0.0) != (b.1 < 0.0)
}

fn refine(
    f: &mut dyn FnMut(f64) -> f64,
    mut newest: Point,
    mut opposite: Point,
    tolerance: f64,
) -> Result<f64, NumericError> {
    if !straddle(newest, opposite) {
        return Err(NumericError::NoRoot {
            low: newest.0.min(opposite.0),
            high: newest.0.max(opposite.0),
        });
    }
    let mut share: f64 = 0.5;
    // Enough to bisect the whole range of floats.
    for _ in 0..2200 {
        let best = if newest.1.abs() < opposite.1.abs() {
            newest
        } else {
            opposite
        };
        let width = opposite.0 - newest.0;
        let least_step = 0.5 * tolerance + f64::EPSILON * best.0.abs() + f64::MIN_POSITIVE;
        let least_share = least_step / width.abs();
        if best.1 == 0.0 || !(least_share < 0.5) {
            return Ok(best.0);
        }
        let next = evaluate(
            f,
            newest.0 + share.clamp(least_share, 1.0 - least_share) * width,
        )?;
        let dropped = if straddle(next, newest) {
            std::mem::replace(&mut opposite, newest)
        } else {
            newest
        };
        newest = next;
        share = inverse_quadratic(newest, opposite, dropped).unwrap_or(0.5);
    }
    Err(NumericError::NoConvergence { method: "a root" })
}

/// How far from `a` to `b` the parabola through the points crosses zero, if it is monotone.
fn inverse_quadratic(a: Point, b: Point, c: Point) -> Option<f64> {
    let position = (a.0 - b.0) / (c.0 - b.0);
    let height = (a.1 - b.1) / (c.1 - b.1);
    let share = a.1 / (b.1 - a.1) * c.1 / (b.1 - c.1)
        + (c.0 - a.0) / (b.0 - a.0) * a.1 / (c.1 - a.1) * b.1 / (c.1 - b.1);
    let monotone = height * height < position && (1.0 - height).powi(2) < 1.0 - position;
    (monotone && share.is_finite()).then_some(share)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_a_far_root_past_an_overflow() {
        let root = of_rising(|x| x.exp() - 1e200, -5.0, 0.0).unwrap();
        assert!((root / 1e200f64.ln() - 1.0).abs() < 1e-15);
    }

    #[test]
    fn reports_what_it_cannot_do() {
        let none = of_rising(|x| x.atan() + 2.0, 0.0, 1e-9);
        assert!(matches!(none, Err(NumericError::NoRoot { .. })));
        let nan = between(f64::ln, -1.0, 2.0, 1e-9);
        assert_eq!(nan, Err(NumericError::NotANumber { at: -1.0 }));
    }
}
