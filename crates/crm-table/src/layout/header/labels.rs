//! The top of a table of text.

use super::{Top, first_full_row};
use crate::Problem;
use crate::class::Class;
use crate::layout::sample::{Row, Sample, column_class};
use crate::layout::{Refusal, Verdict};

/// Data repeats, and a header does not.
pub fn top(sample: &Sample) -> Verdict<Top> {
    let rows = &sample.rows[..];
    let repeats = |row: &Row, column| {
        let same = |other: &&Row| other.record.cell(column) == row.record.cell(column);
        rows.iter().filter(same).nth(1).is_some()
    };
    let is_unique = |row: &Row| !repeats(row, 0) && !repeats(row, 1);
    let first = first_full_row(sample);
    let is_plain_header = |row: &Row| row.has_common_name(0) && row.has_common_name(1);
    let mut leading = rows.iter().take_while(|row| !repeats(row, 0)).take(20);
    if let Some(header) = leading.position(is_plain_header) {
        return Ok(Top::at(header, true));
    }
    let (row, below) = (&rows[first], &rows[first + 1..]);
    let names = |column| {
        let class = column_class(below.iter(), column);
        class != Class::Missing && row.class(column).could_name(class)
    };
    if row.class(2) == Class::Number || row.class(0) == Class::Number || repeats(row, 0) {
        Ok(Top::at(first, false))
    } else if names(2) || row.has_common_name(0) {
        Ok(Top::at(first, true))
    } else if names(0) {
        Ok(Top::at(first, true).guessed())
    } else if !is_unique(row) || row.class(0) < Class::Word {
        Ok(Top::at(first, false))
    } else if below.len() >= 10 && below.iter().filter(|r| is_unique(r)).count() * 10 < below.len()
    {
        Err(Refusal::At(row.line, Problem::AmbiguousHeader))
    } else {
        Ok(Top::at(first, false).guessed())
    }
}
