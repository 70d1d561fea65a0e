//! `crm changes`.

mod offline;
mod online;
mod report;
mod watch;

use std::path::PathBuf;

use anyhow::Result;
use delta_mix::changes::Detector;

use super::input::InputFlags;
use super::model::FamilyFlag;
use crate::plot::PlotFlag;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm changes nile.csv --plot nile.svg
  crm changes server.csv --column load,errors --json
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
    /// Print each change as a line of JSON as soon as it is sure
    #[arg(long)]
    online: bool,
    /// With --online: go on from this file if it exists, and save to it at the end
    #[arg(long, value_name = "FILE", requires = "online")]
    state: Option<PathBuf>,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    input: InputFlags,
}

impl Changes {
    pub fn run(self) -> Result<()> {
        let plot = self
            .plot
            .file(&self.input.paths_with(self.state.as_deref()))?;
        if self.online {
            return online::run(&self, plot);
        }
        let detector = Detector::new().with_family(self.family.family);
        let detector = detector.with_sensitivity(self.sensitivity)?;
        offline::run(self.input.open()?, detector, self.json, plot)
    }
}
