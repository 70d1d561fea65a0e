//! The 16-point Gauss-Legendre rule, and the polynomial through its nodes.

use std::array::from_fn;
use std::sync::LazyLock;

use crate::NumericError;

pub const NODES: usize = 16;
pub type Values = [f64; NODES];

struct Rule {
    /// On [−1, 1], rising.
    nodes: Values,
    /// Row n turns values at the nodes into the coefficient of the Legendre polynomial Pₙ.
    analysis: [Values; NODES],
    /// Row n holds Pₙ in powers of t.
    powers: [Values; NODES],
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let slope = |t: f64| {
        let p = legendre(t);
        NODES as f64 * (t * p[NODES] - p[NODES - 1]) / (t * t - 1.0)
    };
    let nodes: Values = from_fn(|i| {
        let guess = -(std::f64::consts::PI * (i as f64 + 0.75) / (NODES as f64 + 0.5)).cos();
        (0..6).fold(guess, |t, _| t - legendre(t)[NODES] / slope(t))
    });
    let weights = nodes.map(|t| 2.0 / ((1.0 - t * t) * slope(t).powi(2)));
    let analysis = from_fn(|n| from_fn(|i| (n as f64 + 0.5) * weights[i] * legendre(nodes[i])[n]));
    let mut powers = [[0.0; NODES]; NODES];
    (powers[0][0], powers[1][1]) = (1.0, 1.0);
    for n in 2..NODES {
        let raised = |k: usize| k.checked_sub(1).map_or(0.0, |k| powers[n - 1][k]);
        powers[n] = from_fn(|k| next_legendre(n, raised(k), powers[n - 2][k]));
    }
    Rule {
        nodes,
        analysis,
        powers,
    }
});

/// Pₙ from t Pₙ₋₁ and Pₙ₋₂.
fn next_legendre(n: usize, raised: f64, before: f64) -> f64 {
    ((2 * n - 1) as f64 * raised - (n - 1) as f64 * before) / n as f64
}

fn legendre(t: f64) -> [f64; NODES + 1] {
    let mut p = [t; NODES + 1];
    p[0] = 1.0;
    for n in 2..=NODES {
        p[n] = next_legendre(n, t * p[n - 1], p[n - 2]);
    }
    p
}

/// The rule's nodes between `from` and `to`, in that direction.
pub fn nodes(from: f64, to: f64) -> Values {
    RULE.nodes
        .map(|t| 0.5 * (from + to) + 0.5 * (to - from) * t)
}

/// A log integrand at the nodes.
pub fn sample(
    ln_f: &mut dyn FnMut(f64) -> f64,
    from: f64,
    to: f64,
) -> Result<Values, NumericError> {
    let mut values = nodes(from, to);
    for value in &mut values {
        let at = *value;
        *value = ln_f(at);
        if !(*value < f64::INFINITY) {
            return Err(NumericError::NotANumber { at });
        }
    }
    Ok(values)
}

/// Turns logarithms into values whose greatest is 1, and returns the logarithm of that unit.
pub fn exponentiate(values: &mut Values) -> f64 {
    let ln_unit = values.iter().copied().fold(f64::MIN, f64::max);
    *values = values.map(|value| value - ln_unit);
    crate::vector::exp_in_place(values);
    ln_unit
}

fn coefficient(values: &Values, n: usize) -> f64 {
    values
        .iter()
        .zip(&RULE.analysis[n])
        .map(|(v, w)| v * w)
        .sum()
}

/// The mean of the function over the panel.
pub fn mean(values: &Values) -> f64 {
    coefficient(values, 0)
}

/// About how far the polynomial through the values strays from the function.
pub fn misfit(values: &Values) -> f64 {
    coefficient(values, NODES - 1).abs() + coefficient(values, NODES - 2).abs()
}

/// The polynomial through the values, in powers of t on [−1, 1].
pub fn interpolate(values: &Values) -> Values {
    let mut sum = [0.0; NODES];
    for (n, powers) in RULE.powers.iter().enumerate().rev() {
        let weight = coefficient(values, n);
        sum = from_fn(|k| sum[k] + weight * powers[k]);
    }
    sum
}

/// Σ cᵢ tⁱ for a multiple of four coefficients, in four chains that run side by side.
#[inline(always)]
pub fn evaluate<const N: usize>(coefficients: &[f64; N], t: f64) -> f64 {
    let square = t * t;
    let (fours, _) = coefficients.as_chunks::<4>();
    fours.iter().rev().fold(0.0, |sum, [a, b, c, d]| {
        sum * (square * square) + ((a + b * t) + (c + d * t) * square)
    })
}
