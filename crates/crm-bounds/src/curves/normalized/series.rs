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
use crm_math::quadrature::{ln_gamma_expectation, ln_integral};

use super::laplace::{Damped, Laplace};
use crate::curves::OUTER;
use crate::curves::removed::{LnFunction, Series};

pub struct SeriesShare<'a> {
    laplace: Laplace<'a>,
    series: &'a Series,
    /// ln ψ⁺_u and ln tψ⁺_u′ against u, by the bits of y. Every level visits much the same y.
    remainders: RefCell<HashMap<u64, [LnFunction<'a>; 2]>>,
}

impl<'a> SeriesShare<'a> {
    pub fn new(laplace: Laplace<'a>, series: &'a Series) -> Self {
        Self {
            laplace,
            series,
            remainders: RefCell::default(),
        }
    }

    pub fn ln_share(&self, level: u64) -> Result<f64, NumericError> {
        let Laplace { bend, unit, .. } = self.laplace;
        let marks = [f64::NEG_INFINITY, bend.min(unit), unit, f64::INFINITY];
        ln_integral(
            |y| self.ln_integrand(y, level as f64).unwrap_or(f64::NAN),
            &marks,
            1.0,
            3.0 * OUTER,
        )
    }

    fn ln_integrand(&self, y: f64, level: f64) -> Result<f64, NumericError> {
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
            let ln_term = |g: f64| ln_slope(thinned_arrival(ln_removed, exponent, g));
            Ok(ln_gamma_expectation(ln_term, level, &[], 3.0 * OUTER)? - exponent)
        };
        if let Series::Shrunk { rate } = self.series {
            return average(&|u| ln_exponent(y - u / rate), &|u| ln_slope(y - u / rate));
        }
        let mut remainders = self.remainders.borrow_mut();
        let [ln_removed, ln_slope] = match remainders.entry(y.to_bits()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert([
                self.series
                    .ln_removed(process, Rc::new(Usage::new(*poisson, y)))?,
                self.series
                    .ln_removed(process, Rc::new(Damped { poisson, ln_t: y }))?,
            ]),
        };
        average(ln_removed, ln_slope)
    }
}

/// Solves u − ψ + ψ⁺(u) = g. The left side is convex, so secants from above close in from above.
fn thinned_arrival(ln_removed: &dyn Fn(f64) -> f64, exponent: f64, g: f64) -> f64 {
    let most = g + exponent;
    let (mut u, mut removed, mut slope) = (most, ln_removed(most).exp(), 1.0);
    for _ in 0..100 {
        let excess = u - most + removed;
        let next = (u - excess / slope).max(g);
        if !(next < u) {
            break;
        }
        let next_removed = ln_removed(next).exp();
        slope = 1.0 - (next_removed - removed) / (u - next);
        let is_settled = next_removed - removed <= 1e-7 * removed;
        (u, removed) = (next, next_removed);
        if is_settled {
            break;
        }
    }
    u
}
