//! Finds each column's decimal mark.

use super::sample::{Row, commonest};
use crate::column::Column;
use crate::number::{Convention, Mark, Reading};

/// A column's own cells decide. Failing that, the other columns do where they leave no doubt.
pub fn assign(rows: &[Row], columns: &mut [Column], delimiter: u8) {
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
