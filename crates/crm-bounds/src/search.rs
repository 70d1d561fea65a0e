//! The whole number at which an error crosses a tolerance.

use crm_core::{Error, MAX_COUNT};
use crm_math::special::ln_1m_exp;
use crm_traits::Interval;

use crate::bound::round_up;

pub fn check_tolerance(tolerance: f64) -> Result<f64, Error> {
    Interval::POSITIVE
        .below(1.0)
        .check("tolerance", tolerance)?;
    Ok(Interval::at_least(1e-300)
        .below(1.0)
        .check("tolerance", tolerance)?)
}

/// The least level that meets the tolerance, and its error. The search counts from `origin`, unless
/// the answer lies below it.
pub fn least_level(
    ln_error: &dyn Fn(u64) -> Result<f64, Error>,
    origin: u64,
    tolerance: f64,
) -> Result<(u64, f64), Error> {
    let crossing = Crossing {
        ln_error,
        origin,
        tolerance: check_tolerance(tolerance)?,
        meets_above: true,
    };
    match crossing.first_past()? {
        Probe {
            count: 0,
            is_past: true,
            ..
        } if origin > 0 => least_level(ln_error, 0, tolerance),
        Probe {
            count,
            error,
            is_past: true,
            ..
        } => Ok((origin + count, error)),
        Probe { error, .. } => Err(Error::OutOfReach { error }),
    }
}

/// The most observations that meet the tolerance.
pub fn most_observations(
    ln_error: impl Fn(u64) -> Result<f64, Error>,
    tolerance: f64,
) -> Result<u64, Error> {
    let crossing = Crossing {
        ln_error: &ln_error,
        origin: 1,
        tolerance: check_tolerance(tolerance)?,
        meets_above: false,
    };
    let found = crossing.first_past()?;
    Ok(found.count + u64::from(!found.is_past))
}

struct Crossing<'a> {
    ln_error: &'a dyn Fn(u64) -> Result<f64, Error>,
    /// Where counts are measured from.
    origin: u64,
    tolerance: f64,
    /// Whether the tolerance is met above the crossing, or below it.
    meets_above: bool,
}

#[derive(Clone, Copy)]
struct Probe {
    count: u64,
    error: f64,
    /// ln(−ln(1 − error)), less the same for the tolerance. Unlike the error, it does not level off.
    gap: f64,
    is_past: bool,
}

impl Crossing<'_> {
    fn probe(&self, count: u64) -> Result<Probe, Error> {
        let ln_error = (self.ln_error)(self.origin + count)?;
        let error = round_up(ln_error);
        let ln_hazard = |ln_p: f64| {
            if ln_p < -30.0 {
                ln_p
            } else {
                (-ln_1m_exp(ln_p.min(-1e-7))).ln()
            }
        };
        let ln_rounded = if ln_error < -700.0 {
            ln_error
        } else {
            error.ln()
        };
        let gap = ln_hazard(ln_rounded) - ln_hazard(self.tolerance.ln());
        Ok(Probe {
            count,
            error,
            gap,
            is_past: (error <= self.tolerance) == self.meets_above,
        })
    }

    /// The first probe past the crossing, whose neighbour below is not; or the last one possible.
    fn first_past(&self) -> Result<Probe, Error> {
        let mut low = self.probe(0)?;
        if low.is_past {
            return Ok(low);
        }
        let mut high: Option<Probe> = None;
        let (mut recent, mut stalled) = ([None, None, Some(low)], 0);
        loop {
            let top = high.map_or(MAX_COUNT + 1 - self.origin, |high| high.count);
            if top - low.count == 1 {
                return Ok(high.unwrap_or(low));
            }
            let start = low.count as f64 + 1.0;
            let fallback = if high.is_some() {
                (start * top as f64).sqrt()
            } else {
                16.0 * start
            };
            let guess = extrapolate(recent)
                .filter(|&guess| stalled < 3 && guess > start - 2.0 && guess < top as f64 + 1.0);
            // Reaching too far at once costs more than it saves: the error there is all underflow.
            let count = guess
                .map_or(fallback, |guess| guess.min(1e4 * start))
                .ceil() as u64;
            let next = self.probe(count.clamp(low.count + 1, top - 1))?;
            // Guesses that stop closing in give way to halving, which bounds the number of probes.
            let is_closer = recent[2].is_some_and(|last| next.gap.abs() < 0.5 * last.gap.abs());
            stalled = if is_closer {
                0
            } else if guess.is_some() {
                stalled + 1
            } else {
                stalled.min(2)
            };
            recent = [recent[1], recent[2], Some(next)];
            if next.is_past {
                high = Some(next)
            } else {
                low = next
            }
        }
    }
}

/// Where the gap is 0, on the curve through the latest probes.
///
/// Errors fall geometrically or as a power, so the gap is near a + b·count + c·ln count. Three probes
/// fix that curve; with two, or if it has no root nearby, a power is assumed.
fn extrapolate([oldest, older, newest]: [Option<Probe>; 3]) -> Option<f64> {
    let (older, newest) = (older?, newest?);
    let base = newest.count as f64;
    // Each probe's relative step from the newest, the logarithm of the ratio, and its gap's change.
    let relative = |probe: Probe| {
        let step = (probe.count as f64 - base) / base;
        (step, step.ln_1p(), probe.gap - newest.gap)
    };
    let (step, ln_ratio, change) = relative(older);
    let by_power = -newest.gap * ln_ratio / change;
    let by_curve = oldest
        .map(relative)
        .and_then(|(far_step, far_ln_ratio, far_change)| {
            let determinant = step * far_ln_ratio - far_step * ln_ratio;
            let linear = (change * far_ln_ratio - far_change * ln_ratio) / determinant;
            let power = (step * far_change - far_step * change) / determinant;
            let gap = |y: f64| newest.gap + linear * y.exp_m1() + power * y;
            crm_math::roots::between(gap, 0.0, 2.0 * by_power.clamp(-20.0, 20.0), 0.0).ok()
        });
    Some(base + base * by_curve.unwrap_or(by_power).exp_m1()).filter(|guess| guess.is_finite())
}
