//! What a detector refuses.

use crm_traits::ParameterError;

/// A setting or a series that a detector cannot use.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range.
    #[error("{0}")]
    Parameter(#[from] ParameterError),
    /// A value that the family cannot produce, such as an infinity or a count of 1.5.
    #[error("the value at index {index} is {value:?}, but must be {allowed}")]
    Value {
        /// The row, from 0.
        index: u64,
        /// The column, from 0.
        column: usize,
        /// The value that was refused.
        value: f64,
        /// The values that would have been accepted, in words.
        allowed: &'static str,
    },
    /// The columns are not equally long.
    #[error("column {column} has {length} rows, but column 0 has {expected}")]
    Length {
        /// The first column that differs, from 0.
        column: usize,
        /// Its length.
        length: usize,
        /// The length of column 0.
        expected: usize,
    },
    /// There are no columns, or more than [`Detector::MAX_COLUMNS`](super::Detector::MAX_COLUMNS).
    #[error("there are {0} columns, but there must be from 1 to {max}", max = super::Detector::MAX_COLUMNS)]
    Columns(usize),
}
