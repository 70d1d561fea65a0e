//! Decides which columns hold the values, the times and the streams' names.

use anyhow::{Result, bail};

use crate::failure::Usage;
use crate::table::{Column, Table, listed};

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
            time: time.map(|name| table.find("--time", name)).transpose()?,
            by: by.map(|name| table.find("--by", name)).transpose()?,
        };
        for names in values {
            match table.find("--column", names) {
                Ok(column) => selection.values.push(column),
                Err(_) => {
                    for name in names.split(',') {
                        selection.values.push(table.find("--column", name)?);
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
            ([], &[first, second]) => {
                let is_reversed = is_reversed(&columns[first], &columns[second]);
                return Some(if is_reversed { second } else { first });
            }
            (&[value], &[other]) if other < value => return Some(other),
            _ => {}
        }
        let numeric = free.iter().filter(|&&i| columns[i].is_numeric()).count();
        let is_spare =
            |i: usize| !self.values.is_empty() || numeric > 1 || !columns[i].is_numeric();
        let tests: [&dyn Fn(usize) -> bool; 4] = [
            &|i| columns[i].is_named(&CALENDAR_NAMES),
            &|i| columns[i].is_named(&CLOCK_NAMES) && (i == 0 || is_ordered(&columns[i])),
            &|i| columns[i].is_dated(),
            &|i| i == 0 && (columns[i].counts_up() || !columns[i].is_numeric()),
        ];
        let spare = || free.iter().copied().filter(|&i| is_spare(i));
        tests.iter().find_map(|test| spare().find(|&i| test(i)))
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

fn is_ordered(column: &Column) -> bool {
    column.counts_up() || !column.is_numeric()
}

/// Such as the unnamed first column that a data frame writes.
fn is_row_number(column: &Column) -> bool {
    column.counts_up() && (is_time_name(column) || column.is_named(&["", "id", "row", "#"]))
}

/// Whether two columns are plainly a value and then a time.
fn is_reversed(first: &Column, second: &Column) -> bool {
    let is_named_time = second.is_named(&CALENDAR_NAMES)
        || (is_time_name(second) && (first.is_named(&["value"]) || is_ordered(second)));
    let is_first_time = is_time_name(first) || first.counts_up() && !first.is_named(&["value"]);
    let is_second_time = is_named_time || (second.is_dated() && !second.is_named(&["value"]));
    first.is_numeric() && !is_first_time && is_second_time
}
