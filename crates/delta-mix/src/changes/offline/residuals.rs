//! The lines that a set of cuts gives one column, and what they leave unexplained.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::column::Column;
use super::model::{Form, Law, squares};
use super::moments::{Moments, TINY};
use super::serial::Sums;
use crate::FamilyKind;

/// The rows from which the variance of a segment is well known.
const LONG: f64 = 30.0;

/// One column's fit in one segment.
#[derive(Clone, Debug)]
pub struct Line {
    pub rows: Range<usize>,
    pub moments: Moments,
    pub form: Form,
    /// The level at the mean row of the values.
    pub level: f64,
    pub slope: f64,
    /// The sum of squared residuals.
    pub squares: f64,
    /// The noise variance that the model gives it.
    pub noise: f64,
}

impl Line {
    pub fn at(&self, row: f64) -> f64 {
        self.level + self.slope * (row - self.moments.mean_t)
    }

    /// The number of values, less those that the line has used up.
    pub fn freedom(&self) -> f64 {
        (self.moments.count - 1.0 - f64::from(self.form.sloped)).max(0.0)
    }

    pub fn variance(&self) -> f64 {
        if self.freedom() > 0.0 {
            self.squares / self.freedom()
        } else {
            0.0
        }
    }
}

/// A column's lines, and the noise about them.
#[derive(Clone, Debug)]
pub struct Residuals {
    pub lines: Vec<Line>,
    /// The number of values.
    pub count: f64,
    /// As [`Law::variance`].
    pub variance: f64,

    /// The least variance of any long, noisy segment.
    pub quiet_variance: f64,
    /// The correlation of neighbours, corrected for what fitting takes from it.
    pub correlation: f64,
    /// The mean fourth power over the mean product of neighbouring squares: 3 for Gaussian noise,
    /// even if its spread changes.
    pub kurtosis: f64,
    /// The log likelihood with AR(1) noise, less the cost of the segments' forms.
    pub evidence: f64,
}

impl Residuals {
    pub fn new(
        level: Level,
        column: &Column,
        law: &Law,
        segments: impl Iterator<Item = (Range<usize>, Moments)>,
    ) -> Self {
        dispatch!(level, simd => Self::with(simd, column, law, segments))
    }

    #[inline(always)]
    fn with<S: Simd>(
        simd: S,
        column: &Column,
        law: &Law,
        segments: impl Iterator<Item = (Range<usize>, Moments)>,
    ) -> Self {
        let mut lines = lines(simd, law, segments);
        let count: f64 = lines.iter().map(|line| line.moments.count).sum();
        let shared = shared_variance(&lines, column.resolution).max(column.resolution);
        let quiet = (lines.iter())
            .filter(|line| line.moments.count >= LONG && line.variance() > column.floor)
            .fold(shared.max(column.floor), |least, line| {
                least.min(line.variance())
            });
        let (mut sums, mut evidence) = (Sums::new(simd), 0.0);
        for line in &mut lines {
            let (rows, mean) = (line.moments.count, line.level);
            line.noise = match column.family {
                FamilyKind::Poisson => mean + TINY,
                FamilyKind::Bernoulli => mean * (1.0 - mean) + TINY,
                _ if line.variance() <= column.resolution && rows > column.stuck_rows => {
                    column.resolution
                }
                _ if line.form.own_variance => ((line.squares + law.prior_rows * quiet)
                    / (rows + law.prior_rows))
                    .max(column.floor),
                _ => shared,
            };
            evidence += if column.is_counts() {
                count_evidence(column, line) / column.variance
            } else {
                -0.5 * (rows * line.noise.ln() + line.squares / line.noise)
            };
            if line.form.sloped {
                evidence -= law.slope_cost;
            }
            if line.form.own_variance {
                evidence -= law.own_cost;
            }
            if line.squares > column.resolution * rows {
                sums.add(simd, &column.values, line);
            }
        }
        let gain = if column.is_counts() {
            0.0
        } else {
            sums.gain_from_correlation()
        };
        Self {
            lines,
            count,
            variance: if column.is_counts() {
                sums.variance().max(1.0)
            } else {
                shared.max(column.floor)
            },

            quiet_variance: quiet,
            correlation: sums.correlation(),
            kurtosis: sums.kurtosis(),
            evidence: evidence + (gain - 0.5 * (count + 1.0).ln()).max(0.0),
        }
    }

    /// The share of AR(1) values that count as independent for a mean, (1 − φ)/(1 + φ).
    pub fn independence(&self) -> f64 {
        if self.correlation.powi(2) * self.count < 2.0 {
            return 1.0;
        }
        (1.0 - self.correlation) / (1.0 + self.correlation)
    }
}

/// The log likelihood of counts about a line, up to terms that no cut changes.
fn count_evidence(column: &Column, line: &Line) -> f64 {
    let binary = column.family == FamilyKind::Bernoulli;
    let term = |count: f64, mean: f64| {
        let successes = count * mean.max(0.02 * line.level + TINY).ln();
        let failures = || (1.0 - count) * (1.0 - mean).max(0.02 * (1.0 - line.level) + TINY).ln();
        if binary {
            successes + failures()
        } else {
            successes
        }
    };
    if !line.form.sloped {
        return line.moments.count * term(line.level, line.level);
    }
    let seen = line
        .rows
        .clone()
        .filter(|&row| !column.values[row].is_nan());
    seen.map(|row| term(column.values[row], line.at(row as f64)))
        .sum()
}

#[inline(always)]
fn lines<S: Simd>(
    simd: S,
    law: &Law,
    segments: impl Iterator<Item = (Range<usize>, Moments)>,
) -> Vec<Line> {
    let mut lines = Vec::with_capacity(segments.size_hint().0);
    for (rows, moments) in segments {
        let (form, lanes) = (law.best_form(simd, &moments), moments.splat(simd));
        lines.push(Line {
            rows,
            moments,
            form,
            level: if law.family == FamilyKind::Variance {
                0.0
            } else {
                moments.mean_y
            },
            slope: if form.sloped { moments.slope() } else { 0.0 },
            squares: squares(law.family, &lanes, form.sloped)[0],
            noise: 0.0,
        });
    }
    lines
}

/// The variance pooled over the noisy segments that share it. If those hold few of the values, it
/// starts again from the variance of a typical row.
fn shared_variance(lines: &[Line], resolution: f64) -> f64 {
    let mut noisy: Vec<_> = lines
        .iter()
        .filter(|line| line.variance() > resolution)
        .collect();
    let total: f64 = noisy.iter().map(|line| line.freedom()).sum();
    let sharing = || noisy.iter().filter(|line| !line.form.own_variance);
    let freedom: f64 = sharing().map(|line| line.freedom()).sum();
    if 4.0 * freedom >= total {
        return sharing().map(|line| line.squares).sum::<f64>() / (freedom + TINY);
    }
    noisy.sort_by(|a, b| a.variance().total_cmp(&b.variance()));
    let mut rest = 0.5 * total;
    let middle = noisy.iter().find(|line| {
        rest -= line.freedom();
        rest <= 0.0
    });
    middle.map_or(0.0, |line| line.variance())
}
