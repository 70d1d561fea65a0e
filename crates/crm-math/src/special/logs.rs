//! Arithmetic on numbers that are kept as logarithms.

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

/// ln(1 − exp(−eˣ)): the log chance that a Poisson count with mean eˣ is not zero.
pub fn ln_1m_exp_neg_exp(x: f64) -> f64 {
    match x {
        ..-18.0 => x - 0.5 * x.exp(),
        3.7.. => 0.0,
        _ => ln_1m_exp(-x.exp()),
    }
}

/// ln(eˣ − 1), for x ≥ 0.
pub fn ln_exp_m1(x: f64) -> f64 {
    x + ln_1m_exp(-x)
}

/// eˣ − 1 − x, accurate near 0.
pub fn exp_excess(x: f64) -> f64 {
    if x.abs() > 0.05 {
        return x.exp_m1() - x;
    }
    let series = (3..=10)
        .rev()
        .fold(1.0, |sum, n| 1.0 + sum * x / f64::from(n));
    0.5 * x * x * series
}
