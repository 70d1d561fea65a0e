//! `crm discover`.

mod input;
mod numbering;
mod picture;
mod report;
mod shape;

use std::path::PathBuf;

use anyhow::{Context, Result};
use crm_infer::crm_core::MAX_COUNT;
use crm_infer::discovery::{Discovery, Model};

use self::input::InputFlags;
use self::report::Report;
use crate::count;
use crate::output;
use crate::plot::PlotFlag;
use crate::progress::Progress;

/// The probability of an interval.
const PROBABILITY: f64 = 0.9;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm discover book.txt --ahead 1000 --plot growth.svg
  crm discover plots-by-species.csv --ahead 40
  crm simulate --process beta --mass 10 --discount 0.5 -n 200 | crm discover - --ahead 600

An observation (a document, a genome, a site, an individual) shows features (words, variants,
species). The output says what was taken as each.")]
pub struct Discover {
    /// Pairs of observation,feature[,count], a matrix, counts, frequencies or text; - for standard input
    file: PathBuf,
    /// How many more observations, or individuals, to forecast for [default: as many again]
    #[arg(long, value_name = "M", value_parser = count::within(0..=MAX_COUNT), allow_hyphen_values = true)]
    ahead: Option<u64>,
    /// The model [default: gamma for individuals or Poisson-like counts, else beta]
    #[arg(long)]
    process: Option<ProcessName>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    input: InputFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ProcessName {
    /// Fitted to which observations showed each feature
    Beta,
    /// Fitted to the counts
    Gamma,
}

impl Discover {
    pub fn run(self) -> Result<()> {
        let plot = self.plot.file(&[&self.file])?;
        let (file, tally, reading) = self.input.read(&self.file)?;
        let model = match self.process {
            Some(ProcessName::Beta) => Model::Beta,
            Some(ProcessName::Gamma) => Model::Gamma,
            None => tally.suitable_model(),
        };
        if self.process.is_none() && model == Model::Beta && tally.has_repeats() {
            output::note(
                "the counts come in bursts, unlike Poisson counts, so only presence is fitted; --process gamma fits the counts",
            );
        }

        let progress = Progress::new("fitting", None);
        let fit = Discovery::fit(&tally, model).with_context(|| format!("cannot fit {file}"))?;
        let ahead = self.ahead.unwrap_or(tally.observations());
        let report = Report::new(&tally, reading, (model, &fit), ahead)?;
        if let Some(file) = plot {
            picture::chart(&tally, &fit, ahead)?.save(&file)?;
        }
        drop(progress);
        Ok(if self.json {
            output::print_json(&report)
        } else {
            output::print(report)
        }?)
    }
}
