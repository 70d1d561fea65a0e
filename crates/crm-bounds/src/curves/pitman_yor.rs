//! The exact chance that some observation falls past K Pitman-Yor sticks.
//!
//! It is P(X < R), where R is the length left and X ~ Beta(1, N) is the least of N uniforms. R has no
//! simple density, but its moments of every complex order telescope, so Mellin's inversion gives
//! P = (1/2π) ∫ E Rˢ E X⁻ˢ / s dt along s = σ + it, for any 0 < σ < 1.

use std::f64::consts::{PI, TAU};

use crm_math::special::{Complex64, complex_ln_gamma_ratio as ratio};

use super::decay::Decay;

/// For fewer observations the integrand decays too slowly, and the binomial sum is short.
const INTEGRAL_FROM: f64 = 12.0;
/// Each alias of the trapezoidal rule is this many nats below the integrand. All are positive.
const ALIAS_NATS: f64 = 28.0;

/// ln P for K ≥ 1, rounded up by its own rounding error.
pub fn ln_error(decay: Decay, level: f64, observations: f64) -> f64 {
    let ln_moment = |s: Complex64| ln_moment(decay, level, s);
    let (ln_mean, size) = ln_moment(1.0.into());
    let rounding = |size: f64| 8.0 * f64::EPSILON * (size + 10.0);
    if observations < INTEGRAL_FROM {
        let (mut ways, mut sum) = (-1.0, 0.0);
        for j in (1..=observations as u32).map(f64::from) {
            ways *= (j - 1.0 - observations) / j;
            let (ln_power, size) = ln_moment(j.into());
            sum += (ways + ways.abs() * rounding(size)) * (ln_power.re - ln_mean.re).exp();
        }
        return ln_mean.re + sum.ln();
    }
    let ln_linear = observations.ln() + ln_mean.re + rounding(size);
    if observations.ln() + ln_moment(2.0.into()).0.re - ln_mean.re < -20.0 || ln_linear < -750.0 {
        return ln_linear;
    }

    let ln_term = |s: Complex64| {
        let (ln_moment, size) = ln_moment(s);
        (
            ln_moment + ratio(1.0.into(), -s) - ratio((observations + 1.0).into(), -s) - s.ln(),
            size,
        )
    };
    // The line on which the integrand is least has the least cancellation.
    let lines = [0.05, 0.15, 0.3, 0.5, 0.7, 0.8, 0.9, 0.96]
        .map(|sigma| (sigma, ln_term(f64::into(sigma)).0.re));
    let (sigma, ln_top) =
        lines.into_iter().fold(
            lines[0],
            |least, line| if line.1 < least.1 { line } else { least },
        );
    let period = ((ALIAS_NATS - ln_top.min(0.0)) / sigma)
        .max((ALIAS_NATS + (ln_linear - ln_top).max(0.0)) / (1.0 - sigma));
    let (step, mut sum) = (TAU / period, 0.5);
    for t in (1..1_000_000).map(|i| f64::from(i) * step) {
        let (ln_value, size) = ln_term(Complex64::new(sigma, t));
        let value = (ln_value - ln_top).exp();
        sum += value.re + value.norm() * rounding(size);
        if !(value.norm() * t > 1e-11 * step * sum.abs()) {
            return ln_top + (sum * step / PI).ln();
        }
    }
    f64::NAN
}

/// ln E Rˢ, and the size of the terms that cancel in it.
///
/// With a = α/d + 1, E Rˢ = (α + Kd)ₛ / (α + 1)ₛ · (a)ₖ₋₁ / (a + s/d)ₖ₋₁ in rising factorials.
fn ln_moment(
    Decay {
        rate: alpha,
        discount: d,
    }: Decay,
    level: f64,
    s: Complex64,
) -> (Complex64, f64) {
    let (a, shift, steps) = (
        Complex64::from((alpha + d) / d),
        s / d,
        Complex64::from(level - 1.0),
    );
    let (short, long) = if shift.norm() < level {
        (shift, steps)
    } else {
        (steps, shift)
    };
    let cancelled = ratio(a + long, short);
    let ln_moment = ratio((alpha + level * d).into(), s) - ratio((alpha + 1.0).into(), s)
        + ratio(a, short)
        - cancelled;
    (ln_moment, cancelled.norm())
}
