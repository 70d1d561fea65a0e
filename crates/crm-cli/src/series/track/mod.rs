//! `crm track`: one thread reads and filters, while another formats the rows.

mod model;
mod picture;
mod rows;
mod writer;

use std::path::PathBuf;

use anyhow::{Result, bail};
use delta_mix::{DEFAULT_NODES, Settings, Tracker};
use serde::Serialize;
use serde_json::json;

use self::model::Model;
use self::picture::Pictures;
use self::rows::{Layout, Step};
use self::writer::Writer;
use super::input::{Input, InputFlags, Reading};
use super::model::{ModelFlags, build};
use super::run::{Follower, Job, Row, Run};
use super::seasons::{self, SeasonFlag};
use super::state::Identity;
use crate::failure::Usage;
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
    season: SeasonFlag,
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
        let periods = self.season.periods()?;
        let fresh = match (self.model.is_given(), &periods) {
            (true, Some(periods)) if !periods.is_empty() => bail!(Usage(
                "--season does not apply to a plain filter, which the other flags ask for".into()
            )),
            (true, _) => Model::Plain(Box::new(build(&settings)?)),
            (false, periods) => {
                let with = |periods| Tracker::new().with_seasons(periods);
                let tracker = periods.as_deref().map(with).transpose();
                let tracker = Box::new(tracker.map_err(seasons::explain)?.unwrap_or_default());
                Model::Learned { tracker }
            }
        };
        let plot = self
            .plot
            .file(&self.input.paths_with(self.state.as_deref()))?;
        // A state file must not tell the default from the same number typed out.
        let filter = Settings {
            nodes: settings.nodes.filter(|&nodes| nodes != DEFAULT_NODES),
            ..settings
        };
        let season = self.season.typed();
        let settings = Shaping { filter, season };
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
        if let width @ 2.. = run.input.columns.values.len() {
            bail!(Usage(format!(
                "--column names {width} columns, but only `crm changes` takes several"
            )));
        }
        let is_learned = |model: &Model| matches!(model, Model::Learned { .. });
        if !is_learned(&fresh)
            && run
                .streams
                .all()
                .iter()
                .any(|(_, stream)| is_learned(&stream.model))
        {
            bail!(
                "the state file was made with no flag for a plain filter, but this run has one; to start afresh, remove it or name another"
            );
        }
        let layout = Layout {
            is_json: self.json,
            has_details: self.details,
            // Appending a resumed run to a file then gives the very bytes of one long run.
            has_header: run.streams.all().is_empty() || !output::is_appending(),
            has_streams: run.input.has_streams(),
        };
        let pictures = plot.as_ref().map(|_| Pictures::default());
        let mut printer = Printer {
            fresh,
            has_details: self.details,
            writer: Writer::start(run.output()?, layout, pictures),
        };
        run.follow(&mut printer)?;
        if let Some((file, pictures)) = plot.zip(printer.writer.finish()?) {
            pictures.save(&file, &run.input, run.streams.all())?;
        }
        run.finish()
    }
}

/// What a state file must agree on.
#[derive(Serialize)]
struct Shaping {
    #[serde(flatten)]
    filter: Settings,
    season: Option<Vec<String>>,
}

struct Printer {
    fresh: Model,
    has_details: bool,
    writer: Writer,
}

impl Follower for Printer {
    type Model = Model;

    fn start(&self) -> Model {
        self.fresh.clone()
    }

    #[inline]
    fn step(&mut self, input: &Input, row: Row, model: &mut Model) -> Result<()> {
        let (time, batch) = (input.time()?, &mut self.writer.batch);
        if matches!(self.fresh, Model::Learned { .. }) {
            model.upgrade();
        }
        model.step(input, row.seconds, row.values[0])?;
        if self.has_details {
            batch.add_details(model.details(input)?);
        }
        batch.add(Step::new(&row, model), time, row.name);
        if batch.is_full() {
            self.flush(false)?;
        }
        Ok(())
    }

    fn flush(&mut self, waits: bool) -> Result<()> {
        Ok(self.writer.flush(waits)?)
    }
}
