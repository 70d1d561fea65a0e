//! `crm discover`.

mod input;
mod picture;

use std::fmt::{self, Display};
use std::path::PathBuf;

use anyhow::{Context, Result};
use crm_infer::crm_core::MAX_COUNT;
use crm_infer::discovery::{Discovery, FittedProcess, Model};
use serde::Serialize;

use super::counted;
use crate::count;
use crate::output::{self, number};
use crate::plot::PlotFlag;
use crate::progress::Progress;
use crate::table::TableFlags;

/// The probability of the forecast's interval.
const PROBABILITY: f64 = 0.9;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm discover words.csv --ahead 1000 --plot growth.svg
  crm simulate --process beta --mass 10 --discount 0.5 -n 200 | crm discover - --ahead 600

Each row says that an observation (a document, a genome, a site) showed a feature (a word, a
variant, a species). An observation that showed nothing is a row with an empty feature.")]
pub struct Discover {
    /// A table of observation,feature[,count], or - for standard input
    file: PathBuf,
    /// How many more observations to forecast for
    #[arg(long, value_name = "M", value_parser = count::within(0..=MAX_COUNT), allow_hyphen_values = true)]
    ahead: u64,
    /// The model [default: gamma if there are Poisson-like counts, else beta]
    #[arg(long)]
    process: Option<ProcessName>,
    /// How many observations there were, with any that the file does not list
    #[arg(short = 'n', long, value_name = "N", value_parser = count::within(1..=MAX_COUNT), allow_hyphen_values = true)]
    observations: Option<u64>,
    /// The columns to read, by name or number
    #[arg(
        long,
        value_name = "OBSERVATION,FEATURE[,COUNT]",
        value_delimiter = ','
    )]
    columns: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    table: TableFlags,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum ProcessName {
    /// Fitted to which observations showed each feature
    Beta,
    /// Fitted to the counts
    Gamma,
}

#[derive(Serialize)]
struct Report {
    observations: u64,
    features: u64,
    process: &'static str,
    parameters: Parameters,
    ahead: u64,
    forecast: Forecast,
    good_toulmin: Option<f64>,
    rare_features_only: bool,
    dispersion: f64,
}

#[derive(Serialize)]
struct Parameters {
    mass: f64,
    #[serde(flatten)]
    shape: Shape,
    discount: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Concentration(f64),
    Rate(f64),
}

#[derive(Serialize)]
struct Forecast {
    mean: f64,
    low: u128,
    high: u128,
}

impl Discover {
    pub fn run(self) -> Result<()> {
        let plot = self.plot.file(&[&self.file])?;
        let (file, tally) = input::read(&self.file, &self.table, &self.columns, self.observations)?;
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
        let forecast = fit.forecast(self.ahead, PROBABILITY)?;
        if let Some(file) = plot {
            picture::chart(&tally, &fit, self.ahead)?.save(&file)?;
        }
        drop(progress);

        let (process, mass, shape) = match fit.process() {
            FittedProcess::Beta(beta) => (
                "beta",
                beta.mass(),
                Shape::Concentration(beta.concentration()),
            ),
            FittedProcess::Gamma(gamma) => ("gamma", gamma.mass(), Shape::Rate(gamma.rate())),
        };
        let report = Report {
            observations: tally.observations(),
            features: tally.features(),
            process,
            parameters: Parameters {
                mass,
                shape,
                discount: fit.process().discount(),
            },
            ahead: self.ahead,
            forecast: Forecast {
                mean: forecast.mean,
                low: forecast.low as u128,
                high: forecast.high as u128,
            },
            good_toulmin: tally.good_toulmin(self.ahead),
            rare_features_only: fit.is_of_rare_features(),
            dispersion: tally.dispersion(),
        };
        Ok(if self.json {
            output::print_json(&report)
        } else {
            output::print(report)
        }?)
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parameters { mass, discount, .. } = self.parameters;
        let (shape_name, shape) = match self.parameters.shape {
            Shape::Concentration(value) => ("concentration", value),
            Shape::Rate(value) => ("rate", value),
        };
        let [mass, shape, discount] = [mass, shape, discount].map(number);
        let Forecast { mean, low, high } = self.forecast;
        let mut table = output::TextTable::new(["", "new features", "90% interval"]);
        table.row([
            &format!("{} process", self.process),
            &number(mean),
            &format!("{low} to {high}"),
        ]);
        if let Some(estimate) = self.good_toulmin {
            table.row(["Good-Toulmin", &number(estimate)]);
        }
        let (seen, features) = (
            counted(self.observations, "observation"),
            counted(self.features, "feature"),
        );
        writeln!(
            f,
            "{seen} showed {features}. The forecast for {} more:\n\n{table}",
            self.ahead
        )?;
        writeln!(
            f,
            "The fit has mass {mass}, {shape_name} {shape} and discount {discount}."
        )?;
        if self.rare_features_only {
            writeln!(
                f,
                "It is a fit to the rare features, since the common ones follow another law."
            )?;
        }
        if self.dispersion > 1.0 {
            let factor = number(self.dispersion.sqrt());
            writeln!(
                f,
                "The observations differ in size, so the interval is {factor} times as wide."
            )?;
        }
        Ok(())
    }
}
