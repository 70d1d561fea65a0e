//! From the user's table to rows that the model can take, and back.

mod column;
mod copies;
mod frame;
mod projection;

use nalgebra::DMatrix;

pub use frame::Frame;

use super::kernel::Rows;
use crate::Error;
use column::Column;

/// The most columns that a table may have.
pub const MOST_COLUMNS: usize = 2000;
/// The greatest size of a value. Past it, a variance would overflow.
pub const GREATEST_VALUE: f64 = 1e150;

/// A table ready for fitting.
pub struct Prepared {
    pub frame: Frame,
    pub rows: Rows,
    /// How many rows were left out as copies of others.
    pub copies: usize,
}

pub fn prepare(data: &DMatrix<f64>) -> Result<Prepared, Error> {
    if !(1..=MOST_COLUMNS).contains(&data.ncols()) {
        return Err(Error::ColumnCount {
            found: data.ncols(),
            most: MOST_COLUMNS,
        });
    }
    check_values(data)?;
    let mut complete = vec![true; data.nrows()];
    for column in data.column_iter() {
        for (complete, value) in complete.iter_mut().zip(&column) {
            *complete &= !value.is_nan();
        }
    }
    let mut used: Vec<usize> = (0..data.nrows()).filter(|&row| complete[row]).collect();
    if used.is_empty() {
        return Err(Error::NoCompleteRows { rows: data.nrows() });
    }
    let mut columns = Column::summarize_all(data, &used);
    let mut copies = 0;
    if let Some(originals) = copies::originals(data, &used, &columns) {
        (copies, used) = (used.len() - originals.len(), originals);
        columns = Column::summarize_all(data, &used);
    }
    let (frame, rows) = Frame::new(data, &used, columns);
    Ok(Prepared {
        frame,
        rows,
        copies,
    })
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
