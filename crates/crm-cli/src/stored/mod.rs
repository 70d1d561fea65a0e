//! Files that one run leaves for another: versioned, checksummed, private, replaced in one step,
//! and used by one run at a time.

mod envelope;
mod lock;

use std::fs::File;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::envelope::{Checked, Format, LoadError};
use self::lock::Lock;
use crate::output::OutputFile;

/// What the file at `path` holds. Reading takes no lock, since a save replaces a file in one step.
pub fn read<T: DeserializeOwned>(path: &Path, format: Format) -> Result<T, LoadError> {
    envelope::read(File::open(path)?, format)
}

#[derive(Debug)]
pub struct StoredFile {
    file: OutputFile,
    format: Format,
    _lock: Lock,
}

impl StoredFile {
    /// Takes `path`, given to `flag`, for this run. It need not exist, and must be none of `others`.
    pub fn open(flag: &str, path: &Path, others: &[&Path], format: Format) -> Result<Self> {
        let file = OutputFile::new(flag, path, others)?.private();
        Ok(Self {
            _lock: Lock::take(&file)?,
            file,
            format,
        })
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// What the file holds, if it exists. `T` must read every version up to the format's.
    pub fn load<T: DeserializeOwned>(&self) -> Result<Option<T>, LoadError> {
        match read(self.path(), self.format) {
            Err(LoadError::Io(error)) if error.kind() == ErrorKind::NotFound => Ok(None),
            result => result.map(Some),
        }
    }

    /// Replaces the file, with no copy of `contents` in memory.
    pub fn save(&self, contents: &impl Serialize) -> Result<()> {
        (self.file).write_file(|file| envelope::write(file, self.format, contents))
    }
}
