//! Finds where the titles end, and whether a header follows.

use super::sample::{Row, Sample, column_class};
use crate::class::Class;
use crate::column::folded;
use crate::unit::is_unit;
use crate::{Contents, Request};

/// How far down titles that look like data may reach.
const MAX_TITLE_ROWS: usize = 50;

/// The table's first row, and whether it is a header, unless it could be either.
pub type Top = (usize, Option<bool>);

pub fn find(sample: &Sample, request: &Request) -> Top {
    match named_row(sample, request.names) {
        Some(row) => (row, Some(true)),
        None if request.contents == Contents::Labels => above_labels(sample),
        None => above_numbers(sample),
    }
}

/// The row that holds every name asked for. A small number asks for a position instead.
fn named_row(sample: &Sample, names: &[&str]) -> Option<usize> {
    let is_name = |name: &&&str| !name.parse().is_ok_and(|n: usize| n <= sample.width);
    let names: Vec<_> = names.iter().filter(is_name).map(|n| folded(n)).collect();
    let is_header = |row: &Row| {
        let has = |name: &String| (0..row.width()).any(|i| folded(&row.text(i)) == *name);
        !names.is_empty() && row.width() >= sample.width.min(2) && names.iter().all(has)
    };
    // Further down, a match is more likely to be data, and all above it would be lost.
    let end = first_numbers(sample).map_or(MAX_TITLE_ROWS, |row| row + 1);
    sample.rows.iter().take(end).position(is_header)
}

/// Among labels, data repeats and a header does not.
fn above_labels(sample: &Sample) -> Top {
    let rows = &sample.rows[..];
    let repeats = |row: &Row, column| {
        let same = |other: &&Row| other.record.cell(column) == row.record.cell(column);
        rows.iter().filter(same).nth(1).is_some()
    };
    let leading = rows.iter().take_while(|row| !repeats(row, 0));
    let is_plain_header = |row: &Row| row.has_common_name(0) && row.has_common_name(1);
    if let Some(header) = leading.take(MAX_TITLE_ROWS).position(is_plain_header) {
        return (header, Some(true));
    }
    let first = first_full_row(sample);
    let (row, below) = (&rows[first], &rows[first + 1..]);
    let names = |column| row.class(column).could_name(column_class(below, column));
    if row.class(0) == Class::Number || row.class(2) == Class::Number || repeats(row, 0) {
        (first, Some(false))
    } else if names(0) || names(2) || row.has_common_name(0) {
        (first, Some(true))
    } else {
        let is_data = repeats(row, 1) || row.class(0) < Class::Word;
        (first, is_data.then_some(false))
    }
}

fn above_numbers(sample: &Sample) -> Top {
    let rows = &sample.rows[..];
    let Some(numbers) = first_numbers(sample) else {
        let first = first_full_row(sample);
        let is_header = rows[first].class(0) >= Class::Code && !rows[first].has_missing_mark();
        return (first, Some(is_header));
    };
    let is_header = |row: &Row| is_header(sample, row);
    // A title such as `Report, 2024` looks like data, but a blank row and a header follow it.
    let below_blank = || {
        let titles = rows.iter().take_while(|row| row.class(0) == Class::Word);
        let header = titles.take(MAX_TITLE_ROWS).position(Row::may_end_title)? + 1;
        (header + 1 < rows.len() && is_header(&rows[header])).then_some(header)
    };
    let lowest = rows[..numbers].iter().rposition(is_header);
    if let Some(lowest) = lowest.or_else(below_blank) {
        let header = (1..=lowest).rfind(|&row| !is_under_header(sample, row));
        return (header.unwrap_or(0), Some(true));
    }
    let is_title = |row: &&Row| {
        let is_apart = row.width() < sample.width || row.precedes_blank;
        row.is_comment() || (is_apart && (row.is_lone_text() || sample.names_in(row) > 0))
    };
    let first = rows[..numbers].iter().take_while(is_title).count();
    (first, (!may_be_heading(sample, first)).then_some(false))
}

