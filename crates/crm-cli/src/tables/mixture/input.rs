//! Reads the numeric columns of a table.

use anyhow::{Result, bail};
use crm_infer::mixture::{GREATEST_VALUE, MOST_COLUMNS};
use crm_infer::nalgebra::DMatrix;
use serde::Serialize;

use crate::failure::Usage;
use crate::output::shortened;
use crate::table::{Column, Table, find, listed};

/// Headings of columns that only number the rows. A data frame's index has none.
const ROW_NUMBERS: [&str; 8] = [
    "",
    "id",
    "index",
    "row",
    "row id",
    "row names",
    "no",
    "unnamed: 0",
];

/// The columns to cluster.
pub struct Numbers {
    pub file: String,
    /// NaN is a missing value.
    pub values: DMatrix<f64>,
    pub names: Vec<String>,
    pub left_out: Vec<LeftOut>,
    positions: Vec<usize>,
    /// The name of every column, if there is a header.
    header: Option<Vec<String>>,
    width: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub column: String,
    pub reason: &'static str,
}

impl Numbers {
    /// Reads the `wanted` columns, or if there are none, all that hold measurements.
    pub fn read(mut table: Table, wanted: &[String]) -> Result<Self> {
        let columns = table.columns().to_vec();
        let mut positions = Vec::new();
        for name in wanted {
            let position = find(&table, "--columns", name)?;
            if positions.contains(&position) {
                bail!(Usage(format!(
                    "--columns names \"{}\" twice",
                    shortened(name, 60)
                )));
            }
            positions.push(position);
        }
        if wanted.is_empty() {
            positions.extend(
                (0..columns.len())
                    .filter(|&at| columns[at].is_numeric() || columns[at].starts_empty()),
            );
        }
        let cells = read_cells(&mut table, &positions, wanted.is_empty())?;
        let header = header(&columns);

        let mut reasons = vec![Some("text").filter(|_| wanted.is_empty()); columns.len()];
        let (mut kept, mut values) = (Vec::new(), Vec::new());
        for (&at, cells) in positions.iter().zip(cells) {
            let Some(cells) = cells else { continue };
            let may_number_rows = header.is_some() && positions.len() > 1;
            reasons[at] =
                unfit(&columns[at], &cells, may_number_rows).filter(|_| wanted.is_empty());
            if reasons[at].is_none() {
                kept.push(at);
                values.extend(cells);
            }
        }
        let file = table.name().to_owned();
        if kept.is_empty() {
            bail!(
                "{file} has no column that is mostly numbers; it has {}",
                listed(&columns)
            );
        }
        let left_out = (columns.iter().zip(reasons)).filter_map(|(column, reason)| {
            Some(LeftOut {
                column: column.name(),
                reason: reason?,
            })
        });
        Ok(Self {
            file,
            values: DMatrix::from_vec(values.len() / kept.len(), kept.len(), values),
            names: kept.iter().map(|&at| columns[at].name()).collect(),
            left_out: left_out.collect(),
            positions: kept,
            header,
            width: columns.len(),
        })
    }

    /// The same columns of another table: by name if both have a header, and otherwise by place.
    pub fn read_alike(&self, mut table: Table) -> Result<DMatrix<f64>> {
        let (width, other) = (table.columns().len(), header(table.columns()));
        let positions: Vec<usize> = match (&self.header, other) {
            (Some(ours), Some(other)) if *ours != other => {
                let find = |&at: &usize| match other.iter().position(|name| *name == ours[at]) {
                    Some(found) if other.iter().filter(|name| **name == ours[at]).count() == 1 => {
                        Ok(found)
                    }
                    _ => Err(at),
                };
                match self.positions.iter().map(find).collect() {
                    Ok(positions) => positions,
                    Err(at) => {
                        let name =
                            &self.names[self.positions.iter().position(|&p| p == at).unwrap_or(0)];
                        bail!(
                            "{} must have one column \"{}\", as {} has; it has {}",
                            table.name(),
                            shortened(name, 60),
                            self.file,
                            listed(table.columns())
                        )
                    }
                }
            }
            _ if width == self.width => self.positions.clone(),
            _ if width == self.names.len() => (0..width).collect(),
            _ => bail!(
                "{} has {width} columns and {} has {}; give both a header, so that they can be matched",
                table.name(),
                self.file,
                self.width
            ),
        };
        let values: Vec<f64> = read_cells(&mut table, &positions, false)?
            .into_iter()
            .flatten()
            .flatten()
            .collect();
        Ok(DMatrix::from_vec(
            values.len() / positions.len(),
            positions.len(),
            values,
        ))
    }

    /// The start of a message about a fit that failed.
    pub fn advice(&self) -> String {
        format!(
            "cannot fit these columns of {} (--columns picks others)",
            self.file
        )
    }

    /// The indices of the rows with a missing value.
    pub fn incomplete_rows(&self) -> Vec<usize> {
        let has_gap = |&row: &usize| self.values.row(row).iter().any(|value| value.is_nan());
        (0..self.values.nrows()).filter(has_gap).collect()
    }
}

fn header(columns: &[Column]) -> Option<Vec<String>> {
    let names: Vec<String> = columns.iter().map(Column::folded_name).collect();
    names.iter().any(|name| !name.is_empty()).then_some(names)
}

/// Each column's numbers. If `is_guess`, one that starts empty and turns out to be text is `None`.
fn read_cells(
    table: &mut Table,
    positions: &[usize],
    is_guess: bool,
) -> Result<Vec<Option<Vec<f64>>>> {
    let numeric = positions
        .iter()
        .filter(|&&at| table.columns()[at].is_numeric())
        .count();
    if numeric > MOST_COLUMNS {
        bail!(
            "{} has {numeric} numeric columns, and the limit is {MOST_COLUMNS}; pick some with --columns",
            table.name()
        );
    }
    let mut columns = vec![Some(Vec::new()); positions.len()];
    while table.advance()? {
        for (&at, column) in positions.iter().zip(&mut columns) {
            let Some(cells) = column else { continue };
            match table.number(at) {
                Ok(Some(value)) if value.abs() > GREATEST_VALUE => {
                    bail!(table.cell_error(at, format_args!("is beyond ±{GREATEST_VALUE:e}; if it stands for a missing value, pass it to --missing")));
                }
                Ok(value) => cells.push(value.unwrap_or(f64::NAN)),
                Err(_)
                    if is_guess
                        && table.columns()[at].starts_empty()
                        && cells.iter().all(|x| x.is_nan()) =>
                {
                    *column = None
                }
                Err(error) => bail!(error),
            }
        }
    }
    Ok(columns)
}

/// Why a numeric column is no use for clustering, if it is not.
fn unfit(column: &Column, cells: &[f64], may_number_rows: bool) -> Option<&'static str> {
    if 2 * cells.iter().filter(|value| value.is_nan()).count() > cells.len() {
        return Some("mostly missing");
    }
    let is_key = || {
        let mut sorted = cells.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.iter().all(|value| value.fract() == 0.0) && sorted.is_sorted_by(|a, b| a < b)
    };
    let name = column.name().to_lowercase();
    let is_titled =
        column.is_named(&ROW_NUMBERS) || [" id", "_id"].iter().any(|end| name.ends_with(end));
    (may_number_rows && is_titled && is_key()).then_some("row numbers")
}
