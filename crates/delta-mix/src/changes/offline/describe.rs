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
    let level = if line.level.abs() < 1e-9 * LIMIT {
        column.origin + column.unit * line.at(middle)
    } else {
        // The scaled values may have been cut off.
        let kept = line
            .rows
            .clone()
            .filter(|&row| !column.values[row].is_nan());
        kept.map(|row| raw[row] / count).sum()
    };
    Fit {
        level,
        slope: column.unit * line.slope,
        spread: column.unit * line.variance().sqrt(),
    }
}
