//! Moves each cut to its most probable row, given its neighbours, and says how sure that is.

use std::ops::Range;

use crm_math::vector::{exp, map_in_place};
use fearless_simd::{Level, dispatch, prelude::*};

use super::MIN_LENGTH;
use super::column::Column;
use super::model::Model;
use super::moments::{LANES, Lanes, Moments};

/// The posterior mass left out on each side of a credible range.
const TAIL: f64 = 0.025;
/// A window is wide enough when its ends are this many nats below its peak.
const DROP: f64 = 7.0;
const FIRST_REACH: usize = 12;
/// The rows scored at once, which bounds the memory.
const BATCH: usize = 1024;
const MAX_SWEEPS: usize = 5;

/// A change's place in the series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub row: usize,
    pub earliest: usize,
    pub latest: usize,
    pub probability: f64,
    /// The segments' far ends when the rest was worked out.
    between: (usize, usize),
}

impl Cut {
    /// Whether the neighbours have moved too little to matter.
    fn holds(&self, start: usize, end: usize) -> bool {
        8 * start.abs_diff(self.between.0) < self.row - start
            && 8 * end.abs_diff(self.between.1) < end - self.row
            && self.between.1 > 0
    }
}

/// Refines the cuts at `rows`, and drops those that then no longer pay their penalty.
pub fn refine(level: Level, columns: &[Column], model: &Model, rows: &[usize]) -> Vec<Cut> {
    let length = columns[0].values.len();
    let mut cuts: Vec<_> = rows
        .iter()
        .map(|&row| Cut {
            row,
            ..Cut::default()
        })
        .collect();
    let mut scan = Scan {
        columns,
        model,
        scores: Vec::new(),
        lefts: Vec::new(),
        rights: Vec::new(),
    };
    for _ in 0..MAX_SWEEPS {
        let mut kept: Vec<Cut> = Vec::with_capacity(cuts.len());
        let mut settled = true;
        for (i, cut) in cuts.iter().enumerate() {
            let start = kept.last().map_or(0, |cut| cut.row);
            let end = cuts.get(i + 1).map_or(length, |cut| cut.row);
            if cut.holds(start, end) {
                kept.push(*cut);
            } else {
                settled = false;
                kept.extend(dispatch!(level, simd => scan.locate(simd, start..end, cut.row)));
            }
        }
        cuts = kept;
        if settled {
            break;
        }
    }
    cuts
}

struct Scan<'a> {
    columns: &'a [Column],
    model: &'a Model,
    /// The evidence for a cut at each row of the window, against no cut.
    scores: Vec<f64>,
    lefts: Vec<Moments>,
    rights: Vec<Moments>,
}

impl Scan<'_> {
    /// The best single cut of `rows`, sought outward from `near`.
    #[inline(always)]
    fn locate<S: Simd>(&mut self, simd: S, rows: Range<usize>, near: usize) -> Option<Cut> {
        let allowed = rows.start + MIN_LENGTH..rows.end + 1 - MIN_LENGTH;
        let mut reach = FIRST_REACH;
        let (window, peak) = loop {
            let window =
                near.saturating_sub(reach).max(allowed.start)..allowed.end.min(near + reach);
            self.score(simd, rows.clone(), window.clone());
            let peak = self
                .scores
                .iter()
                .copied()
                .fold(f64::NEG_INFINITY, f64::max);
            let is_high = |score: &f64| *score > peak - DROP;
            let open_left =
                window.start > allowed.start && self.scores.first().is_some_and(is_high);
            let open_right = window.end < allowed.end && self.scores.last().is_some_and(is_high);
            if !open_left && !open_right {
                break (window, peak);
            }
            reach *= 4;
        };
        if !(peak > self.model.penalty) {
            return None;
        }
        // Cuts anywhere in a gap tie, and the last of them is the first value of the new segment.
        let best = self.scores.iter().rposition(|&score| score == peak)?;
        map_in_place(
            simd,
            &mut self.scores,
            #[inline(always)]
            |score: Lanes<S>| exp(score - peak),
        );
        let total: f64 = self.scores.iter().sum();
        let in_tail = |mass: &mut f64, weight: &f64| {
            *mass += weight;
            (*mass <= TAIL * total).then_some(())
        };
        let row = window.start + best;
        Some(Cut {
            row,
            earliest: row.min(window.start + self.scores.iter().scan(0.0, in_tail).count()),
            latest: row.max(window.end - 1 - self.scores.iter().rev().scan(0.0, in_tail).count()),
            probability: (1.0 + (self.model.penalty - peak).exp() / total).recip(),
            between: (rows.start, rows.end),
        })
    }

    #[inline(always)]
    fn score<S: Simd>(&mut self, simd: S, rows: Range<usize>, window: Range<usize>) {
        self.scores.clear();
        self.scores
            .resize(window.len().next_multiple_of(LANES), 0.0);
        for (column, law) in self.columns.iter().zip(&self.model.laws) {
            let values = &column.values[..];
            // The moments from the end of each batch to the end of the rows, last batch first.
            let mut tails = vec![Moments::of(simd, values, window.end..rows.end)];
            for start in window.clone().step_by(BATCH).skip(1).rev() {
                let batch = Moments::of(simd, values, start..window.end.min(start + BATCH));
                tails.push(batch.join(tails[tails.len() - 1]));
            }
            let mut left = Moments::of(simd, values, rows.start..window.start);
            let mut whole = None;
            let batches = window
                .clone()
                .step_by(BATCH)
                .zip(self.scores.chunks_mut(BATCH));
            for ((start, scores), &tail) in batches.zip(tails.iter().rev()) {
                let size = BATCH.min(window.end - start);
                self.lefts.resize(scores.len(), left);
                self.rights.resize(scores.len(), left);
                let mut right = tail;
                for (i, mirror) in (0..size).zip((0..size).rev()) {
                    self.lefts[i] = left;
                    left = left.join(Moments::of_row(values, start + i));
                    right = right.join(Moments::of_row(values, start + mirror));
                    self.rights[mirror] = right;
                }
                let whole = *whole.get_or_insert(law.evidence(&left.join(tail).splat(simd)));
                let sides = self
                    .lefts
                    .as_chunks()
                    .0
                    .iter()
                    .zip(self.rights.as_chunks().0);
                for (scores, (lefts, rights)) in scores.chunks_exact_mut(LANES).zip(sides) {
                    let split = law.evidence(&Moments::gather(simd, lefts))
                        + law.evidence(&Moments::gather(simd, rights));
                    (Lanes::from_slice(simd, scores) + (split - whole)).store_slice(scores);
                }
            }
        }
        self.scores.truncate(window.len());
    }
}
