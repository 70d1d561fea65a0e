//! The first rows of a file, split by one delimiter.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::Refusal;
use crate::Problem;
use crate::class::Class;
use crate::column::folded;
use crate::record::{MAX_ROW_BYTES, Record, Splitter};
use crate::source::Source;
use crate::unit::Unit;

pub const MAX_ROWS: usize = 1000;
pub const MAX_BYTES: usize = 2 * MAX_ROW_BYTES;

/// Names that mark a row of words as a header.
const COMMON_NAMES: &str = "observation obs feature count value time date id name label item \
    document doc paragraph sentence line word token term site plot sample species taxon genome \
    individual variant gene session user log error event";

/// A row that is not blank.
pub struct Row {
    pub record: Record,
    pub classes: Vec<Class>,
    pub line: u64,
    /// Where it ends in the pending text.
    pub end: usize,
    pub precedes_blank: bool,
}

impl Row {
    pub fn class(&self, column: usize) -> Class {
        self.classes.get(column).copied().unwrap_or(Class::Missing)
    }

    pub fn text(&self, column: usize) -> Cow<'_, str> {
        String::from_utf8_lossy(self.record.cell(column))
    }

    pub fn width(&self) -> usize {
        self.classes.len()
    }

    pub fn filled_cells(&self) -> usize {
        self.record.cells().filter(|cell| !cell.is_empty()).count()
    }

    pub fn is_comment(&self) -> bool {
        self.record.cell(0).starts_with(b"# ")
    }

    pub fn is_lone_text(&self) -> bool {
        self.filled_cells() == 1 && self.class(0) >= Class::Code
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

    pub fn has_missing_mark(&self) -> bool {
        let mut cells = self.record.cells().zip(&self.classes);
        cells.any(|(cell, &class)| class == Class::Missing && !cell.is_empty())
    }
}

pub struct Sample {
    pub splitter: Splitter,
    /// Their cells are without the unit of their column.
    pub rows: Vec<Row>,
    pub units: Vec<Option<Unit>>,
    /// The commonest width among the rows that look like data.
    pub width: usize,
    /// The columns of numbers, dates and codes, with their classes.
    pub typed: Vec<(usize, Class)>,
    /// Why there are no more rows.
    pub end: Refusal,
}

impl Sample {
    pub fn new(source: &Source, mut splitter: Splitter, missing: &[String]) -> Self {
        let (mut rows, mut offset, mut next_line) = (Vec::<Row>::new(), 0, source.line);
        let end = loop {
            let (mut record, line) = (Record::default(), next_line);
            let is_full = rows.len() == MAX_ROWS || offset >= MAX_BYTES;
            match splitter.split(source, offset, &mut record) {
                Ok(true) if !is_full => offset += record.bytes,
                Ok(false) if !is_full && !source.has_ended => break Refusal::NeedsMoreRows,
                Err(problem) => break Refusal::At(Some(line), problem),
                _ => break Refusal::At(None, Problem::NoData),
            }
            next_line += record.lines;
            if !record.is_blank {
                rows.push(Row {
                    classes: (record.cells().map(|cell| Class::of(cell, missing))).collect(),
                    record,
                    line,
                    end: offset,
                    precedes_blank: false,
                });
            } else if let Some(last) = rows.last_mut() {
                last.precedes_blank = true;
            }
        };
        let widest = rows.iter().map(Row::width).max().unwrap_or(0);
        let units = (0..widest).map(|i| take_unit(&mut rows, i)).collect();
        let first = rows.iter().position(Row::has_number).unwrap_or(0);
        let data = || rows[first..].iter().filter(|row| !row.is_comment());
        let width = commonest(data().map(Row::width)).map_or(1, |(width, _)| width);
        let is_regular = |row: &&Row| row.has_number() || row.class(0) < Class::Code;
        let regular = || data().filter(|row| row.width() == width).filter(is_regular);
        let classes = (0..width).map(|column| (column, column_class(regular(), column)));
        let is_typed = |&(_, class): &(usize, Class)| Class::Missing < class && class < Class::Word;
        Self {
            typed: classes.filter(is_typed).collect(),
            splitter,
            rows,
            units,
            width,
            end,
        }
    }

    /// Whether more of the file would leave it as it is.
    pub fn is_complete(&self) -> bool {
        !matches!(self.end, Refusal::NeedsMoreRows)
    }

    /// How many cells of `row` look like their columns' names.
    pub fn names_in(&self, row: &Row) -> usize {
        let is_name = |&&(column, class): &&_| row.class(column).could_name(class);
        self.typed.iter().filter(is_name).count()
    }
}

/// Strips the unit from `column`, if most of its cells have one and none has another.
fn take_unit(rows: &mut [Row], column: usize) -> Option<Unit> {
    let filled = || rows.iter().filter(|row| row.class(column) > Class::Missing);
    let unit_of = |row: &Row| Unit::of(row.record.cell(column));
    let unit = filled().rev().find_map(unit_of)?;
    let units: Vec<_> = filled().filter_map(unit_of).collect();
    if 2 * units.len() < filled().count() || units.iter().any(|other| *other != unit) {
        return None;
    }
    for row in rows {
        if let Some(bare) = unit.strip(row.record.cell(column)) {
            row.classes[column] = Class::of(&bare, &[]);
            row.record.set(column, &bare);
        }
    }
    Some(unit)
}

/// The commonest item (the greatest, in a tie) and how often it occurs.
pub fn commonest<T: Ord>(items: impl Iterator<Item = T>) -> Option<(T, usize)> {
    let mut counts = BTreeMap::new();
    items.for_each(|item| *counts.entry(item).or_insert(0) += 1);
    counts.into_iter().max_by_key(|&(_, count)| count)
}

/// The class of `column` in `rows`: the most number-like that covers half of its filled cells.
pub fn column_class<'a>(rows: impl IntoIterator<Item = &'a Row>, column: usize) -> Class {
    let classes = rows.into_iter().map(|row| row.class(column));
    let mut filled: Vec<_> = classes.filter(|&class| class != Class::Missing).collect();
    filled.sort_unstable();
    let middle = filled.len().saturating_sub(1) / 2;
    filled.get(middle).copied().unwrap_or(Class::Missing)
}

/// Whether `values` go both up and down, as times do not.
pub fn wanders<T: PartialOrd>(values: &[T]) -> bool {
    !values.is_sorted() && !values.iter().rev().is_sorted()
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
