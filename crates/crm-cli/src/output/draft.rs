//! The temporary files that take the place of an output once they are whole.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::Path;

use tempfile::NamedTempFile;

const PREFIX: &str = ".crm-";
const SUFFIX: &str = ".draft";

/// A file beside `target`, with its owner and permissions. It is locked while it is in use.
pub fn new(target: &Path, is_private: bool) -> io::Result<NamedTempFile> {
    let old = fs::metadata(target).ok();
    if old.as_ref().is_some_and(|old| old.permissions().readonly()) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    let draft = loop {
        let draft = if is_private || old.is_some() {
            builder.tempfile_in(folder(target))?
        } else {
            builder.make_in(folder(target), |path| File::create_new(path))?
        };
        // Where files cannot be locked, nothing sweeps them either.
        let _ = draft.as_file().lock();
        if draft.path().exists() {
            break draft;
        }
    };
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away, and others may still keep its group.
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(draft.as_file(), None, Some(old.gid())));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    Ok(draft)
}

/// Puts `draft` in the place of `target`, so that it stays there through a power cut.
pub fn publish(draft: NamedTempFile, target: &Path) -> io::Result<()> {
    draft.as_file().sync_all()?;
    draft.persist(target)?;
    // Not every system can sync a folder, and the file is in place by now.
    let _ = File::open(folder(target)).and_then(|folder| folder.sync_all());
    Ok(())
}

/// Removes the drafts that killed runs have left beside `target`, as far as it can.
pub fn sweep(target: &Path) {
    for entry in fs::read_dir(folder(target)).into_iter().flatten().flatten() {
        let name = entry.file_name();
        let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)) else {
            continue;
        };
        if entry.file_type().is_ok_and(|kind| kind.is_file())
            && let Ok(file) = File::open(entry.path())
            && (rest.ends_with(SUFFIX) || is_old_draft(rest, &file))
            && file.try_lock().is_ok()
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// The drafts of version 0.1 have six random characters and no suffix. A user's `.crm-backup` must not
/// pass for one, so it is taken only if it is a state that was cut short.
fn is_old_draft(rest: &str, mut file: &File) -> bool {
    let (head, mut text) = (br#"{"format":"crm-"#, Vec::new());
    let is_random = rest.len() == 6 && !rest.bytes().all(|byte| byte.is_ascii_lowercase());
    is_random
        && file.take(head.len() as u64).read_to_end(&mut text).is_ok()
        && head.starts_with(&text)
        && file.read_to_end(&mut text).is_ok()
        && serde_json::from_slice::<serde::de::IgnoredAny>(&text).is_err()
}

fn folder(target: &Path) -> &Path {
    let parent = target.parent().filter(|parent| *parent != Path::new(""));
    parent.unwrap_or(Path::new("."))
}

/// Standard output that is held back, in a file with no name, until the run has succeeded.
#[derive(Debug)]
pub struct Spool(File);

impl Spool {
    pub fn beside(target: &Path) -> io::Result<Self> {
        let file = tempfile::tempfile_in(folder(target)).or_else(|_| tempfile::tempfile());
        file.map(Self)
    }

    pub fn writer(&self) -> io::Result<File> {
        self.0.try_clone()
    }

    pub fn print(mut self) -> io::Result<()> {
        self.0.rewind()?;
        io::copy(&mut self.0, &mut io::stdout().lock()).map(drop)
    }
}
