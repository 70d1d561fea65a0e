//! Finds where the titles end, whether there is a header, and where the data starts.

use super::sample::{Row, Sample, column_class};
use super::{Refusal, Verdict};
use crate::table::class::Class;
use crate::table::column::folded;
use crate::table::{Contents, Request};

/// Names that mark a row of words as a header.
const COMMON_NAMES: &str = "observation obs feature count value time date id name label item \
    document doc paragraph sentence line word token term site plot sample species taxon genome \
    individual variant gene session user log error event";

/// Positions in the sample's rows. Those before `data`, but for the header, are skipped.
#[derive(Clone, Copy)]
pub struct Top {
    pub header: Option<usize>,
    pub data: usize,
    /// Whether the choice between header and data rests on weak signs.
    pub is_guess: bool,
}

impl Top {
    fn at(row: usize, is_header: bool) -> Self {
        Self {
            header: is_header.then_some(row),
            data: row + usize::from(is_header),
            is_guess: false,
        }
    }

    fn guessed(self) -> Self {
        Self {
            is_guess: true,
            ..self
        }
    }
}

/// `may_have_titles` is false once the user has said where the table starts.
pub fn find(
    sample: &Sample,
    request: &Request,
    has_header: Option<bool>,
    may_have_titles: bool,
) -> Verdict<Top> {
    let rows = &sample.rows[..];
    let found = match named_row(sample, request.names) {
        Some(row) => Ok(Top::at(row, true)),
        None if request.contents == Contents::Labels => above_labels(sample),
        None => Ok(Numbers::new(sample).top()),
    };
    let first = match &found {
        _ if !may_have_titles => 0,
        Ok(top) => top.header.unwrap_or(top.data).min(rows.len() - 1),
        Err(_) => first_full_row(sample),
    };
    match has_header {
        Some(is_header) => Ok(Top::at(first, is_header)),
        None if may_have_titles => found,
        None => found.map(|top| Top::at(0, top.header.is_some())),
    }
}

/// The row that holds every name asked for. A small number asks for a position instead.
fn named_row(sample: &Sample, names: &[&str]) -> Option<usize> {
    let is_name = |name: &&&str| !name.parse().is_ok_and(|n: usize| n <= sample.width);
    let names: Vec<_> = names.iter().filter(is_name).map(|n| folded(n)).collect();
    let is_header = |row: &Row| {
        let cells: Vec<_> = (0..row.classes.len())
            .map(|i| folded(&row.text(i)))
            .collect();
        row.classes.len() >= sample.width.min(2) && names.iter().all(|name| cells.contains(name))
    };
    // Further down, a match is more likely to be data, and all above it would be lost.
    let end = Numbers::new(sample)
        .first_regular_row()
        .map_or(20, |row| row + 1);
    (!names.is_empty()).then(|| sample.rows.iter().take(end).position(is_header))?
}

fn has_common_name(row: &Row, column: usize) -> bool {
    let name = folded(&row.text(column));
    let stem = name.strip_suffix("id").or(name.strip_suffix('s'));
    (COMMON_NAMES.split(' ')).any(|common| common == name || Some(common) == stem)
}

fn first_full_row(sample: &Sample) -> usize {
    let is_full = |row: &Row| !row.is_comment() && row.filled_cells() >= sample.width.min(2);
    sample.rows.iter().position(is_full).unwrap_or(0)
}

/// In a table of text, data repeats and a header does not.
fn above_labels(sample: &Sample) -> Verdict<Top> {
    let rows = &sample.rows[..];
    let repeats = |row: &Row, column| {
        let same = |other: &&Row| other.record.cell(column) == row.record.cell(column);
        rows.iter().filter(same).nth(1).is_some()
    };
    let is_unique = |row: &Row| !repeats(row, 0) && !repeats(row, 1);
    let first = first_full_row(sample);
    let is_plain_header = |row: &Row| has_common_name(row, 0) && has_common_name(row, 1);
    let mut leading = rows.iter().take_while(|row| !repeats(row, 0)).take(20);
    if let Some(header) = leading.position(is_plain_header) {
        return Ok(Top::at(header, true));
    }
    let (row, below) = (&rows[first], &rows[first + 1..]);
    let names = |column| {
        let class = column_class(below.iter(), column);
        class != Class::Missing && row.class(column).could_name(class)
    };
    if row.class(2) == Class::Number || row.class(0) == Class::Number || repeats(row, 0) {
        Ok(Top::at(first, false))
    } else if names(2) || has_common_name(row, 0) {
        Ok(Top::at(first, true))
    } else if names(0) {
        Ok(Top::at(first, true).guessed())
    } else if !is_unique(row) || row.class(0) < Class::Word {
        Ok(Top::at(first, false))
    } else if below.len() >= 10 && below.iter().filter(|r| is_unique(r)).count() * 10 < below.len()
    {
        let message = "this row may be column names or data; pass --header or --no-header";
        Err(Refusal::At(row.line, message.into()))
    } else {
        Ok(Top::at(first, false).guessed())
    }
}

/// A table whose columns of numbers and dates show which rows are data.
struct Numbers<'a> {
    sample: &'a Sample,
    /// The columns that do not hold words, with their classes.
    typed: Vec<(usize, Class)>,
}

impl<'a> Numbers<'a> {
    fn new(sample: &'a Sample) -> Self {
        let regular = |row: &&Row| {
            row.record.width() == sample.width && (row.has_number() || row.class(0) < Class::Code)
        };
        let rows: Vec<_> = sample.likely_data().filter(regular).collect();
        // The later rows are clear of any titles.
        let class = |column| match column_class(rows[rows.len() / 3..].iter().copied(), column) {
            Class::Missing => column_class(rows.iter().copied(), column),
            class => class,
        };
        let classes = (0..sample.width).map(|column| (column, class(column)));
        let is_typed = |&(_, class): &(usize, Class)| Class::Missing < class && class < Class::Word;
        let typed = classes.filter(is_typed).collect();
        Self { sample, typed }
    }

