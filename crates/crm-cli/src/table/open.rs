//! Opens a table: reads until its layout is clear.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::layout::{self, Head, Layout, Refusal};
use super::record::{MOST_ROW_BYTES, SplitError};
use super::source::Source;
use super::{Request, Table, TableFlags};
use crate::output::{note, printable};
use crate::progress::Progress;

impl Table {
    /// Opens the file at `path`, or standard input for `-`. It has at least one row of data.
    pub fn open(path: &Path, flags: &TableFlags, request: Request) -> Result<Self> {
        if path == Path::new("-") {
            return Self::from_reader("standard input", io::stdin(), flags, request);
        }
        let name = printable(&path.to_string_lossy()).into_owned();
        let cannot_read = || format!("cannot read {name}");
        let file = File::open(path).with_context(cannot_read)?;
        let metadata = file.metadata().with_context(cannot_read)?;
        if !metadata.is_file() {
            return Self::from_reader(&name, file, flags, request);
        }
        // A bar would be mixed up with rows that go to the same terminal.
        let shows_progress = !(request.is_live && io::stdout().is_terminal());
        let progress = shows_progress.then(|| Progress::new("reading", Some(metadata.len())));
        let request = Request {
            is_live: false,
            ..request
        };
        Self::from_reader(&name, Counted { file, progress }, flags, request)
    }

    /// Reads a table from `bytes`, calling it `name` in messages.
    pub fn from_reader(
        name: &str,
        bytes: impl Read + Send + 'static,
        flags: &TableFlags,
        request: Request,
    ) -> Result<Self> {
        let cannot_read = || format!("cannot read {name}");
        let mut source = Source::new(bytes, flags.encoding).with_context(cannot_read)?;
        let mut line = 1;
        let layout = loop {
            source.fill().with_context(cannot_read)?;
            let is_at_table = skip_lines(&mut source, &mut line, flags.skip.unwrap_or(0));
            let text = source.pending();
            if line == 1 && is_binary(text) {
                bail!("{name} is not a text file; unpack it, or save it as CSV");
            }
            if !is_at_table && text.len() > MOST_ROW_BYTES {
                bail!("{name}, line {line}: {}", SplitError::TooLong);
            }
            let is_ample = text.len() >= layout::MOST_BYTES
                || memchr::memchr_iter(b'\n', text).count() >= layout::MOST_ROWS;
            if !(source.has_ended() || is_at_table && (request.is_live || is_ample)) {
                continue;
            }
            let head = Head {
                text,
                line,
                is_whole_file: source.has_ended(),
                missing: &flags.missing,
            };
            match Layout::find(head, flags, &request, request.is_live) {
                Ok(layout) => break layout,
                Err(Refusal::NeedsMoreRows) => {}
                Err(Refusal::NoData) => bail!("{name} has no data rows"),
                Err(Refusal::At(line, message)) => bail!("{name}, line {line}: {message}"),
            }
        };
        for message in &layout.notes {
            note(format_args!("{name}: {message}"));
        }
        source.consume(layout.start.0);
        Ok(Self::new(name, source, layout, flags, request.contents))
    }
}

/// Passes the first `count` lines and any empty ones below. Returns whether a whole line follows.
fn skip_lines(source: &mut Source, line: &mut u64, count: u64) -> bool {
    while let Some(end) = memchr::memchr(b'\n', source.pending()) {
        if *line > count && !source.pending()[..end].trim_ascii().is_empty() {
            return true;
        }
        source.consume(end + 1);
        *line += 1;
    }
    false
}

/// Workbooks and compressed files start with control characters that text does not have.
fn is_binary(text: &[u8]) -> bool {
    let is_control = |byte: &&u8| matches!(byte, 0..=8);
    text.iter().take(64).filter(is_control).count() >= 4
}

/// A file whose reading moves a progress bar, which is cleared at the end.
struct Counted {
    file: File,
    progress: Option<Progress>,
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read(buffer)?;
        match &self.progress {
            Some(progress) if count > 0 => progress.advance(count as u64),
            _ => self.progress = None,
        }
        Ok(count)
    }
}
