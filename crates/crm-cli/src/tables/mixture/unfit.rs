//! Numeric columns that hold no measurements.

use crate::table::Table;

/// Headings of columns that only name the rows.
const ID_NAMES: [&str; 12] = [
    "id",
    "index",
    "row",
    "row id",
    "row names",
    "no",
    "key",
    "unnamed: 0",
    "zip",
    "zip code",
    "postcode",
    "postal code",
];
const ID_ENDINGS: [&str; 6] = [" id", "_id", "-id", ".id", " ID", "_ID"];
/// With this many rows, no measurement takes each whole number of its range just once.
const MIN_SERIAL_ROWS: usize = 20;

/// Why the column `at` of `table`, which has these `cells`, is no use for clustering, if it is not.
pub fn reason(table: &Table, at: usize, cells: &[f64]) -> Option<&'static str> {
    let (column, present) = (&table.columns()[at], || {
        cells.iter().filter(|value| !value.is_nan())
    });
    let (low, high) = present().fold((f64::MAX, f64::MIN), |(low, high), &x| {
        (low.min(x), high.max(x))
    });
    if low > high {
        return Some("empty");
    }
    // A duration or a size can pass for a count of seconds since 1970, but varies far more.
    let is_like_time = high < 3.0 * low && table.clock(at, None).is_ok_and(|clock| clock.is_some());
    let is_day = 1900e4 < low && high < 2200e4;
    let has_time_name = column.has_time_name() || column.is_named(&["year", "yr"]);
    if is_like_time && (has_time_name || is_day) {
        return Some("dates");
    }
    if !present().all(|value| value.fract() == 0.0) {
        return None;
    }
    let is_key = || {
        let mut sorted = cells.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.is_sorted_by(|a, b| a < b)
    };
    let name = column.name();
    let is_camel = |end: &str| {
        name.strip_suffix(end)
            .is_some_and(|start| start.ends_with(char::is_lowercase))
    };
    let is_titled = column.is_named(&ID_NAMES)
        || ID_ENDINGS.iter().any(|end| name.ends_with(end))
        || is_camel("Id")
        || is_camel("ID");
    // A data frame's index has no heading, where the other columns do.
    let is_index =
        column.is_named(&[""]) && table.columns().iter().any(|other| !other.is_named(&[""]));
    let is_serial = cells.len() >= MIN_SERIAL_ROWS && high - low + 1.0 == cells.len() as f64;
    let may_measure = column.is_named(&["index", "row", "no", "key"]);
    if (is_index || is_serial || may_measure) && is_key() {
        Some("row numbers")
    } else {
        (is_titled && !may_measure).then_some("ids")
    }
}
