//! Drops short segments that are only a few outliers close together.
//!
//! Heavy-tailed noise now and then puts large values side by side, where they pass for a segment.
//! So a short segment must also pay its way under Student's t law, if spikes are common in the
//! series, if the segment claims a spread of its own, or if one value could carry it.

use super::column::Column;
use super::learn::Explanation;
use super::refine::Cut;
use super::residuals::Line;

/// Gaussian noise has several times fewer spikes than this, per row.
const COMMON_SPIKES: f64 = 0.003;
const SHORT: f64 = 24.0;
const VERY_SHORT: f64 = 5.0;
/// The squared scale of a t law with 3 degrees of freedom, over its variance without spikes.
const SQUARED_SCALE: f64 = 0.55;

/// The cuts that stand, if some fall.
pub fn standing_cuts(columns: &[Column], explanation: &Explanation) -> Option<Vec<Cut>> {
    if columns.iter().any(Column::is_counts) {
        return None;
    }
    let spiky =
        (columns.iter()).any(|c| c.noisy && c.spikes.len() as f64 > COMMON_SPIKES * c.count as f64);
    let Explanation { model, cuts, .. } = explanation;
    let support = |segment: usize, rival: usize| -> f64 {
        (columns.iter().zip(&explanation.columns).zip(&model.laws))
            .map(|((column, fit), law)| {
                law.weight * advantage(column, &fit.lines[segment], &fit.lines[rival])
            })
            .sum()
    };
    let is_suspect = |segment: usize| {
        let mut lines = explanation.columns.iter().map(|fit| &fit.lines[segment]);
        lines.clone().all(|line| line.moments.count < SHORT)
            && (spiky
                || lines.any(|line| line.form.own_variance || line.moments.count < VERY_SHORT))
    };
    let mut stands = vec![true; cuts.len()];
    for segment in (0..=cuts.len()).filter(|&segment| is_suspect(segment)) {
        let left = segment
            .checked_sub(1)
            .map(|cut| (cut, support(segment, cut)));
        let right = (segment < cuts.len()).then(|| (segment, support(segment, segment + 1)));
        let sides = left.into_iter().chain(right);
        let price = sides.clone().count() as f64 * model.penalty;
        // Only the weaker side falls, since the other may be a real change.
        if let Some((cut, support)) = sides.min_by(|a, b| a.1.total_cmp(&b.1)) {
            stands[cut] &= !(support < price);
        }
    }
    let standing = cuts.iter().zip(&stands).filter(|(_, stands)| **stands);
    stands
        .contains(&false)
        .then(|| standing.map(|(cut, _)| *cut).collect())
}

/// How much better `own` explains its rows than `rival` does, in nats.
fn advantage(column: &Column, own: &Line, rival: &Line) -> f64 {
    let ln_density = |line: &Line, row: usize| {
        let scale = SQUARED_SCALE * line.noise;
        let miss = column.values[row] - line.at(row as f64);
        -0.5 * scale.ln() - 2.0 * (miss * miss / (3.0 * scale)).ln_1p()
    };
    let seen = own.rows.clone().filter(|&row| !column.values[row].is_nan());
    seen.map(|row| ln_density(own, row) - ln_density(rival, row))
        .sum()
}
