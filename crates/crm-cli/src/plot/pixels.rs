//! Thins shapes to what can be seen, so that a file's size does not grow with the data.

use std::collections::BTreeSet;

pub type Pixel = (i32, i32);

/// The unbroken pieces of a line. Of a run of points in one pixel column, only the first, the
/// extremes and the last are kept.
pub fn line_pieces(points: impl Iterator<Item = Option<Pixel>>) -> Vec<Vec<Pixel>> {
    let mut pieces: Vec<Vec<Pixel>> = Vec::new();
    let mut is_broken = true;
    for point in points {
        let Some((x, y)) = point else {
            is_broken = true;
            continue;
        };
        match pieces.last_mut().map(Vec::as_mut_slice) {
            // A gap within one pixel column cannot be seen.
            Some([.., top, bottom, last]) if last.0 == x => {
                (top.1, bottom.1, last.1) = (top.1.min(y), bottom.1.max(y), y);
            }
            _ if is_broken => pieces.push(vec![(x, y); 4]),
            _ => pieces
                .last_mut()
                .into_iter()
                .for_each(|piece| piece.extend([(x, y); 4])),
        }
        is_broken = false;
    }
    for piece in &mut pieces {
        drop_idle_extremes(piece);
        smooth_steps(piece);
    }
    pieces
}

/// A column that the line only passes through needs no detour to its extremes.
fn drop_idle_extremes(piece: &mut Vec<Pixel>) {
    for column in piece.chunks_exact_mut(4) {
        if column[0] == column[2] && column[1] == column[3] {
            column.swap(1, 2);
        }
    }
    piece.dedup();
}

/// Whole pixels turn a dense curve into a staircase, so points that barely bend it are dropped.
fn smooth_steps(piece: &mut Vec<Pixel>) {
    const REACH: i32 = 8;
    let mut kept: Vec<Pixel> = Vec::new();
    for &next in piece.iter() {
        if let [.., from, middle] = kept[..] {
            let (a, b) = (middle.0 - from.0, middle.1 - from.1);
            let (c, d) = (next.0 - middle.0, next.1 - middle.1);
            let length_squared = (a + c).pow(2) + (b + d).pow(2);
            let is_near_chord = || (a * d - b * c).pow(2) <= length_squared;
            if length_squared <= REACH * REACH && a * c >= 0 && b * d >= 0 && is_near_chord() {
                kept.pop();
            }
        }
        kept.push(next);
    }
    *piece = kept;
}

/// The outline of each unbroken piece of a band, from its (lower edge, upper edge) pixels.
pub fn band_outlines(spans: impl Iterator<Item = Option<(Pixel, Pixel)>>) -> Vec<Vec<Pixel>> {
    let mut pieces: Vec<Vec<(Pixel, Pixel)>> = Vec::new();
    let mut is_broken = true;
    for span in spans {
        let Some((lower, upper)) = span else {
            is_broken = true;
            continue;
        };
        match pieces.last_mut().and_then(|piece| piece.last_mut()) {
            Some(last) if last.0.0 == lower.0 => *last = (last.0.max(lower), last.1.min(upper)),
            _ if is_broken => pieces.push(vec![(lower, upper)]),
            _ => pieces
                .last_mut()
                .into_iter()
                .for_each(|piece| piece.push((lower, upper))),
        }
        is_broken = false;
    }
    let outline = |piece: Vec<(Pixel, Pixel)>| {
        let back = piece.iter().rev().map(|span| span.1);
        piece.iter().map(|span| span.0).chain(back).collect()
    };
    pieces.into_iter().map(outline).collect()
}

/// One point from each square of side `spacing` that holds any.
pub fn distinct(points: impl Iterator<Item = Pixel>, spacing: i32) -> Vec<Pixel> {
    let mut taken = BTreeSet::new();
    points
        .filter(|(x, y)| taken.insert((x / spacing, y / spacing)))
        .collect()
}
