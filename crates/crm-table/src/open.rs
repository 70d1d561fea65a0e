//! Opens a table: reads until its layout is clear.

use std::io::Read;

use crate::class::Class;
use crate::layout::{self, Head, Layout, Refusal};
use crate::record::{MAX_ROW_BYTES, NO_DELIMITER, Record};
use crate::source::Source;
use crate::{Column, Contents, Error, Note, Options, Problem, Request, Result, Table, format};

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
        let mut line = 1;
        let mut layout = loop {
            source.fill().map_err(|error| in_file(error.into()))?;
            let is_at_table = skip_lines(&mut source, &mut line, options.skip.unwrap_or(0));
            let text = source.pending();
            if line == 1 {
                format::check(text).map_err(in_file)?;
            }
            if !is_at_table && text.len() > MAX_ROW_BYTES {
                return Err(Error::new(name, Some(line), Problem::TooLong));
            }
            let is_ample = text.len() >= layout::MAX_BYTES
                || memchr::memchr_iter(b'\n', text).count() >= layout::MAX_ROWS;
            if !(source.has_ended() || is_at_table && (request.is_live || is_ample)) {
                continue;
            }
            let head = Head {
                text,
                line,
                is_whole_file: source.has_ended(),
                missing: &options.missing,
            };
            match Layout::find(head, &options, &request) {
                Ok(layout) => break layout,
                Err(Refusal::NeedsMoreRows) => {}
                Err(Refusal::NoData) => return Err(in_file(Problem::NoData)),
                Err(Refusal::At(line, problem)) => {
                    return Err(Error::new(name, Some(line), problem));
                }
            }
        };
        layout.notes.drain(..).for_each(&listener);
        source.consume(layout.start.0);
        let (columns, splitter) = (&layout.columns, &layout.splitter);
        let labels = Some(columns[0].class).filter(|&class| {
            let is_telling = request.contents != Contents::Labels || class == Class::Number;
            is_telling && class != Class::Missing && columns.len() > 1 && splitter.keys.is_none()
        });
        let last_numeric = columns.iter().rposition(Column::is_numeric).unwrap_or(0);
        let has_one_name = columns[0].name.as_ref().is_some_and(|n| !n.contains(' '));
        let is_unsplit = splitter.delimiter == NO_DELIMITER && options.delimiter.is_none();
        Ok(Self {
            name: name.into(),
            options,
            listener: Box::new(listener),
            source,
            is_live: request.is_live,
            record: Record::default(),
            line: layout.start.1,
            next_line: layout.start.1,
            rows_read: 0,
            sums: vec![0.0; columns.len()],
            labels,
            has_total_as_label: false,
            data_to_line: 0,
            least_width: request.least_columns.clamp(last_numeric + 1, columns.len()),
            may_be_spaced: is_unsplit && !has_one_name,
            blank_line: None,
            told: Vec::new(),
            layout,
        })
    }
}

/// Passes the first `count` lines and any empty ones below. Returns whether a whole line follows.
fn skip_lines(source: &mut Source, line: &mut u64, count: u64) -> bool {
    while let Some(end) = memchr::memchr(b'\n', source.pending()) {
        if *line > count && !source.pending()[..end].trim_ascii().is_empty() {
            return true;
        }
        source.skip_line();
        *line += 1;
    }
    false
}
