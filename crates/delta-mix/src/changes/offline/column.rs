//! One column of a whole series, with its explanation.

use std::borrow::Cow;
use std::ops::Range;

use crate::changes::describe::{Describer, Line};
use crate::changes::filter::{Node, Verdict};
use crate::changes::fit::{self, Explanation};
use crate::changes::habit;
use crate::changes::model::prior::{self, HINT, MIN_LENGTH};
use crate::changes::series::{self, Series};
use crate::changes::settings::Settings;
use crate::season::Periods;

pub struct Column<'a> {
    values: Cow<'a, [f64]>,
    positions: Cow<'a, [f64]>,
    /// The row of each value, if any are missing.
    present: Option<Vec<usize>>,
    pub explanation: Explanation,
    /// The changes, and any hints of one, by row. Each has evidence of its own.
    pub candidates: Vec<Verdict>,
    /// The first of the newest values that are far off.
    pub pending: Option<usize>,
}

impl<'a> Column<'a> {
    /// Explains `values`, unless all are missing.
    pub fn new(
        values: &'a [f64],
        positions: &'a [f64],
        settings: &Settings,
        periods: &Periods,
        is_alone: bool,
    ) -> Option<Self> {
        let hold = series::hold(values).unwrap_or(1);
        let present = (hold > 1 || values.iter().any(|value| value.is_nan())).then(|| {
            let mut rows: Vec<_> = (0..values.len())
                .filter(|&row| !values[row].is_nan())
                .collect();
            rows.dedup_by(|row, last| *row < *last + hold && values[*row] == values[*last]);
            rows
        });
        let pick = |all: &'a [f64]| {
            present.as_ref().map_or(Cow::Borrowed(all), |rows| {
                rows.iter().map(|&i| all[i]).collect()
            })
        };
        let (values, positions) = (pick(values), pick(positions));
        let count = Some(values.len()).filter(|&count| count > 0)?;
        let mut explanation = fit::explain(
            Series {
                values: &values,
                positions: &positions,
            },
            settings.family,
            periods,
            0.5,
        );
        // The model is the same at every sensitivity, so that more of it finds more.
        let found = explanation.changes.len();
        if settings.sensitivity != 1.0 || settings.streams > 1 {
            explanation.search(found, &|cost| settings.needed(cost));
        }
        let Explanation {
            model,
            rows,
            changes,
            ..
        } = &explanation;
        let (bursts, strides) = (
            habit::bursts(model, rows, changes),
            habit::strides(model, rows, changes, count),
        );
        let is_bursty = bursts.iter().filter(|&&is_burst| is_burst).count() > 2 * prior::HABIT;
        // Whoever asks for more changes gets the habits too, lest there be fewer.
        let is_habit =
            |i: usize| settings.sensitivity <= 1.0 && (strides[i] || (is_bursty && bursts[i]));
        let mut candidates: Vec<_> = (0..changes.len())
            .filter(|&i| !is_habit(i))
            .map(|i| changes[i])
            .collect();
        if !is_alone {
            let mut lenient = explanation.clone();
            lenient.search(0, &|_| HINT);
            let is_known = |hint: &Verdict| {
                explanation
                    .changes
                    .iter()
                    .any(|change| change.earliest <= hint.latest && hint.earliest <= change.latest)
            };
            candidates.extend(lenient.changes.into_iter().filter(|hint| !is_known(hint)));
        }
        candidates.retain(|change| change.shock.at + MIN_LENGTH <= count);
        let pending = pending(&explanation);
        let mut column = Self {
            values,
            positions,
            present,
            explanation,
            candidates: Vec::new(),
            pending,
        };
        let by_row = |mut change: Verdict| {
            // A change may be anywhere in a gap before its first value.
            change.earliest = column.row(change.earliest - 1) + 1;
            (change.shock.at, change.latest) =
                (column.row(change.shock.at), column.row(change.latest));
            change
        };
        column.candidates = candidates.into_iter().map(by_row).collect();
        Some(column)
    }

    pub fn row(&self, value: usize) -> usize {
        self.present.as_ref().map_or(value, |rows| rows[value])
    }

    /// The values in `rows`.
    pub fn values_in(&self, rows: Range<usize>) -> Range<usize> {
        let before = |row: usize| {
            self.present
                .as_ref()
                .map_or(row, |rows| rows.partition_point(|&other| other < row))
        };
        before(rows.start)..before(rows.end)
    }

    pub fn describer(&self) -> Describer<'_> {
        let Explanation {
            model, rows, trace, ..
        } = &self.explanation;
        Describer {
            model,
            series: Series {
                values: &self.values,
                positions: &self.positions,
            },
            rows,
            outliers: &trace.outliers,
        }
    }

    pub fn line(&self, values: Range<usize>) -> Line {
        let middle = values.start.midpoint(values.end);
        self.describer().line(values, self.segment_end(middle))
    }

    /// The filter's state at the end of the segment that holds `value`.
    pub fn segment_end(&self, value: usize) -> &Node {
        let Explanation { changes, trace, .. } = &self.explanation;
        &trace.ends[changes.partition_point(|change| change.shock.at <= value)]
    }
}

/// Where a last segment begins that is too short to count, or else a last run of outliers. A lone
/// outlier must be the largest, or it is just another spike.
fn pending(explanation: &Explanation) -> Option<usize> {
    let (rows, outliers) = (&explanation.rows, &explanation.trace.outliers);
    let last_change = explanation.changes.last().map(|change| change.shock.at);
    let run = outliers
        .iter()
        .rev()
        .zip((0..rows.len()).rev())
        .take_while(|&(&outlier, row)| outlier == row)
        .count();
    let size = |&i: &usize| (rows[i].value - rows[if i == 0 { 1 } else { i - 1 }].value).abs();
    let stands_out = run > 1
        || (run == 1
            && rows.len() > 1
            && outliers
                .iter()
                .all(|other| size(other) <= size(&(rows.len() - 1))));
    last_change
        .filter(|at| at + MIN_LENGTH > rows.len())
        .or(stands_out.then(|| rows.len() - run))
        .filter(|&at| at >= MIN_LENGTH)
}
