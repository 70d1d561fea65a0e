//! `crm track`: one thread reads and filters, while another formats the rows.

mod picture;
mod rows;
mod writer;

use std::path::PathBuf;

use anyhow::Result;
use delta_mix::{DEFAULT_NODES, Error, Filter, Settings};
use serde_json::json;

use self::picture::Pictures;
use self::rows::{Layout, Step};
use self::writer::Writer;
use super::input::{Input, InputFlags, Reading};
use super::model::{self, ModelFlags};
use super::run::{Follower, Job, Row, Run};
use super::state::Identity;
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
    /// Go on from this file if it exists, and save to it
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
        let shape = json!({"json": self.json, "details": self.details});
        let job = Job {
            flags: &self.input,
            reading: Reading::default(),
            state: self.state.as_deref(),
            identity: Identity::new("track", self.input.columns.by.is_some(), settings, shape)?,
            has_plot: plot.is_some(),
        };
        let Some(mut run) = Run::start(job)? else {
            return Ok(());
        };
        let layout = Layout {
            is_json: self.json,
            has_details: self.details,
            // Appending a resumed run to a file then gives the very bytes of one long run.
            has_header: run.streams.all().is_empty() || !output::is_appending(),
            has_streams: run.input.has_streams(),
        };
        let pictures = plot.as_ref().map(|_| Pictures::default());
        let mut tracker = Tracker {
            fresh,
            has_details: self.details,
            writer: Writer::start(run.output()?, layout, pictures),
        };
        run.follow(&mut tracker)?;
        if let Some((file, pictures)) = plot.zip(tracker.writer.finish()?) {
            pictures.save(&file, &run.input, run.streams.all())?;
        }
        run.finish()
    }
}

struct Tracker {
    fresh: Filter,
    has_details: bool,
    writer: Writer,
}

impl Follower for Tracker {
    type Model = Filter;

    fn start(&self) -> Filter {
        self.fresh.clone()
    }

    #[inline]
    fn step(&mut self, input: &Input, row: Row, filter: &mut Filter) -> Result<()> {
        let (time, value, batch) = (input.time()?, row.values[0], &mut self.writer.batch);
        filter.step(value).map_err(|error| locate(input, error))?;
        if self.has_details {
            (batch.add_details(filter)).map_err(|error| locate(input, error))?;
        }
        batch.add(Step::new(&row, filter), time, row.name);
        if batch.is_full() {
            self.flush(false)?;
        }
        Ok(())
    }

    fn flush(&mut self, waits: bool) -> Result<()> {
        Ok(self.writer.flush(waits)?)
    }
}

fn locate(input: &Input, error: Error) -> anyhow::Error {
    match error {
        Error::Value { expected, .. } => input.value_error(0, expected),
        // The filter may have moved, so this is no row to pass over.
        other => anyhow::anyhow!("{}", input.table.row_error(other)),
    }
}
