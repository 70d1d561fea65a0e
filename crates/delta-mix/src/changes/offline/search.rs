//! The best way to join pieces into segments, by dynamic programming with a bounded beam.
//!
//! The exact recursion keeps every piece as a possible start of the last segment. Here only the
//! best few are kept, one to a vector lane, so the time is linear whether or not the series changes.

use fearless_simd::{Level, dispatch, prelude::*};

use super::MIN_LENGTH;
use super::model::Model;
use super::moments::{LANES, Lanes, Moments};
use super::pieces::Pieces;

/// The number of vectors in the beam that serves for learning, and in one that is all but exact.
pub const NARROW: usize = 2;
pub const WIDE: usize = 8;

/// The segments with the most evidence, less a penalty for each.
pub fn best_segments<const BEAM: usize>(level: Level, pieces: &Pieces, model: &Model) -> Pieces {
    let last_starts = dispatch!(level, simd => last_starts::<_, BEAM>(simd, pieces, model));
    let mut ends_segment = vec![false; pieces.len()];
    let mut end = pieces.len();
    while end > 0 {
        ends_segment[end - 1] = true;
        end = last_starts[end - 1];
    }
    pieces.joined(|piece, _| ends_segment[piece])
}

/// Rival starts of the last segment.
#[derive(Clone, Copy)]
struct Rivals<S: Simd> {
    /// The best score up to the start, less the penalty.
    base: Lanes<S>,
    row: Lanes<S>,
    /// The base plus the evidence for the segment; NaN while the segment is too short.
    score: Lanes<S>,
}

/// For each piece, the piece that starts the last of the best segments up to its end.
#[inline(always)]
fn last_starts<S: Simd, const BEAM: usize>(simd: S, pieces: &Pieces, model: &Model) -> Vec<usize> {
    let lowest = Lanes::splat(simd, f64::NEG_INFINITY);
    let (zero, one) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, 1.0));
    let lanes = Lanes::from_fn(simd, |lane| lane as f64);
    let mut beam = [Rivals {
        base: lowest,
        row: lowest,
        score: lowest,
    }; BEAM];
    let mut segments = vec![[Moments::default().splat(simd); BEAM]; model.laws.len()];
    // The last slot is in no vector: it takes the entrant when there is none.
    let mut starts = vec![0; BEAM * LANES + 1];
    let mut last_starts = Vec::with_capacity(pieces.len());
    // Scores are kept relative to the best, which `shift` takes from them.
    let (mut slot, mut entry_score, mut shift) = (0, 0.0, 0.0);
    for (i, (rows, piece)) in pieces.iter().enumerate() {
        starts[slot] = i;
        let latest_start = rows.end as f64 - MIN_LENGTH as f64;
        let (mut best, mut worst) = (lowest, -lowest);
        for (group, rivals) in beam.iter_mut().enumerate() {
            let enters = (lanes + (group * LANES) as f64).simd_eq(slot as f64);
            let keep = enters.select(zero, one);
            rivals.base = enters.select(Lanes::splat(simd, entry_score), rivals.base - shift);
            rivals.row = enters.select(Lanes::splat(simd, rows.start as f64), rivals.row);
            let mut score = rivals.base;
            for ((segments, law), piece) in segments.iter_mut().zip(&model.laws).zip(piece) {
                segments[group] = segments[group].retain(keep).join(piece.splat(simd));
                score += law.evidence(&segments[group]);
            }
            // A segment that is still too short can neither win nor be dropped.
            let grown = rivals.row.simd_le(latest_start);
            best = best.max(grown.select(score, lowest));
            worst = worst.min(grown.select(score, -lowest));
            rivals.score = grown.select(score, Lanes::splat(simd, f64::NAN));
        }
        let best = best.reduce_max();
        if best.is_finite() {
            last_starts.push(starts[slot_of(&beam, best)]);
            (slot, entry_score, shift) = (slot_of(&beam, worst.reduce_min()), -model.penalty, best);
        } else {
            last_starts.push(0);
            (slot, shift) = (BEAM * LANES, 0.0);
        }
    }
    last_starts
}

#[inline(always)]
fn slot_of<S: Simd, const BEAM: usize>(beam: &[Rivals<S>; BEAM], score: f64) -> usize {
    let mut matches = 0;
    for (group, rivals) in beam.iter().enumerate() {
        matches |= rivals.score.simd_eq(score).to_bitmask() << (group * LANES);
    }
    (matches.trailing_zeros() as usize).min(BEAM * LANES)
}