fn first_full_row(sample: &Sample) -> usize {
    let is_full = |row: &Row| !row.is_comment() && row.filled_cells() >= sample.width.min(2);
    sample.rows.iter().position(is_full).unwrap_or(0)
}

/// The first row that is plainly one of the table's rows of numbers.
fn first_numbers(sample: &Sample) -> Option<usize> {
    let &(last, _) = sample.typed.last()?;
    let fits = |row: &Row| row.width() > last && sample.names_in(row) == 0;
    (sample.rows.iter()).position(|row| row.has_number() && fits(row))
}

fn is_header(sample: &Sample, row: &Row) -> bool {
    let spans = match row.is_comment() {
        true => row.width() == sample.width,
        false => row.width() >= sample.width || row.filled_cells() >= 2,
    };
    let names = sample.names_in(row);
    // Several names outweigh a cell such as `x1`, which may be a name or a label.
    let wordiest = if names > 1 {
        Class::Figure
    } else {
        Class::Code
    };
    let is_data = |&(column, class): &(usize, Class)| {
        (Class::Number..=class.min(wordiest)).contains(&row.class(column))
    };
    spans && names > 0 && !sample.typed.iter().any(is_data)
}

/// Whether the row of words `at` holds units, or a bad cell that must be refused, and not names.
fn is_under_header(sample: &Sample, at: usize) -> bool {
    let (above, row) = (&sample.rows[at - 1], &sample.rows[at]);
    let is_sentence = sample.width == 1 && above.text(0).contains([' ', '=', '`', ',', ';']);
    let is_known = (0..row.width()).any(|column| row.has_common_name(column));
    let may_be_data = above.filled_cells() > row.filled_cells()
        || (above.filled_cells() == row.filled_cells() && sample.typed.len() == 1);
    let is_bad = may_be_data && !is_known && !is_sentence && is_header(sample, above);
    !above.precedes_blank && !above.is_comment() && (is_bad || gives_units(&sample.rows, at - 1))
}

/// Whether the row below `header` gives the units for its names.
pub fn gives_units(rows: &[Row], header: usize) -> bool {
    let Some([names, units, data]) = rows.get(header..header + 3) else {
        return false;
    };
    let is_word = |column| {
        let text = units.text(column);
        let is_named = names.class(column) >= Class::Code || text.is_empty();
        is_named && units.class(column) != Class::Number && !text.starts_with(char::is_numeric)
    };
    // A dash stands for no unit, but beside a label it stands for no value.
    let is_unlabelled = units.width() > 1 && matches!(&*units.text(0), "" | "-");
    let is_measure = |column| {
        let text = units.text(column);
        let is_unit = is_unit(&text) || (text == "-" && is_unlabelled);
        is_unit && units.class(column) != Class::Missing && data.class(column) == Class::Number
    };
    (0..units.width()).all(is_word) && (0..units.width()).any(is_measure)
}

/// Whether row `at` is like `Report,` or `date,2024` or `land,2019,2020`, or a data frame's `0,1`.
fn may_be_heading(sample: &Sample, at: usize) -> bool {
    let (row, below) = (&sample.rows[at], &sample.rows[at + 1..]);
    let columns = || usize::from(row.class(0) != Class::Number)..row.record.filled_width();
    let whole = |row: &Row, column| row.text(column).parse::<usize>().ok();
    let year = |row: &Row, column| whole(row, column).filter(|year| (1500..2500).contains(year));
    let is_set_apart = |read: &dyn Fn(&Row, usize) -> Option<usize>| {
        let is_alike = |row| columns().any(|column| read(row, column).is_some());
        row.record.cell(0).is_empty() || (columns().len() > 1 && !below.iter().any(is_alike))
    };
    let are_positions = (columns().zip(0..)).all(|(column, n)| whole(row, column) == Some(n));
    let are_years = columns().all(|column| year(row, column).is_some());
    let are_names = (are_positions && is_set_apart(&whole)) || (are_years && is_set_apart(&year));
    let are_names = are_names && row.has_number();
    let has_name = row.class(0).could_name(column_class(below, 0));
    !below.is_empty() && (are_names || has_name || row.may_end_title() || row.is_lone_text())
}
