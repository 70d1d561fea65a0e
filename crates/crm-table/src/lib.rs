#![doc = include_str!("../README.md")]

mod class;
mod column;
mod error;
mod footer;
mod format;
mod layout;
mod number;
mod open;
mod options;
mod record;
mod rows;
mod source;
mod table;
mod time;
mod unit;

pub use column::{Column, Course};
pub use encoding_rs::Encoding;
pub use error::{Error, Note, Problem, Result};
pub use format::{decoded, plain_text};
pub use number::Mark;
pub use options::{Contents, Options, Request};
pub use record::NO_DELIMITER;
pub use table::{SavedRow, Table};
pub use time::{Clock, DayOrder, DurationError, Time, parse_duration};
