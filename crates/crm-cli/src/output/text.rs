//! Text for people: aligned tables and rounded numbers.

use std::borrow::Cow;
use std::fmt;

use unicode_width::UnicodeWidthStr;

/// Rows under headings, shown with columns of numbers flush right and the others flush left.
#[derive(Debug)]
pub struct TextTable {
    rows: Vec<Vec<String>>,
}

impl TextTable {
    /// A table with these headings and no rows.
    pub fn new(headings: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut table = Self { rows: Vec::new() };
        table.row(headings);
        table
    }

    /// Adds a row, which may stop short of the last columns.
    pub fn row(&mut self, cells: impl IntoIterator<Item = impl AsRef<str>>) {
        let cells = cells.into_iter();
        self.rows
            .push(cells.map(|cell| printable(cell.as_ref()).into()).collect());
    }

    /// The width of a column, and whether it holds numbers.
    fn measure(&self, column: usize) -> (usize, bool) {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        let width = cells.clone().map(|cell| cell.width()).max().unwrap_or(0);
        let is_number = |cell: &String| {
            let digits = cell.trim_end_matches('%');
            matches!(digits, "" | "-") || digits.parse::<f64>().is_ok()
        };
        (width, cells.skip(1).all(is_number))
    }
}

impl fmt::Display for TextTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let count = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let columns: Vec<_> = (0..count).map(|column| self.measure(column)).collect();
        for row in &self.rows {
            let mut line = String::new();
            for (cell, &(width, is_numeric)) in row.iter().zip(&columns) {
                let padding = " ".repeat(width - cell.width());
                line.extend(if is_numeric {
                    [&padding, cell, "  "]
                } else {
                    [cell, &padding, "  "]
                });
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// `value` to four significant digits, or to the unit if it has more before the point. NaN is `-`.
pub fn number(value: f64) -> String {
    rounded(value, 4)
}

/// Like [`number`], with more digits if it takes them to show a difference of `detail`.
pub fn number_showing(value: f64, detail: f64) -> String {
    let digits = (value / detail).abs().log10().ceil() + 2.0;
    let digits = if digits.is_finite() { digits } else { 0.0 };
    rounded(value, digits.clamp(4.0, 16.0) as usize)
}

fn rounded(value: f64, digits: usize) -> String {
    let (size, after_first) = (value.abs(), digits - 1);
    if value.is_nan() {
        "-".into()
    } else if size == 0.0 {
        "0".into()
    } else if (1e-3..1e12).contains(&size) {
        let decimals = (after_first as f64 - size.log10().floor()).max(0.0) as usize;
        without_trailing_zeros(&format!("{value:.decimals$}")).into()
    } else {
        let text = format!("{value:.after_first$e}");
        match text.split_once('e') {
            Some((digits, power)) => format!("{}e{power}", without_trailing_zeros(digits)),
            None => text,
        }
    }
}

fn without_trailing_zeros(digits: &str) -> &str {
    if digits.contains('.') {
        digits.trim_end_matches('0').trim_end_matches('.')
    } else {
        digits
    }
}

/// `1 row` or `2 rows`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with escapes for the characters that would steer a terminal or that XML forbids.
pub fn printable(text: &str) -> Cow<'_, str> {
    let is_unsafe = |c: char| {
        let sets_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        c.is_control() || sets_direction || matches!(c, '\u{fffe}' | '\u{ffff}')
    };
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// `text` made printable and cut, with an ellipsis, to `most` characters.
pub fn shortened(text: &str, most: usize) -> String {
    let text = printable(text);
    if text.chars().nth(most).is_none() {
        return text.into();
    }
    text.chars().take(most - 1).chain(['…']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_rounded_for_reading() {
        let values = [1097.75, 0.012345, -2.5, 1200.0, 9.99996, 1.2e-7, 1e300];
        let texts = ["1098", "0.01235", "-2.5", "1200", "10", "1.2e-7", "1e300"];
        assert_eq!(values.map(number), texts);
        assert_eq!(number_showing(1e9 + 0.256, 0.5), "1000000000.26");
    }

    #[test]
    fn columns_line_up_and_control_characters_are_shown() {
        let mut table = TextTable::new(["name", "size"]);
        table.row(["東京", "5"]);
        table.row(["a\nbcd", "12.5"]);
        let expected = "name    size\n東京       5\na\\nbcd  12.5\n";
        assert_eq!(table.to_string(), expected);
    }
}
