//! Integrals against a Lévy measure, in its free coordinate z.

use std::ops::Range;

use crm_math::NumericError;
use crm_math::quadrature::{Cumulative, ln_integral};
use crm_traits::Weight;

use super::{Process, WeightFunction};

/// Integrals, for those who write representations and bounds.
impl Process {
    /// ln ∫ g ν, where `ln_g` bends at the z of `marks`.
    ///
    /// # Errors
    /// If the integral diverges or misses the relative `tolerance`.
    pub fn ln_integral(
        &self,
        ln_g: impl Fn(Weight) -> f64,
        marks: &[f64],
        tolerance: f64,
    ) -> Result<f64, NumericError> {
        self.ln_integral_over(f64::NEG_INFINITY..f64::INFINITY, ln_g, marks, tolerance)
    }

    /// [`Process::ln_integral`], over a `range` of z.
    ///
    /// # Errors
    /// If the integral diverges or misses the relative `tolerance`.
    pub fn ln_integral_over(
        &self,
        range: Range<f64>,
        ln_g: impl Fn(Weight) -> f64,
        marks: &[f64],
        tolerance: f64,
    ) -> Result<f64, NumericError> {
        let mut marks = self.marks(marks);
        marks.retain(|&mark| range.contains(&mark));
        marks.insert(0, range.start);
        marks.push(range.end);
        ln_integral(self.integrand(ln_g), &marks, 1.0, tolerance)
    }

    /// ∫ g ν up to each z. Far below the marks, g must be a power of θ.
    ///
    /// # Errors
    /// If the integral diverges or misses the relative `tolerance`.
    pub fn cumulative(
        &self,
        ln_g: impl Fn(Weight) -> f64,
        marks: &[f64],
        tolerance: f64,
    ) -> Result<Cumulative, NumericError> {
        let marks = self.marks(marks);
        // Corrections of order θ are below the tolerance from here down.
        let start = marks[0] + tolerance.ln() - 1.0;
        let start = if self.0.outline.is_analytic {
            start
        } else {
            start.min(self.power_law_below())
        };
        Cumulative::new(self.integrand(ln_g), start, &marks, |z| {
            tolerance + self.noise(z)
        })
    }

    /// ∫ g ν from each z up, as a function of −z, accurate over `range`.
    ///
    /// # Errors
    /// If the integral diverges or misses the relative `tolerance`.
    pub fn cumulative_from_above(
        &self,
        ln_g: impl Fn(Weight) -> f64,
        range: Range<f64>,
        marks: &[f64],
        tolerance: f64,
    ) -> Result<Cumulative, NumericError> {
        // The whole integral may be infinite, so it is cut off smoothly, well below the range.
        let (integrand, cut) = (self.integrand(ln_g), range.start + tolerance.ln() - 5.0);
        let marks: Vec<f64> = self
            .marks(&[marks, &[cut]].concat())
            .iter()
            .rev()
            .map(|mark| -mark)
            .collect();
        Cumulative::new(
            |w| integrand(-w) - (w + cut).exp(),
            -range.end,
            &marks,
            |w| tolerance + self.noise(-w),
        )
    }

    /// ln ∫ g(sθ) ν(dθ), from ln s ≤ 0.
    ///
    /// # Errors
    /// If the integral diverges or misses the relative `tolerance`.
    pub fn ln_scaled_integral(
        &self,
        g: &dyn WeightFunction,
        ln_scale: f64,
        tolerance: f64,
    ) -> Result<f64, NumericError> {
        if let Some(known) = g.closed_form(self, ln_scale) {
            return Ok(known);
        }
        let edge = self
            .support()
            .coordinate(Weight::from_ln(g.edge().ln() - ln_scale));
        let scaled = |weight: Weight| {
            if ln_scale == 0.0 {
                weight
            } else {
                Weight::from_ln(weight.ln() + ln_scale)
            }
        };
        self.ln_integral(|weight| g.ln_value(scaled(weight)), &[edge], tolerance)
    }

    pub(super) fn integrand(&self, ln_g: impl Fn(Weight) -> f64) -> impl Fn(f64) -> f64 {
        move |z| match self.at(z) {
            (_, f64::NEG_INFINITY) => f64::NEG_INFINITY,
            (weight, ln_density) => ln_density + ln_g(weight),
        }
    }
}
