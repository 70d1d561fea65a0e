//! `--documents` and `--weights`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, Result};
use crm_topics::Summary;
use rayon::prelude::*;

use super::settings::Settings;
use crate::output::{CsvWriter, OutputFile};
use crate::progress::Progress;

/// Documents are labelled in batches of about so many bytes, which threads share.
const BATCH_BYTES: usize = 1 << 18;
/// A thread writes so many rows of weights at a time, and so many such pieces are held.
const PIECE_ROWS: usize = 128;
const PIECES: usize = 16;
const CANNOT_KEEP: &str = "cannot keep the documents in a temporary file";

/// Documents that wait on disk, one a line, until their topics are final.
pub struct Backlog {
    file: BufWriter<File>,
    count: u64,
}

impl Backlog {
    pub fn new() -> Result<Self> {
        let file = BufWriter::new(tempfile::tempfile().context(CANNOT_KEEP)?);
        Ok(Self { file, count: 0 })
    }

    pub fn push(&mut self, text: &str) -> Result<()> {
        self.count += 1;
        let mut write = || {
            text.split('\n')
                .try_for_each(|line| write!(self.file, "{line} "))?;
            writeln!(self.file)
        };
        write().context(CANNOT_KEEP)
    }
}

/// Labels the documents of `backlog`, whose indices start at `first`.
pub fn write_documents(
    file: &OutputFile,
    backlog: Backlog,
    summary: &Summary,
    settings: &Settings,
    first: u64,
) -> Result<()> {
    let progress = Progress::new("labelling", Some(backlog.count));
    let mut waiting = backlog.file.into_inner().context(CANNOT_KEEP)?;
    file.write(|out| {
        waiting.rewind()?;
        let (mut waiting, mut batch) = (BufReader::new(waiting), String::new());
        let (mut csv, mut index) = (CsvWriter::new(out), first);
        csv.header(&["index", "topic", "share"])?;
        loop {
            batch.clear();
            while batch.len() < BATCH_BYTES && waiting.read_line(&mut batch)? > 0 {}
            if batch.is_empty() {
                return csv.flush();
            }
            let documents: Vec<_> = batch.lines().map(|text| settings.document(text)).collect();
            for labels in summary.label(&documents).map_err(io::Error::other)? {
                for (topic, share) in labels {
                    csv.integer(index).integer(topic).float(share).end_row()?;
                }
                index += 1;
            }
            progress.advance(documents.len() as u64);
        }
    })
}

pub fn write_weights(file: &OutputFile, summary: &Summary) -> Result<()> {
    let piece = |words: &[&str]| -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut csv = CsvWriter::new(&mut bytes);
        for word in words {
            csv.text(word);
            for probability in summary.probabilities(word).unwrap_or_default() {
                csv.float(probability);
            }
            csv.end_row()?;
        }
        csv.flush()?;
        Ok(bytes)
    };
    file.write(|out| {
        let mut header = CsvWriter::new(&mut *out);
        header.text("word");
        for topic in summary.topics() {
            header.integer(topic.id);
        }
        header.end_row()?;
        header.flush()?;
        let words: Vec<&str> = summary.vocabulary().collect();
        for words in words.chunks(PIECES * PIECE_ROWS) {
            let pieces: io::Result<Vec<_>> = words.par_chunks(PIECE_ROWS).map(piece).collect();
            pieces?.iter().try_for_each(|bytes| out.write_all(bytes))?;
        }
        Ok(())
    })
}
