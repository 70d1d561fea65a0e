//! The documents: lines of a file, cells of a table, or files of a folder.

use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow, bail};
use crm_table::Options;
use walkdir::{DirEntry, WalkDir};

use super::lines;
use crate::failure::Usage;
use crate::progress::Progress;
use crate::signals::Signals;
use crate::table::{self, Contents, Request, Source, Table, TableFlags};

/// A file with one of these endings is a table even without `--column`.
const TABLE_ENDINGS: [&str; 5] = ["csv", "tsv", "jsonl", "ndjson", "xlsx"];

pub struct Input {
    form: Form,
    options: Options,
    is_pipe: bool,
    pub signals: Arc<Signals>,
}

enum Form {
    Lines(Source),
    Cells(Box<Table>, usize),
    /// A folder, and the paths of its files from it.
    Files(PathBuf, Vec<PathBuf>),
}

impl Input {
    /// If the run `saves`, a request to stop only ends a pipe, so that what was read is kept.
    pub fn open(
        path: &Path,
        column: Option<&str>,
        flags: &TableFlags,
        saves: bool,
    ) -> Result<Self> {
        let options = flags.options();
        if path.is_dir() {
            if column.is_some() {
                bail!(Usage(
                    "--column does not apply to a folder, where each file is a document".into()
                ));
            }
            let form = Form::Files(path.into(), files_in(path)?);
            return Ok(Self {
                form,
                options,
                is_pipe: false,
                signals: Arc::default(),
            });
        }
        let mut source = Source::open(path)?;
        let is_pipe = source.length.is_none();
        let mut signals = Signals::default();
        if is_pipe && saves {
            signals.catch()?;
        }
        let signals = Arc::new(signals);
        if is_pipe && saves {
            source.bytes = Box::new(Stoppable(
                signals.interruptible(source.bytes),
                signals.clone(),
            ));
        }
        let form = if column.is_some() || has_table_ending(path) {
            let names = Vec::from_iter(column);
            let request = Request {
                names: &names,
                least_columns: 1,
                ..Request::new(Contents::Labels)
            };
            let table = source.table(flags, request)?;
            let position = match column {
                Some(name) => table::find(&table, "--column", name)?,
                None if table.columns().len() == 1 => 0,
                None => bail!(Usage(format!(
                    "{} is a table; say which column holds the text with --column: {}",
                    table.name(),
                    table::listed(table.columns())
                ))),
            };
            Form::Cells(Box::new(table), position)
        } else {
            Form::Lines(source)
        };
        Ok(Self {
            form,
            options,
            is_pipe,
            signals,
        })
    }

    pub fn is_pipe(&self) -> bool {
        self.is_pipe
    }

    /// The documents' names, if they are files.
    pub fn names(&self) -> Option<Vec<String>> {
        let Form::Files(_, files) = &self.form else {
            return None;
        };
        Some(
            files
                .iter()
                .map(|file| file.to_string_lossy().into())
                .collect(),
        )
    }

    /// Calls `visit` with each document, and returns their number.
    pub fn for_each(self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<u64> {
        let (mut count, mut failure, signals) = (0, None, self.signals.clone());
        let read = self.read(|text| {
            count += 1;
            visit(text).map_err(|error| anyhow!("{}", failure.insert(error)))
        });
        match failure {
            Some(error) => Err(error),
            None if signals.has_come() => Ok(count),
            None => read.map(|()| count),
        }
    }

    fn read(self, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
        match self.form {
            Form::Lines(source) => {
                let name = source.name.clone();
                lines::for_each(&name, source.decoded(&self.options)?, visit)?;
            }
            Form::Cells(mut table, column) => {
                while table.advance()? {
                    visit(table.text(column)?)?;
                }
            }
            Form::Files(folder, files) => {
                let progress = Progress::new("reading", Some(files.len() as u64));
                for file in files {
                    let Source { name, bytes, .. } = Source::open(&folder.join(file))?;
                    visit(&crm_table::plain_text(&name, bytes, &self.options)?)?;
                    progress.advance(1);
                }
            }
        }
        Ok(())
    }
}

/// Refuses to write in a folder of documents, since the next run would read that file as one.
pub fn keep_outputs_out<'a>(
    input: &Path,
    mut others: impl Iterator<Item = &'a Path>,
) -> Result<()> {
    let Some(folder) = input.canonicalize().ok().filter(|path| path.is_dir()) else {
        return Ok(());
    };
    let is_inside = |path: &&Path| {
        let parent = std::path::absolute(path)
            .ok()
            .and_then(|p| p.parent()?.canonicalize().ok());
        parent.is_some_and(|parent| parent.starts_with(&folder))
    };
    match others.find(is_inside) {
        Some(path) => bail!(Usage(format!(
            "{} is in the folder of documents, and would be read as one; choose another path",
            path.display()
        ))),
        None => Ok(()),
    }
}

fn has_table_ending(path: &Path) -> bool {
    let name = path.to_string_lossy().to_lowercase();
    let ending = name.trim_end_matches(".gz").rsplit_once('.');
    ending.is_some_and(|(_, ending)| TABLE_ENDINGS.contains(&ending))
}

/// The files under `folder`, in order of name, without the hidden ones.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_shown = |entry: &DirEntry| !entry.file_name().as_encoded_bytes().starts_with(b".");
    let walk = WalkDir::new(folder).min_depth(1).sort_by_file_name();
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let entry = entry.with_context(|| format!("cannot read {}", folder.display()))?;
        if entry.path().is_file() {
            files.push(entry.path().strip_prefix(folder)?.into());
        }
    }
    Ok(files)
}

/// A pipe that fails once a signal has come. An end of file would pass half a line as a document.
struct Stoppable<R>(R, Arc<Signals>);

impl<R: Read> Read for Stoppable<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.1.has_come() {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
        Err(io::Error::other("the run was stopped"))
    }
}
