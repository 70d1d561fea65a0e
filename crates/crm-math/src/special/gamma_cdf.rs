//! The gamma distribution function, in its far left tail and at huge shapes.

use std::f64::consts::TAU;

use super::log1pmx;

/// The library's series is cut short in the tails of far larger shapes than this, and is slow.
const ASYMPTOTIC_FROM: f64 = 2000.0;

/// ln P(G ≤ x) for G ~ Gamma(`shape`, 1), to a relative 2e-9 in the probability.
pub fn ln_gamma_cdf(shape: f64, x: f64) -> f64 {
    let excess = (x - shape) / shape;
    if x == f64::INFINITY {
        return 0.0;
    }
    if shape < ASYMPTOTIC_FROM || excess < -0.9 {
        return xsf::log_gammainc(shape, x);
    }
    // Two terms of Temme's uniform expansion (1979).
    let ln_height = shape * log1pmx(excess);
    let eta = (-2.0 * ln_height / shape).sqrt().copysign(excess);
    let (first, second) = if eta.abs() < 0.02 {
        (
            -1.0 / 3.0 + eta * (1.0 / 12.0 + eta * (eta / 864.0 - 2.0 / 135.0)),
            -1.0 / 540.0 - eta / 288.0,
        )
    } else {
        let r = excess.recip();
        (
            r - eta.recip(),
            eta.powi(-3) - r * (r * (r + 1.0) + 1.0 / 12.0),
        )
    };
    let correction = (first + second / shape) / (TAU * shape).sqrt();
    let normal_tail = 0.5 * xsf::erfcx((-ln_height).sqrt());
    if excess < 0.0 {
        ln_height + (normal_tail - correction).ln()
    } else {
        (-ln_height.exp() * (normal_tail + correction)).ln_1p()
    }
}
