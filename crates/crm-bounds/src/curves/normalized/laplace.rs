//! The Laplace exponent ψ, and the shares of the total mass that follow from it alone.

use std::rc::Rc;

use crm_core::{Process, Usage, WeightFunction};
use crm_math::quadrature::ln_peaked_integral;
use crm_math::special::ln_add_exp;
use crm_math::tables::LazyTable;
use crm_math::{NumericError, roots};
use crm_traits::{Likelihood, Weight};

use crate::curves::removed::LnFunction;
use crate::curves::{INNER, OUTER, Pulled};

/// How far in y the integrals can be followed.
const FARTHEST: f64 = 1e6;

/// ψ and tψ′, as logarithms against y = ln t.
pub struct Laplace<'a> {
    pub process: &'a Process,
    pub poisson: &'a Pulled,
    pub ln_exponent: LnFunction<'a>,
    pub ln_slope: LnFunction<'a>,
    /// The y at which ψ bends, and at which it is 1.
    pub bend: f64,
    pub unit: f64,
}

impl<'a> Laplace<'a> {
    pub fn new(process: &'a Process, poisson: &'a Pulled) -> Result<Self, NumericError> {
        let bend = -poisson
            .image(process.support().weight(process.marks(&[])[0]))
            .ln();
        let ln_exponent = tabulated(process, bend, move |y| Usage::new(poisson, y));
        let ln_slope = tabulated(process, bend, move |ln_t| Damped { poisson, ln_t });
        let unit = roots::of_rising(&ln_exponent, bend, 0.1)?;
        // If ψ barely grows, the integrals span so much of the line that floats cannot resolve them.
        let barely_grows = ln_exponent(unit + FARTHEST) - ln_exponent(unit) < 0.5;
        if (unit - bend).abs() > FARTHEST || barely_grows || process.discount() > 0.9999 {
            return Err(NumericError::NoConvergence {
                method: "the integral for so extreme a normalised measure",
            });
        }
        Ok(Self {
            process,
            poisson,
            ln_exponent,
            ln_slope,
            bend,
            unit,
        })
    }

    /// ln ∫ ψ′(K + t) e^(−ψ(t)) dt, from ln K.
    pub fn ln_shifted_share(&self, ln_level: f64) -> Result<f64, NumericError> {
        let integrand = |y: f64| {
            let shifted = ln_add_exp(y, ln_level);
            y - shifted + (self.ln_slope)(shifted) - (self.ln_exponent)(y).exp()
        };
        ln_peaked_integral(integrand, self.unit, 1.0, &[self.bend, ln_level], OUTER)
    }
}

/// ln ∫ g ν against g's parameter: by formula where there is one, and otherwise from a table.
fn tabulated<'a, G: WeightFunction>(
    process: &'a Process,
    centre: f64,
    g: impl Fn(f64) -> G + Copy + 'a,
) -> LnFunction<'a> {
    let integral = move |y| {
        process
            .ln_scaled_integral(&g(y), 0.0, 0.01 * INNER)
            .unwrap_or(f64::NAN)
    };
    let table = LazyTable::new(integral, centre, 0.1 * INNER);
    Box::new(move |y| {
        g(y).closed_form(process, 0.0)
            .unwrap_or_else(|| table.value(y))
    })
}

/// tθ e^(−tθ), whose integral is tψ′(t).
pub struct Damped<'a> {
    pub poisson: &'a Pulled,
    pub ln_t: f64,
}

impl WeightFunction for Damped<'_> {
    fn ln_value(&self, weight: Weight) -> f64 {
        let ln_product = (self.poisson.ln_rate(weight) + self.ln_t).min(700.0);
        ln_product - ln_product.exp()
    }

    fn edge(&self) -> Weight {
        Usage::new(self.poisson, self.ln_t).edge()
    }

    fn closed_form(&self, process: &Process, ln_scale: f64) -> Option<f64> {
        let ln_t = self.ln_t + ln_scale;
        let ln_slope = process.measure().closed_forms().ln_laplace_slope(ln_t)?;
        self.poisson.mappings.is_empty().then_some(ln_t + ln_slope)
    }
}

/// w(θ) = E θ/(θ + total) = ∫ θ e^(−tθ − ψ(t)) dt.
pub struct AddedShare<'a> {
    laplace: Rc<Laplace<'a>>,
    table: LazyTable<'a>,
}

impl<'a> AddedShare<'a> {
    pub fn new(laplace: Rc<Laplace<'a>>) -> Self {
        let shared = laplace.clone();
        let ln_share = move |x: f64| {
            let integrand = |y: f64| x + y - (x + y).exp() - (shared.ln_exponent)(y).exp();
            ln_peaked_integral(
                integrand,
                shared.unit.min(-x),
                1.0,
                &[-x, shared.bend],
                INNER,
            )
            .unwrap_or(f64::NAN)
        };
        Self {
            table: LazyTable::new(ln_share, -laplace.unit.min(laplace.bend), 10.0 * INNER),
            laplace,
        }
    }
}

impl WeightFunction for AddedShare<'_> {
    fn ln_value(&self, weight: Weight) -> f64 {
        let ln_image = self.laplace.poisson.image(weight).ln();
        if ln_image > 1e6 {
            0.0
        } else {
            self.table.value(ln_image)
        }
    }

    fn edge(&self) -> Weight {
        Usage::new(self.laplace.poisson, self.laplace.unit).edge()
    }
}
