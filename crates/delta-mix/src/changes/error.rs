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
    /// A row of a stream has another number of values than the first had.
    #[error("a row has {found} values, but the stream has {expected} columns")]
    Width {
        /// The number of values in the row.
        found: usize,
        /// The number in the first row.
        expected: usize,
    },
    /// There are not as many times as rows.
    #[error("there are {times} times for {rows} rows")]
    Times {
        /// The number of times.
        times: usize,
        /// The number of rows.
        rows: usize,
    },
    /// A time is infinite or NaN.
    #[error("the time at index {index} is {time:?}, but must be a finite number")]
    Time {
        /// The row, from 0.
        index: u64,
        /// The time that was refused.
        time: f64,
    },
    /// The times of a whole series mostly fall.
    #[error(
        "the time at index {0} is the first of many that fall, but rows must be in order of time"
    )]
    Order(usize),
    /// More seasons were given than [`Detector::MAX_SEASONS`](super::Detector::MAX_SEASONS).
    #[error("{0} seasons are given, but the limit is {max}", max = super::Detector::MAX_SEASONS)]
    Seasons(usize),
    /// A season was given in seconds, for rows that have no times.
    #[error("a season of {0} seconds is given, but the rows have no times")]
    NoTimes(f64),
}
