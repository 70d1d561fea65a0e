//! The file of a series command, and the flags that pick its columns.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, bail};

use super::select::Selection;
use crate::failure::Usage;
use crate::output;
use crate::table::{Contents, Request, Source, Table, TableFlags};

#[derive(Debug, clap::Args)]
pub struct InputFlags {
    /// A table of values, or of times and values; - for standard input
    pub file: PathBuf,
    /// The column of values, by name or by number from 1
    #[arg(long, value_name = "NAME")]
    column: Vec<String>,
    /// The column of times, which are passed through as labels
    #[arg(long, value_name = "NAME")]
    time: Option<String>,
    /// A column whose labels split the file into independent streams
    #[arg(long, value_name = "NAME")]
    pub by: Option<String>,
    #[command(flatten)]
    table: TableFlags,
}

impl InputFlags {
    /// The files that a plot must not replace.
    pub fn paths_with<'a>(&'a self, state: Option<&'a Path>) -> Vec<&'a Path> {
        [self.file.as_path()].into_iter().chain(state).collect()
    }

    /// Opens the file to read it whole.
    pub fn open(&self) -> Result<Input> {
        self.open_as(false)
    }

    /// Opens the file to answer one column of it row by row.
    pub fn open_live(&self) -> Result<Input> {
        if output::is_stdout(&self.file) {
            let file = self.file.display();
            bail!(Usage(format!(
                "the output goes to {file}, which is the input"
            )));
        }
        let input = self.open_as(true)?;
        if let count @ 2.. = input.columns.values.len() {
            bail!(Usage(format!(
                "--column names {count} columns, but only `crm changes` without --online takes several"
            )));
        }
        Ok(input)
    }

    fn open_as(&self, is_live: bool) -> Result<Input> {
        let (time, by) = (self.time.as_deref(), self.by.as_deref());
        let values = self.column.iter().flat_map(|names| names.split(','));
        let names: Vec<_> = values.chain(time).chain(by).collect();
        let wants_several = time.or(by).is_some() || self.column.len() > 1 || names.contains(&"2");
        let request = Request {
            contents: Contents::Series,
            names: &names,
            least_columns: if wants_several { 2 } else { 1 },
            is_live,
        };
        let table = Source::open(&self.file)?.table(&self.table, request)?;
        let columns = Selection::new(&table, &self.column, time, by)?;
        Ok(Input { table, columns })
    }
}

/// An open file of series.
pub struct Input {
    pub table: Table,
    pub columns: Selection,
}

impl Input {
    /// The current row's `nth` value, or NaN if it is missing.
    #[inline]
    pub fn value(&mut self, nth: usize) -> Result<f64> {
        let number = self.table.number(self.columns.values[nth])?;
        Ok(number.unwrap_or(f64::NAN))
    }

    /// The current row's time.
    #[inline]
    pub fn time(&self) -> Result<Option<&str>> {
        Ok(self.columns.time.map(|i| self.table.text(i)).transpose()?)
    }

    /// The name of the current row's stream, which is empty without `--by`.
    #[inline]
    pub fn stream(&self) -> Result<Cow<'_, str>> {
        Ok(self
            .columns
            .by
            .map_or(Ok("".into()), |i| self.table.key(i))?)
    }

    /// The error for a first value that the family cannot produce.
    pub fn value_error(&self, allowed: &str) -> Error {
        self.table
            .cell_error(self.columns.values[0], format_args!("is not {allowed}"))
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
