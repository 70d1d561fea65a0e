//! Plain text, a line at a time.

use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail};

/// A document is held whole while it is read.
const MAX_DOCUMENT_BYTES: usize = 1 << 28;
const BUFFER_BYTES: usize = 1 << 16;

/// Calls `visit` with each line of `text`, which is called `name` in errors.
pub fn for_each(
    name: &str,
    text: impl Read,
    mut visit: impl FnMut(&str) -> Result<()>,
) -> Result<()> {
    let cannot_read = || format!("cannot read {name}");
    let mut text = BufReader::with_capacity(BUFFER_BYTES, text);
    let (mut line, mut number, mut follows_return) = (Vec::new(), 1u64, false);
    loop {
        let chunk = text.fill_buf().with_context(cannot_read)?;
        let (end, is_over) = (memchr::memchr2(b'\n', b'\r', chunk), chunk.is_empty());
        let piece = &chunk[..end.unwrap_or(chunk.len())];
        if memchr::memchr(0, piece).is_some() {
            bail!(
                "{name} is not a text file, since line {number} has a NUL byte; for UTF-16 with \
                 no byte-order mark, pass --encoding utf-16le"
            );
        }
        if line.len() + piece.len() > MAX_DOCUMENT_BYTES {
            bail!(
                "{name}, line {number}: the document is longer than the limit of {MAX_DOCUMENT_BYTES} bytes"
            );
        }
        line.extend_from_slice(piece);
        let ends_pair = follows_return && chunk.starts_with(b"\n");
        follows_return = end.is_some_and(|end| chunk[end] == b'\r');
        let used = piece.len() + usize::from(end.is_some());
        text.consume(used);
        if (end.is_some() && !ends_pair) || (is_over && !line.is_empty()) {
            let Ok(document) = str::from_utf8(&line) else {
                bail!(
                    "{name}, line {number}: this is binary data, or text that is not UTF-8; \
                     name a text's encoding, as in --encoding windows-1252"
                );
            };
            visit(document)?;
            line.clear();
            number += 1;
        }
        if is_over {
            return Ok(());
        }
    }
}
