//! `crm changes`.

mod columns;
mod gate;
mod offline;
mod online;
mod report;
mod text;
mod watch;

use std::path::PathBuf;

use anyhow::Result;
use delta_mix::changes::Detector;

use self::gate::Gate;
use super::input::{InputFlags, Reading};
use super::model::FamilyFlag;
use super::seasons::{self, SeasonFlag};
use crate::plot::PlotFlag;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm changes nile.csv --plot nile.svg
  crm changes server.csv --column load,errors --json
  crm changes benchmarks.csv --each --direction up --min-change 5% --last 20 --fail
  tail -f latency.log | crm changes - --online")]
pub struct Changes {
    /// Above 1 finds more changes, and more false ones; below 1, fewer
    #[arg(
        long,
        value_name = "S",
        default_value_t = 1.0,
        allow_hyphen_values = true
    )]
    sensitivity: f64,
    #[command(flatten)]
    family: FamilyFlag,
    #[command(flatten)]
    season: SeasonFlag,
    /// Print each change as a line of JSON as soon as it is sure
    #[arg(long)]
    online: bool,
    /// With --online: go on from this file if it exists, and save to it
    #[arg(long, value_name = "FILE", requires = "online")]
    state: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// Print the changes as CSV
    #[arg(long, conflicts_with_all = ["json", "online"])]
    csv: bool,
    /// Take each numeric column as a stream of its own
    #[arg(long)]
    each: bool,
    /// A column to show beside each change's time [default: one named commit, sha, version or the like]
    #[arg(long, value_name = "NAME")]
    label: Option<String>,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    gate: Gate,
}

impl Changes {
    pub fn run(self) -> Result<()> {
        let plot = self
            .plot
            .file(&self.input.paths_with(self.state.as_deref()))?;
        if self.online {
            return online::run(&self, plot);
        }
        offline::run(&self, plot)
    }

    fn detector(&self) -> Result<Detector> {
        let detector = Detector::new().with_family(self.family.family.unwrap_or_default());
        let detector = detector.with_sensitivity(self.sensitivity)?;
        match self.season.periods()? {
            Some(periods) => detector.with_seasons(&periods).map_err(seasons::explain),
            None => Ok(detector),
        }
    }

    fn reading(&self) -> Reading<'_> {
        Reading {
            is_each: self.each,
            label: self.label.as_deref(),
            ..Reading::default()
        }
    }
}