    /// How many cells of `row` look like their columns' data.
    fn fitting(&self, row: &Row) -> usize {
        let fits = |&&(column, class): &&_| (Class::Number..=class).contains(&row.class(column));
        self.typed.iter().filter(fits).count()
    }

    /// How many cells of `row` look like their columns' names.
    fn naming(&self, row: &Row) -> usize {
        let names = |&&(column, class): &&_| row.class(column).could_name(class);
        self.typed.iter().filter(names).count()
    }

    fn first_regular_row(&self) -> Option<usize> {
        self.sample.rows.iter().position(|row| {
            let is_wide = self
                .typed
                .iter()
                .all(|&(column, _)| column < row.classes.len());
            row.has_number() && is_wide && self.fitting(row) > 0 && self.naming(row) == 0
        })
    }

    fn is_header(&self, row: &Row) -> bool {
        let (width, wanted) = (row.record.width(), self.sample.width);
        let spans = match row.is_comment() {
            true => width == wanted,
            false => width >= wanted || row.filled_cells() >= 2,
        };
        // Where names hold digits, as `x1` does, so may the data; only figures prove a row is data.
        let is_figure = |&(column, class): &(usize, Class)| {
            (Class::Number..=class.min(Class::Figure)).contains(&row.class(column))
        };
        let is_coded_data = self.naming(row) == 1 && self.fitting(row) > 0;
        spans && self.naming(row) > 0 && !self.typed.iter().any(is_figure) && !is_coded_data
    }

    fn top(&self) -> Top {
        let rows = &self.sample.rows[..];
        let Some(regular) = self.first_regular_row() else {
            return self.top_without_numbers();
        };
        let Some(lowest) = rows[..regular].iter().rposition(|row| self.is_header(row)) else {
            let is_title = |row: &&Row| {
                let is_alone = row.record.width() < self.sample.width || row.precedes_blank;
                let is_text = row.filled_cells() == 1 && row.class(0) >= Class::Code;
                row.is_comment() || (is_text && is_alone)
            };
            let first = rows[..regular].iter().take_while(is_title).count();
            let is_header = self.has_numbers_for_names(first);
            return Top {
                is_guess: is_header,
                ..Top::at(first, is_header)
            };
        };
        let mut top = Top::at(lowest, true);
        while let Some(upper) = top.header.and_then(|row| row.checked_sub(1)) {
            let (above, row) = (&rows[upper], &rows[upper + 1]);
            let is_known = (0..row.classes.len()).any(|column| has_common_name(row, column));
            let is_sentence = self.sample.width == 1 && above.text(0).contains([' ', '=', '`']);
            let is_title = above.precedes_blank || above.is_comment() || is_sentence;
            if is_known || is_title || !self.is_header(above) {
                break;
            } else if self.typed.len() == 1 && above.filled_cells() >= row.filled_cells() {
                // One word in the only column of numbers may be a bad cell, which must be refused.
                top = Top::at(upper, true);
            } else if above.filled_cells() > row.filled_cells() {
                // The lower row gives units.
                top.header = Some(upper);
            } else {
                break;
            }
        }
        // Alone above a column, `about 26` may be a name or a value.
        let name = &rows[lowest];
        top.is_guess =
            self.sample.width == 1 && name.class(0) == Class::Code && name.text(0).contains(' ');
        top
    }

    /// With no number in sight, a row of words is a header, and anything else is data.
    fn top_without_numbers(&self) -> Top {
        let first = first_full_row(self.sample);
        let row = &self.sample.rows[first];
        let has_gap = row
            .record
            .cells()
            .zip(&row.classes)
            .skip(1)
            .any(|(cell, &class)| class == Class::Missing && !cell.is_empty());
        Top::at(first, row.class(0) >= Class::Code && !has_gap)
    }

    /// Whether row `first` is like `country,2019,2020`, `date,2024`, or the `,0,1` of a data frame.
    fn has_numbers_for_names(&self, first: usize) -> bool {
        let (row, below) = (&self.sample.rows[first], &self.sample.rows[first + 1..]);
        let is_corner = row.class(0) != Class::Number;
        let columns = usize::from(is_corner)..row.record.filled_width();
        let whole = |row: &Row, column| row.text(column).parse::<i32>().ok();
        let Some(names) = columns
            .clone()
            .map(|c| whole(row, c))
            .collect::<Option<Vec<_>>>()
        else {
            return false;
        };
        if names.is_empty() || below.is_empty() {
            return false;
        }
        let first_class = column_class(below.iter(), 0);
        if first_class != Class::Missing && row.class(0).could_name(first_class) {
            return true;
        }
        let are_years =
            names.is_sorted_by(|a, b| a < b) && names.iter().all(|n| (1800..2200).contains(n));
        let are_positions = names.iter().copied().eq(0..names.len() as i32);
        let is_unlike_data = match row.record.cell(0) {
            [] => below.iter().all(|row| !row.record.cell(0).is_empty()),
            _ => {
                let is_alike = |row: &Row, column| {
                    whole(row, column).is_some_and(|n| are_positions || (1000..4000).contains(&n))
                };
                let alike = |row: &Row| columns.clone().any(|column| is_alike(row, column));
                names.len() > 1 && !below.iter().any(alike)
            }
        };
        (are_years || are_positions) && is_unlike_data
    }
}
