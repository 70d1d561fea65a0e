//! From the user's table to rows that the model can take, and back.

mod column;
mod frame;
pub mod independence;
mod layout;
mod projection;
mod repeats;

use crm_traits::Interval;
use nalgebra::DMatrix;

pub use column::Column;
pub use frame::Frame;
pub use layout::Layout;
pub use projection::Projection;

use crate::Error;

/// The most columns that a table may have.
pub const MOST_COLUMNS: usize = 2000;
/// The most values that a column of categories may have.
pub const MAX_CATEGORIES: usize = 10_000;
/// The greatest size of a value. Past it, a variance would overflow.
pub const GREATEST_VALUE: f64 = 1e150;
/// A change in the number of draws by less than this share is not worth a new fit.
const SETTLED: f64 = 0.1;

/// A table ready for fitting, as its distinct rows.
pub struct Table<'a> {
    pub data: &'a DMatrix<f64>,
    pub frame: Frame,
    /// The rows of `data` that have a value.
    pub total: usize,
    /// Where each distinct row first is.
    pub rows: Vec<usize>,
    /// How often each is there, and how many of those are fresh draws. They are empty if all are 1.
    copies: Vec<f64>,
    draws: Vec<f64>,
}

impl<'a> Table<'a> {
    pub fn new(data: &'a DMatrix<f64>, categorical: &[usize]) -> Result<Self, Error> {
        if !(1..=MOST_COLUMNS).contains(&data.ncols()) {
            return Err(Error::ColumnCount {
                found: data.ncols(),
                most: MOST_COLUMNS,
            });
        }
        for &column in categorical {
            Interval::at_least(0.0)
                .below(data.ncols() as f64)
                .check("column of categories", column as f64)?;
        }
        check_values(data)?;
        let has_value = |&row: &usize| data.row(row).iter().any(|value| !value.is_nan());
        let rows: Vec<usize> = (0..data.nrows()).filter(has_value).collect();
        if rows.is_empty() {
            return Err(Error::NoCompleteRows { rows: data.nrows() });
        }
        let columns = Column::summarize_all(data, categorical);
        if let Some(&column) = categorical
            .iter()
            .find(|&&j| columns[j].distinct_values > MAX_CATEGORIES)
        {
            let found = columns[column].distinct_values;
            return Err(Error::CategoryCount {
                column,
                found,
                most: MAX_CATEGORIES,
            });
        }
        let total = rows.len();
        let (rows, mut copies) = match columns.iter().any(|column| column.distinct_values == total)
        {
            true => (rows, Vec::new()),
            false => repeats::distinct(data, &rows, &Vec::from_iter(0..columns.len())),
        };
        if rows.len() == total {
            copies = Vec::new();
        }
        let frame = Frame::new(data, &rows, columns);
        let mut table = Self {
            data,
            frame,
            total,
            rows,
            copies,
            draws: Vec::new(),
        };
        if table.has_many_repeats() {
            let ln_chances =
                repeats::ln_chances(data, &table.rows, &table.copies, &table.frame.kept);
            table.draws = repeats::draws(&table.copies, &ln_chances);
        }
        Ok(table)
    }

    /// Whether it matters how many of the repeats are draws.
    pub fn has_many_repeats(&self) -> bool {
        self.total as f64 > (1.0 + SETTLED) * self.rows.len() as f64
    }

    pub fn has_repeats(&self) -> bool {
        !self.copies.is_empty()
    }

    /// Of the distinct row `at`.
    pub fn copies(&self, at: usize) -> f64 {
        self.copies.get(at).copied().unwrap_or(1.0)
    }

    pub fn draws(&self, at: usize) -> f64 {
        self.draws.get(at).copied().unwrap_or(1.0)
    }

    pub fn all_draws(&self) -> f64 {
        (0..self.rows.len()).map(|at| self.draws(at)).sum()
    }

    /// Counts the draws again, given the log density of each distinct row. Returns `false`, and keeps
    /// the old counts, if they are near enough.
    pub fn recount(&mut self, ln_densities: impl Iterator<Item = f64>) -> bool {
        let ln_chance = |(&row, ln_density): (&usize, f64)| {
            let present = self
                .frame
                .kept
                .iter()
                .filter(|&&j| !self.data[(row, j)].is_nan());
            ln_density
                + present
                    .map(|&j| self.frame.columns[j].resolution.ln())
                    .sum::<f64>()
        };
        let ln_chances: Vec<_> = self.rows.iter().zip(ln_densities).map(ln_chance).collect();
        let draws = repeats::draws(&self.copies, &ln_chances);
        let has_moved = (draws.iter().sum::<f64>() / self.all_draws()).ln().abs() > SETTLED;
        if has_moved {
            self.draws = draws;
        }
        has_moved
    }
}

pub fn check_values(data: &DMatrix<f64>) -> Result<(), Error> {
    match data.iter().position(|x| x.abs() > GREATEST_VALUE) {
        None => Ok(()),
        Some(at) => Err(Error::HugeValue {
            row: at % data.nrows(),
            column: at / data.nrows(),
            value: data[at],
        }),
    }
}
