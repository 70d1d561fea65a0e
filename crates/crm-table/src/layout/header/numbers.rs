//! The top of a table of numbers.

use super::{Top, first_full_row};
use crate::class::Class;
use crate::layout::sample::{Row, Sample, column_class};

/// How far down a block of facts such as `Station,12` may reach.
const MAX_FACT_ROWS: usize = 50;

/// A table whose columns of numbers and dates show which rows are data.
pub struct Numbers<'a> {
    sample: &'a Sample,
    /// The columns that do not hold words, with their classes.
    typed: Vec<(usize, Class)>,
}

impl<'a> Numbers<'a> {
    pub fn new(sample: &'a Sample) -> Self {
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

    pub fn first_regular_row(&self) -> Option<usize> {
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

    pub fn top(&self) -> Top {
        let rows = &self.sample.rows[..];
        let Some(regular) = self.first_regular_row() else {
            return self.top_without_numbers();
        };
        let lowest = rows[..regular].iter().rposition(|row| self.is_header(row));
        match lowest.or_else(|| self.header_below_facts()) {
            Some(lowest) => self.top_with_names(lowest),
            None => self.top_without_names(regular),
        }
    }

    /// Facts look like data that is labelled with words, but end in a blank row above a header.
    fn header_below_facts(&self) -> Option<usize> {
        let rows = &self.sample.rows[..];
        let mut facts = rows
            .iter()
            .take(MAX_FACT_ROWS)
            .take_while(|row| row.class(0) == Class::Word);
        let header = facts.position(|row| row.precedes_blank)? + 1;
        (header + 1 < rows.len() && self.is_header(&rows[header])).then_some(header)
    }

    fn top_without_names(&self, regular: usize) -> Top {
        let is_title = |row: &&Row| {
            let is_alone = row.record.width() < self.sample.width || row.precedes_blank;
            let is_text = row.filled_cells() == 1 && row.class(0) >= Class::Code;
            row.is_comment() || (is_text && is_alone)
        };
        let first = self.sample.rows[..regular]
            .iter()
            .take_while(is_title)
            .count();
        let is_header = self.has_numbers_for_names(first);
        // Where words label the data, a title as wide as the table looks like a row of it.
        let row = &self.sample.rows[first];
        let may_be_title =
            row.may_end_title() || (row.class(0) >= Class::Code && row.filled_cells() == 1);
        Top {
            is_guess: is_header || may_be_title,
            ..Top::at(first, is_header)
        }
    }

    /// Picks the header among the rows of words that end at `lowest`.
    fn top_with_names(&self, lowest: usize) -> Top {
        let rows = &self.sample.rows[..];
        let mut top = Top::at(lowest, true);
        while let Some(upper) = top.header.and_then(|row| row.checked_sub(1)) {
            let (above, row) = (&rows[upper], &rows[upper + 1]);
            let is_known = (0..row.classes.len()).any(|column| row.has_common_name(column));
            let is_sentence =
                self.sample.width == 1 && above.text(0).contains([' ', '=', '`', ',', ';']);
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
