//! Puts an explanation back into the units of the data.

use super::column::{Column, LIMIT};
use super::learn::Explanation;
use super::residuals::Line;
use crate::changes::{Change, Fit, Segment, Segmentation};

pub fn describe(raw: &[&[f64]], columns: &[Column], explanation: &Explanation) -> Segmentation {
    let segment = |(i, line): (usize, &Line)| Segment {
        start: line.rows.start,
        end: line.rows.end,
        fits: (raw.iter().zip(columns).zip(&explanation.columns))
            .map(|((raw, column), residuals)| fit(raw, column, &residuals.lines[i]))
            .collect(),
    };
    let segments: Vec<_> = explanation.columns[0]
        .lines
        .iter()
        .enumerate()
        .map(segment)
        .collect();
    let changes = (explanation.cuts.iter().zip(segments.windows(2)))
        .map(|(cut, pair)| Change {
            index: cut.row,
            earliest: cut.earliest,
            latest: cut.latest,
            probability: cut.probability,
            before: pair[0].levels_at(cut.row - 1).collect(),
            after: pair[1].levels_at(cut.row).collect(),
        })
        .collect();
    let mut outliers: Vec<_> = columns
        .iter()
        .flat_map(|column| &column.spikes)
        .copied()
        .collect();
    outliers.sort_unstable();
    outliers.dedup();
    Segmentation {
        changes,
        segments,
        outliers,
    }
}

fn fit(raw: &[f64], column: &Column, line: &Line) -> Fit {
    let count = line.moments.count;
    if count == 0.0 {
        return Fit {
            level: f64::NAN,
            slope: 0.0,
            spread: f64::NAN,
        };
    }
    let middle = 0.5 * (line.rows.start + line.rows.end - 1) as f64;
    let (level, spread) = (line.at(middle), line.variance().sqrt());
    let fit = Fit {
        level: column.origin + column.unit * level,
        slope: column.unit * line.slope,
        spread: column.unit * spread,
    };
    let reach = fit.level.abs() + fit.slope.abs() * line.rows.len() as f64;
    if level.abs() + spread < 1e-9 * LIMIT && reach.is_finite() && fit.spread.is_finite() {
        return fit;
    }
    let kept = line
        .rows
        .clone()
        .filter(|&row| !column.values[row].is_nan());
    flat_fit(kept.map(|row| raw[row]), count)
}

/// The mean and spread of values so large that scaling cut them off, or that a line overflows.
fn flat_fit(values: impl Iterator<Item = f64> + Clone, count: f64) -> Fit {
    let unit = values
        .clone()
        .map(f64::abs)
        .fold(f64::MIN_POSITIVE, f64::max);
    let mean = values.clone().map(|value| value / unit).sum::<f64>() / count;
    let squares: f64 = values.map(|value| (value / unit - mean).powi(2)).sum();
    Fit {
        level: unit * mean,
        slope: 0.0,
        spread: (unit * (squares / (count - 1.0).max(1.0)).sqrt()).min(f64::MAX),
    }
}
