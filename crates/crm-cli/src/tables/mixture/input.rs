//! Reads the columns of a table that are to be clustered.

use std::collections::HashMap;

use anyhow::{Result, bail};
use crm_infer::mixture::{GREATEST_VALUE, MAX_CATEGORIES, MOST_COLUMNS};
use crm_infer::nalgebra::DMatrix;
use serde::{Deserialize, Serialize};

use super::unfit;
use crate::failure::Usage;
use crate::output::shortened;
use crate::table::{Column, Table, find, listed};

/// The columns to cluster.
pub struct Numbers {
    pub schema: Schema,
    /// NaN is a missing value, and a text is its number among the column's categories.
    pub values: DMatrix<f64>,
    pub left_out: Vec<LeftOut>,
}

/// What another table needs to have, for a fit to apply to it. A saved fit holds this.
#[derive(Debug, Serialize, Deserialize)]
pub struct Schema {
    pub fields: Vec<Field>,
    /// The folded name of every column, if there is a header.
    header: Option<Vec<String>>,
    width: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    position: usize,
    /// For a column of text: its texts, as first typed.
    pub categories: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct LeftOut {
    pub column: String,
    pub reason: &'static str,
}

impl Numbers {
    /// Reads the `wanted` columns, or if there are none, all that hold measurements.
    pub fn read(mut table: Table, wanted: &[String]) -> Result<Self> {
        let (columns, is_guess) = (table.columns().to_vec(), wanted.is_empty());
        let may_be_numeric = |&at: &usize| columns[at].is_numeric() || columns[at].starts_empty();
        let mut positions: Vec<_> = (0..columns.len())
            .filter(|at| is_guess && may_be_numeric(at))
            .collect();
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
        let field = |position: usize| Field {
            name: columns[position].name(),
            position,
            categories: (!may_be_numeric(&position)).then(Vec::new),
        };
        let mut fields: Vec<_> = positions.into_iter().map(field).collect();
        let cells = read_cells(&mut table, &mut fields, is_guess)?;

        let mut reasons = vec![is_guess.then_some("text"); columns.len()];
        let has_choice = is_guess && fields.len() > 1;
        let (mut kept, mut values) = (Vec::new(), Vec::new());
        for (field, cells) in fields.into_iter().zip(cells) {
            let Some(cells) = cells else { continue };
            reasons[field.position] = has_choice
                .then(|| unfit::reason(&table, field.position, &cells))
                .flatten();
            if reasons[field.position].is_none() {
                kept.push(field);
                values.extend(cells);
            }
        }
        if kept.is_empty() {
            bail!(
                "{} has no column that is mostly measurements; --columns can name any of {}",
                table.name(),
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
            values: DMatrix::from_vec(values.len() / kept.len(), kept.len(), values),
            left_out: left_out.collect(),
            schema: Schema {
                fields: kept,
                header: header(&columns),
                width: columns.len(),
            },
        })
    }
}

impl Schema {
    /// The same columns of another table: by name if both have a header, and otherwise by place.
    pub fn read(&self, mut table: Table) -> Result<DMatrix<f64>> {
        let (width, mut fields) = (table.columns().len(), self.fields.clone());
        match (&self.header, header(table.columns())) {
            (Some(ours), Some(other)) if *ours != other => {
                for field in &mut fields {
                    let same =
                        (0..width).filter(|&at| ours.get(field.position) == Some(&other[at]));
                    let [position] = same.collect::<Vec<_>>()[..] else {
                        bail!(
                            "{} must have one column \"{}\", as the fitted table has; it has {}",
                            table.name(),
                            shortened(&field.name, 60),
                            listed(table.columns())
                        );
                    };
                    field.position = position;
                }
            }
            _ if width == self.width && fields.iter().all(|field| field.position < width) => {}
            _ if width == fields.len() => (0..)
                .zip(&mut fields)
                .for_each(|(at, field)| field.position = at),
            _ => bail!(
                "{} has {width} columns and the fitted table has {}; give both a header, so that they can be matched",
                table.name(),
                self.width
            ),
        }
        let cells = read_cells(&mut table, &mut fields, false)?;
        for (old, new) in self.fields.iter().zip(&fields) {
            let known = old.categories.as_ref().map_or(0, Vec::len);
            if let Some(first) = new.categories.iter().flatten().nth(known) {
                let [name, first] = [&old.name, first].map(|text| shortened(text, 40));
                crate::output::note(format_args!(
                    "{}: the column \"{name}\" has values that the fit never saw, such as \"{first}\"",
                    table.name()
                ));
            }
        }
        let values: Vec<f64> = cells.into_iter().flatten().flatten().collect();
        Ok(DMatrix::from_vec(
            values.len() / fields.len(),
            fields.len(),
            values,
        ))
    }

    /// The indices of the fields that are text.
    pub fn texts(&self) -> Vec<usize> {
        (0..self.fields.len())
            .filter(|&at| self.fields[at].categories.is_some())
            .collect()
    }
}

fn header(columns: &[Column]) -> Option<Vec<String>> {
    let names: Vec<String> = columns.iter().map(Column::folded_name).collect();
    names.iter().any(|name| !name.is_empty()).then_some(names)
}

/// Each field's numbers. A new text, in any case, is added to its categories. If `is_guess`, a column
/// that starts empty and turns out to be text is `None`.
fn read_cells(
    table: &mut Table,
    fields: &mut [Field],
    is_guess: bool,
) -> Result<Vec<Option<Vec<f64>>>> {
    let filled = fields
        .iter()
        .filter(|field| !table.columns()[field.position].starts_empty())
        .count();
    if filled > MOST_COLUMNS {
        bail!(
            "{} has {filled} numeric columns, and the limit is {MOST_COLUMNS}; pick some with --columns",
            table.name()
        );
    }
    let numbered = |field: &Field| {
        field
            .categories
            .iter()
            .flatten()
            .map(|text| text.to_lowercase())
            .zip(0..)
            .collect()
    };
    let mut numbers: Vec<HashMap<String, usize>> = fields.iter().map(numbered).collect();
    let mut columns = vec![Some(Vec::new()); fields.len()];
    while table.advance()? {
        for ((field, numbers), column) in fields.iter_mut().zip(&mut numbers).zip(&mut columns) {
            let (Some(cells), at) = (&mut *column, field.position) else {
                continue;
            };
            match (&mut field.categories, table.number(at)) {
                (_, Ok(None)) => cells.push(f64::NAN),
                (Some(categories), _) => {
                    let text = table.key(at)?;
                    let number = *numbers
                        .entry(text.to_lowercase())
                        .or_insert(categories.len());
                    if number == MAX_CATEGORIES {
                        bail!(table.cell_error(
                            at,
                            format_args!(
                                "is past the limit of {MAX_CATEGORIES} categories in a column"
                            )
                        ));
                    }
                    categories.extend((number == categories.len()).then(|| text.into()));
                    cells.push(number as f64);
                }
                (_, Ok(Some(value))) if value.abs() > GREATEST_VALUE => {
                    bail!(table.cell_error(at, format_args!("is beyond ±{GREATEST_VALUE:e}; if it stands for a missing value, pass it to --missing")));
                }
                (_, Ok(Some(value))) => cells.push(value),
                (_, Err(_))
                    if is_guess
                        && table.columns()[at].starts_empty()
                        && cells.iter().all(|x| x.is_nan()) =>
                {
                    *column = None
                }
                (_, Err(error)) => bail!(error),
            }
        }
    }
    Ok(columns)
}
