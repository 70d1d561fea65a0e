//! `crm mixture`.

mod input;
mod picture;
mod report;
mod saved;
mod unfit;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crm_infer::crm_bounds::Method;
use crm_infer::crm_core::MAX_COUNT;
use crm_infer::mixture::{GaussianMixture, Prediction};
use crm_infer::nalgebra::DMatrix;

use crate::count;
use crate::failure::Usage;
use crate::output::{self, CsvWriter, OutputFile};
use crate::plot::PlotFlag;
use crate::priors::{PriorFlags, ProcessName, SeedFlag, method_parser};
use crate::progress::Progress;
use crate::table::{Contents, Request, Source, TableFlags};
pub use input::Numbers;
use input::Schema;
use report::Report;
use saved::Saved;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm mixture penguins.csv --labels labels.csv --plot clusters.svg
  crm mixture train.csv --test test.csv --process pitman-yor --discount 0.2 --json
  crm mixture train.csv --save fit.json
  crm mixture new.csv --model fit.json --probabilities probabilities.csv

The prior is dirichlet or pitman-yor, and its concentration is learned unless it is given. Text,
dates and ids are left out unless --columns names them. A row with missing values counts with the others.")]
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
    /// Write each row's index, and its probability of each cluster
    #[arg(long, value_name = "OUT.csv")]
    probabilities: Option<PathBuf>,
    /// Store the fit, for --model
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Apply a stored fit to the table, and fit nothing
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["save", "columns", "rep", "tolerance", "level", "max_iterations", "seed", "process", "concentration", "discount"])]
    model: Option<PathBuf>,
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
        let settings = self.settings()?;
        let inputs = [
            Some(&*self.file),
            self.test.as_deref(),
            self.model.as_deref(),
        ];
        let mut paths: Vec<&Path> = inputs.into_iter().flatten().collect();
        if inputs[..2] == [Some(Path::new("-")); 2] {
            bail!(Usage(
                "--test is -, but standard input is the table to fit".into()
            ));
        }
        let (labels, probabilities) = (
            output_file("--labels", self.labels.as_deref(), &mut paths)?,
            output_file("--probabilities", self.probabilities.as_deref(), &mut paths)?,
        );
        let save = (self.save.as_deref())
            .map(|path| Saved::destination(path, &paths))
            .transpose()?;
        paths.extend(self.save.as_deref());
        let plot = self.plot.file(&paths)?;

        let open = |path: &Path| -> Result<_> {
            Ok(Source::open(path)?.table(&self.table, Request::new(Contents::Numbers))?)
        };
        let stored = self.model.as_deref().map(Saved::load).transpose()?;
        let table = open(&self.file)?;
        let read_test = |schema: &Schema| {
            self.test
                .as_deref()
                .map(|path| schema.read(open(path)?))
                .transpose()
        };
        let (saved, values, left_out, test) = match stored {
            Some(saved) => {
                let (values, test) = (saved.schema.read(table)?, read_test(&saved.schema)?);
                (saved, values, Vec::new(), test)
            }
            None => {
                let advice = format!(
                    "cannot fit these columns of {} (--columns picks others)",
                    table.name()
                );
                let Numbers {
                    schema,
                    values,
                    left_out,
                } = Numbers::read(table, &self.columns)?;
                let (test, _progress) = (read_test(&schema)?, Progress::new("fitting", None));
                let fit = settings
                    .fit_with_categories(&values, &schema.texts())
                    .context(advice)?;
                (
                    Saved {
                        schema,
                        rep: self.rep.name().into(),
                        fit,
                    },
                    values,
                    left_out,
                    test,
                )
            }
        };
        let fit = &saved.fit;
        let test = test.map(|values| fit.predict(&values)).transpose()?;
        let is_applied = self.model.is_some();
        let needs_labels = labels.is_some() || plot.is_some() || is_applied;
        let predictions = if needs_labels {
            fit.predict(&values)?
        } else {
            Vec::new()
        };
        let applied = is_applied.then_some(&predictions[..]);
        let report = Report::new(&saved, (&values, &left_out), applied, test.as_deref())?;

        if let Some(file) = save {
            file.save(&saved)?;
        }
        if let Some(file) = labels {
            write_labels(&file, &predictions)?;
        }
        if let Some(file) = probabilities {
            write_probabilities(&file, &fit.probabilities(&values)?)?;
        }
        if let Some(file) = plot {
            picture::chart(&saved, &values, &predictions).save(&file)?;
        }
        if self.json {
            report.notes().iter().for_each(output::note);
            return Ok(output::print_json(&report)?);
        }
        Ok(output::print(report)?)
    }

    fn settings(&self) -> Result<GaussianMixture> {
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
        if self.prior.concentration.is_none() {
            model = model.with_learned_concentration();
        }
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

/// The file that `flag` names, if it does. It must be none of `paths`, and joins them.
fn output_file<'a>(
    flag: &str,
    path: Option<&'a Path>,
    paths: &mut Vec<&'a Path>,
) -> Result<Option<OutputFile>> {
    let file = path
        .map(|path| OutputFile::new(flag, path, paths))
        .transpose()?;
    paths.extend(path);
    Ok(file)
}

fn write_probabilities(file: &OutputFile, probabilities: &DMatrix<f64>) -> Result<()> {
    file.write(|out| {
        let mut csv = CsvWriter::new(out);
        csv.text("index");
        (0..probabilities.ncols()).for_each(|label| _ = csv.integer(label));
        csv.end_row()?;
        for (index, row) in probabilities.row_iter().enumerate() {
            csv.integer(index);
            row.iter()
                .for_each(|&probability| _ = csv.float(probability));
            csv.end_row()?;
        }
        csv.flush()
    })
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
