//! Opens a table: reads until its layout is clear.

use std::io::Read;

use crate::class::Class;
use crate::format::{self, json::Keys};
use crate::layout::{self, Refusal, sample::Row};
use crate::number::Convention;
use crate::record::{NO_DELIMITER, Record};
use crate::source::Source;
use crate::{Column, Contents, Error, Mark, Note, Options, Request, Result, Table};

impl Table {
    /// Reads the top of the table in `bytes`, calling it `name` in errors. It has at least one row
    /// of data. `listener` is told what is skipped or guessed, now and as the rows are read.
    pub fn open(
        name: &str,
        bytes: impl Read + Send + 'static,
        options: &Options,
        mut request: Request,
        listener: impl Fn(Note) + Send + 'static,
    ) -> Result<Self> {
        let in_file = |problem| Error::new(name, None, problem);
        let mut options = options.clone();
        let text = format::text(bytes, &mut options, &mut request, &listener).map_err(in_file)?;
        let mut source = Source::new(text);
        let (mut sample, top) = loop {
            source.fill().map_err(|error| in_file(error.into()))?;
            match layout::find(&mut source, &options, &request) {
                Ok(layout) => break layout,
                Err(Refusal::NeedsMoreRows) => {}
                Err(Refusal::At(line, problem)) => return Err(Error::new(name, line, problem)),
            }
        };
        let keys = sample.splitter.keys.as_mut().map(Keys::fix);
        let data = sample.rows.split_off(top.end);
        let (titles, header) = (&sample.rows[..top.start], sample.rows.get(top.start));
        let names = keys.as_ref().or(header.map(|row| &row.record));
        let columns = layout::columns::of(&sample, names, &data, options.decimal);
        // Blank rows just above the first row of data belong to the data.
        if let Some(row) = sample.rows.last() {
            source.consume(row.end, row.line + row.record.lines - source.line);
        }

        let is_unsplit = sample.splitter.delimiter == NO_DELIMITER && options.delimiter.is_none();
        let has = |convention| columns.iter().any(|column| column.convention == convention);
        let may_be_pairs = is_unsplit && header.is_none() && options.decimal.is_none();
        // Alone above a column, `about 26` may be a name or a value.
        let is_phrase = |row: &&Row| row.class(0) == Class::Code && row.text(0).contains(' ');
        let may_be_value = header.filter(|_| columns.len() == 1 && options.has_header.is_none());
        let notes = [
            (may_be_value.filter(is_phrase)).map(|row| Note::Name(row.line)),
            (titles.last()).map(|last| Note::Titles(titles[0].line, last.line)),
            (sample.rows.get(top.start + 1)).map(|row| Note::Units(row.line)),
            (may_be_pairs && has(Convention::Known(Mark::Comma))).then_some(Note::DecimalCommas),
            has(Convention::AssumedPoint).then_some(Note::DecimalPoints),
        ];
        notes.into_iter().flatten().for_each(&listener);

        let names = |row: &Row, c: &Column| row.class(c.position).could_name(c.class);
        let header = header.filter(|row| columns.iter().any(|column| names(row, column)));
        let labels = Some(columns[0].class).filter(|&class| {
            let is_telling = request.contents != Contents::Labels || class == Class::Number;
            is_telling && class != Class::Missing && columns.len() > 1 && keys.is_none()
        });
        let last_numeric = columns.iter().rposition(Column::is_numeric).unwrap_or(0);
        let has_one_name = columns[0].name.as_ref().is_some_and(|n| !n.contains(' '));
        Ok(Self {
            name: name.into(),
            options,
            listener: Box::new(listener),
            is_live: request.is_live,
            record: Record::default(),
            line: source.line,
            source,
            rows_read: 0,
            labels,
            has_total_as_label: false,
            data_to_line: 0,
            least_width: request.least_columns.clamp(last_numeric + 1, columns.len()),
            may_be_spaced: is_unsplit && !has_one_name,
            blank_line: None,
            told: Vec::new(),
            header: header.map(|row| row.record.clone()),
            splitter: sample.splitter,
            first_rows: data,
            columns,
        })
    }
}
