//! The expected share of the mass that a series removes.
//!
//! Weighting by e^(−t · total) thins the points of the series, so its Kth point is the u at which the
//! thinned intensity u − ψ(t) + ψ⁺_u(t) reaches G ~ Gamma(K, 1). Then B = ∫ e^(−ψ(t)) E ψ⁺_u′(t) dt.

use std::cell::RefCell;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::rc::Rc;

use crm_core::Usage;
use crm_math::NumericError;
use crm_math::quadrature::ln_integral;

use super::laplace::{Damped, Laplace};
use super::sorted::Sorted;
use crate::curves::INNER;
use crate::curves::removed::{LnFunction, Series};

/// Looser than elsewhere, since three integrals nest. The quadrature's true error is far below its
/// estimate, and stays within the margin by which bounds are rounded up.
const TOLERANCE: f64 = 2e-7;

pub struct SeriesShare<'a> {
    laplace: Laplace<'a>,
    series: &'a Series,
    /// ln ψ⁺_u and ln tψ⁺_u′ against u, by the bits of y. Every level visits much the same y.
    remainders: RefCell<HashMap<u64, [LnFunction<'a>; 2]>>,
    sorted: RefCell<HashMap<u64, Sorted<'a>>>,
}

impl<'a> SeriesShare<'a> {
    pub fn new(laplace: Laplace<'a>, series: &'a Series) -> Self {
        Self {
            laplace,
            series,
            sorted: RefCell::default(),
            remainders: RefCell::default(),
        }
    }

    pub fn ln_share(&self, level: u64) -> Result<f64, NumericError> {
        let Laplace { bend, unit, .. } = self.laplace;
        let marks = [f64::NEG_INFINITY, bend.min(unit), unit, f64::INFINITY];
        ln_integral(
            |y| self.ln_integrand(y, level).unwrap_or(f64::NAN),
            &marks,
            1.0,
            TOLERANCE,
        )
    }

    fn ln_integrand(&self, y: f64, level: u64) -> Result<f64, NumericError> {
        let Laplace {
            process,
            poisson,
            ln_exponent,
            ln_slope,
            ..
        } = &self.laplace;
        let exponent = ln_exponent(y).exp();
        // No bound that a float can hold depends on what lies here.
        if exponent > 1000.0 {
            return Ok(-exponent);
        }
        let average = |ln_removed: &dyn Fn(f64) -> f64, ln_slope: &dyn Fn(f64) -> f64| {
            let mut arrivals = Arrivals {
                ln_removed,
                exponent,
                last: None,
            };
            let ln_term = |g: f64| ln_slope(arrivals.solve(g));
            Ok(self.series.ln_average(process, level, ln_term, TOLERANCE)? - exponent)
        };
        if let Series::Shrunk { rate } = self.series {
            return average(&|u| ln_exponent(y - u / rate), &|u| ln_slope(y - u / rate));
        }
        if let Series::Below(envelope) = self.series {
            let mut tables = self.sorted.borrow_mut();
            let sorted = at(&mut tables, y, || {
                Sorted::new(process, envelope, Damped { poisson, ln_t: y })
            })?;
            return Ok(sorted.ln_removed(level, exponent, TOLERANCE)? - exponent);
        }
        let mut tables = self.remainders.borrow_mut();
        let [ln_removed, ln_slope] = at(&mut tables, y, || {
            let ln_removed = self
                .series
                .ln_removed(process, Rc::new(Usage::new(*poisson, y)))?;
            Ok([
                ln_removed,
                self.series
                    .ln_removed(process, Rc::new(Damped { poisson, ln_t: y }))?,
            ])
        })?;
        average(ln_removed, ln_slope)
    }
}

fn at<T>(
    tables: &mut HashMap<u64, T>,
    y: f64,
    build: impl FnOnce() -> Result<T, NumericError>,
) -> Result<&T, NumericError> {
    Ok(match tables.entry(y.to_bits()) {
        Entry::Occupied(entry) => entry.into_mut(),
        Entry::Vacant(entry) => entry.insert(build()?),
    })
}

/// Solves u − ψ + ψ⁺(u) = g for one g after another, each time from the last solution.
struct Arrivals<'a> {
    ln_removed: &'a dyn Fn(f64) -> f64,
    exponent: f64,
    /// The last u tried, ψ⁺ there, and about how fast that falls.
    last: Option<(f64, f64, f64)>,
}

impl Arrivals<'_> {
    /// Secant steps, kept inside a bracket. The left side is convex.
    fn solve(&mut self, g: f64) -> f64 {
        let (mut low, mut high) = (g, g + self.exponent);
        let removed_at = |u: f64| (self.ln_removed)(u).exp();
        let (mut u, mut removed, mut fall) =
            self.last.unwrap_or_else(|| (high, removed_at(high), 0.0));
        for round in 0..100 {
            let excess = u - (g + self.exponent) + removed;
            (low, high) = if excess > 0.0 {
                (low, high.min(u))
            } else {
                (low.max(u), high)
            };
            let step = excess / (1.0 - fall);
            // ψ is known only to its tolerance, and the result matters only through ψ⁺.
            let is_noise = excess.abs() <= INNER * self.exponent.min(removed);
            if is_noise || (round > 0 && (step * fall).abs() <= 1e-7 * removed) || !(low < high) {
                self.last = Some((u, removed, fall));
                return if is_noise {
                    u
                } else {
                    (u - step).max(low).min(high)
                };
            }
            let next = Some((u - step).min(high))
                .filter(|&next| next >= low && next != u)
                .unwrap_or(0.5 * (low + high));
            if next == u {
                break;
            }
            let next_removed = removed_at(next);
            (u, removed, fall) = (
                next,
                next_removed,
                ((next_removed - removed) / (u - next)).clamp(0.0, 1.0 - 1e-12),
            );
        }
        u
    }
}
