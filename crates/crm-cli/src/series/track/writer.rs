//! The thread that formats and prints the rows of `crm track`.

use std::io::{self, BufWriter, Write};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, JoinHandle};
use std::{mem, panic};

use super::picture::Pictures;
use super::rows::{Batch, Layout};
use crate::output::{self, CsvWriter};

/// A batch, and where to say that it is written.
type Message = (Batch, Option<Sender<()>>);

pub struct Writer {
    /// The rows that have not been sent yet.
    pub batch: Batch,
    sender: SyncSender<Message>,
    thread: Option<JoinHandle<io::Result<Option<Pictures>>>>,
}

impl Writer {
    pub fn start(out: Box<dyn Write + Send>, layout: Layout, pictures: Option<Pictures>) -> Self {
        let (sender, batches) = mpsc::sync_channel(2);
        Self {
            batch: Batch::default(),
            sender,
            thread: Some(thread::spawn(move || write(out, batches, layout, pictures))),
        }
    }

    /// Sends the batch. With `waits`, returns only once it is written.
    pub fn flush(&mut self, waits: bool) -> io::Result<()> {
        let (written, receipt) = waits.then(mpsc::channel).unzip();
        let is_sent = self
            .sender
            .send((mem::take(&mut self.batch), written))
            .is_ok();
        if is_sent && receipt.is_none_or(|receipt| receipt.recv().is_ok()) {
            return Ok(());
        }
        // A thread that has stopped has an error to report.
        join(self.thread.take()).map(drop)
    }

    pub fn finish(self) -> io::Result<Option<Pictures>> {
        drop(self.sender);
        join(self.thread)
    }
}

fn join<T>(thread: Option<JoinHandle<io::Result<T>>>) -> io::Result<T> {
    let result = thread.ok_or(io::ErrorKind::BrokenPipe)?.join();
    result.unwrap_or_else(|cause| panic::resume_unwind(cause))
}

/// Prints each batch as it comes, and flushes it.
fn write(
    out: Box<dyn Write + Send>,
    batches: Receiver<Message>,
    layout: Layout,
    mut pictures: Option<Pictures>,
) -> io::Result<Option<Pictures>> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    let mut header = (layout.has_header && !layout.is_json).then(|| layout.header());
    for (batch, written) in batches {
        if layout.is_json {
            (batch.rows()).try_for_each(|row| output::json_line(&mut out, &row))?;
            out.flush()?;
        } else if batch.rows().next().is_some() {
            let mut csv = CsvWriter::for_stdout(&mut out);
            header.take().map_or(Ok(()), |names| csv.header(&names))?;
            batch.rows().try_for_each(|row| row.write_csv(&mut csv))?;
            csv.flush()?;
        }
        if let Some(pictures) = &mut pictures {
            (batch.rows()).for_each(|row| pictures.add(row.step, row.time));
        }
        // Nobody may be waiting any more.
        let _ = written.map(|written| written.send(()));
    }
    Ok(pictures)
}
