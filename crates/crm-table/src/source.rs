//! A file's text, with its line ends made uniform and room to look ahead.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};

pub const CHUNK_BYTES: usize = 1 << 16;

pub struct Source {
    reader: BufReader<Box<dyn Read + Send>>,
    text: Vec<u8>,
    /// How much of `text` has been consumed.
    start: usize,
    /// The line on which the pending text starts.
    pub line: u64,
    /// Whether nothing will follow the pending text.
    pub has_ended: bool,
    follows_carriage_return: bool,
    /// Whether the rest of a line is dropped as it comes.
    is_skipping: bool,
}

impl Source {
    pub fn new(reader: Box<dyn Read + Send>) -> Self {
        Self {
            reader: BufReader::with_capacity(CHUNK_BYTES, reader),
            text: Vec::new(),
            start: 0,
            line: 1,
            has_ended: false,
            follows_carriage_return: false,
            is_skipping: false,
        }
    }

    /// The text read and not yet consumed. Every line ends in `\n`, the file's last one too.
    pub fn pending(&self) -> &[u8] {
        &self.text[self.start..]
    }

    pub fn consume(&mut self, bytes: usize, lines: u64) {
        (self.start, self.line) = (self.start + bytes, self.line + lines);
    }

    /// Consumes a line, even one whose end has not come yet.
    pub fn skip_line(&mut self) {
        let end = memchr::memchr(b'\n', self.pending());
        self.is_skipping = end.is_none();
        let bytes = end.map_or(self.pending().len(), |end| end + 1);
        self.consume(bytes, end.is_some().into());
    }

    /// Reads once, which may block.
    pub fn fill(&mut self) -> io::Result<()> {
        self.text.drain(..std::mem::take(&mut self.start));
        let chunk = match self.reader.fill_buf() {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Ok(()),
            result => result?,
        };
        let mut from = usize::from(self.follows_carriage_return && chunk.starts_with(b"\n"));
        for end in memchr::memchr_iter(b'\r', chunk) {
            self.text.extend(&chunk[from..end]);
            self.text.push(b'\n');
            from = end + 1 + usize::from(chunk.get(end + 1) == Some(&b'\n'));
        }
        self.text.extend(&chunk[from..]);
        (self.has_ended, self.follows_carriage_return) = (chunk.is_empty(), chunk.ends_with(b"\r"));
        self.reader.consume(self.reader.buffer().len());
        if self.has_ended && self.text.last().is_some_and(|&last| last != b'\n') {
            self.text.push(b'\n');
        }
        if self.is_skipping {
            self.skip_line();
        }
        Ok(())
    }
}
