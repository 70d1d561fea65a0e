//! Places a change of slope where the two lines meet.
//!
//! Lines that are free to jump fit about as well at many rows near a bend. If they meet inside the
//! credible range, there is no jump to see, and the meeting point is the better estimate.

use super::MIN_LENGTH;
use super::refine::Cut;
use super::residuals::Residuals;

/// Moves each of `cuts` that is a corner in the one column that there is.
pub fn place(cuts: &mut [Cut], columns: &[Residuals]) {
    let [Residuals { lines, .. }] = columns else {
        return;
    };
    let mut start = 0;
    for (cut, [before, after]) in cuts
        .iter_mut()
        .zip(lines.windows(2).map(|pair| [&pair[0], &pair[1]]))
    {
        let row = cut.row as f64;
        let meeting = row + (before.at(row) - after.at(row)) / (after.slope - before.slope);
        let first = cut.earliest.max(start + MIN_LENGTH) as f64;
        let last = cut.latest.min(after.rows.end - MIN_LENGTH) as f64;
        // Where the range is a large part of a segment, the lines themselves are in doubt.
        let is_sharp = 3 * (cut.latest - cut.earliest) < before.rows.len().min(after.rows.len());
        if is_sharp && (first..=last).contains(&meeting.round()) {
            cut.row = meeting.round() as usize;
        }
        start = cut.row;
    }
}
