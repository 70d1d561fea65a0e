//! Discounts columns whose noise is partly the same noise.

use std::f64::consts::FRAC_PI_2;

use super::column::Column;
use super::texture;

/// For each column, 1/Σ|ρ| over its correlations with all columns. By Gershgorin's theorem, no
/// direction of the noise then counts for more than one column.
pub fn shares(columns: &[Column]) -> Vec<f64> {
    if columns.len() == 1 {
        return vec![1.0];
    }
    let signs: Vec<_> = columns.iter().map(signs_of_bends).collect();
    let overlap = |a: &Vec<i8>| {
        signs
            .iter()
            .map(|b| correlation(a, b))
            .sum::<f64>()
            .max(1.0)
    };
    signs.iter().map(|a| overlap(a).recip()).collect()
}

fn signs_of_bends(column: &Column) -> Vec<i8> {
    texture::sample(column.values.len().saturating_sub(2))
        .map(|t| texture::bend(&column.values, t))
        .map(|bend| i8::from(bend > 0.0) - i8::from(bend < 0.0))
        .collect()
}

/// |ρ|, from the chance ½ + arcsin(ρ)/π that two signs agree; 0 if the agreement could be luck.
fn correlation(a: &[i8], b: &[i8]) -> f64 {
    let products = a.iter().zip(b).map(|(a, b)| i32::from(a * b));
    let (sum, count) = products.fold((0, 0), |(sum, count), p| (sum + p, count + p.abs()));
    if sum * sum <= 9 * count && sum.abs() < count.max(1) {
        return 0.0;
    }
    (FRAC_PI_2 * f64::from(sum) / f64::from(count)).sin().abs()
}
