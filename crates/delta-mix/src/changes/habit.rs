//! Judges a shock against the series' own other shocks. What a series does all the time is no change.

use super::filter::Verdict;
use super::model::prior::{BACK, BRIEF, OVERWHELMING, SEEN, STANDS_OUT};
use super::model::{Model, Row};
use crate::robust::{median, quantile};

/// Whether the rows `from..to` are a brief excursion, in noise that is not plain.
pub fn is_burst(model: &Model, rows: &[Row], from: usize, to: usize) -> bool {
    if model.complexity() == 0.0 || to - from >= BRIEF {
        return false;
    }
    let parts = [
        from.saturating_sub(5)..from,
        from..to,
        to..rows.len().min(to + 5),
    ];
    let [before, during, after] =
        parts.map(|part| median(&mut rows[part].iter().map(Row::level).collect::<Vec<_>>()));
    (after - before).abs() < BACK * (during - before).abs()
}

/// Which of `changes` belong to a burst.
pub fn bursts(model: &Model, rows: &[Row], changes: &[Verdict]) -> Vec<bool> {
    let (mut marks, at) = (vec![false; changes.len()], |i: usize| changes[i].shock.at);
    for first in 0..changes.len() {
        let mut near = (first + 1..changes.len()).take_while(|&last| at(last) < at(first) + BRIEF);
        if let Some(last) = near.find(|&last| is_burst(model, rows, at(first), at(last))) {
            marks[first..=last].fill(true);
        }
    }
    marks
}

/// Which of `changes` are only strides of a series of `count` values that is a random walk. It has
/// no level to leave, so the jump is all the
/// evidence, and must stand out.
pub fn strides(model: &Model, rows: &[Row], changes: &[Verdict], count: usize) -> Vec<bool> {
    if changes.is_empty() || !model.dynamics.walks(count) {
        return vec![false; changes.len()];
    }
    // The lesser of the moves over one row and over three, so that a spike is no jump.
    let size = |i: usize| {
        let [near, far] = [0, 1].map(|reach| {
            rows[(i + reach).min(rows.len() - 1)].level()
                - rows[i.saturating_sub(reach + 1)].level()
        });
        near.min(far).max(-near.max(far)).max(0.0) / rows[i].gap.max(1.0).sqrt()
    };
    let is_change = |&i: &usize| changes.binary_search_by_key(&i, |c| c.shock.at).is_ok();
    let mut others: Vec<_> = (1..rows.len())
        .filter(|i| !is_change(i))
        .map(size)
        .collect();
    let share = 0.999 - 2.0 / (others.len() + 3) as f64;
    let usual = STANDS_OUT * quantile(&mut others, share);
    // A smooth curve has so little noise that a revision, which nobody would see, stands out from it.
    let value = |row: &Row| model.transform.invert(row.level());
    let is_smooth = model.dynamics.curvature > 0.0;
    let values = rows.iter().filter(|_| is_smooth).map(value);
    let (low, high) = values.fold((f64::MAX, f64::MIN), |(low, high), v| {
        (low.min(v), high.max(v))
    });
    let is_unseen =
        |i: usize| is_smooth && (value(&rows[i]) - value(&rows[i - 1])).abs() < SEEN * (high - low);
    let is_stride = |change: &Verdict| {
        size(change.shock.at) <= usual * (1.0 - change.evidence / OVERWHELMING)
            || is_unseen(change.shock.at)
    };
    changes.iter().map(is_stride).collect()
}
