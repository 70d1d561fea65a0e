//! The lines that a set of cuts gives one column, and what they leave unexplained.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::column::Column;
use super::model::{Form, Law, count_likelihood, squares};
use super::moments::{Moments, TINY};
use crate::changes::Family;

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
    /// The log likelihood, if the values are counts.
    count_likelihood: f64,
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
        self.squares / (self.freedom() + TINY)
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
    /// The correlation of neighbours, corrected for what fitting takes from it.
    pub correlation: f64,
    /// The mean fourth power over the mean product of neighbouring squares: 3 for Gaussian noise,
    /// even if its spread changes.
    pub kurtosis: f64,
    /// The log likelihood with AR(1) noise, less the cost of the segments' forms.
    pub evidence: f64,
}

impl Residuals {
    pub fn new(level: Level, column: &Column, law: &Law, edges: &[usize]) -> Self {
        let lines = dispatch!(level, simd => lines(simd, column, law, edges));
        let count: f64 = lines.iter().map(|line| line.moments.count).sum();
        let shared = shared_variance(&lines, column.floor);
        let (mut sums, mut evidence) = (Sums::default(), 0.0);
        for line in &lines {
            let (rows, mean) = (line.moments.count, line.level);
            let variance = match column.family {
                Family::Poisson => mean + TINY,
                Family::Bernoulli => mean * (1.0 - mean) + TINY,
                _ if line.form.own_variance => ((line.squares + law.strength * shared)
                    / (rows + law.strength))
                    .max(column.floor),
                _ => shared,
            };
            evidence += if column.is_counts() {
                line.count_likelihood / column.variance
            } else {
                -0.5 * (rows * variance.ln() + line.squares / variance)
            };
            if line.form.sloped {
                evidence -= law.slope_cost;
            }
            if line.form.own_variance {
                evidence -= law.own_cost;
            }

            if line.squares > 0.1 * column.floor * rows {
                sums.add(&column.values, line, variance);
            }
        }
        evidence += (sums.gain_from_correlation() - 0.5 * (count + 1.0).ln()).max(0.0);
        Self {
            lines,
            count,
            variance: if column.is_counts() {
                (sums.squares / (sums.count + TINY)).max(1.0)
            } else {
                shared
            },
            correlation: sums.correlation(),
            kurtosis: sums.fourths / (sums.paired_squares + TINY),
            evidence,
        }
    }
}

#[inline(always)]
fn lines<S: Simd>(simd: S, column: &Column, law: &Law, edges: &[usize]) -> Vec<Line> {
    let mut lines = Vec::with_capacity(edges.len());
    for pair in edges.windows(2) {
        let moments = Moments::of(simd, &column.values, pair[0]..pair[1]);
        let (form, lanes) = (law.best_form(simd, &moments), moments.splat(simd));
        lines.push(Line {
            rows: pair[0]..pair[1],
            moments,
            form,
            level: if law.family == Family::Variance {
                0.0
            } else {
                moments.mean_y
            },
            slope: if form.sloped { moments.slope() } else { 0.0 },
            squares: squares(law.family, &lanes, form.sloped)[0],
            count_likelihood: match column.is_counts() {
                true => count_likelihood(law.family, &lanes, form.sloped)[0],
                false => 0.0,
            },
        });
    }
    lines
}

/// The variance pooled over the segments that share it. If those hold few of the values, it starts
/// again from the variance of a typical noisy row.
fn shared_variance(lines: &[Line], floor: f64) -> f64 {
    let sharing = || lines.iter().filter(|line| !line.form.own_variance);
    let freedom: f64 = sharing().map(Line::freedom).sum();
    if 4.0 * freedom >= lines.iter().map(Line::freedom).sum() {
        return (sharing().map(|line| line.squares).sum::<f64>() / (freedom + TINY)).max(floor);
    }
    let mut noisy: Vec<_> = lines
        .iter()
        .filter(|line| line.variance() > floor)
        .collect();
    noisy.sort_by(|a, b| a.variance().total_cmp(&b.variance()));
    let mut rest = 0.5 * noisy.iter().map(|line| line.freedom()).sum::<f64>();
    let middle = noisy.iter().find(|line| {
        rest -= line.freedom();
        rest <= 0.0
    });
    middle.map_or(floor, |line| line.variance())
}

/// Sums over standardized residuals.
#[derive(Default)]
struct Sums {
    count: f64,
    freedom: f64,
    squares: f64,
    fourths: f64,
    /// Of each square with the one before.
    paired_squares: f64,
    /// Of squared moves between neighbours in one segment, and their number.
    moves: f64,
    pairs: f64,
    /// Of squared moves from one segment to the next.
    jumps: f64,
    last: f64,
}

impl Sums {
    fn add(&mut self, values: &[f64], line: &Line, variance: f64) {
        let scale = variance.sqrt().recip();
        let mut residuals = (line.rows.clone())
            .map(|row| (values[row] - line.at(row as i64 as f64)) * scale)
            .filter(|residual| !residual.is_nan());
        let Some(mut last) = residuals.next() else {
            return;
        };
        self.jumps += (last - self.last).powi(2);
        let (mut fourths, mut paired_squares, mut moves) = (last.powi(4), 0.0, 0.0);
        for residual in residuals {
            fourths += residual.powi(4);
            paired_squares += (residual * last).powi(2);
            moves += (residual - last).powi(2);
            last = residual;
        }
        self.count += line.moments.count;
        self.freedom += line.freedom();
        self.squares += line.squares / variance;
        self.fourths += fourths;
        self.paired_squares += paired_squares;
        self.moves += moves;
        self.pairs += line.moments.count - 1.0;
        self.last = last;
    }

    /// What AR(1) noise adds to the log likelihood, over white noise.
    fn gain_from_correlation(&self) -> f64 {
        let moves = self.moves + self.jumps + self.last * self.last;
        let correlation = (1.0 - 0.5 * moves / (self.squares + TINY)).max(0.0);
        -0.5 * self.count * (1.0 - correlation * correlation).max(TINY).ln()
    }

    /// Von Neumann's ratio, within segments. Each cut was placed to lower the squares, which uses
    /// up one more value, and correlated values are used up faster.
    fn correlation(&self) -> f64 {
        if self.freedom < 1.0 {
            return 0.0;
        }
        let kept = 0.5 * (self.moves / self.pairs) / (self.squares / self.freedom);
        let cuts = self.count - self.pairs - 1.0;
        let used = cuts + 2.0 * (1.0 - kept).max(0.0) * (self.count - self.freedom + cuts);
        (1.0 - kept * self.count / (self.count + used)).clamp(0.0, 0.999)
    }
}
