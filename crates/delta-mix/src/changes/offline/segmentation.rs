//! Puts together what the offline detector returns.

use std::ops::Range;

use super::column::Column;
use super::pool::Joint;
use super::turns::turns;
use crate::changes::describe::{Line, Shift};
use crate::changes::filter::Parts;
use crate::changes::series::Clock;
use crate::changes::{Change, ChangeKind, Fit, Pending, Season, Segment, Segmentation};
use crate::season::{self, Periods};

const NO_FIT: Fit = Fit {
    level: f64::NAN,
    slope: 0.0,
    spread: f64::NAN,
};
const NO_SHIFT: Shift = Shift {
    before: f64::NAN,
    after: f64::NAN,
    percent: None,
    kind: ChangeKind::Level,
};

pub fn describe(
    columns: &[Option<Column>],
    joints: &[Joint],
    positions: &[f64],
    clock: Clock,
    periods: &Periods,
) -> Segmentation {
    let present: Vec<_> = columns.iter().flatten().collect();
    let pending_row = |column: &Column| column.pending.map(|value| column.row(value));
    let cuts: Vec<_> = joints.iter().map(|joint| joint.row).collect();
    let pending = present
        .iter()
        .filter_map(|column| pending_row(column))
        .filter(|row| cuts.last() < Some(row))
        .min();
    let ends = cuts.iter().copied().chain([positions.len()]);
    let ranges: Vec<_> = [0]
        .into_iter()
        .chain(cuts.iter().copied())
        .zip(ends)
        .map(|(start, end)| start..end)
        .filter(|range| !range.is_empty())
        .collect();
    // Pending rows belong to the last segment, but not to its line.
    let settled = |range: &Range<usize>| range.start..range.end.min(pending.unwrap_or(usize::MAX));
    let lines_of = |column: &Column| -> Vec<Line> {
        ranges
            .iter()
            .map(|range| column.line(column.values_in(settled(range))))
            .collect()
    };
    let lines: Vec<_> = columns
        .iter()
        .map(|column| column.as_ref().map(|column| (column, lines_of(column))))
        .collect();

    let segment = |(i, range): (usize, &Range<usize>)| {
        let fit = |line: &Line| {
            line.fit(
                positions[range.start],
                positions[range.end - 1],
                range.len(),
            )
        };
        Segment {
            start: range.start,
            end: range.end,
            fits: lines
                .iter()
                .map(|lines| lines.as_ref().map_or(NO_FIT, |(_, lines)| fit(&lines[i])))
                .collect(),
        }
    };
    // How each column moves from segment `i` to the rows `next`.
    let shifts = |i: usize, next: Range<usize>, members: &[(usize, Parts)]| -> Vec<Shift> {
        let shift = |(nth, lines): (usize, &Option<(&Column, Vec<Line>)>)| {
            let Some((column, lines)) = lines else {
                return NO_SHIFT;
            };
            let parts = members
                .iter()
                .find(|member| member.0 == nth)
                .map_or(Parts::NONE, |member| member.1);
            let values = [settled(&ranges[i]), next.clone()].map(|rows| column.values_in(rows));
            let after = lines
                .get(i + 1)
                .copied()
                .unwrap_or_else(|| column.line(values[1].clone()));
            column.describer().shift(values, [&lines[i], &after], parts)
        };
        lines.iter().enumerate().map(shift).collect()
    };
    let each = |shifts: &[Shift], field: fn(&Shift) -> f64| shifts.iter().map(field).collect();
    let change = |(i, joint): (usize, &Joint)| {
        let shifts = shifts(i, settled(&ranges[i + 1]), &joint.members);
        let mut moved: Vec<_> = joint.members.iter().map(|member| member.0).collect();
        let kind = shifts[moved[0]].kind;
        moved.sort_unstable();
        let (before, after, percent) = (
            each(&shifts, |s| s.before),
            each(&shifts, |s| s.after),
            shifts.iter().map(|s| s.percent).collect(),
        );
        Change {
            index: joint.row,
            earliest: joint.earliest,
            latest: joint.latest,
            probability: joint.probability,
            kind,
            moved,
            before,
            after,
            percent,
        }
    };
    let pending = pending.map(|index| {
        let moved: Vec<_> = (0..columns.len())
            .filter(|&nth| {
                columns[nth]
                    .as_ref()
                    .is_some_and(|column| column.pending.is_some())
            })
            .collect();
        let members: Vec<_> = moved.iter().map(|&nth| (nth, Parts::LEVEL)).collect();
        let shifts = shifts(ranges.len() - 1, index..positions.len(), &members);
        Pending {
            index,
            moved,
            before: each(&shifts, |s| s.before),
            after: each(&shifts, |s| s.after),
            percent: shifts.iter().map(|s| s.percent).collect(),
        }
    });

    let fitted = |lines: &Option<(&Column, Vec<Line>)>| -> Vec<f64> {
        let Some((column, lines)) = lines else {
            return vec![f64::NAN; positions.len()];
        };
        let (mut fitted, model) = (
            Vec::with_capacity(positions.len()),
            &column.explanation.model,
        );
        for (range, line) in ranges.iter().zip(lines) {
            fitted.extend(
                positions[range.clone()]
                    .iter()
                    .map(|&position| line.fitted_at(position, model.season_at(position))),
            );
        }
        fitted
    };
    let mut outliers: Vec<_> = present
        .iter()
        .flat_map(|column| {
            column
                .explanation
                .trace
                .outliers
                .iter()
                .map(|&value| column.row(value))
        })
        .collect();
    outliers.sort_unstable();
    outliers.dedup();
    let seasons = season::periods_shown(
        present
            .iter()
            .flat_map(|column| &column.explanation.model.seasons),
        periods,
    );
    Segmentation {
        changes: joints.iter().enumerate().map(change).collect(),
        segments: ranges.iter().enumerate().map(segment).collect(),
        outliers,
        seasons: seasons
            .into_iter()
            .map(|period| Season {
                period,
                seconds: clock.step.map(|step| step * period),
            })
            .collect(),
        turns: turns(&present, &cuts, positions.len()),
        pending,
        fitted: lines.iter().map(fitted).collect(),
    }
}
