//! One series, made ready for the search.

use std::f64::consts::E;

use fearless_simd::Level;

use super::texture::{self, SparseCounts, Ties};
use super::{candidates, spikes};
use crate::FamilyKind;

/// Scaled values are cut off here, so that their squares stay finite.
pub const LIMIT: f64 = 1e60;

/// A series in units of its own typical move, or as counts.
#[derive(Debug)]
pub struct Column {
    /// NaN where a value is missing or is a spike.
    pub values: Vec<f64>,
    /// The number of values, spikes included.
    pub count: usize,
    pub family: FamilyKind,
    /// A raw value is `origin + unit · value`.
    pub origin: f64,
    pub unit: f64,
    /// A first estimate of the noise variance. For counts, its ratio to the family's own.
    pub variance: f64,
    /// The variance below which there is only rounding.
    pub resolution: f64,
    /// The least variance that a segment may claim.
    pub floor: f64,
    /// The length from which a run of equal values is not chance.
    pub stuck_rows: f64,
    /// Whether the series has any noise.
    pub noisy: bool,
    pub spikes: Vec<usize>,
    pub candidates: Vec<usize>,
}

impl Column {
    /// Prepares `raw`, which is one of `columns` columns.
    pub fn new(level: Level, raw: &[f64], family: FamilyKind, columns: usize) -> Self {
        if !raw.iter().fold(false, |any, y| any | y.is_nan()) {
            return Self::of_complete(level, raw, family, columns);
        }
        let (rows, seen): (Vec<_>, Vec<_>) = raw
            .iter()
            .copied()
            .enumerate()
            .filter(|(_, y)| !y.is_nan())
            .unzip();
        let mut column = Self::of_complete(level, &seen, family, columns);
        let mut values = vec![f64::NAN; raw.len()];
        for (&row, &value) in rows.iter().zip(&column.values) {
            values[row] = value;
        }
        column.values = values;
        for at in column.spikes.iter_mut().chain(&mut column.candidates) {
            *at = rows[*at];
        }
        column
    }

    fn of_complete(level: Level, raw: &[f64], family: FamilyKind, columns: usize) -> Self {
        let ties = Ties::of(raw);
        let (family, origin, unit) = choose_units(raw, family, ties);
        let scale = unit.recip();
        let mut values: Vec<_> = (raw.iter())
            .map(|y| ((y - origin) * scale).clamp(-LIMIT, LIMIT))
            .collect();

        let resolution = texture::resolution(&values).powi(2);
        let mut floor = resolution;
        // A run of ties must not earn more by its small spread than its chance, p a row, allows.
        let tie_share = (E * ties.chance * ties.chance).min(1.0);
        let rough = texture::white_variance(&values);
        if ties.noisy && ties.chance < 0.9 {
            floor = floor.max(tie_share * rough);
        }

        let spikes = match family {
            FamilyKind::Bernoulli => Vec::new(),
            FamilyKind::Poisson => spikes::find(level, &values, |mean| (mean + 1.0).sqrt()),
            _ => spikes::find(level, &values, |_| floor.sqrt()),
        };
        for &(row, expected) in &spikes {
            values[row] = expected;
        }
        let variance = if ties.noisy { rough.max(floor) } else { floor };
        let candidates = candidates::find(level, &values, variance.sqrt(), columns);
        let variance = match family {
            FamilyKind::Bernoulli => 1.0,
            FamilyKind::Poisson => dispersion(&values),
            _ => variance,
        };
        for &(row, _) in &spikes {
            values[row] = f64::NAN;
        }
        Self {
            values,
            count: raw.len(),
            resolution,
            family,
            origin,
            unit,
            variance,
            floor,
            stuck_rows: 30.0 / (1.0 - ties.chance),
            noisy: ties.noisy,
            spikes: spikes.iter().map(|spike| spike.0).collect(),
            candidates,
        }
    }

    pub fn is_counts(&self) -> bool {
        matches!(self.family, FamilyKind::Bernoulli | FamilyKind::Poisson)
    }
}

/// The family to fit, and the origin and unit of the values.
fn choose_units(raw: &[f64], family: FamilyKind, ties: Ties) -> (FamilyKind, f64, f64) {
    if matches!(family, FamilyKind::Bernoulli | FamilyKind::Poisson) {
        return (family, 0.0, 1.0);
    }
    if family != FamilyKind::Variance
        && ties.noisy
        && ties.chance > 0.0
        && let Some(counts) = SparseCounts::recognize(raw)
    {
        let family = if counts.binary {
            FamilyKind::Bernoulli
        } else {
            FamilyKind::Poisson
        };
        return (family, counts.lowest, counts.step);
    }
    let origin = match family {
        FamilyKind::Variance => texture::median(
            &mut texture::sample(raw.len())
                .map(|t| raw[t])
                .collect::<Vec<_>>(),
        ),
        _ => 0.0,
    };
    let unit = match texture::typical_move(raw) {
        0.0 => raw.first().map_or(1.0, |y| y.abs()),
        size => size,
    };
    // A power of two, so that scaling is exact.
    let exponent = unit.log2().floor().clamp(-1022.0, 1022.0);
    (family, origin, exponent.exp2())
}

/// How much more counts vary than a Poisson law allows: given a + b, (a − b)² has mean a + b.
fn dispersion(counts: &[f64]) -> f64 {
    let ratios = texture::sample(counts.len().saturating_sub(1))
        .map(|t| (counts[t], counts[t + 1]))
        .filter(|(a, b)| a + b > 0.0)
        .map(|(a, b)| (a - b) * (a - b) / (a + b));
    let mut ratios: Vec<_> = ratios.collect();
    let limit = 25.0 * texture::median(&mut ratios).max(1.0);
    ratios.retain(|&ratio| ratio <= limit);
    (ratios.iter().sum::<f64>() / ratios.len().max(1) as f64).max(1.0)
}
