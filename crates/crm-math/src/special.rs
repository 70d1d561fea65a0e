//! Special functions. The workspace reaches every one of them through this module.

pub use xsf::{
    betainc, betaincc, betaincinv, digamma, erfc, exprel, gammainc, gammaincc, gammaincinv,
    kolmogorov, log1pmx, ndtr, ndtri, stdtr, stdtri, trigamma,
};

/// ln Γ(x), for x > 0.
pub fn ln_gamma(x: f64) -> f64 {
    xsf::gammaln(x)
}

/// ln Γ(x + a) − ln Γ(x), for x > 0 and x + a > 0.
///
/// It keeps its relative accuracy when x is huge or a is tiny, where the plain difference has none.
pub fn ln_gamma_ratio(x: f64, a: f64) -> f64 {
    const STIRLING_FROM: f64 = 12.0;
    const STIRLING: [f64; 7] = [
        1.0 / 12.0,
        -1.0 / 360.0,
        1.0 / 1260.0,
        -1.0 / 1680.0,
        1.0 / 1188.0,
        -691.0 / 360_360.0,
        1.0 / 156.0,
    ];
    if !(x > 0.0 && x + a > 0.0) {
        return f64::NAN;
    }
    if a.abs() > 0.5 * x && x.min(x + a) < STIRLING_FROM {
        return ln_gamma(x + a) - ln_gamma(x);
    }
    // Γ(x + 1) = x Γ(x) moves both arguments up; `excess` is ∏ (1 + a/x) − 1 over the steps.
    let (mut x, mut excess) = (x, 0.0);
    while x.min(x + a) < STIRLING_FROM {
        excess += (1.0 + excess) * (a / x);
        x += 1.0;
    }
    // Each term of Stirling's series needs qⁿ − pⁿ, built up without a subtraction.
    let (p, q) = (x.recip(), (x + a).recip());
    let first = -a * p * q;
    let second = first * (p + q);
    let (mut difference, mut power, mut series) = (first, p, 0.0);
    for coefficient in STIRLING {
        series += coefficient * difference;
        difference = q * q * difference + power * second;
        power *= p * p;
    }
    (x - 0.5) * (a / x).ln_1p() + a * ((x + a).ln() - 1.0) + series - excess.ln_1p()
}

/// ln B(a, b), for a, b > 0 of any size.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    ln_gamma(small) - ln_gamma_ratio(large, small)
}

/// ln(1 + eˣ).
pub fn ln_1p_exp(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

/// ln(1 − eˣ), for x ≤ 0.
pub fn ln_1m_exp(x: f64) -> f64 {
    if x > -std::f64::consts::LN_2 {
        (-x.exp_m1()).ln()
    } else {
        (-x.exp()).ln_1p()
    }
}

/// ln(eᵃ + eᵇ).
pub fn ln_add_exp(a: f64, b: f64) -> f64 {
    if a == b {
        return a + std::f64::consts::LN_2;
    }
    a.max(b) + (-(a - b).abs()).exp().ln_1p()
}
