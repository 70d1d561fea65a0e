//! Upper incomplete gamma and beta integrals of order −d, for 0 ≤ d < 1.
//!
//! Small arguments use a power series, arranged so that nothing is lost as d → 0. Large ones use a
//! continued fraction.

use super::{digamma, exprel, ln_gamma_ratio};

/// Γ(−d, y) = ∫ t^(−1−d) e^(−t) dt from y to ∞.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UpperGamma(Series);

impl UpperGamma {
    /// The function of order −`d`, for 0 ≤ d < 1.
    pub fn new(d: f64) -> Self {
        let constant = if d == 0.0 {
            digamma(1.0)
        } else {
            -ln_gamma_ratio(1.0, -d).exp_m1() / d
        };
        Self(Series {
            d,
            constant,
            step: 0.0,
            offset: 1.0,
        })
    }

    /// ln Γ(−d, y), from ln y.
    pub fn ln_value(&self, ln_y: f64) -> f64 {
        let (d, y) = (self.0.d, ln_y.exp());
        if self.0.serves(y) {
            return self.0.ln_value(ln_y, y);
        }
        if y > 1e17 {
            return -y;
        }
        let fraction = continued_fraction(y + 1.0 + d, |m| (-m * (m + d), y + 2.0 * m + 1.0 + d));
        -y - d * ln_y - fraction.ln()
    }
}

/// ∫ t^(−1−d) (1 − t)^(α+d−1) dt from x to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct UpperBeta {
    /// In y = x max(α + d, 1), so that its terms stay near 1.
    series: Series,
    ln_stretch: f64,
    shape: f64,
}

impl UpperBeta {
    /// The function for 0 ≤ `d` < 1 and `alpha` > −d.
    pub fn new(alpha: f64, d: f64) -> Self {
        let shape = alpha + d;
        let stretch = shape.max(1.0);
        let ln_stretch = stretch.ln();
        // (1 − Γ(1 − d) Γ(α + d) / (Γ(α) stretchᵈ)) / d, or its limit.
        let ln_common = ln_gamma_ratio(1.0, -d) - d * ln_stretch;
        let constant = if d == 0.0 {
            digamma(1.0) - digamma(alpha) + ln_stretch
        } else if alpha > d {
            -(ln_common + ln_gamma_ratio(alpha, d)).exp_m1() / d
        } else {
            (1.0 - alpha / shape * (ln_common + ln_gamma_ratio(alpha + 1.0, d)).exp()) / d
        };
        let series = Series {
            d,
            constant,
            step: stretch.recip(),
            offset: shape / stretch,
        };
        Self {
            series,
            ln_stretch,
            shape,
        }
    }

    /// The logarithm of the integral, from ln x and ln(1 − x).
    pub fn ln_value(&self, ln_x: f64, ln_complement: f64) -> f64 {
        let (a, d, x) = (self.shape, self.series.d, ln_x.exp());
        let y = x / self.series.step;
        if self.series.serves(y) && x < 0.35 {
            return d * self.ln_stretch + self.series.ln_value(ln_x + self.ln_stretch, y);
        }
        // The even part of the usual fraction, which never forms 1 − x by subtraction
        // (DiDonato and Morris, 1992).
        let c = ln_complement.exp();
        let base = a * x + d * c + 1.0;
        let fraction = continued_fraction(a * base / (a + 1.0), |m| {
            let (low, before) = (c / (a + (2.0 * m - 1.0)), a + (m - 1.0));
            let shared = -m * (d + m) * low;
            let last = (a + m) * (base + m * (1.0 + x)) / (a + 2.0 * m + 1.0);
            (before * low * (before - d) * shared, m + shared + last)
        });
        a * ln_complement - d * ln_x - fraction.ln()
    }
}

/// (y^(−d) − 1)/d + constant − Σ aⱼ y^(j−d)/(j − d), where aⱼ/aⱼ₋₁ = step − offset/j and a₀ = 1.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Series {
    d: f64,
    constant: f64,
    step: f64,
    offset: f64,
}

impl Series {
    /// The constant and the first term cancel as d → 1, and more so at larger y.
    fn serves(&self, y: f64) -> bool {
        y < if self.d > 0.9 { 0.5 } else { 2.0 }
    }

    fn ln_value(&self, ln_y: f64, y: f64) -> f64 {
        let power = self.d * ln_y;
        let mut sum = -ln_y * exprel(power) + self.constant * power.exp();
        let (mut term, mut j) = (1.0f64, 0.0);
        while term.abs() > 1e-17 {
            j += 1.0;
            term *= y * (self.step - self.offset / j);
            sum -= term / (j - self.d);
        }
        sum.ln() - power
    }
}

/// b₀ + a₁/(b₁ + a₂/(b₂ + …)), with (aₘ, bₘ) from `terms`. NaN if it does not settle.
fn continued_fraction(first: f64, terms: impl Fn(f64) -> (f64, f64)) -> f64 {
    // Steed's method: the sum of the differences between convergents.
    let (a, b) = terms(1.0);
    let mut ratio = b.recip();
    let mut difference = a * ratio;
    let mut value = first + difference;
    for m in 2..1000 {
        if difference.abs() <= 1e-16 * value.abs() {
            return value;
        }
        let (a, b) = terms(f64::from(m));
        let next = (b + a * ratio).recip();
        difference *= -a * ratio * next;
        ratio = next;
        value += difference;
    }
    f64::NAN
}
