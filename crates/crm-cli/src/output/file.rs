//! Output files that appear whole or not at all, and never in place of an input.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use same_file::Handle;

use super::draft;
use crate::failure::Usage;

/// Systems give up on a chain of symbolic links at about this length.
const MAX_LINKS: usize = 40;

/// A path that has been checked for writing. Make it before the work, so that a mistake costs none.
#[derive(Debug)]
pub struct OutputFile {
    path: PathBuf,
    is_private: bool,
}

impl OutputFile {
    /// Checks that `path`, given to `flag`, can be written and is none of `others`: the command's
    /// inputs (`-` is standard input) and its other outputs.
    pub fn new(flag: &str, path: &Path, others: &[&Path]) -> anyhow::Result<Self> {
        let refuse = |why: &str| Usage(format!("{flag} is {}, {why}", path.display()));
        if path == Path::new("-") || path.is_dir() {
            bail!(refuse("but must name a file"));
        }
        if is_stdout(path) || others.iter().any(|other| is_same_file(path, other)) {
            bail!(refuse(
                "which would overwrite a file that this command uses; choose another path"
            ));
        }
        let file = Self {
            path: path.into(),
            is_private: false,
        };
        if !file.is_device() {
            draft::sweep(&file.target());
            draft::new(&file.target(), false).with_context(|| file.failure())?;
        }
        Ok(file)
    }

    /// Makes a new file readable by its owner alone. An old one keeps its permissions.
    pub fn private(self) -> Self {
        Self {
            is_private: true,
            ..self
        }
    }

    /// The path with its links followed.
    pub fn target(&self) -> PathBuf {
        resolved(&self.path)
    }

    /// The path, as it was given.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replaces the file with what `fill` writes. After a failure the old file is still whole.
    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
        self.write_file(|file| {
            let mut out = BufWriter::new(file);
            fill(&mut out)?;
            out.flush()
        })
    }

    /// Like [`write`](Self::write), with no buffer.
    pub fn write_file(&self, fill: impl FnOnce(&File) -> io::Result<()>) -> anyhow::Result<()> {
        let result = if self.is_device() {
            File::create(&self.path).and_then(|file| fill(&file))
        } else {
            let target = self.target();
            draft::new(&target, self.is_private).and_then(|draft| {
                fill(draft.as_file())?;
                draft::publish(draft, &target)
            })
        };
        result.with_context(|| self.failure())
    }

    /// A pipe or a device such as `/dev/null` must be written to, not replaced.
    fn is_device(&self) -> bool {
        self.path.exists() && !self.path.is_file()
    }

    fn failure(&self) -> String {
        format!("cannot write {}", self.path.display())
    }
}

/// `path` with its links followed, whether or not the file exists yet.
fn resolved(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let in_real_folder = || {
        let links = std::iter::successors(std::path::absolute(path).ok(), follow);
        let path = links.take(MAX_LINKS).last()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    (path.canonicalize().ok().or_else(in_real_folder)).unwrap_or_else(|| path.into())
}

/// The identity of a regular file, which sees through hard links and redirection.
fn handle(path: &Path) -> Option<Handle> {
    if path == Path::new("-") {
        let is_regular = |input: &Handle| input.as_file().metadata().is_ok_and(|m| m.is_file());
        return Handle::stdin().ok().filter(is_regular);
    }
    // Opening a named pipe would block.
    path.is_file().then(|| Handle::from_path(path).ok())?
}

fn is_same_file(output: &Path, other: &Path) -> bool {
    resolved(output) == resolved(other) || handle(output).is_some_and(|h| Some(h) == handle(other))
}

/// Whether standard output is redirected to the file at `path`.
pub fn is_stdout(path: &Path) -> bool {
    handle(path).is_some_and(|file| Handle::stdout().is_ok_and(|stdout| stdout == file))
}

/// Whether standard output is a file that already holds something.
pub fn is_appending() -> bool {
    let metadata = Handle::stdout().and_then(|stdout| stdout.as_file().metadata());
    metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn an_input_is_refused_under_any_name() {
        let folder = tempfile::tempdir().unwrap();
        let (input, link) = (folder.path().join("in"), folder.path().join("link"));
        fs::write(&input, "1\n").unwrap();
        fs::hard_link(&input, &link).unwrap();
        for output in [&input, &link] {
            let error = OutputFile::new("--labels", output, &[&input]).unwrap_err();
            assert!(error.is::<Usage>(), "{error}");
        }
    }

    #[test]
    fn a_failed_write_leaves_the_old_file_and_no_draft() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        let file = OutputFile::new("--labels", &path, &[]).unwrap();
        file.write(|out| out.write_all(b"old")).unwrap();
        let failing = |out: &mut dyn Write| {
            out.write_all(&[b'x'; 100_000])?;
            Err(io::ErrorKind::StorageFull.into())
        };
        assert!(file.write(failing).is_err());
        assert_eq!(fs::read(&path).unwrap(), b"old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
