//! The first rows of a file, split by one delimiter.

use std::collections::BTreeMap;

use crate::Problem;
use crate::class::Class;
use crate::column::folded;
use crate::record::{MAX_ROW_BYTES, Record, Splitter};
use crate::unit::Unit;

pub const MAX_ROWS: usize = 1000;
pub const MAX_BYTES: usize = 2 * MAX_ROW_BYTES;

/// Names that mark a row of words as a header.
const COMMON_NAMES: &str = "observation obs feature count value time date id name label item \
    document doc paragraph sentence line word token term site plot sample species taxon genome \
    individual variant gene session user log error event";

/// The start of a file, and the words that mark a missing value in it.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub text: &'a [u8],
    /// The number of its first line.
    pub line: u64,
    pub is_whole_file: bool,
    pub missing: &'a [String],
}

/// A row that is not blank.
pub struct Row {
    pub record: Record,
    pub classes: Vec<Class>,
    pub offset: usize,
    pub line: u64,
    pub precedes_blank: bool,
}

impl Row {
    pub fn class(&self, column: usize) -> Class {
        self.classes.get(column).copied().unwrap_or(Class::Missing)
    }

    pub fn text(&self, column: usize) -> String {
        String::from_utf8_lossy(self.record.cell(column)).into()
    }

    pub fn filled_cells(&self) -> usize {
        self.record.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_comment(&self) -> bool {
        self.record.cell(0).starts_with(b"# ")
    }

    pub fn may_end_title(&self) -> bool {
        self.precedes_blank && self.class(0) >= Class::Code
    }

    pub fn has_common_name(&self, column: usize) -> bool {
        let name = folded(&self.text(column));
        let stem = name.strip_suffix("id").or(name.strip_suffix('s'));
        (COMMON_NAMES.split(' ')).any(|common| common == name || Some(common) == stem)
    }

    pub fn has_number(&self) -> bool {
        self.classes.contains(&Class::Number) && !self.is_comment()
    }
}

pub struct Sample {
    pub delimiter: u8,
    pub splitter: Splitter,
    /// Their cells are without the unit of their column.
    pub rows: Vec<Row>,
    pub units: Vec<Option<Unit>>,
    /// The commonest width among the rows that look like data.
    pub width: usize,
    /// What cut the sample short, and its line.
    pub failure: Option<(u64, Problem)>,
    /// Whether more of the file would leave it as it is.
    pub is_complete: bool,
}

impl Sample {
    pub fn new(head: Head, delimiter: u8) -> Self {
        Self::split(head, delimiter, Splitter::new(delimiter))
    }

    pub fn split(head: Head, delimiter: u8, mut splitter: Splitter) -> Self {
        let (mut rows, mut offset, mut line) = (Vec::<Row>::new(), 0, head.line);
        let mut failure = None;
        let is_complete = loop {
            if rows.len() == MAX_ROWS || offset >= MAX_BYTES {
                break true;
            }
            let mut record = Record::default();
            match splitter.split(&head.text[offset..], head.is_whole_file, &mut record) {
                Ok(true) => {}
                Ok(false) => break head.is_whole_file,
                Err(error) => {
                    failure = Some((line, error));
                    break true;
                }
            }
            let next = (offset + record.bytes, line + record.lines);
            if !record.is_blank() {
                rows.push(Row {
                    classes: (record.cells().map(|cell| Class::of(cell, head.missing))).collect(),
                    record,
                    offset,
                    line,
                    precedes_blank: false,
                });
            } else if let Some(last) = rows.last_mut() {
                last.precedes_blank = true;
            }
            (offset, line) = next;
        };
        let mut sample = Self {
            delimiter,
            splitter,
            units: take_units(&mut rows),
            rows,
            width: 0,
            failure,
            is_complete,
        };
        let widths = sample.likely_data().map(|row| row.record.width());
        sample.width = commonest(widths).map_or(1, |(width, _)| width);
        sample
    }

    /// The rows from the first with a number on, or all if few have one.
    pub fn likely_data(&self) -> impl Iterator<Item = &Row> {
        let first = self.rows.iter().position(Row::has_number).unwrap_or(0);
        self.rows[first..].iter().filter(|row| !row.is_comment())
    }
}

/// Strips the unit from each column in which most numbers have one, and none has another.
fn take_units(rows: &mut [Row]) -> Vec<Option<Unit>> {
    // For each column, the rows with a unit less those with a plain number.
    let mut votes = Vec::<(i32, Vec<(usize, Unit)>)>::new();
    for (at, row) in rows.iter().enumerate() {
        votes.resize(votes.len().max(row.classes.len()), Default::default());
        for (column, (lead, units)) in votes.iter_mut().enumerate().take(row.classes.len()) {
            if row.classes[column] == Class::Number {
                *lead -= 1;
            } else if let Some(unit) = Unit::of(row.record.cell(column)) {
                *lead += 1;
                units.push((at, unit));
            }
        }
    }
    let mut take = |column, (lead, units): (i32, Vec<(usize, Unit)>)| {
        let (_, unit) = units.last().filter(|_| lead > 0)?;
        let filled = rows.iter().filter(|row| row.class(column) > Class::Number);
        let is_usual = 2 * units.len() >= filled.count();
        (is_usual && units.iter().all(|(_, other)| other == unit)).then_some(())?;
        for &(at, _) in &units {
            let bare = unit.strip(rows[at].record.cell(column))?;
            rows[at].record.set(column, &bare);
            rows[at].classes[column] = Class::Number;
        }
        Some(unit.clone())
    };
    (0..).zip(votes).map(|(i, votes)| take(i, votes)).collect()
}

/// The commonest item (the greatest, in a tie) and how often it occurs.
pub fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}

/// The class of `column` in `rows`: the most number-like that covers half of its filled cells.
pub fn column_class<'a>(rows: impl Iterator<Item = &'a Row>, column: usize) -> Class {
    let classes = rows.map(|row| row.class(column));
    let mut filled: Vec<_> = classes.filter(|&class| class != Class::Missing).collect();
    filled.sort_unstable();
    let middle = filled.len().saturating_sub(1) / 2;
    filled.get(middle).copied().unwrap_or(Class::Missing)
}

/// Whether `values` mostly move by one step, as times do. A short run must do so throughout.
pub fn steps_evenly(values: &[i64]) -> bool {
    let steps = values.windows(2).map(|pair| pair[1].wrapping_sub(pair[0]));
    commonest(steps).is_some_and(|(step, count)| match values.len() - 1 {
        1 => step == 1,
        all @ ..8 => step != 0 && count == all,
        all => step != 0 && count * 3 >= all * 2,
    })
}
