//! The share that a sorted series removes, at one t, as an integral over the removed atom's weight.
//!
//! An atom is removed if K points of the thinned series come before it. The general route would have to
//! invert the thinned intensity, which with rejected points among them has flat stretches.

use crm_core::{MAX_COUNT, Process, WeightFunction};
use crm_math::quadrature::Cumulative;
use crm_math::special::ln_gamma_cdf;
use crm_math::{NumericError, roots};
use crm_traits::Likelihood;

use super::laplace::Damped;
use crate::curves::INNER;
use crate::curves::removed::Envelope;

pub struct Sorted<'a> {
    process: &'a Process,
    envelope: &'a Envelope,
    damped: Damped<'a>,
    /// ∫ e^(−tθ) ν from z up, against −z.
    kept: Cumulative,
    /// The z at which the integrand bends, and that below which the chance no longer matters.
    edge: f64,
    bottom: f64,
}

impl<'a> Sorted<'a> {
    pub fn new(
        process: &'a Process,
        envelope: &'a Envelope,
        damped: Damped<'a>,
    ) -> Result<Self, NumericError> {
        let ln_thinning = |weight| -(damped.poisson.ln_rate(weight) + damped.ln_t).exp();
        let ln_density = |z: f64| {
            let (weight, ln_density) = process.at(z);
            ln_density + ln_thinning(weight)
        };
        let edge = process.support().coordinate(damped.edge());
        let bend = edge.min(process.marks(&[])[0]);
        let floor = ln_density(bend) - 25.0;
        let top = roots::of_rising(|z| floor - ln_density(z), bend, 0.01)?;
        // Further down, either every atom is removed or the integrand has underflowed.
        let certain = process
            .support()
            .coordinate(envelope.inverse.weight(2.0 * MAX_COUNT as f64)?);
        let bottom = certain.clamp(bend - 900.0, bend - 10.0);
        let kept = process.cumulative_from_above(ln_thinning, bottom..top, &[edge], INNER)?;
        Ok(Self {
            process,
            envelope,
            damped,
            kept,
            edge,
            bottom,
        })
    }

    /// ln ∫ tθ e^(−tθ) P(K, thinned points above θ) ν(dθ), where `exponent` is ψ(t).
    pub fn ln_removed(
        &self,
        level: u64,
        exponent: f64,
        tolerance: f64,
    ) -> Result<f64, NumericError> {
        let (support, k) = (self.process.support(), level as f64);
        // Where atoms are dense, the chance goes from 0 to 1 over a short stretch of z.
        let mut marks = vec![self.edge];
        for arrival in [k - 5.0 * k.sqrt(), k + 5.0 * k.sqrt() + exponent] {
            let z = support.coordinate(self.envelope.inverse.weight(arrival.max(0.1))?);
            marks.extend((z > self.bottom && self.process.at(z).1 > 0.5 * k.ln()).then_some(z));
        }
        let ln_chance = |z: f64| {
            // Rejected points are not thinned.
            let points = self
                .envelope
                .rejected(self.process, z)
                .map(|rejected| rejected + self.kept.ln_value(-z).exp());
            points.map_or(f64::NAN, |points| ln_gamma_cdf(k, points))
        };
        let integrand = |weight| {
            self.damped.ln_value(weight) + ln_chance(support.coordinate(weight).max(self.bottom))
        };
        self.process.ln_integral(integrand, &marks, tolerance)
    }
}
