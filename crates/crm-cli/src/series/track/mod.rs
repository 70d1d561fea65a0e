//! `crm track`: one thread reads and filters, while another formats the rows.

mod picture;
mod rows;

use std::path::PathBuf;
use std::sync::mpsc::{self, SyncSender};
use std::{mem, panic, thread};

use anyhow::Result;
use delta_mix::{DEFAULT_NODES, Error, Filter, Settings};

use self::picture::Pictures;
use self::rows::{Batch, Layout, Step};
use super::input::{Input, InputFlags};
use super::model::{self, ModelFlags};
use super::run::Run;
use super::streams::Streams;
use crate::output;
use crate::plot::PlotFlag;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm track nile.csv --plot nile.svg
  tail -f latency.log | crm track - --json
  crm track today.csv --by sensor --column celsius --state sensors.json >> tracked.csv")]
pub struct Track {
    /// Print JSON Lines instead of CSV
    #[arg(long)]
    json: bool,
    /// Add the next value's forecast with its 90% interval, the chance of a change in the last
    /// five rows, the learning rate and the hazard
    #[arg(long)]
    details: bool,
    /// Go on from this file if it exists, and save to it at the end
    #[arg(long, value_name = "FILE")]
    state: Option<PathBuf>,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Track {
    pub fn run(self) -> Result<()> {
        let settings = self.model.settings();
        let fresh = model::build(&settings)?;
        let plot = self
            .plot
            .file(&self.input.paths_with(self.state.as_deref()))?;
        // A state file must not tell the default from the same number typed out.
        let settings = Settings {
            nodes: settings.nodes.filter(|&nodes| nodes != DEFAULT_NODES),
            ..settings
        };
        let Run {
            mut input,
            mut streams,
            state,
        } = Run::start(&self.input, self.state.as_deref(), "track", &settings)?;

        let layout = Layout {
            is_json: self.json,
            has_details: self.details,
            // Appending a resumed run to a file then gives the very bytes of one long run.
            has_header: streams.all().is_empty() || !output::is_appending(),
            has_streams: input.columns.by.is_some(),
        };
        let mut pictures = plot.as_ref().map(|_| Pictures::default());
        thread::scope(|scope| {
            let (sender, batches) = mpsc::sync_channel(2);
            let writer = scope.spawn(|| rows::write(batches, layout, pictures.as_mut()));
            let filtered = filter_rows(&mut input, &mut streams, &fresh, self.details, sender);
            writer
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))?;
            filtered
        })?;
        if let Some((file, pictures)) = plot.zip(pictures) {
            pictures.save(&file, &input, streams.all())?;
        }
        state.map_or(Ok(()), |state| state.save(streams.all()))
    }
}

/// Sends on every row that has been read before waiting for more, and before any error.
fn filter_rows(
    input: &mut Input,
    streams: &mut Streams<Filter>,
    fresh: &Filter,
    has_details: bool,
    writer: SyncSender<Batch>,
) -> Result<()> {
    let mut batch = Batch::default();
    let mut fill = |input: &mut Input, batch: &mut Batch| -> Result<bool> {
        while input.table.advance_without_waiting()? {
            let value = input.value(0)?;
            let time = input.time()?;
            let (stream, filter) = streams.of_row(input, || fresh.clone())?;
            filter.step(value).map_err(|error| locate(input, error))?;
            if has_details {
                batch
                    .add_details(filter)
                    .map_err(|error| locate(input, error))?;
            }
            let step = Step::new(stream, value, filter);
            batch.add(
                step,
                time,
                input.columns.by.map(|_| &*streams.all()[stream].0),
            );
            if batch.is_full() {
                return Ok(true);
            }
        }
        Ok(false)
    };
    loop {
        let has_more = fill(input, &mut batch);
        // A writer that has stopped has an error of its own to report.
        let is_closed = writer.send(mem::take(&mut batch)).is_err();
        if is_closed || !(has_more? || input.table.wait()?) {
            return Ok(());
        }
    }
}

fn locate(input: &Input, error: Error) -> anyhow::Error {
    match error {
        Error::Value { expected, .. } => input.value_error(expected),
        other => input.table.row_error(other).into(),
    }
}
