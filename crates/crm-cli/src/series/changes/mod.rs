//! `crm changes`.

mod offline;
mod report;

use anyhow::Result;
use delta_mix::FamilyKind;
use delta_mix::changes::{Detector, Family};

use super::input::InputFlags;
use super::model::ModelFlags;
use crate::plot::PlotFlag;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm changes nile.csv --plot nile.svg
  crm changes server.csv --column load,errors --json")]
pub struct Changes {
    /// Above 1 finds more changes, and more false ones; below 1, fewer
    #[arg(
        long,
        value_name = "S",
        default_value_t = 1.0,
        allow_hyphen_values = true
    )]
    sensitivity: f64,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Changes {
    pub fn run(self) -> Result<()> {
        let family = match self.model.settings().family {
            FamilyKind::Gaussian => Family::Gaussian,
            FamilyKind::Mean => Family::Mean,
            FamilyKind::Variance => Family::Variance,
            FamilyKind::Bernoulli => Family::Bernoulli,
            FamilyKind::Poisson => Family::Poisson,
        };
        let detector = Detector::new()
            .with_family(family)
            .with_sensitivity(self.sensitivity)?;
        let plot = self.plot.file(&self.input.paths_with(None))?;
        offline::run(self.input.open()?, detector, self.json, plot)
    }
}
