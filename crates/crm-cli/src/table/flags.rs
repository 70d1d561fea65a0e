//! The flags that settle what a file leaves open.

use crm_table::{Encoding, Mark, NO_DELIMITER, Options};

use crate::count;

const HEADING: &str = "Reading the file (needed only when a message asks)";

/// How to read a file. Each is worked out from the file unless it is given.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct TableFlags {
    /// What separates the cells: comma, semicolon, tab, space, none, or one character
    #[arg(help_heading = HEADING, long, value_parser = delimiter)]
    delimiter: Option<u8>,
    /// The decimal mark, point or comma; the other may group thousands
    #[arg(help_heading = HEADING, long, value_name = "MARK", value_parser = mark)]
    decimal: Option<Mark>,
    /// The first row of the table holds column names
    #[arg(help_heading = HEADING, long, conflicts_with = "no_header")]
    header: bool,
    /// The first row of the table holds data
    #[arg(help_heading = HEADING, long)]
    no_header: bool,
    /// The number of lines above the table
    #[arg(help_heading = HEADING, long, value_name = "LINES", allow_negative_numbers = true)]
    #[arg(value_parser = count::within(0..=u64::MAX))]
    skip: Option<u64>,
    /// Another way in which the file writes a missing value; may be repeated
    #[arg(help_heading = HEADING, long, value_name = "TEXT", allow_hyphen_values = true)]
    missing: Vec<String>,
    /// Read a blank row as missing values instead of skipping it
    #[arg(help_heading = HEADING, long)]
    keep_blank_rows: bool,
    /// The text encoding, such as windows-1252, if it is neither UTF-8 nor UTF-16
    #[arg(help_heading = HEADING, long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<&'static Encoding>,
    /// The sheet of a workbook, by name or by number from 1 [default: the first with data]
    #[arg(help_heading = HEADING, long, value_name = "NAME")]
    sheet: Option<String>,
}

impl TableFlags {
    /// With the first row taken as names, unless the user has said otherwise.
    pub fn with_header(&self) -> Self {
        Self {
            header: !self.no_header,
            ..self.clone()
        }
    }

    pub fn options(&self) -> Options {
        Options {
            delimiter: self.delimiter,
            decimal: self.decimal,
            has_header: (self.header || self.no_header).then_some(self.header),
            skip: self.skip,
            missing: self.missing.clone(),
            keep_blank_rows: self.keep_blank_rows,
            encoding: self.encoding,
            sheet: self.sheet.clone(),
        }
    }
}

fn mark(text: &str) -> Result<Mark, &'static str> {
    match text {
        "point" | "dot" | "." => Ok(Mark::Point),
        "comma" | "," => Ok(Mark::Comma),
        _ => Err("must be point or comma"),
    }
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.to_ascii_lowercase().as_bytes() {
        b"comma" => Ok(b','),
        b"semicolon" => Ok(b';'),
        b"tab" | b"\\t" | b"\t" => Ok(b'\t'),
        b"space" | b" " => Ok(b' '),
        b"none" => Ok(NO_DELIMITER),
        &[byte] if byte.is_ascii_punctuation() && byte != b'"' => Ok(byte),
        _ => Err("must be comma, semicolon, tab, space, none, or one punctuation mark"),
    }
}

fn encoding(text: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(text.as_bytes())
        .ok_or("must name an encoding, such as utf-8, windows-1252, shift_jis or gbk")
}
