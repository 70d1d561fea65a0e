//! Keeps a second run away from a stored file.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use same_file::Handle;

use crate::output::OutputFile;

/// A lock on an empty file beside the stored one, which each save replaces and so cannot carry it.
/// The system lets go of the lock however the run ends.
#[derive(Debug)]
pub struct Lock {
    path: PathBuf,
    _held: Handle,
}

impl Lock {
    pub fn take(stored: &OutputFile) -> Result<Self> {
        let target = stored.target();
        let name = target.file_name().unwrap_or_default().display();
        let path = target.with_file_name(format!(".{name}.lock"));
        let cannot_lock = || format!("cannot lock {}", stored.path().display());
        loop {
            let file = match File::options().append(true).create(true).open(&path) {
                // Another user's run was killed, and left it.
                Err(error) if error.kind() == ErrorKind::PermissionDenied => File::open(&path),
                result => result,
            };
            let file = file.with_context(cannot_lock)?;
            match file.try_lock() {
                Err(TryLockError::WouldBlock) => bail!(
                    "{} is in use by another run; wait for it to end, or name another file",
                    stored.path().display()
                ),
                result => result.with_context(cannot_lock)?,
            }
            // A run that ended just now has removed the file that was opened here.
            let held = Handle::from_file(file).with_context(cannot_lock)?;
            if Handle::from_path(&path).is_ok_and(|named| named == held) {
                return Ok(Self { path, _held: held });
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays does no harm.
        let _ = fs::remove_file(&self.path);
    }
}
