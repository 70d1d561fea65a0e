//! Finds what separates the cells.

use super::sample::{Head, Sample};
use super::{Verdict, commas};
use crate::class::Class;
use crate::record::NO_DELIMITER;
use crate::{Contents, Request};

/// From the most to the least likely to occur inside cells, since the last wins a tie.
const CANDIDATES: [u8; 4] = [b'|', b',', b';', b'\t'];

/// The sample under the delimiter that explains it best.
pub fn choose(head: Head, request: &Request, has_decimal_comma: Option<bool>) -> Verdict<Sample> {
    let present = CANDIDATES.into_iter().filter(|c| head.text.contains(c));
    let best = (present.map(|delimiter| Sample::new(head, delimiter)))
        .filter(|sample| sample.width > 1 || sample.rows.is_empty())
        .max_by_key(|sample| score(sample, request.contents));
    let Some(split) = best else {
        return Ok(Sample::new(head, NO_DELIMITER));
    };
    if split.delimiter != b',' || request.least_columns > 1 {
        return Ok(split);
    }
    let whole = Sample::new(head, NO_DELIMITER);
    let is_one_column = commas::are_in_numbers(&whole, &split, request, has_decimal_comma)?;
    Ok(if is_one_column { whole } else { split })
}

/// The right delimiter leaves the most text in numbers and missing marks, and then the most rows of one width.
fn score(sample: &Sample, contents: Contents) -> (usize, usize) {
    let regular = || (sample.rows.iter()).filter(|row| row.record.width() == sample.width);
    let below_titles = regular().filter(|row| !row.may_end_title());
    let cells = below_titles.flat_map(|row| row.record.cells().zip(&row.classes));
    let numbers = cells.filter(|(_, class)| **class <= Class::Number);
    let number_bytes = match contents {
        Contents::Labels => 0,
        _ => numbers.map(|(cell, _)| cell.len()).sum(),
    };
    (number_bytes, regular().count())
}
