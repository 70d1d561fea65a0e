//! Decides which columns hold the values, the times and the streams' names.

use anyhow::{Result, bail};

use super::input::Reading;
use crate::failure::Usage;
use crate::table::{Column, Course, Table, find, listed};

/// Names that mean a time even in the second of two columns. `time` may be a duration.
const CALENDAR_NAMES: [&str; 4] = ["date", "datetime", "timestamp", "year"];
const CLOCK_NAMES: [&str; 8] = ["time", "t", "ts", "ds", "month", "week", "day", "index"];
/// The names of a column that is shown beside the time.
const LABEL_NAMES: [&str; 10] = [
    "commit",
    "commit id",
    "commit hash",
    "commit sha",
    "git sha",
    "sha",
    "hash",
    "revision",
    "rev",
    "version",
];
/// The names of columns that number the runs of a benchmark, or the rows of a data frame.
const NUMBER_NAMES: [&str; 9] = [
    "",
    "id",
    "row",
    "#",
    "run",
    "run id",
    "build",
    "iteration",
    "unnamed: 0",
];
const STATUS_NAMES: [&str; 5] = ["status", "status code", "http status", "code", "exit code"];

#[derive(Debug, clap::Args)]
pub struct ColumnFlags {
    /// The column of values, by name or by number from 1
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// The column of times, or of labels for the rows
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// A column whose labels split the file into independent streams
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
}

impl ColumnFlags {
    pub fn names(&self) -> Vec<&str> {
        let values = self.column.iter().flat_map(|names| names.split(','));
        (values.chain(self.time.as_deref()).chain(self.by.as_deref())).collect()
    }

    pub fn least_columns(&self) -> usize {
        let has_more_than_values = self.time.is_some() || self.by.is_some();
        1 + usize::from(
            has_more_than_values || self.column.len() > 1 || self.names().contains(&"2"),
        )
    }
}

/// A test of a column, given with its position.
type Test<'a> = &'a dyn Fn(usize, &Column) -> bool;

/// Positions of columns.
#[derive(Debug)]
pub struct Selection {
    pub values: Vec<usize>,
    pub time: Option<usize>,
    pub by: Option<usize>,
    pub label: Option<usize>,
    /// Whether each column of values is a stream of its own.
    pub is_each: bool,
}

impl Selection {
    /// Takes the columns that were named, and works out the rest.
    pub fn new(table: &Table, flags: &ColumnFlags, reading: Reading) -> Result<Self> {
        let named = |flag, name: Option<&str>| name.map(|name| find(table, flag, name)).transpose();
        let mut selection = Self {
            values: Vec::new(),
            time: named("--time", flags.time.as_deref())?,
            by: named("--by", flags.by.as_deref())?,
            label: named("--label", reading.label)?,
            is_each: reading.is_each,
        };
        for names in &flags.column {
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
        let mut is_taken = vec![false; columns.len()];
        let is_repeated = |&column: &usize| std::mem::replace(&mut is_taken[column], true);
        if let Some(column) = selection.taken().find(is_repeated) {
            let name = listed([&columns[column]]);
            bail!(Usage(format!(
                "--column, --time, --by and --label name {name} twice"
            )));
        }
        if selection.time.is_none() {
            selection.check_pair(table)?;
            selection.time = selection.likely_time(table);
        }
        let free = selection.free(columns);
        if selection.label.is_none() && free.len() > usize::from(selection.values.is_empty()) {
            selection.label = (free.into_iter()).find(|&i| columns[i].is_named(&LABEL_NAMES));
        }
        if selection.values.is_empty() && reading.is_each {
            let is_value = |&i: &usize| is_measure(&columns[i]) || columns[i].starts_empty();
            selection.values = (selection.free(columns).into_iter().filter(is_value)).collect();
        }
        if selection.values.is_empty() {
            selection.values.push(selection.only_value(table)?);
        }
        Ok(selection)
    }

    fn taken(&self) -> impl Iterator<Item = usize> {
        let others = [self.time, self.by, self.label].into_iter().flatten();
        self.values.iter().copied().chain(others)
    }

    /// Refuses two columns of which the first is no time, and the second hardly a measurement.
    fn check_pair(&self, table: &Table) -> Result<()> {
        let columns = table.columns();
        if let ([], &[at, other], false) = (&self.values[..], &self.free(columns)[..], self.is_each)
            && let (first, second) = (&columns[at], &columns[other])
            && first.is_numeric()
            && !is_time_name(first)
            && !has_clock(table, at)
            && second.is_numeric()
            && ((is_measured(first) && second.course() == Course::Constant)
                || (first.course() != Course::Counting && second.is_named(&STATUS_NAMES)))
        {
            bail!(several_values(table, &[at, other]));
        }
        Ok(())
    }

    /// The columns that are not yet in use.
    pub fn free(&self, columns: &[Column]) -> Vec<usize> {
        let mut is_free = vec![true; columns.len()];
        self.taken().for_each(|column| is_free[column] = false);
        (0..columns.len()).filter(|&i| is_free[i]).collect()
    }

    fn likely_time(&self, table: &Table) -> Option<usize> {
        let columns = table.columns();
        let free = self.free(columns);
        match (&self.values[..], &free[..]) {
            ([], [_]) => return None,
            ([], &[first, second])
                if has_clock(table, second)
                    && columns[second].has_time_name()
                    && !has_clock(table, first)
                    && is_measured(&columns[first]) =>
            {
                return Some(second);
            }
            ([], &[first, _]) if self.is_each && is_measured(&columns[first]) => {}
            ([], &[first, second]) if !starts_with_value(&columns[first], &columns[second]) => {
                return Some(first);
            }
            (&[value], &[other]) if other < value => return Some(other),
            _ => {}
        }
        let tests: [Test; 5] = [
            &|_, column| column.is_named(&CALENDAR_NAMES),
            &|i, column| (column.has_time_name() || !column.is_numeric()) && has_clock(table, i),
            &|i, column| column.is_named(&CLOCK_NAMES) && (i == 0 || !is_measured(column)),
            &|_, column| column.course() == Course::Dated,
            &|i, column| {
                let is_stamp = || !is_measured(column) && has_clock(table, i);
                i == 0
                    && (column.course() == Course::Counting || !column.is_numeric() || is_stamp())
            },
        ];
        let first = |test: &Test| free.iter().copied().find(|&i| test(i, &columns[i]));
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
            Some(several) => bail!(several_values(table, several)),
            None => bail!(Usage(format!(
                "--time and --by leave no column of {file} for the values"
            ))),
        }
    }
}

fn several_values(table: &Table, several: &[usize]) -> Usage {
    Usage(format!(
        "{} has several columns that could hold the values; pick with --column from {}",
        table.name(),
        listed(several.iter().map(|&i| &table.columns()[i]))
    ))
}

/// Whether a column holds times, or would once it is known how to read them.
fn has_clock(table: &Table, column: usize) -> bool {
    !matches!(table.clock(column, None), Ok(None))
}

fn is_measure(column: &Column) -> bool {
    column.is_numeric() && !is_row_number(column)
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
    let has_such_name = is_time_name(column) || column.is_named(&NUMBER_NAMES);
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
