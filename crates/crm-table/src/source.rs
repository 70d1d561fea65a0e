//! A file's text, with its line ends made uniform and room to look ahead.

use std::io::{self, Read};

pub const CHUNK_BYTES: usize = 1 << 16;

pub struct Source {
    reader: Box<dyn Read + Send>,
    chunk: Vec<u8>,
    text: Vec<u8>,
    /// How much of `text` has been consumed.
    start: usize,
    follows_carriage_return: bool,
    /// Whether the rest of a line is dropped as it comes.
    is_skipping: bool,
    has_ended: bool,
}

impl Source {
    pub fn new(reader: Box<dyn Read + Send>) -> Self {
        Self {
            reader,
            chunk: vec![0; CHUNK_BYTES],
            text: Vec::new(),
            start: 0,
            follows_carriage_return: false,
            is_skipping: false,
            has_ended: false,
        }
    }

    /// The text read and not yet consumed. Every line ends in `\n`, the file's last one too.
    pub fn pending(&self) -> &[u8] {
        &self.text[self.start..]
    }

    pub fn consume(&mut self, bytes: usize) {
        self.start += bytes;
    }

    /// Consumes a line, even one whose end has not come yet.
    pub fn skip_line(&mut self) {
        let end = memchr::memchr(b'\n', self.pending());
        self.is_skipping = end.is_none();
        self.start = end.map_or(self.text.len(), |end| self.start + end + 1);
    }

    /// Whether nothing will follow the pending text.
    pub fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// Reads once, which may block.
    pub fn fill(&mut self) -> io::Result<()> {
        self.text.drain(..self.start);
        self.start = 0;
        let count = match self.reader.read(&mut self.chunk) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => return Ok(()),
            result => result?,
        };
        if count == 0 {
            self.has_ended = true;
            if self.text.last().is_some_and(|&last| last != b'\n') {
                self.text.push(b'\n');
            }
        }
        let mut rest = &self.chunk[..count];
        while !rest.is_empty() {
            if std::mem::take(&mut self.follows_carriage_return) {
                rest = rest.strip_prefix(b"\n").unwrap_or(rest);
            }
            let Some(end) = memchr::memchr(b'\r', rest) else {
                self.text.extend_from_slice(rest);
                break;
            };
            self.text.extend_from_slice(&rest[..end]);
            self.text.push(b'\n');
            self.follows_carriage_return = true;
            rest = &rest[end + 1..];
        }
        if self.is_skipping {
            self.skip_line();
        }
        Ok(())
    }
}
