//! Finds what separates the cells.

use super::sample::{Head, Row, Sample, steps_evenly};
use super::{Refusal, Verdict};
use crate::table::class::Class;
use crate::table::record::NO_DELIMITER;
use crate::table::{Contents, Request};

/// From the most to the least likely to occur inside cells, since the last wins a tie.
const CANDIDATES: [u8; 4] = [b'|', b',', b';', b'\t'];
/// The rows that it takes to tell times from the whole parts of numbers.
const ROWS_TO_SEE_STEPS: usize = 3;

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
    let is_one_column = commas_are_in_numbers(&whole, &split, request, has_decimal_comma)?;
    Ok(if is_one_column { whole } else { split })
}

/// The right delimiter leaves the most text in numbers, and then the most rows of one width.
fn score(sample: &Sample, contents: Contents) -> (usize, usize) {
    let regular = || (sample.rows.iter()).filter(|row| row.record.width() == sample.width);
    let cells = regular().flat_map(|row| row.record.cells().zip(&row.classes));
    let numbers = cells.filter(|(_, class)| **class == Class::Number);
    let number_bytes = match contents {
        Contents::Labels => 0,
        _ => numbers.map(|(cell, _)| cell.len()).sum(),
    };
    (number_bytes, regular().count())
}

/// Whether lines like `12,5` are one number each, and not two.
fn commas_are_in_numbers(
    whole: &Sample,
    split: &Sample,
    request: &Request,
    has_decimal_comma: Option<bool>,
) -> Verdict<bool> {
    let is_value = |row: &Row| row.class(0) <= Class::Number;
    let has_comma = |row: &Row| row.record.cell(0).contains(&b',');
    let Some(first) = whole.rows.iter().position(is_value) else {
        return Ok(false);
    };
    let above = whole.rows[..first].last();
    let is_split_data = |row: &Row| {
        let same = split.rows.binary_search_by_key(&row.line, |row| row.line);
        has_comma(row) && !is_value(row) && same.is_ok_and(|i| split.rows[i].has_number())
    };
    let names_two = |row: &Row| {
        split
            .rows
            .iter()
            .any(|r| r.line == row.line && r.classes.len() > 1)
    };
    if above.is_some_and(names_two) || whole.rows[first..].iter().any(is_split_data) {
        return Ok(false);
    }
    let numbers: Vec<_> = (whole.rows[first..].iter())
        .filter(|row| row.class(0) == Class::Number)
        .map(|row| row.text(0))
        .collect();
    let all_have_commas = numbers.iter().all(|number| number.contains(','));
    match has_decimal_comma {
        Some(true) => return Ok(true),
        Some(false) => return Ok(above.is_some() || !all_have_commas),
        None => {}
    }

    let has_name = above.is_some_and(|row| !row.precedes_blank && !row.is_comment());
    let may_be_title = above.is_some_and(|row| row.text(0).contains(' '));
    if numbers.len() < ROWS_TO_SEE_STEPS && !whole.is_complete && (!has_name || may_be_title) {
        return Err(Refusal::NeedsMoreRows);
    }
    let starts: Vec<i64> = (numbers.iter())
        .filter_map(|number| number.split(',').next()?.parse().ok())
        .collect();
    let is_even = steps_evenly(&starts);
    let is_ordered = starts.is_sorted() || starts.iter().rev().is_sorted();
    // Such as 20240131, or seconds since 1970.
    let is_stamp = |start: &i64| matches!(start / 1_000_000, 19..=20 | 1000..2000);
    let are_times = is_even || (is_ordered && starts.len() > 1 && starts.iter().all(is_stamp));
    // No whole number is written 05 or -0.
    let has_fraction = |number: &String| {
        number.starts_with("-0,")
            || number
                .split(',')
                .skip(1)
                .any(|s| s.len() > 1 && s.starts_with('0'))
    };
    let has_proof = !all_have_commas || numbers.iter().any(has_fraction);
    match (are_times, has_name) {
        (true, false) if !has_proof => Ok(false),
        (true, true) if !may_be_title => Ok(true),
        (false, _) if has_name || has_proof => Ok(true),
        (false, _) if !is_ordered && request.contents == Contents::Series => Ok(true),
        _ => {
            let row = whole.rows[first..].iter().find(|row| has_comma(row));
            let row = row.unwrap_or(&whole.rows[first]);
            let message = format!(
                "{:?} is ambiguous, since it may be two cells or one number; pass \
                 --delimiter comma for two, or --decimal comma or --delimiter none for one",
                crate::output::shortened(&row.text(0), 40)
            );
            Err(Refusal::At(row.line, message))
        }
    }
}
