//! The best cuts among the candidates, by dynamic programming with a bounded beam.
//!
//! The exact recursion (Jackson et al., 2005) keeps every candidate as a possible start of the last
//! segment. Here only the best few are kept, one to a vector lane, so the time is linear whether or
//! not the series changes.

use fearless_simd::{Level, dispatch, prelude::*};

use super::MIN_LENGTH;
use super::column::Column;
use super::model::Model;
use super::moments::{LANES, Lanes, Moments};

/// The series, cut at every candidate and on a grid. The grid finds what the marks cannot see:
/// small shifts over long stretches, and changes of trend or spread.
#[derive(Debug)]
pub struct Pieces {
    /// Piece i is the rows `edges[i]..edges[i + 1]`.
    edges: Vec<usize>,
    /// A piece at a time, with an entry for each column.
    moments: Vec<Moments>,
}

impl Pieces {
    pub fn new(level: Level, columns: &[Column]) -> Self {
        let length = columns[0].values.len();
        let spacing = (length / 128).clamp(1, 64);
        let mut edges: Vec<_> = (0..length).step_by(spacing).chain([length]).collect();
        edges.extend(columns.iter().flat_map(|column| &column.candidates));
        edges.sort_unstable();
        edges.dedup();
        let mut moments = Vec::with_capacity(edges.len() * columns.len());
        dispatch!(level, simd => for piece in edges.windows(2) {
            for column in columns {
                moments.push(Moments::of(simd, &column.values, piece[0]..piece[1]));
            }
        });
        Self { edges, moments }
    }

    /// The first rows of all segments but the first, in order.
    pub fn best_cuts(&self, level: Level, model: &Model) -> Vec<usize> {
        let last_starts = dispatch!(level, simd => self.last_starts(simd, model));
        let mut cuts = Vec::new();
        let mut edge = last_starts[self.edges.len() - 1];
        while edge > 0 {
            cuts.push(self.edges[edge]);
            edge = last_starts[edge];
        }
        cuts.reverse();
        cuts
    }

    /// For each edge, the edge that starts the last segment of the best cuts up to it.
    #[inline(always)]
    fn last_starts<S: Simd>(&self, simd: S, model: &Model) -> Vec<usize> {
        let columns = model.laws.len();
        let groups = if self.edges.len() < 1024 { 4 } else { 2 };
        let splat = |value| Lanes::splat(simd, value);
        let (lowest, highest) = (splat(f64::NEG_INFINITY), splat(f64::INFINITY));
        let lanes = Lanes::from_fn(simd, |lane| lane as f64);
        let vacant = Rivals {
            base: lowest,
            row: lowest,
            score: lowest,
        };
        let mut beam = vec![vacant; groups];
        let mut segments = vec![Moments::default().splat(simd); groups * columns];
        let mut starts = vec![0; groups * LANES];
        let mut last_starts = Vec::with_capacity(self.edges.len());
        last_starts.push(0);
        // Scores are kept relative to the best, which `shift` takes from them.
        let (mut entrant, mut shift) = (Some((0, 0.0)), 0.0);
        for (edge, piece) in self.moments.chunks_exact(columns).enumerate() {
            let latest_start = self.edges[edge + 1] as f64 - MIN_LENGTH as f64;
            let (slot, base) = entrant.unwrap_or((usize::MAX, 0.0));
            if entrant.is_some() {
                starts[slot] = edge;
            }
            let (mut best, mut worst) = (lowest, highest);
            for (group, rivals) in beam.iter_mut().enumerate() {
                let enters = (lanes + (group * LANES) as f64).simd_eq(slot as f64);
                let keep = enters.select(splat(0.0), splat(1.0));
                rivals.base = enters.select(splat(base), rivals.base - shift);
                rivals.row = enters.select(splat(self.edges[edge] as f64), rivals.row);
                let mut score = rivals.base;
                for ((segment, law), piece) in segments[group * columns..]
                    .iter_mut()
                    .zip(&model.laws)
                    .zip(piece)
                {
                    *segment = segment.retain(keep).join(piece.splat(simd));
                    score += law.evidence(segment);
                }
                // A segment that is still too short can neither win nor be dropped.
                let grown = rivals.row.simd_le(latest_start);
                best = best.max(grown.select(score, lowest));
                worst = worst.min(grown.select(score, highest));
                rivals.score = grown.select(score, splat(f64::NAN));
            }
            let best = best.reduce_max();
            if best.is_finite() {
                last_starts.push(starts[slot_of(&beam, best)]);
                entrant = Some((slot_of(&beam, worst.reduce_min()), -model.penalty));
                shift = best;
            } else {
                last_starts.push(0);
                (entrant, shift) = (None, 0.0);
            }
        }
        last_starts
    }
}

/// Rival starts of the last segment.
#[derive(Clone, Copy)]
struct Rivals<S: Simd> {
    /// The best score up to the start, less the penalty.
    base: Lanes<S>,
    row: Lanes<S>,
    /// The base plus the evidence for the segment.
    score: Lanes<S>,
}

#[inline(always)]
fn slot_of<S: Simd>(beam: &[Rivals<S>], score: f64) -> usize {
    let mut matches = 0;
    for (group, rivals) in beam.iter().enumerate() {
        matches |= rivals.score.simd_eq(score).to_bitmask() << (group * LANES);
    }
    matches.trailing_zeros() as usize
}
