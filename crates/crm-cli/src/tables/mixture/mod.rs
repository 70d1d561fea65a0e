//! `crm mixture`.

mod input;
mod picture;
mod report;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crm_infer::crm_bounds::Method;
use crm_infer::crm_core::MAX_COUNT;
use crm_infer::mixture::{GaussianMixture, Prediction};

use crate::count;
use crate::failure::Usage;
use crate::output::{self, CsvWriter, OutputFile};
use crate::plot::PlotFlag;
use crate::priors::{PriorFlags, ProcessName, SeedFlag, method_parser};
use crate::progress::Progress;
use crate::table::{Contents, Request, Source, TableFlags};
pub use input::Numbers;
use report::Report;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm mixture penguins.csv --labels labels.csv --plot clusters.svg
  crm mixture train.csv --test test.csv --process pitman-yor --discount 0.2 --json

The prior is dirichlet or pitman-yor. Text columns are left out. A row with a missing value is left
out of the fit, and labelled by the values that it has.")]
#[command(mut_arg("seed", |seed| seed.help("Vary the search's first guesses [default: 0]")))]
pub struct Mixture {
    /// A delimited table, or - for standard input
    file: PathBuf,
    /// The columns to cluster, by name or number [default: all the numeric ones]
    #[arg(long, value_name = "A,B,…", value_delimiter = ',')]
    columns: Vec<String>,
    /// Also report the mean log predictive density of this table's rows
    #[arg(long, value_name = "FILE")]
    test: Option<PathBuf>,
    /// Write index,label for each row, both from 0
    #[arg(long, value_name = "OUT.csv")]
    labels: Option<PathBuf>,
    /// The approximation: stick-breaking or non-nested
    #[arg(long, default_value = "stick-breaking", value_parser = method_parser(), hide_possible_values = true)]
    rep: Method,
    /// The truncation error to plan for [default: 1e-3]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// A fixed number of components, in place of a tolerance
    #[arg(short = 'k', long, value_name = "K", value_parser = count::within(1..=MAX_COUNT), allow_hyphen_values = true, conflicts_with = "tolerance")]
    level: Option<u64>,
    /// Stop after this many sweeps and moves [default: 10000]
    #[arg(long, value_name = "N", value_parser = count::within(1..=u64::MAX), allow_hyphen_values = true)]
    max_iterations: Option<u64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    plot: PlotFlag,
    #[command(flatten)]
    seed: SeedFlag,
    #[command(flatten)]
    prior: PriorFlags,
    #[command(flatten)]
    table: TableFlags,
}

impl Mixture {
    pub fn run(self) -> Result<()> {
        let model = self.model()?;
        let mut paths: Vec<&Path> = [Some(&*self.file), self.test.as_deref()]
            .into_iter()
            .flatten()
            .collect();
        if paths == [Path::new("-"); 2] {
            bail!(Usage(
                "--test is -, but standard input is the table to fit".into()
            ));
        }
        let labels = self
            .labels
            .as_deref()
            .map(|path| OutputFile::new("--labels", path, &paths))
            .transpose()?;
        paths.extend(self.labels.as_deref());
        let plot = self.plot.file(&paths)?;

        let open = |path: &Path| -> Result<_> {
            Ok(Source::open(path)?.table(&self.table, Request::new(Contents::Numbers))?)
        };
        let numbers = Numbers::read(open(&self.file)?, &self.columns)?;
        let test = self
            .test
            .as_deref()
            .map(|path| numbers.read_alike(open(path)?))
            .transpose()?;

        let progress = Progress::new("fitting", None);
        let fit = model
            .fit(&numbers.values)
            .with_context(|| numbers.advice())?;
        let test = test.map(|values| fit.predict(&values)).transpose()?;
        let report = Report::new(&numbers, &fit, self.rep, test.as_deref())?;
        let predictions = if labels.is_some() || plot.is_some() {
            fit.predict(&numbers.values)?
        } else {
            Vec::new()
        };
        drop(progress);

        if let Some(file) = labels {
            write_labels(&file, &predictions)?;
        }
        if let Some(file) = plot {
            picture::chart(&numbers, &fit, &predictions).save(&file)?;
        }
        if self.json {
            report.notes().iter().for_each(output::note);
            return Ok(output::print_json(&report)?);
        }
        Ok(output::print(report)?)
    }

    fn model(&self) -> Result<GaussianMixture> {
        let usual = if self.prior.discount.is_some() {
            ProcessName::PitmanYor
        } else {
            ProcessName::Dirichlet
        };
        let Some(process) = self.prior.prior(usual)?.sticks() else {
            bail!(Usage(
                "--process must be dirichlet or pitman-yor for a mixture".into()
            ));
        };
        let has_form = self.rep == Method::NonNested && process.discount() == 0.0;
        if !(has_form || self.rep == Method::StickBreaking) {
            let rep = self.rep.name();
            bail!(Usage(format!(
                "--rep is {rep}, but a mixture takes stick-breaking, or non-nested if there is no discount"
            )));
        }
        let mut model = GaussianMixture::new(process).with_method(self.rep)?;
        if let Some(tolerance) = self.tolerance {
            model = model.with_tolerance(tolerance)?;
        }
        if let Some(level) = self.level {
            model = model.with_level(level)?;
        }
        if let Some(most) = self.max_iterations {
            model = model.with_max_iterations(most)?;
        }
        Ok(model.with_seed(self.seed.seed.unwrap_or(0)))
    }
}

fn write_labels(file: &OutputFile, predictions: &[Option<Prediction>]) -> Result<()> {
    file.write(|out| {
        let mut csv = CsvWriter::new(out);
        csv.header(&["index", "label"])?;
        for (index, prediction) in predictions.iter().enumerate() {
            csv.integer(index);
            match prediction {
                Some(prediction) => csv.integer(prediction.label),
                None => csv.text(""),
            };
            csv.end_row()?;
        }
        csv.flush()
    })
}
