//! Writes results: CSV, JSON, readable tables and files.
//!
//! Every failure to write is an [`io::Error`], so that a closed pipe can end the command quietly.

mod csv;
mod draft;
mod file;
mod text;

use std::fmt::Display;
use std::io::{self, BufWriter, StdoutLock, Write};

use serde::Serialize;

pub use self::csv::CsvWriter;
pub use draft::Spool;
pub use file::{OutputFile, is_appending, is_stdout};
pub use text::{TextTable, counted, number, number_showing, printable, shortened};

/// Standard output, buffered. Flush it at the end, since dropping it hides errors.
pub fn stdout() -> BufWriter<StdoutLock<'static>> {
    BufWriter::with_capacity(1 << 16, io::stdout().lock())
}

/// Prints `text` on standard output, adding no line end.
pub fn print(text: impl Display) -> io::Result<()> {
    let mut out = stdout();
    write!(out, "{text}")?;
    out.flush()
}

/// Prints `value` on standard output as an indented JSON document.
pub fn print_json(value: &impl Serialize) -> io::Result<()> {
    let mut out = stdout();
    serde_json::to_writer_pretty(&mut out, value)?;
    out.write_all(b"\n")?;
    out.flush()
}

/// Writes `value` as one line of JSON Lines.
pub fn json_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Tells the user, on standard error, something that does not stop the command.
pub fn note(message: impl Display) {
    // A closed standard error is no reason to lose the result.
    let _ = writeln!(io::stderr(), "note: {}", printable(&message.to_string()));
}
