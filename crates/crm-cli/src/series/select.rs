//! Decides which columns hold the values, the times and the streams' names.

use anyhow::{Result, bail};

use crate::failure::Usage;
use crate::table::{Column, Course, Table, find, listed};

/// Names that mean a time even in the second of two columns. `time` may be a duration.
const CALENDAR_NAMES: [&str; 4] = ["date", "datetime", "timestamp", "year"];
const CLOCK_NAMES: [&str; 8] = ["time", "t", "ts", "ds", "month", "week", "day", "index"];

/// Positions of columns.
#[derive(Debug)]
pub struct Selection {
    pub values: Vec<usize>,
    pub time: Option<usize>,
    pub by: Option<usize>,
}

impl Selection {
    /// Takes the columns that were named, and works out the rest.
    pub fn new(
        table: &Table,
        values: &[String],
        time: Option<&str>,
        by: Option<&str>,
    ) -> Result<Self> {
        let mut selection = Self {
            values: Vec::new(),
            time: time.map(|name| find(table, "--time", name)).transpose()?,
            by: by.map(|name| find(table, "--by", name)).transpose()?,
        };
        for names in values {
            match find(table, "--column", names) {
                Ok(column) => selection.values.push(column),
                Err(_) => {
                    for name in names.split(',') {
                        selection.values.push(find(table, "--column", name)?);
                    }
                }
            }
        }
        let columns = table.columns();
        let is_repeated = |&column: &usize| selection.taken().filter(|&c| c == column).count() > 1;
        if let Some(column) = selection.taken().find(is_repeated) {
            let name = listed([&columns[column]]);
            bail!(Usage(format!(
                "--column, --time and --by name {name} twice"
            )));
        }
        if selection.time.is_none() {
            selection.time = selection.likely_time(columns);
        }
        if selection.values.is_empty() {
            selection.values.push(selection.only_value(table)?);
        }
        Ok(selection)
    }

    fn taken(&self) -> impl Iterator<Item = usize> {
        self.values.iter().copied().chain(self.time).chain(self.by)
    }

    fn free(&self, columns: &[Column]) -> Vec<usize> {
        let is_free = |&column: &usize| self.taken().all(|taken| taken != column);
        (0..columns.len()).filter(is_free).collect()
    }

    fn likely_time(&self, columns: &[Column]) -> Option<usize> {
        let free = self.free(columns);
        match (&self.values[..], &free[..]) {
            ([], [_]) => return None,
            ([], &[first, second]) if !starts_with_value(&columns[first], &columns[second]) => {
                return Some(first);
            }
            (&[value], &[other]) if other < value => return Some(other),
            _ => {}
        }
        let tests: [fn(usize, &Column) -> bool; 4] = [
            |_, column| column.is_named(&CALENDAR_NAMES),
            |i, column| column.is_named(&CLOCK_NAMES) && (i == 0 || !is_measured(column)),
            |_, column| column.course() == Course::Dated,
            |i, column| i == 0 && (column.course() == Course::Counting || !column.is_numeric()),
        ];
        let first = |test: &fn(_, &_) -> bool| free.iter().copied().find(|&i| test(i, &columns[i]));
        tests.iter().find_map(first)
    }

    fn only_value(&self, table: &Table) -> Result<usize> {
        let columns = table.columns();
        let free = self.free(columns);
        let among = |test: fn(&Column) -> bool| -> Vec<_> {
            free.iter()
                .copied()
                .filter(|&i| test(&columns[i]))
                .collect()
        };
        let is_measure = |column: &Column| column.is_numeric() && !is_row_number(column);
        let mut tiers = [
            is_measure,
            Column::is_numeric,
            Column::starts_empty,
            |_: &_| true,
        ]
        .map(among)
        .into_iter();
        let file = table.name();
        match tiers.find(|tier| !tier.is_empty()).as_deref() {
            Some(&[only]) => Ok(only),
            Some(several) => bail!(Usage(format!(
                "{file} has several columns that could hold the values; pick with --column from {}",
                listed(several.iter().map(|&i| &columns[i]))
            ))),
            None => bail!(Usage(format!(
                "--time and --by leave no column of {file} for the values"
            ))),
        }
    }
}

fn is_time_name(column: &Column) -> bool {
    column.is_named(&CALENDAR_NAMES) || column.is_named(&CLOCK_NAMES)
}

/// Whether a column is known to hold numbers that are no times.
fn is_measured(column: &Column) -> bool {
    column.is_numeric() && column.course() == Course::Wandering
}

/// Such as the unnamed first column that a data frame writes.
fn is_row_number(column: &Column) -> bool {
    let has_such_name = is_time_name(column) || column.is_named(&["", "id", "row", "#"]);
    has_such_name && column.course() == Course::Counting
}

/// Whether the first of two columns plainly holds the values, against the rule.
fn starts_with_value(first: &Column, second: &Column) -> bool {
    let is_value = first.is_named(&["value"]);
    let is_time = is_time_name(first) || (first.course() == Course::Counting && !is_value);
    if !first.is_numeric() || is_time || second.is_named(&["value"]) {
        return false;
    }
    let is_clock =
        second.is_named(&CLOCK_NAMES) && (is_value || second.course() == Course::Counting);
    let is_remark = second.is_text() && (is_value || is_measured(first));
    second.is_named(&CALENDAR_NAMES) || second.course() == Course::Dated || is_clock || is_remark
}
