//! What the first rows show of each column.

use super::sample::{Row, Sample, column_class, commonest, steps_evenly, wanders};
use crate::number::{Convention, Reading};
use crate::record::Record;
use crate::{Column, Course, Mark};

pub fn of(
    sample: &Sample,
    header: Option<&Record>,
    data: &[Row],
    mark: Option<Mark>,
) -> Vec<Column> {
    let widest = data.iter().map(|row| row.record.filled_width()).max();
    let filled = widest.unwrap_or(0).min(sample.width);
    let width = header.map_or(filled, |h| filled.clamp(h.filled_width(), h.width()));
    let column = |position| {
        let name = header.map(|names| String::from_utf8_lossy(names.cell(position)));
        let name = name.map(|name| name.trim_start_matches("# ").to_owned());
        Column {
            position,
            name: name.filter(|name| !name.is_empty()),
            class: column_class(data, position),
            course: course(data, position),
            convention: mark.map_or(Convention::Open, Convention::Known),
            unit: sample.units.get(position).cloned().flatten(),
            sum: 0.0,
        }
    };
    let mut columns: Vec<_> = (0..width.max(1)).map(column).collect();
    if mark.is_none() {
        find_marks(data, &mut columns, sample.splitter.delimiter);
    }
    columns
}

fn course(data: &[Row], column: usize) -> Course {
    let is_date = |row: &&Row| {
        let is_joint = |w: &&[u8]| w[0].is_ascii_digit() && w[2].is_ascii_digit();
        let joints = || row.record.cell(column).windows(3).filter(is_joint);
        joints().any(|w| b"-/:".contains(&w[1])) || joints().filter(|w| w[1] == b'.').count() == 2
    };
    let wholes: Result<Vec<i64>, _> = data.iter().map(|row| row.text(column).parse()).collect();
    let number = |row: &Row| Reading::of(row.record.cell(column)).value();
    let numbers: Vec<_> = data.iter().filter_map(number).collect();
    if wholes.is_ok_and(|wholes| wholes.len() > 2 && steps_evenly(&wholes)) {
        Course::Counting
    } else if numbers.is_empty() && data.iter().filter(is_date).count() * 2 > data.len() {
        Course::Dated
    } else if numbers.len() > 2 && numbers.iter().all(|&number| number == numbers[0]) {
        Course::Constant
    } else if wanders(&numbers) {
        Course::Wandering
    } else {
        Course::Unclear
    }
}

/// A column's own cells decide. Failing that, the other columns do where they leave no doubt.
fn find_marks(rows: &[Row], columns: &mut [Column], delimiter: u8) {
    let readings = |column| (rows.iter()).map(move |row| Reading::of(row.record.cell(column)));
    // That of most cells, so that the odd one out is the one refused.
    let shown_mark = |column: &Column| {
        let marks = readings(column.position).filter_map(|reading| match reading {
            Reading::Only(mark, _) if column.is_numeric() => Some(mark),
            _ => None,
        });
        commonest(marks).map(|(mark, _)| mark)
    };
    let shown: Vec<_> = columns.iter().map(shown_mark).collect();
    let [has_points, has_commas] = [Mark::Point, Mark::Comma].map(|m| shown.contains(&Some(m)));
    let may_group = !has_points && delimiter != b',';
    for (column, shown) in columns.iter_mut().zip(shown) {
        let own = || readings(column.position);
        let is_unsure = |mark| own().any(|r| matches!(r, Reading::Ambiguous(m, _) if m == mark));
        let is_hundreds = |r| matches!(r, Reading::Plain(x) if (100.0..1000.0).contains(&x.abs()));
        column.convention = match (shown, is_unsure(Mark::Point), is_unsure(Mark::Comma)) {
            (Some(mark), ..) => Convention::Known(mark),
            (_, true, true) => Convention::Doubtful,
            (_, _, true) if has_commas && !has_points => Convention::Known(Mark::Comma),
            _ if has_commas => Convention::Doubtful,
            _ if has_points && delimiter == b',' => Convention::Known(Mark::Point),
            // 963 beside 1.120 suggests that the point groups thousands.
            (_, true, _) if may_group && own().any(is_hundreds) => Convention::Doubtful,
            // So do semicolons, less strongly, and the guess is pointed out.
            (_, true, _) if may_group && delimiter == b';' => Convention::AssumedPoint,
            _ => Convention::Open,
        };
    }
}
