//! The file of a series command, and the flags that pick its columns.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result};
use crm_table::{Clock, DayOrder, Time};

use super::blend::Blend;
use super::select::{ColumnFlags, Selection};
use crate::table::{Contents, Request, Source, Table, TableFlags};

#[derive(Debug, clap::Args)]
pub struct InputFlags {
    /// A table of values, or of times and values; - for standard input
    pub file: PathBuf,
    #[command(flatten)]
    pub columns: ColumnFlags,
    /// Read the file as one series, even if a column seems to name several
    #[arg(long, conflicts_with = "by")]
    one_stream: bool,
    /// Take the times as plain labels: every row counts, in the order of the file
    #[arg(long)]
    keep_order: bool,
    /// How to read a date like 01/02/2024: day-first or month-first
    #[arg(long, value_name = "ORDER", value_parser = day_order, conflicts_with = "keep_order")]
    dates: Option<DayOrder>,
    #[command(flatten)]
    table: TableFlags,
}

fn day_order(text: &str) -> Result<DayOrder, &'static str> {
    let mut orders = [DayOrder::DayFirst, DayOrder::MonthFirst].into_iter();
    (orders.find(|order| order.to_string() == text)).ok_or("must be day-first or month-first")
}

/// What a command adds to the flags about its input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Reading<'a> {
    /// Whether rows from a pipe are answered as they come.
    pub is_live: bool,
    /// Whether each column of values is a stream of its own.
    pub is_each: bool,
    /// The column to show beside the time.
    pub label: Option<&'a str>,
    /// What an earlier run found out.
    pub day_order: Option<DayOrder>,
}

impl InputFlags {
    /// The files that a plot must not replace.
    pub fn paths_with<'a>(&'a self, state: Option<&'a Path>) -> Vec<&'a Path> {
        [self.file.as_path()].into_iter().chain(state).collect()
    }

    pub fn open(&self, source: Source, reading: Reading) -> Result<Input> {
        let request = Request {
            contents: Contents::Series,
            names: &self.columns.names(),
            least_columns: self.columns.least_columns(),
            is_live: reading.is_live,
        };
        let mut table = source.table(&self.table, request)?;
        let columns = Selection::new(&table, &self.columns, reading)?;
        if columns.by == Some(0) {
            table.allow_totals_as_names();
        }
        let clock = match columns.time.filter(|_| !self.keep_order) {
            Some(column) => table.clock(column, self.dates.or(reading.day_order))?,
            None => None,
        };
        let may_blend = columns.time.is_some() && columns.by.is_none() && !self.one_stream;
        Ok(Input {
            blend: may_blend.then(|| Blend::new(&table, &columns)),
            table,
            columns,
            clock,
        })
    }
}

/// An open file of series.
pub struct Input {
    pub table: Table,
    pub columns: Selection,
    /// There is none if the times are only labels.
    pub clock: Option<Clock>,
    blend: Option<Blend>,
}

impl Input {
    /// The current row's `nth` value, or NaN if it is missing.
    #[inline]
    pub fn value(&mut self, nth: usize) -> crm_table::Result<f64> {
        let number = self.table.number(self.columns.values[nth])?;
        Ok(number.unwrap_or(f64::NAN))
    }

    /// The current row's time, as typed.
    #[inline]
    pub fn time(&self) -> crm_table::Result<Option<&str>> {
        self.columns.time.map(|i| self.table.text(i)).transpose()
    }

    /// The current row's time, unless it is missing or only a label.
    #[inline]
    pub fn parsed_time(&mut self) -> crm_table::Result<Option<Time>> {
        let clock = self.clock.as_mut();
        clock.map_or(Ok(None), |clock| self.table.time(clock))
    }

    /// The current row's label, such as its commit.
    #[inline]
    pub fn label(&self) -> crm_table::Result<Option<&str>> {
        self.columns.label.map(|i| self.table.text(i)).transpose()
    }

    /// The current row's label in the column of `--by`, which is empty without it.
    #[inline]
    pub fn group(&self) -> crm_table::Result<Cow<'_, str>> {
        self.columns.by.map_or(Ok("".into()), |i| self.table.key(i))
    }

    /// The name of the stream that `--each` makes of the `nth` column of `group`.
    pub fn column_stream(&self, group: &str, nth: usize) -> String {
        match self.columns.by {
            Some(_) => format!("{group}/{}", self.value_name(nth)),
            None => self.value_name(nth),
        }
    }

    /// Whether results name their stream.
    #[inline]
    pub fn has_streams(&self) -> bool {
        self.columns.by.is_some() || self.columns.is_each
    }

    /// Refuses a file whose rows so far show it to hold several series. `value` is the current row's.
    #[inline]
    pub fn check_one_stream(&mut self, value: f64) -> Result<()> {
        match (&mut self.blend, self.columns.time) {
            (Some(blend), Some(time)) => blend.check(&self.table, time, value),
            _ => Ok(()),
        }
    }

    /// The error for an `nth` value that the family cannot produce.
    pub fn value_error(&self, nth: usize, allowed: &str) -> Error {
        let column = self.columns.values[nth];
        (self
            .table
            .cell_error(column, format_args!("is not {allowed}")))
        .into()
    }

    /// The name of the `nth` column of values.
    pub fn value_name(&self, nth: usize) -> String {
        self.table.columns()[self.columns.values[nth]].name()
    }

    /// What the x axis of a plot shows.
    pub fn time_name(&self) -> String {
        let name = |i: usize| self.table.columns()[i].name();
        self.columns.time.map_or("index".into(), name)
    }
}
