//! Tells a file's format from its first bytes, and unpacks it into text.

mod gzip;
pub mod json;
mod workbook;

use std::io::{BufRead, BufReader, Cursor, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

pub use gzip::MAX_RATIO;
pub use workbook::MAX_WORKBOOK_BYTES;

use crate::source::CHUNK_BYTES;
use crate::{Contents, Error, Note, Options, Problem, Request};

/// Some two thousand novels.
pub const MAX_TEXT_BYTES: usize = 1 << 30;

/// The text in `bytes`. A workbook settles some of the `options`, and is never live.
pub fn text(
    bytes: impl Read + Send + 'static,
    options: &mut Options,
    request: &mut Request,
    listener: &dyn Fn(Note),
) -> Result<Box<dyn Read + Send>, Problem> {
    let mut bytes = BufReader::with_capacity(CHUNK_BYTES, bytes);
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(options.encoding).bom_override(true);
    decoder.utf8_passthru(true).strip_bom(true);
    Ok(match bytes.fill_buf()? {
        [0x1f] | [0x1f, 0x8b, ..] => Box::new(decoder.build(gzip::Unpacked::new(bytes))),
        [b'P', b'K', 3, 4, ..] => {
            let (text, delimiter) = workbook::text(bytes, options.sheet.as_deref(), listener)?;
            (options.delimiter, request.is_live) = (Some(delimiter), false);
            Box::new(Cursor::new(text))
        }
        // The decoder waits for three bytes, which would hold back a first row of `5`.
        head if head.is_ascii() && options.encoding.is_none() => Box::new(bytes),
        _ => Box::new(decoder.build(bytes)),
    })
}

/// `bytes` as they come, unpacked and decoded as a table's would be, for a file that is no table.
/// They are UTF-8 unless the file is binary, or has an encoding that `options` do not name.
pub fn decoded(
    name: &str,
    bytes: impl Read + Send + 'static,
    options: &Options,
) -> crate::Result<Box<dyn Read + Send>> {
    let mut request = Request::new(Contents::Labels);
    text(bytes, &mut options.clone(), &mut request, &|_| {})
        .map_err(|problem| Error::new(name, None, problem))
}

/// All the text that [`decoded`] gives.
pub fn plain_text(
    name: &str,
    bytes: impl Read + Send + 'static,
    options: &Options,
) -> crate::Result<String> {
    let unpacked = decoded(name, bytes, options)?;
    let read = || {
        let mut all = Vec::new();
        unpacked
            .take(MAX_TEXT_BYTES as u64 + 1)
            .read_to_end(&mut all)?;
        check(&all)?;
        if all.len() > MAX_TEXT_BYTES {
            return Err(Problem::TextTooLarge);
        }
        String::from_utf8(all).map_err(|_| Problem::NotUtf8)
    };
    read().map_err(|problem| Error::new(name, None, problem))
}

/// Refuses the start of a file in a format that is not read.
pub fn check(text: &[u8]) -> Result<(), Problem> {
    let is_control = |byte: &&u8| matches!(byte, 0..=8);
    if text.iter().take(64).filter(is_control).count() >= 4 {
        return Err(Problem::Binary);
    }
    match text.strip_prefix(b"[") {
        Some(rest) if json::starts_object(rest) => Err(Problem::JsonDocument),
        _ => Ok(()),
    }
}
