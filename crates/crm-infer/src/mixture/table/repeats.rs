//! Rows that come more than once.
//!
//! Five copies of a row, as a join makes, would be strong evidence for a cluster at just that point.
//! Yet in a table of whole numbers, equal rows are separate draws. So rows come from a Pólya urn: the
//! n-th is a fresh draw with chance θ/(θ + n), and otherwise a copy of an earlier one. The mixture is
//! fitted to the expected fresh draws, as in
//! [Goldwater, Griffiths and Johnson (2011)](https://jmlr.org/papers/v12/goldwater11a.html).

use std::collections::HashMap;

use crm_math::roots;
use crm_math::special::digamma;
use nalgebra::DMatrix;

/// Equal for equal values, and for missing ones.
fn bits(value: f64) -> u64 {
    if value.is_nan() {
        u64::MAX
    } else {
        (value + 0.0).to_bits()
    }
}

/// The first of each set of `rows` that agree in `columns`, and the size of that set, in order.
pub fn distinct(data: &DMatrix<f64>, rows: &[usize], columns: &[usize]) -> (Vec<usize>, Vec<f64>) {
    let mut hashed: Vec<_> = rows.iter().map(|&row| (0u64, row)).collect();
    for &j in columns {
        for (hash, row) in &mut hashed {
            *hash =
                (hash.rotate_left(23) ^ bits(data[(*row, j)])).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        }
    }
    let values = |row: usize| columns.iter().map(move |&j| bits(data[(row, j)]));
    let order = |a: &(u64, usize), b: &(u64, usize)| {
        a.0.cmp(&b.0).then_with(|| values(a.1).cmp(values(b.1)))
    };
    hashed.sort_unstable_by(|a, b| order(a, b).then(a.1.cmp(&b.1)));
    let mut sizes = vec![0u32; data.nrows()];
    for equal in hashed.chunk_by(|a, b| order(a, b).is_eq()) {
        sizes[equal[0].1] = equal.len() as u32;
    }
    drop(hashed);
    let firsts = (0..sizes.len()).filter(|&row| sizes[row] > 0);
    firsts.map(|row| (row, f64::from(sizes[row]))).unzip()
}

/// A first guess at the log chance of drawing each of `rows`: the product, over the columns, of the
/// share of other rows that have its value.
pub fn ln_chances(
    data: &DMatrix<f64>,
    rows: &[usize],
    copies: &[f64],
    columns: &[usize],
) -> Vec<f64> {
    let (mut logs, total) = (vec![0.0; rows.len()], copies.iter().sum::<f64>());
    for &j in columns {
        let mut counts = HashMap::new();
        for (&row, copies) in rows.iter().zip(copies) {
            *counts.entry(bits(data[(row, j)])).or_insert(0.0) += copies;
        }
        for ((log, &row), copies) in logs.iter_mut().zip(rows).zip(copies) {
            *log += ((counts[&bits(data[(row, j)])] - copies + 0.5) / (total - copies + 0.5)).ln();
        }
    }
    logs
}

/// The expected fresh draws among the `copies` of each row, at the likeliest θ.
pub fn draws(copies: &[f64], ln_chances: &[f64]) -> Vec<f64> {
    let fresh = |weight: f64, count: f64| {
        if count == 1.0 {
            1.0
        } else {
            1.0 + weight * (digamma(weight + count) - digamma(weight + 1.0))
        }
    };
    let at = |ln_theta: f64| {
        let rows = copies.iter().zip(ln_chances);
        rows.map(move |(&count, ln_chance)| fresh((ln_theta + ln_chance.min(0.0)).exp(), count))
    };
    let total: f64 = copies.iter().sum();
    // Each row's count is about negative binomial, given that it is not 0. The count of a likely row
    // says more of the density's errors than of copying, so its score has less weight.
    let slope = |ln_theta: f64| -> f64 {
        let (theta, odds) = (ln_theta.exp(), total / ln_theta.exp());
        let (copying, ln_growth) = (odds / (1.0 + odds), odds.ln_1p());
        let score = |((fresh, count), ln_chance): ((f64, &f64), &f64)| {
            let chance = ln_chance.clamp(-200.0, 0.0).exp();
            let seen = -(-theta * chance * ln_growth).exp_m1();
            let expected = count * (1.0 - copying) + theta * chance * (ln_growth - copying) / seen;
            (fresh - expected) / (1.0 + total * chance)
        };
        at(ln_theta).zip(copies).zip(ln_chances).map(score).sum()
    };
    // At the upper end, one row in two thousand is a copy.
    let (least, most) = (-5.0, (1e3 * total).ln());
    let ln_theta = roots::between(slope, least, most, 1e-3).unwrap_or(if slope(most) > 0.0 {
        most
    } else {
        least
    });
    at(ln_theta).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copies_are_one_draw_unless_chance_explains_them() {
        let counts = [95.0, 105.0, 100.0, 100.0];
        let by_chance = draws(&counts, &[0.25f64.ln(); 4]);
        assert!(
            by_chance
                .iter()
                .zip(counts)
                .all(|(draws, count)| (draws - count).abs() < 0.1)
        );
        assert!(
            draws(&counts, &[-30.0; 4])
                .iter()
                .all(|draws| (draws - 1.0).abs() < 1e-9)
        );
    }
}
