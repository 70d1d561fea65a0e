//! Moves each cut to its most probable row, given its neighbours, and says how sure that is.

use std::ops::Range;

use crm_math::vector::{exp, map_in_place};
use fearless_simd::{Level, dispatch, prelude::*};

use super::MIN_LENGTH;
use super::column::Column;
use super::model::{BARRED, Model};
use super::moments::{LANES, Lanes, Moments};
use super::pieces::Pieces;

/// The posterior mass left out on each side of a credible range.
const TAIL: f64 = 0.025;
/// A window holds the whole posterior when its ends are this many nats below its peak.
const DROP: f64 = 7.0;
const FIRST_REACH: usize = 12;
/// The rows scored at once, which bounds the memory.
const BATCH: usize = 1024;
const MAX_SWEEPS: usize = 5;
/// Two cuts this close may stand for one.
const CLOSE: usize = 16;

/// A change's place in the series.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cut {
    pub row: usize,
    pub earliest: usize,
    pub latest: usize,
    pub probability: f64,
    /// The segments' far ends when the rest was worked out.
    neighbors: (usize, usize),
    /// The nats by which the cut passes its penalty.
    lead: f64,
    /// Whether the window held the whole posterior.
    complete: bool,
}

/// How far to look.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Until the evidence stops rising.
    Peak,
    /// Until the credible range is known. A cut must pass its penalty by `margin`.
    Range { margin: f64 },
}

impl Cut {
    /// The cuts between `segments`, with nothing yet known of them.
    pub fn between(segments: &Pieces) -> Vec<Self> {
        segments
            .cuts()
            .iter()
            .map(|&row| Self {
                row,
                ..Self::default()
            })
            .collect()
    }

    /// Whether enough is known, and the neighbours have since moved too little to matter.
    fn holds(&self, start: usize, end: usize, effort: Effort) -> bool {
        if let Effort::Range { margin } = effort
            && !(self.complete && self.lead > margin)
        {
            return false;
        }
        8 * start.abs_diff(self.neighbors.0) < self.row - start
            && 8 * end.abs_diff(self.neighbors.1) < end - self.row
            && self.neighbors.1 > 0
    }
}

/// Refines the cuts, and drops those that then no longer pay their penalty.
pub fn refine(
    level: Level,
    columns: &[Column],
    model: &Model,
    mut cuts: Vec<Cut>,
    effort: Effort,
) -> Vec<Cut> {
    let length = columns[0].values.len();
    let mut scan = Scan {
        level,
        effort,
        columns,
        model,
        scores: Vec::new(),
        lefts: Vec::new(),
        rights: Vec::new(),
    };
    let bends = model.laws.iter().any(|law| law.slope_cost != BARRED);
    for _ in 0..MAX_SWEEPS {
        let mut kept: Vec<Cut> = Vec::with_capacity(cuts.len());
        let mut settled = true;
        let row_of = |i: usize| cuts.get(i).map_or(length, |cut| cut.row);
        let mut i = 0;
        while let Some(&cut) = cuts.get(i) {
            let (start, end) = (kept.last().map_or(0, |cut| cut.row), row_of(i + 1));
            i += 1;
            if cut.holds(start, end, effort) {
                kept.push(cut);
                continue;
            }
            settled = false;
            let Some(mut cut) = scan.locate(start..end, cut.row) else {
                continue;
            };
            // A bend between two candidates draws a cut to each, and neither can go while the
            // other stays where it is.
            if bends && i < cuts.len() && end - cut.row <= CLOSE {
                let both = start..row_of(i + 1);
                let pair = cut.lead + scan.lead_at(both.clone(), end);
                if let Some(single) = scan
                    .locate(both, (cut.row + end) / 2)
                    .filter(|single| single.lead > pair)
                {
                    (cut, i) = (single, i + 1);
                }
            }
            kept.push(cut);
        }
        cuts = kept;
        if settled {
            break;
        }
    }
    cuts
}

struct Scan<'a> {
    level: Level,
    effort: Effort,
    columns: &'a [Column],
    model: &'a Model,
    /// The evidence for a cut at each row of the window, against no cut.
    scores: Vec<f64>,
    lefts: Vec<Moments>,
    rights: Vec<Moments>,
}

impl Scan<'_> {
    /// The best single cut of `rows`, sought outward from `near`.
    fn locate(&mut self, rows: Range<usize>, near: usize) -> Option<Cut> {
        dispatch!(self.level, simd => self.locate_with(simd, rows, near))
    }

    /// The nats by which a cut of `rows` at `row` passes its penalty.
    fn lead_at(&mut self, rows: Range<usize>, row: usize) -> f64 {
        dispatch!(self.level, simd => self.score(simd, rows, row..row + 1));
        self.scores[0] - self.model.penalty
    }

    #[inline(always)]
    fn locate_with<S: Simd>(&mut self, simd: S, rows: Range<usize>, near: usize) -> Option<Cut> {
        let allowed = rows.start + MIN_LENGTH..rows.end + 1 - MIN_LENGTH;
        let mut reach = FIRST_REACH;
        let (drop, margin) = match self.effort {
            Effort::Peak => (1e-3, 0.0),
            Effort::Range { margin } => (DROP, margin),
        };
        let (window, peak, complete) = loop {
            let window =
                near.saturating_sub(reach).max(allowed.start)..allowed.end.min(near + reach);
            self.score(simd, rows.clone(), window.clone());
            let peak = self
                .scores
                .iter()
                .copied()
                .fold(f64::NEG_INFINITY, f64::max);
            let is_open = |drop: f64| {
                (window.start > allowed.start && self.scores[0] > peak - drop)
                    || (window.end < allowed.end && self.scores[window.len() - 1] > peak - drop)
            };
            if !is_open(drop) {
                break (window.clone(), peak, !is_open(DROP));
            }
            reach *= 4;
        };
        let lead = peak - self.model.penalty;
        if !(lead > margin) {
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
            probability: (1.0 + (-lead).exp() / total).recip(),
            neighbors: (rows.start, rows.end),
            lead,
            complete,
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
