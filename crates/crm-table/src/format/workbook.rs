//! A sheet of an `.xlsx` workbook, as the text that a spreadsheet would export.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::mem;

use calamine::{Data, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use crate::record::NO_DELIMITER;
use crate::{Note, Problem};

/// A sheet's million rows, with twenty numbers each, unpack to some 800 MB.
pub const MAX_WORKBOOK_BYTES: usize = 1 << 30;

type Workbook = Xlsx<Cursor<Vec<u8>>>;

/// The text of the `wanted` sheet, or else the first that shows anything, and its delimiter.
pub fn text(
    bytes: impl Read,
    wanted: Option<&str>,
    listener: &dyn Fn(Note),
) -> Result<(Vec<u8>, u8), Problem> {
    // An archive's index is at its end.
    let mut packed = Vec::new();
    (bytes.take(MAX_WORKBOOK_BYTES as u64 + 1)).read_to_end(&mut packed)?;
    within_limit(packed.len())?;
    check_sizes(&packed)?;
    let mut workbook = Xlsx::new(Cursor::new(packed)).map_err(damaged)?;
    let all = workbook.sheet_names();
    let names: Vec<String> = match wanted {
        Some(wanted) => {
            let named = (all.iter()).find(|name| name.to_lowercase() == wanted.to_lowercase());
            let numbered = || all.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            let unknown = || Problem::NoSheet(wanted.into(), all.clone());
            vec![named.or_else(numbered).ok_or_else(unknown)?.clone()]
        }
        None => (workbook.sheets_metadata().iter())
            .filter(|s| s.typ == SheetType::WorkSheet && s.visible == SheetVisible::Visible)
            .map(|sheet| sheet.name.clone())
            .collect(),
    };
    for name in &names {
        if let Some(text) = sheet_text(&mut workbook, name)? {
            if names.len() > 1 {
                listener(Note::Sheet(name.clone()));
            }
            return Ok(text);
        }
    }
    Err(Problem::NoData)
}

/// Refuses by the sizes that the archive declares, and then holds it to them.
fn check_sizes(packed: &[u8]) -> Result<(), Problem> {
    let mut archive = zip::ZipArchive::new(Cursor::new(packed)).map_err(damaged)?;
    let mut total = 0usize;
    for index in 0..archive.len() {
        let part = archive.by_index(index).map_err(damaged)?;
        let size = part.size();
        total = total.saturating_add(size.try_into().unwrap_or(usize::MAX));
        within_limit(total)?;
        if io::copy(&mut part.take(size + 1), &mut io::sink()).map_err(damaged)? > size {
            return Err(damaged("a part is larger than it says"));
        }
    }
    Ok(())
}

/// A line for each row, from the first column in use to the last.
fn sheet_text(workbook: &mut Workbook, name: &str) -> Result<Option<(Vec<u8>, u8)>, Problem> {
    let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
    let (mut lines, mut left, mut right) = (BTreeMap::new(), usize::MAX, 0);
    let mut bytes = 0;
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let (row, column) = cell.get_position();
        let (row, column) = (row as usize, column as usize);
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            Data::DateTime(time) => time_text(&time),
            Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"")),
            other => other.to_string(),
        };
        // A line so far, and the columns of its first and last cells.
        let (line, _, last) = (lines.entry(row)).or_insert((String::new(), column, column));
        let gap = column.checked_sub(mem::replace(last, column));
        let gap = gap.filter(|&gap| gap > 0 || line.is_empty());
        let gap = gap.ok_or_else(|| damaged("its cells are out of order"))?;
        (left, right) = (left.min(column), right.max(column));
        bytes += gap + text.len();
        within_limit(bytes)?;
        line.extend([",".repeat(gap), text]);
    }
    let Some((&last_row, _)) = lines.last_key_value() else {
        return Ok(None);
    };
    within_limit((lines.len().saturating_mul(right - left)).saturating_add(bytes + last_row))?;
    let (mut text, mut at) = (String::new(), 0);
    for (row, (line, first, last)) in lines {
        text += &"\n".repeat(row - mem::replace(&mut at, row));
        text.extend([",".repeat(first - left), line, ",".repeat(right - last)]);
    }
    let delimiter = if left == right { NO_DELIMITER } else { b',' };
    Ok(Some((text.into(), delimiter)))
}

fn time_text(time: &ExcelDateTime) -> String {
    let days = time.as_f64();
    // A duration, a time of day, or past the year 9999.
    if time.is_duration() || !(1.0..2_958_466.0).contains(&days) {
        let seconds = (days.abs() * 86_400.0).round() as u64;
        let sign = if days < 0.0 { "-" } else { "" };
        let (hour, minute, second) = (seconds / 3600, seconds / 60 % 60, seconds % 60);
        return format!("{sign}{hour:02}:{minute:02}:{second:02}");
    }
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let text = format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}");
    (text.trim_end_matches(".000").trim_end_matches(" 00:00:00")).into()
}

fn within_limit(bytes: usize) -> Result<(), Problem> {
    (bytes <= MAX_WORKBOOK_BYTES)
        .then_some(())
        .ok_or(Problem::WorkbookTooLarge)
}

fn damaged(cause: impl Display) -> Problem {
    Problem::Workbook(cause.to_string())
}
