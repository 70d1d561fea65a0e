//! Finds where the titles end, whether there is a header, and where the data starts.

mod labels;
mod numbers;

use self::numbers::Numbers;
use super::Verdict;
use super::sample::{Row, Sample};
use crate::class::Class;
use crate::column::folded;
use crate::unit::is_unit;
use crate::{Contents, Request};

/// Positions in the sample's rows. Those before `data`, but for the header, are skipped.
#[derive(Clone, Copy)]
pub struct Top {
    pub header: Option<usize>,
    pub data: usize,
    /// Whether the choice between header and data rests on weak signs.
    pub is_guess: bool,
}

impl Top {
    pub fn at(row: usize, is_header: bool) -> Self {
        Self {
            header: is_header.then_some(row),
            data: row + usize::from(is_header),
            is_guess: false,
        }
    }

    fn guessed(self) -> Self {
        Self {
            is_guess: true,
            ..self
        }
    }
}

/// `may_have_titles` is false once the user has said where the table starts.
pub fn find(
    sample: &Sample,
    request: &Request,
    has_header: Option<bool>,
    may_have_titles: bool,
) -> Verdict<Top> {
    let rows = &sample.rows[..];
    let named = named_row(sample, request.names);
    let found = match named {
        Some(row) => Ok(Top::at(row, true)),
        None if request.contents == Contents::Labels => labels::top(sample),
        None => Ok(Numbers::new(sample).top()),
    };
    let first = match &found {
        _ if !may_have_titles => 0,
        Ok(top) => top.header.unwrap_or(top.data).min(rows.len() - 1),
        Err(_) => first_full_row(sample),
    };
    let mut top = match has_header {
        Some(is_header) => Ok(Top::at(first, is_header)),
        None if may_have_titles => found,
        None => found.map(|top| Top::at(0, top.header.is_some())),
    }?;
    if let Some(row) = top.header.filter(|_| request.contents != Contents::Labels) {
        if top.data == row + 1 && gives_units(rows, row + 1) {
            top.data += 1;
        } else if named.is_none() && may_have_titles && gives_units(rows, row) {
            top.header = Some(row - 1);
        }
    }
    Ok(top)
}

/// Whether row `at` gives the units for the names in the row just above it.
fn gives_units(rows: &[Row], at: usize) -> bool {
    let Some([names, units, data]) = at.checked_sub(1).and_then(|above| rows.get(above..at + 2))
    else {
        return false;
    };
    let columns = || 0..units.classes.len();
    let is_named = |column| names.class(column) >= Class::Code || units.text(column).is_empty();
    let is_word = |column| {
        let starts_with_digit = units.text(column).starts_with(|c: char| c.is_ascii_digit());
        units.class(column) != Class::Number && !starts_with_digit
    };
    // A dash stands for no unit, but beside a label it stands for no value.
    let is_unlabelled = columns().count() > 1 && matches!(&*units.text(0), "" | "-");
    let is_unit = |text: &str| is_unit(text) || (text == "-" && is_unlabelled);
    let is_measure = |column| {
        let is_given = units.class(column) != Class::Missing;
        is_given && data.class(column) == Class::Number && is_unit(&units.text(column))
    };
    !names.precedes_blank
        && !names.is_comment()
        && columns().all(|column| is_named(column) && is_word(column))
        && columns().any(is_measure)
}

/// The row that holds every name asked for. A small number asks for a position instead.
fn named_row(sample: &Sample, names: &[&str]) -> Option<usize> {
    let is_name = |name: &&&str| !name.parse().is_ok_and(|n: usize| n <= sample.width);
    let names: Vec<_> = names.iter().filter(is_name).map(|n| folded(n)).collect();
    let is_header = |row: &Row| {
        let cells: Vec<_> = (0..row.classes.len())
            .map(|i| folded(&row.text(i)))
            .collect();
        row.classes.len() >= sample.width.min(2) && names.iter().all(|name| cells.contains(name))
    };
    // Further down, a match is more likely to be data, and all above it would be lost.
    let end = Numbers::new(sample)
        .first_regular_row()
        .map_or(20, |row| row + 1);
    (!names.is_empty()).then(|| sample.rows.iter().take(end).position(is_header))?
}

fn first_full_row(sample: &Sample) -> usize {
    let is_full = |row: &Row| !row.is_comment() && row.filled_cells() >= sample.width.min(2);
    sample.rows.iter().position(is_full).unwrap_or(0)
}
