//! Local minima of functions of a few variables, without derivatives.

use crate::NumericError;

/// Where a function is least, and its value there.
#[derive(Clone, Debug, PartialEq)]
pub struct Minimum {
    /// The argument.
    pub point: Vec<f64>,
    /// The value.
    pub value: f64,
}

/// A local minimum of `f` near `start`, by the simplex method of Nelder and Mead (1965).
///
/// The first simplex has sides `step`. The search ends when the simplex is narrower than
/// `tolerance` in every coordinate, or `f` is the same at every corner. NaN counts as +∞.
///
/// ```
/// let valley = |p: &[f64]| (1.0 - p[0]).powi(2) + 100.0 * (p[1] - p[0] * p[0]).powi(2);
/// let least = crm_math::minimize::simplex(valley, &[-1.2, 1.0], 0.5, 1e-8)?;
/// assert!(least.point.iter().all(|x| (x - 1.0).abs() < 1e-6));
/// # Ok::<(), crm_math::NumericError>(())
/// ```
///
/// # Errors
/// If that takes over 2,000 steps for each variable, or `f` is nowhere finite.
pub fn simplex(
    mut f: impl FnMut(&[f64]) -> f64,
    start: &[f64],
    step: f64,
    tolerance: f64,
) -> Result<Minimum, NumericError> {
    let size = start.len();
    let mut corner = |coordinate: &dyn Fn(usize) -> f64| {
        let point: Vec<f64> = (0..size).map(coordinate).collect();
        let value = f(&point).min(f64::INFINITY);
        Minimum { point, value }
    };
    let mut corners: Vec<Minimum> = (0..=size)
        .map(|moved| corner(&|i| start[i] + if i == moved { step } else { 0.0 }))
        .collect();
    for _ in 0..=2000 * size {
        corners.sort_by(|a, b| a.value.total_cmp(&b.value));
        let (best, worst) = (corners[0].clone(), corners[size].clone());
        let near = |c: &Minimum| (0..size).all(|i| (c.point[i] - best.point[i]).abs() < tolerance);
        if !best.value.is_finite() {
            break;
        }
        if best.value == worst.value || corners.iter().all(near) {
            return Ok(best);
        }
        let centre: Vec<f64> = (0..size)
            .map(|i| corners[..size].iter().map(|c| c.point[i]).sum::<f64>() / size as f64)
            .collect();
        let mut past_centre = |t: f64| corner(&|i| centre[i] + t * (centre[i] - worst.point[i]));
        let mut next = past_centre(1.0);
        if next.value < best.value {
            next = std::cmp::min_by(next, past_centre(2.0), |a, b| a.value.total_cmp(&b.value));
        } else if next.value >= corners[size - 1].value {
            let to_beat = next.value.min(worst.value);
            next = past_centre(if next.value < worst.value { 0.5 } else { -0.5 });
            if next.value >= to_beat {
                for other in &mut corners[1..] {
                    *other = corner(&|i| 0.5 * (best.point[i] + other.point[i]));
                }
                continue;
            }
        }
        corners[size] = next;
    }
    Err(NumericError::NoConvergence {
        method: "a search for a minimum",
    })
}
