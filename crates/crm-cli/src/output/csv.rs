//! CSV whose floats read back exactly and whose text a spreadsheet never runs.

use std::io::{self, IsTerminal, Write};

use super::printable;

const BUFFER_BYTES: usize = 1 << 16;

/// A buffered CSV writer: add a row's cells, [`end_row`](Self::end_row), and at the end
/// [`flush`](Self::flush).
#[derive(Debug)]
pub struct CsvWriter<W> {
    out: W,
    /// Each cell is followed by a comma, and `end_row` turns the last into a line end.
    buffer: Vec<u8>,
    is_on_terminal: bool,
}

impl<W: Write> CsvWriter<W> {
    /// A writer to `out`, which needs no buffer of its own.
    pub fn new(out: W) -> Self {
        Self {
            out,
            buffer: Vec::new(),
            is_on_terminal: false,
        }
    }

    /// A writer to `out`, which leads to standard output. On a terminal, escape codes are shown as text.
    pub fn for_stdout(out: W) -> Self {
        Self {
            is_on_terminal: io::stdout().is_terminal(),
            ..Self::new(out)
        }
    }

    /// Writes a whole row of column names.
    pub fn header(&mut self, names: &[&str]) -> io::Result<()> {
        for name in names {
            self.text(name);
        }
        self.end_row()
    }

    /// Adds a whole number.
    #[inline]
    pub fn integer(&mut self, value: impl itoa::Integer) -> &mut Self {
        self.cell(itoa::Buffer::new().format(value))
    }

    /// Adds the shortest text that reads back as `value`. NaN, a missing value, is an empty cell.
    #[inline]
    pub fn float(&mut self, value: f64) -> &mut Self {
        if value.is_nan() {
            return self.cell("");
        }
        self.cell(zmij::Buffer::new().format(value))
    }

    /// Adds a user's text, behind an apostrophe if a spreadsheet would take it for a formula.
    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        let shown = self.is_on_terminal.then(|| printable(text));
        let text = shown.as_deref().unwrap_or(text);
        let guard = if is_formula(text) { "'" } else { "" };
        // Some spreadsheets split at semicolons or tabs, which would let a formula start a cell.
        let splits = |byte| matches!(byte, b',' | b';' | b'\t' | b'"' | b'\n' | b'\r');
        if text.bytes().any(splits) {
            return self.cell(&format!("\"{guard}{}\"", text.replace('"', "\"\"")));
        }
        self.buffer.extend_from_slice(guard.as_bytes());
        self.cell(text)
    }

    /// Ends the row.
    #[inline]
    pub fn end_row(&mut self) -> io::Result<()> {
        self.buffer.pop_if(|last| *last == b',');
        self.buffer.push(b'\n');
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Writes out all that is buffered.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.buffer)?;
        self.buffer.clear();
        self.out.flush()
    }

    #[inline]
    fn cell(&mut self, text: &str) -> &mut Self {
        self.buffer.extend_from_slice(text.as_bytes());
        self.buffer.push(b',');
        self
    }
}

fn is_formula(text: &str) -> bool {
    let mut characters = text.trim_start_matches(' ').chars();
    match characters.next() {
        Some('=' | '@' | '\t' | '\r' | '\n' | '＝' | '＠' | '＋' | '－') => true,
        Some('+' | '-') => !is_magnitude(characters.as_str()),
        _ => false,
    }
}

/// What follows the sign in a number, or in an offset such as `-00:30` or `+5 min`.
fn is_magnitude(text: &str) -> bool {
    let is_inert = |c: char| c.is_alphanumeric() || matches!(c, '.' | ',' | ':' | ' ' | '%');
    text.is_empty()
        || text.starts_with(|c: char| c.is_ascii_digit() || c == '.')
            && (text.chars().all(is_inert) || text.parse::<f64>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn written(fill: impl FnOnce(&mut CsvWriter<&mut Vec<u8>>)) -> Vec<String> {
        let mut bytes = Vec::new();
        let mut writer = CsvWriter::new(&mut bytes);
        fill(&mut writer);
        writer.end_row().unwrap();
        writer.flush().unwrap();
        let mut reader = ::csv::Reader::from_reader(bytes.as_slice());
        reader.headers().unwrap().iter().map(String::from).collect()
    }

    #[test]
    fn floats_read_back_exactly() {
        for value in [0.1 + 0.2, -1e300, 5e-324, f64::MAX, f64::NEG_INFINITY] {
            let cells = written(|row| _ = row.float(value).float(f64::NAN));
            assert_eq!(cells[0].parse(), Ok(value));
            assert_eq!(cells[1], "");
        }
    }

    #[test]
    fn a_terminal_is_shown_escape_codes() {
        let cells = written(|row| {
            row.is_on_terminal = true;
            row.text("a\x1b[2J");
        });
        assert_eq!(cells, ["a\\u{1b}[2J"]);
    }

    #[test]
    fn formulas_stay_text() {
        for text in ["=1+1", "@SUM(A1)", "-2+3", "+A1", "\t=1", "=A(\"x\",1)"] {
            assert_eq!(written(|row| _ = row.text(text)), [format!("'{text}")]);
        }
    }

    #[test]
    fn numbers_and_times_pass_as_typed() {
        for text in ["-5", "-1.5e-3", "-1,5", "+01:00", "-3 d", "a\n\"b\";", "-"] {
            assert_eq!(written(|row| _ = row.text(text)), [text]);
        }
    }
}
