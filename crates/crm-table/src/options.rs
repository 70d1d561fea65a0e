//! What the user and the program know about a table before it is read.

use crate::{Encoding, Mark};

/// How to read a file. What is left out is worked out from the file.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// What separates the cells, or [`NO_DELIMITER`](crate::NO_DELIMITER).
    pub delimiter: Option<u8>,
    /// The decimal mark. The other may group thousands.
    pub decimal: Option<Mark>,
    /// Whether the first row of the table holds column names.
    pub has_header: Option<bool>,
    /// The number of lines above the table.
    pub skip: Option<u64>,
    /// Other ways in which the file writes a missing value.
    pub missing: Vec<String>,
    /// Whether a blank row holds missing values, instead of being skipped.
    pub keep_blank_rows: bool,
    /// The text encoding, if it is neither UTF-8 nor UTF-16.
    pub encoding: Option<&'static Encoding>,
    /// The sheet of a workbook, by name or by number from 1.
    pub sheet: Option<String>,
}

/// What a program expects in a table, which guides the search for its layout.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Contents {
    /// Numbers in order, often beside their times.
    Series,
    /// Columns of numbers, and perhaps some of text.
    Numbers,
    /// Two columns of text, in which `NA` is a word like any other, and perhaps counts.
    Labels,
}

/// What a program tells the reader.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// What the table should hold.
    pub contents: Contents,
    /// Names that the header is likely to have. A row near the top with all of them is the header.
    pub names: &'a [&'a str],
    /// The fewest columns of any use. With two or more, `1,5` is never one number.
    pub least_columns: usize,
    /// Whether rows must be answered as they come.
    pub is_live: bool,
}

impl Request<'_> {
    /// A request for a table that is read to its end before any answer.
    pub fn new(contents: Contents) -> Self {
        Self {
            contents,
            names: &[],
            least_columns: if contents == Contents::Labels { 2 } else { 1 },
            is_live: false,
        }
    }
}
