//! Describes a series that wanders, such as a price or a population, by a few lines.
//!
//! Such a series has no stretches of a line plus noise, and closer inspection would find ever more
//! corners. So what the lines miss counts as noise, with a prior tied to the spread of the whole
//! series, and the series counts as a fixed amount of evidence however finely it is sampled.

use super::column::Column;
use crate::changes::filter::node::AMPLITUDE;
use crate::changes::line_sums::LineSums;
use crate::changes::model::prior::MIN_LENGTH;

/// The corners are sought among about this many rows.
const GRID: usize = 200;
/// The most values that a series counts as.
const MAX_WEIGHT: f64 = 90.0;
/// The noise prior: worth two values, at this share of the variance of the series.
const PRIOR_SHARE: f64 = 0.1;

/// The rows at which the lines of `columns` meet, other than at `changes`.
pub fn turns(columns: &[&Column], changes: &[usize], rows: usize) -> Vec<usize> {
    let wandering: Vec<_> = columns
        .iter()
        .filter(|column| {
            column
                .explanation
                .model
                .dynamics
                .wanders(rows / (changes.len() + 1))
        })
        .collect();
    if wandering.is_empty() {
        return Vec::new();
    }
    let is_clear = |&row: &usize| {
        changes
            .get(changes.partition_point(|&change| change + MIN_LENGTH <= row))
            .is_none_or(|&change| change >= row + MIN_LENGTH)
    };
    let mut cuts: Vec<_> = (MIN_LENGTH..=rows.saturating_sub(MIN_LENGTH))
        .step_by(rows.div_ceil(GRID))
        .filter(is_clear)
        .collect();
    cuts.extend(changes.iter().chain(&[0, rows]));
    cuts.sort_unstable();
    let sums: Vec<_> = wandering
        .iter()
        .map(|column| running_sums(column, &cuts))
        .collect();
    let weight = 0.5_f64.min(MAX_WEIGHT / rows as f64);
    let penalty = 1.1 * (weight * rows as f64 + 8.0).ln() * (wandering.len() as f64).sqrt();
    let cost = |from: usize, to: usize| -> f64 {
        let of_column = |sums: &Vec<LineSums>| {
            let prior = PRIOR_SHARE * squares(sums[0], sums[cuts.len() - 1], false)
                / sums[cuts.len() - 1].count()
                + f64::MIN_POSITIVE;
            let count = weight * sums[to].since(sums[from]).count();
            let misfit = |is_sloped| -> f64 {
                (0.5 * count + 1.0)
                    * ((weight * squares(sums[from], sums[to], is_sloped) / prior + 2.0)
                        / (count + 2.0))
                        .ln()
            };
            misfit(false).min(misfit(true) + 2.0)
        };
        sums.iter().map(of_column).sum::<f64>() + penalty
    };
    // Optimal partitioning, in which no line crosses a change.
    let (mut best, mut wall) = (vec![(0.0, 0)], 0);
    for to in 1..cuts.len() {
        let starts = (wall..to).filter(|&from| from == wall || cuts[from] + MIN_LENGTH <= cuts[to]);
        best.extend(
            starts
                .map(|from| (best[from].0 + cost(from, to), from))
                .min_by(|a, b| a.0.total_cmp(&b.0)),
        );
        if changes.binary_search(&cuts[to]).is_ok() {
            wall = to;
        }
    }
    let corners = std::iter::successors(Some(best[cuts.len() - 1].1), |&cut| Some(best[cut].1))
        .take_while(|&cut| cut > 0);
    let mut turns: Vec<_> = corners
        .map(|cut| cuts[cut])
        .filter(|row| changes.binary_search(row).is_err())
        .collect();
    turns.reverse();
    turns
}

/// The sums over the values before each of `cuts`, seasons and outliers aside.
fn running_sums(column: &Column, cuts: &[usize]) -> Vec<LineSums> {
    let describer = column.describer();
    let (transform, positions) = (describer.model.transform, describer.series.positions);
    let (mut sums, mut done) = (LineSums::default(), 0);
    let up_to = |&cut: &usize| {
        let values = column.values_in(std::mem::replace(&mut done, cut)..cut);
        let amplitude = column.segment_end(values.start).0[AMPLITUDE];
        for i in values.filter(|i| describer.outliers.binary_search(i).is_err()) {
            let level =
                transform.invert(describer.rows[i].value - amplitude * describer.rows[i].season);
            let (x, y) = (
                positions[i] - positions[0],
                ((level - transform.invert(0.0)) / transform.unit_at(transform.invert(0.0)))
                    .clamp(-1e100, 1e100),
            );
            sums.add(x, y);
        }
        sums
    };
    cuts.iter().map(up_to).collect()
}

/// The sum of squares about the level, or the line, between two running sums.
fn squares(from: LineSums, to: LineSums, is_sloped: bool) -> f64 {
    let [xx, xy, yy] = to.since(from).centred();
    (if is_sloped && xx > 0.0 {
        yy - xy * xy / xx
    } else {
        yy
    })
    .max(0.0)
}
