//! Independent weights from one law, in vector code.

use std::sync::Arc;

use crm_math::NumericError;
use crm_math::quadrature::Cumulative;
use crm_math::random::Lanes;
use crm_math::special::{ln_1p_exp, ln_beta, ln_gamma};
use crm_math::tables::{Accuracy, InverseTable};
use crm_math::vector::{self, exp_m1, ln_normal, map_in_place};
use crm_traits::{Interval, Law, ParameterError, Support, Weight};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

/// The error allowed in a tabulated distribution function.
const CDF_ERROR: f64 = 1e-13;
const BLOCK: usize = 256;

/// The law of a weight: a standard one, or any other through a table of its quantiles.
#[derive(Clone, Debug)]
pub enum WeightLaw {
    /// Drawn exactly.
    Standard(Law),
    /// Drawn from a distribution function that is within about 1e-11 of the true one.
    Tabulated {
        /// The free coordinate z against the distribution function.
        quantiles: Arc<InverseTable>,
        /// What z is the coordinate of.
        support: Support,
    },
}

impl WeightLaw {
    /// Checks a standard law's parameters, and returns its support.
    ///
    /// # Errors
    /// Unless both are positive and finite.
    pub fn check(law: Law) -> Result<Support, ParameterError> {
        let (parameters, support) = match law {
            Law::Gamma { shape, rate } => ([("shape", shape), ("rate", rate)], Support::POSITIVE),
            Law::Beta { a, b } => ([("a", a), ("b", b)], Support::UNIT),
            Law::BetaPrime { a, b } => ([("a", a), ("b", b)], Support::POSITIVE),
        };
        for (name, value) in parameters {
            Interval::at_least(1e-300).check(name, Interval::POSITIVE.check(name, value)?)?;
        }
        Ok(support)
    }

    /// The law whose distribution function in z is `cdf`, which rises from 0 to 1 over `range`.
    ///
    /// # Errors
    /// If the function is NaN or too rough to tabulate.
    pub fn from_cdf(
        cdf: impl Fn(f64) -> f64,
        range: (f64, f64),
        support: Support,
    ) -> Result<Self, NumericError> {
        let accuracy = Accuracy {
            argument: 1e-14,
            absolute: CDF_ERROR,
            relative: 0.0,
        };
        Ok(Self::Tabulated {
            quantiles: Arc::new(InverseTable::new(cdf, range.0, range.1, accuracy)?),
            support,
        })
    }

    /// The law whose distribution function in z is proportional to `cumulative`.
    ///
    /// # Errors
    /// If that is too rough to tabulate.
    pub fn from_cumulative(
        cumulative: &Cumulative,
        support: Support,
    ) -> Result<Self, NumericError> {
        let ln_total = cumulative.ln_total();
        let [low, high] =
            [CDF_ERROR.ln(), -CDF_ERROR].map(|ln_share| cumulative.inverse(ln_total + ln_share));
        Self::from_cdf(
            |z| (cumulative.ln_value(z) - ln_total).exp(),
            (low, high),
            support,
        )
    }

    /// The log density of a standard law, with respect to θ.
    pub fn ln_density(law: Law, weight: Weight) -> f64 {
        // A power of 0 makes a factor of 1 even where its base is 0.
        let power = |exponent: f64, ln_base: f64| {
            if exponent == 0.0 {
                0.0
            } else {
                exponent * ln_base
            }
        };
        let x = weight.ln();
        match law {
            Law::Gamma { shape, rate } => {
                power(shape - 1.0, x) - rate * weight.value() + shape * rate.ln() - ln_gamma(shape)
            }
            Law::Beta { .. } if x > 0.0 => f64::NEG_INFINITY,
            Law::Beta { a, b } => {
                power(a - 1.0, x) + power(b - 1.0, weight.ln_complement()) - ln_beta(a, b)
            }
            Law::BetaPrime { a, b } => power(a - 1.0, x) - (a + b) * ln_1p_exp(x) - ln_beta(a, b),
        }
    }

    /// Adds an independent ln θ to each of `values`.
    pub fn add_ln_weights(&self, rng: &mut Lanes, values: &mut [f64]) {
        let mut block = [0.0; BLOCK];
        let ln_rate = if let Self::Standard(Law::Gamma { rate, .. }) = self {
            rate.ln()
        } else {
            0.0
        };
        for values in values.chunks_mut(BLOCK) {
            // Whole vectors cost no more than a part of one.
            let block = &mut block[..values.len().next_multiple_of(8)];
            self.fill(rng, block);
            dispatch!(Level::new(), _ => for (value, ln_weight) in values.iter_mut().zip(&*block) {
                *value += ln_weight - ln_rate;
            });
        }
    }

    /// Leaves out a gamma law's rate. Each pass is short, so that the processor overlaps many vectors' work.
    fn fill(&self, rng: &mut Lanes, out: &mut [f64]) {
        let law = match self {
            Self::Standard(law) => *law,
            Self::Tabulated { quantiles, support } => {
                rng.uniforms(out);
                quantiles.in_place(out);
                return coordinates_to_ln_weights(*support, out);
            }
        };
        match law {
            Law::Gamma { shape, .. } => ln_gammas(rng, shape, out),
            Law::Beta { b: 0.0, .. } => out.fill(0.0),
            Law::Beta { a: 1.0, b } if b > 0.5 => {
                rng.exponentials(out);
                let factor = -b.recip();
                dispatch!(Level::new(), simd => {
                    map_in_place(simd, out, #[inline(always)] |e: f64x8<_>| -exp_m1(e * factor));
                    map_in_place(simd, out, #[inline(always)] |v: f64x8<_>| ln_normal(v).min(-f64::MIN_POSITIVE));
                });
            }
            Law::Beta { a, b } => {
                ln_gamma_ratios(rng, a, b, out);
                coordinates_to_ln_weights(Support::UNIT, out);
            }
            Law::BetaPrime { a, b } => ln_gamma_ratios(rng, a, b, out),
        }
    }
}

fn ln_gammas(rng: &mut Lanes, shape: f64, out: &mut [f64]) {
    if shape == 1.0 {
        rng.exponentials(out);
        dispatch!(Level::new(), simd => map_in_place(simd, out, #[inline(always)] |x: f64x8<_>| ln_normal(x)));
    } else {
        out.fill(shape);
        rng.ln_gammas(out);
    }
}

fn ln_gamma_ratios(rng: &mut Lanes, a: f64, b: f64, out: &mut [f64]) {
    let below = &mut [0.0; BLOCK][..out.len()];
    ln_gammas(rng, a, out);
    ln_gammas(rng, b, below);
    out.iter_mut()
        .zip(below)
        .for_each(|(value, below)| *value -= *below);
}

/// Replaces each z by ln θ, which stays below the limit so that densities there are finite.
pub(crate) fn coordinates_to_ln_weights(support: Support, values: &mut [f64]) {
    if support.is_bounded() {
        let ln_limit = support.limit().ln();
        dispatch!(Level::new(), simd => map_in_place(simd, values, #[inline(always)] |z: f64x8<_>| {
            -vector::ln_1p_exp(-z).max(f64::MIN_POSITIVE) + ln_limit
        }));
    }
}
