//! The gamma function's ratios and differences, without cancellation.

use num_complex::{Complex64, ComplexFloat};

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

/// ln Γ(x), for x > 0.
pub fn ln_gamma(x: f64) -> f64 {
    xsf::gammaln(x)
}

/// ln Γ(x + a) − ln Γ(x), for x > 0 and x + a > 0.
///
/// It keeps its relative accuracy when x is huge or a is tiny, where the plain difference has none.
pub fn ln_gamma_ratio(x: f64, a: f64) -> f64 {
    ln_ratio(x, a, ln_gamma, f64::ln_1p)
}

/// [`ln_gamma_ratio`] where x and x + a have positive real parts, up to a multiple of 2πi.
pub fn complex_ln_gamma_ratio(x: Complex64, a: Complex64) -> Complex64 {
    ln_ratio(x, a, xsf::loggamma, xsf::log1p)
}

fn ln_ratio<T>(mut x: T, a: T, ln_gamma: fn(T) -> T, ln_1p: fn(T) -> T) -> T
where
    T: ComplexFloat<Real = f64> + From<f64>,
{
    let real = <T as From<f64>>::from;
    let least = |x: T| x.re().min((x + a).re());
    if !(x.re() > 0.0 && (x + a).re() > 0.0) {
        return real(f64::NAN);
    }
    if a.abs() > 0.5 * x.abs() && least(x) < STIRLING_FROM {
        return ln_gamma(x + a) - ln_gamma(x);
    }
    // Γ(x + 1) = x Γ(x) moves both arguments up; `excess` is ∏ (1 + a/x) − 1 over the steps.
    let (one, mut excess) = (real(1.0), real(0.0));
    while least(x) < STIRLING_FROM {
        excess = excess + (one + excess) * (a / x);
        x = x + one;
    }
    // Each term of Stirling's series needs qⁿ − pⁿ, built up without a subtraction.
    let (p, q) = (x.recip(), (x + a).recip());
    let first = -a * p * q;
    let second = first * (p + q);
    let (mut difference, mut power, mut series) = (first, p, real(0.0));
    for coefficient in STIRLING {
        series = series + real(coefficient) * difference;
        difference = q * q * difference + power * second;
        power = power * p * p;
    }
    (x - real(0.5)) * ln_1p(a / x) + a * ((x + a).ln() - one) + series - ln_1p(excess)
}

/// ln B(a, b), for a, b > 0 of any size.
pub fn ln_beta(a: f64, b: f64) -> f64 {
    let (small, large) = (a.min(b), a.max(b));
    ln_gamma(small) - ln_gamma_ratio(large, small)
}

/// ln Γ(x) less Stirling's approximation (x − ½) ln x − x + ½ ln 2π.
pub fn stirling_error(x: f64) -> f64 {
    if x < STIRLING_FROM {
        return ln_gamma(x) - (x - 0.5) * x.ln() + x - 0.5 * std::f64::consts::TAU.ln();
    }
    STIRLING.iter().rev().fold(0.0, |sum, c| sum / (x * x) + c) / x
}

/// Σ 1/(x + i) and Σ 1/(x + i)² over 0 ≤ i < n, for x > 0 and n ≥ 0.
///
/// These are ψ(x + n) − ψ(x) and ψ′(x) − ψ′(x + n), so n need not be whole.
pub fn harmonic_sums(mut x: f64, n: f64) -> (f64, f64) {
    let (mut first, mut second) = (0.0, 0.0);
    // 1/x, 1/(x + n) and their difference.
    let reciprocals = |x: f64| (x.recip(), (x + n).recip(), n / (x + n) / x);
    while x < STIRLING_FROM {
        let (p, q, gap) = reciprocals(x);
        first += gap;
        second += gap * (p + q);
        x += 1.0;
    }
    let (p, q, gap) = reciprocals(x);
    first += (n / x).ln_1p() + 0.5 * gap;
    second += gap + 0.5 * gap * (p + q);
    // `difference` steps through pᵐ − qᵐ, and `power` through pᵐ.
    let (mut difference, mut power) = (gap, p);
    for (i, coefficient) in STIRLING.iter().enumerate() {
        let order = 2.0 * i as f64 + 1.0;
        for (sum, factor) in [(&mut first, order), (&mut second, order * (order + 1.0))] {
            difference = q * difference + power * gap;
            power *= p;
            *sum += coefficient * factor * difference;
        }
    }
    (first, second)
}
