//! Finds each column's decimal mark.

use super::sample::Row;
use crate::column::Column;
use crate::number::{Convention, Mark, Reading};

#[derive(Default)]
struct Evidence {
    points: usize,
    commas: usize,
    has_ambiguous_point: bool,
    has_ambiguous_comma: bool,
    has_hundreds: bool,
}

impl Evidence {
    fn of(rows: &[Row], column: usize) -> Self {
        let mut evidence = Self::default();
        for row in rows {
            match Reading::of(row.record.cell(column)) {
                Reading::Only(Mark::Point, _) => evidence.points += 1,
                Reading::Only(Mark::Comma, _) => evidence.commas += 1,
                Reading::Ambiguous(Mark::Point, _) => evidence.has_ambiguous_point = true,
                Reading::Ambiguous(Mark::Comma, _) => evidence.has_ambiguous_comma = true,
                Reading::Plain(value) => {
                    evidence.has_hundreds |= (100.0..1000.0).contains(&value.abs());
                }
                Reading::Neither => {}
            }
        }
        evidence
    }

    /// The mark of most cells, so that the odd one out is the one refused.
    fn mark(&self) -> Option<Mark> {
        match (self.points, self.commas) {
            (0, 0) => None,
            (points, commas) if points >= commas => Some(Mark::Point),
            _ => Some(Mark::Comma),
        }
    }
}

/// A column's own cells decide. Failing that, the other columns do where they leave no doubt.
pub fn assign(rows: &[Row], columns: &mut [Column], delimiter: u8) {
    let evidence: Vec<_> = (0..columns.len()).map(|i| Evidence::of(rows, i)).collect();
    let is_used = |mark| {
        let mut numeric = evidence
            .iter()
            .zip(&*columns)
            .filter(|(_, c)| c.is_numeric());
        numeric.any(|(evidence, _)| evidence.mark() == Some(mark))
    };
    let (has_points, has_commas) = (is_used(Mark::Point), is_used(Mark::Comma));
    let may_group = !has_points && delimiter != b',';
    let convention = |own: &Evidence| match own.mark() {
        Some(mark) => Convention::Known(mark),
        None if own.has_ambiguous_point && own.has_ambiguous_comma => Convention::Doubtful,
        None if has_commas && !has_points && own.has_ambiguous_comma => {
            Convention::Known(Mark::Comma)
        }
        None if has_points && !has_commas && delimiter == b',' => Convention::Known(Mark::Point),
        // 963 beside 1.120 suggests that the point groups thousands.
        None if own.has_hundreds && own.has_ambiguous_point && may_group => Convention::Doubtful,
        None if has_commas => Convention::Doubtful,
        // Semicolons come from places where the point groups thousands, so the guess is pointed out.
        None if own.has_ambiguous_point && may_group && delimiter == b';' => {
            Convention::AssumedPoint
        }
        None => Convention::Open,
    };
    for (column, own) in columns.iter_mut().zip(&evidence) {
        column.convention = convention(own);
    }
}
