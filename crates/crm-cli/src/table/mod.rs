//! The command's side of `crm-table`: paths, flags, and advice that names them.

mod advice;
mod flags;

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;

use anyhow::{Context, Result, bail};
use crm_table::Options;
pub use crm_table::{Column, Contents, Course, Request, Table};

pub use self::advice::explain;
pub use self::flags::TableFlags;
use crate::failure::Usage;
use crate::output::{self, printable, shortened};
use crate::progress::Progress;

/// A file or a pipe, not yet read.
pub struct Source {
    pub name: String,
    pub bytes: Box<dyn Read + Send>,
    /// The length of a regular file. A pipe has none, and may never end.
    pub length: Option<u64>,
}

impl Source {
    /// Opens the file at `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, metadata, bytes): (String, _, Box<dyn Read + Send>) = if path == Path::new("-") {
            let metadata = same_file::Handle::stdin().and_then(|h| h.as_file().metadata());
            ("standard input".into(), metadata, Box::new(io::stdin()))
        } else {
            let name = printable(&path.to_string_lossy()).into_owned();
            let file = File::open(path).with_context(|| format!("cannot read {name}"))?;
            (name, file.metadata(), Box::new(file))
        };
        let length = metadata.ok().filter(|m| m.is_file()).map(|m| m.len());
        Ok(Self {
            name,
            bytes,
            length,
        })
    }

    /// A table that is built into the command.
    pub fn built_in(name: &str, bytes: &'static [u8]) -> Self {
        Self {
            name: name.into(),
            bytes: Box::new(bytes),
            length: None,
        }
    }

    /// The unpacked and decoded bytes of a file that is no table.
    pub fn decoded(self, options: &Options) -> crm_table::Result<Box<dyn Read + Send>> {
        let bytes = Counted::new(self.bytes, self.length);
        crm_table::decoded(&self.name, bytes, options)
    }

    /// Reads the top of the table, which has at least one row of data.
    pub fn table(self, flags: &TableFlags, mut request: Request) -> crm_table::Result<Table> {
        // A bar would be mixed up with rows that go to the same terminal.
        let shows_progress = !(request.is_live && io::stdout().is_terminal());
        let length = self.length.filter(|_| shows_progress);
        let bytes = Counted::new(self.bytes, length);
        request.is_live &= self.length.is_none();
        let name = self.name.clone();
        let listener = move |note| output::note(format_args!("{name}: {}", advice::tell(note)));
        Table::open(&self.name, bytes, &flags.options(), request, listener)
    }
}

/// The position of the column that `flag` calls `name`, which may be its number from 1.
pub fn find(table: &Table, flag: &str, name: &str) -> Result<usize> {
    let (file, shown) = (table.name(), shortened(name, 60));
    match table.matching(name)[..] {
        [position] => Ok(position),
        [] => bail!(Usage(format!(
            "{flag} is \"{shown}\", but {file} has no such column; it has {}",
            listed(table.columns())
        ))),
        [first, second, ..] => bail!(Usage(format!(
            "{flag} is \"{shown}\", which names columns {} and {} of {file}; give the number",
            first + 1,
            second + 1
        ))),
    }
}

/// The first names of `columns`, for a message.
pub fn listed<'a>(columns: impl IntoIterator<Item = &'a Column>) -> String {
    let names = columns.into_iter().map(|c| shortened(&c.name(), 40));
    let mut names: Vec<_> = names.take(13).collect();
    if let Some(last) = names.get_mut(12) {
        *last = "…".into();
    }
    names.join(", ")
}

/// Bytes whose reading moves a progress bar, which is cleared at the end.
struct Counted {
    bytes: Box<dyn Read + Send>,
    progress: Option<Progress>,
}

impl Counted {
    fn new(bytes: Box<dyn Read + Send>, length: Option<u64>) -> Self {
        let progress = length.map(|length| Progress::new("reading", Some(length)));
        Self { bytes, progress }
    }
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.bytes.read(buffer)?;
        match &self.progress {
            Some(progress) if count > 0 => progress.advance(count as u64),
            _ => self.progress = None,
        }
        Ok(count)
    }
}
