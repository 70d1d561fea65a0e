//! The law of the number of new features.
//!
//! With the mass integrated out, K features seen and Φ growing by the share g, that number is
//! negative binomial with size K and mean K g. The forecast mixes these over the posterior of g.

use crm_math::special::{betainc, gammainc};

/// Groups of nearly equal growth. Each is a small fraction of a standard deviation wide.
const GROUPS: usize = 128;

/// How many new features are to come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Forecast {
    /// The expected number.
    pub mean: f64,
    /// The least number in the interval, a whole one.
    pub low: f64,
    /// The greatest number in the interval, a whole one.
    pub high: f64,
}

impl Forecast {
    /// `growths` holds each probability and its g. Each variance is multiplied by `dispersion`.
    pub(super) fn new(
        features: f64,
        dispersion: f64,
        growths: &[(f64, f64)],
        probability: f64,
    ) -> Self {
        let groups = grouped(growths);
        let at_most = |count: f64| -> f64 {
            let each = groups.iter().map(|&(weight, growth)| {
                let odds = growth + (dispersion - 1.0) * (1.0 + growth);
                weight * negative_binomial_cdf(count, features * growth / odds, odds)
            });
            if count < 0.0 { 0.0 } else { each.sum() }
        };
        let mean = features
            * growths
                .iter()
                .map(|(weight, growth)| weight * growth)
                .sum::<f64>();
        let tail = 0.5 * (1.0 - probability);
        // By Markov's inequality neither end lies past mean / tail.
        let quantile = |level: f64| least_whole(|count| at_most(count) >= level, mean / tail);
        let (mut low, mut high) = (quantile(tail), quantile(1.0 - tail));
        // Rounding both ends outward can add much to the coverage of a small count.
        let without_high = at_most(high - 1.0) - at_most(low - 1.0);
        let without_low = at_most(high) - at_most(low);
        if without_high >= probability.max(without_low) {
            high -= 1.0;
        } else if without_low >= probability {
            low += 1.0;
        }
        Self { mean, low, high }
    }
}

fn grouped(growths: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let logs = growths.iter().map(|(_, growth)| growth.max(1e-300).ln());
    let greatest = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    let width = (greatest - logs.clone().fold(greatest, f64::min)).min(50.0) / GROUPS as f64;
    let mut groups = [(0.0, 0.0); GROUPS];
    for (ln_growth, (weight, growth)) in logs.zip(growths) {
        let group = &mut groups[(((greatest - ln_growth) / width) as usize).min(GROUPS - 1)];
        *group = (group.0 + weight, group.1 + weight * growth);
    }
    let filled = groups.into_iter().filter(|&(weight, _)| weight > 0.0);
    filled
        .map(|(weight, total)| (weight, total / weight))
        .collect()
}

fn negative_binomial_cdf(count: f64, size: f64, growth: f64) -> f64 {
    let (mean, variance) = (size * growth, size * growth * (1.0 + growth));
    if !(mean > 0.0) {
        return 1.0;
    }
    if variance < 1e4 {
        return betainc(size, count + 1.0, (1.0 + growth).recip());
    }
    // The incomplete beta function fails at huge arguments. The gamma law with the same first three
    // moments is as good here.
    let scale = 0.5 + growth;
    let shape = variance / (scale * scale);
    gammainc(shape, (shape + (count + 0.5 - mean) / scale).max(0.0))
}

/// The least whole number at which `holds`, which it does at `most`.
fn least_whole(holds: impl Fn(f64) -> bool, most: f64) -> f64 {
    let (mut fails, mut found) = (-1.0f64, most.ceil());
    loop {
        let middle = fails.midpoint(found).floor();
        if !(fails < middle && middle < found) {
            return found;
        }
        *if holds(middle) {
            &mut found
        } else {
            &mut fails
        } = middle;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_cdf_matches_a_sum_of_probabilities_on_both_sides_of_the_switch() {
        for (size, growth) in [
            (3.0f64, 2.0f64),
            (1.0, 150.0),
            (40.0, 20.0),
            (1e5, 0.09),
            (1e5, 0.1),
            (1e7, 1e-6),
        ] {
            let (mut ln_chance, mut sum) = (-size * growth.ln_1p(), 0.0);
            for count in (0..(2.0 * size * growth) as u32).map(f64::from) {
                sum += ln_chance.exp();
                assert!(
                    (negative_binomial_cdf(count, size, growth) - sum).abs() < 1e-4,
                    "{size} {growth} {count}"
                );
                ln_chance += ((size + count) / (count + 1.0) * growth / (1.0 + growth)).ln();
            }
        }
    }
}
