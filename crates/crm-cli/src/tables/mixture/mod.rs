//! `crm mixture`.

mod input;
mod method;
mod picture;
mod posterior;
mod report;
mod saved;
mod unfit;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use crm_infer::mixture::{MAX_CO_CLUSTERED, Prediction};
use crm_infer::nalgebra::DMatrix;

use crate::failure::Usage;
use crate::output::{self, CsvWriter, OutputFile};
use crate::plot::PlotFlag;
use crate::priors::{PriorFlags, SeedFlag};
use crate::progress::Progress;
use crate::table::{Contents, Request, Source, TableFlags};
pub use input::Numbers;
use input::Schema;
use method::MethodFlags;
use report::Report;
use saved::Saved;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm mixture penguins.csv --labels labels.csv --plot clusters.svg
  crm mixture train.csv --test test.csv --process pitman-yor --discount 0.2 --json
  crm mixture galaxies.csv --process gamma --discount 0.3 --plot density.svg
  crm mixture train.csv --save fit.json
  crm mixture new.csv --model fit.json --probabilities probabilities.csv

Any process is normalised. The concentration of dirichlet or pitman-yor is learned unless it is
given. Text, dates and ids are left out unless --columns names them. A row with missing values
counts with the others.")]
#[command(mut_arg("seed", |seed| seed.help("Vary the random choices of the fit [default: 0]")))]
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
    /// With gibbs: write, for each two rows, the probability that they share a cluster
    #[arg(long, value_name = "OUT.csv")]
    co_clustering: Option<PathBuf>,
    /// Store the fit, for --model
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Apply a stored fit to the table, and fit nothing
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["save", "columns", "rep", "tolerance", "level", "max_iterations", "seed", "process", "concentration", "discount", "method", "chains", "sweeps", "co_clustering"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    method: MethodFlags,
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
        let seed = self.seed.seed.unwrap_or(0);
        let settings = self
            .method
            .settings(&self.prior, seed, self.co_clustering.is_some())?;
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
        let co_clustering =
            output_file("--co-clustering", self.co_clustering.as_deref(), &mut paths)?;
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
        let mut sampled = None;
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
                if co_clustering.is_some() && values.nrows() > MAX_CO_CLUSTERED {
                    bail!(Usage(format!(
                        "--co-clustering takes up to {MAX_CO_CLUSTERED} rows, but there are {}",
                        values.nrows()
                    )));
                }
                let (fit, method);
                (fit, method, sampled) = settings.fit(&values, &schema.texts()).context(advice)?;
                (
                    Saved {
                        schema,
                        rep: method.name().into(),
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
        let report = Report::new(&saved, (&values, &left_out), applied, test.as_deref())?
            .with_posterior(sampled.as_ref());

        if let Some(file) = save {
            file.save(&saved)?;
        }
        if let Some(file) = labels {
            write_labels(&file, &predictions)?;
        }
        if let Some(file) = probabilities {
            write_probabilities(&file, &fit.probabilities(&values)?)?;
        }
        if let Some((file, sampled)) = co_clustering.zip(sampled.as_ref()) {
            write_probabilities(&file, &sampled.co_clustering(&values)?)?;
        }
        if let Some(file) = plot {
            picture::chart(&saved, &values, &predictions, sampled.as_ref()).save(&file)?;
        }
        if self.json {
            report.notes().iter().for_each(output::note);
            return Ok(output::print_json(&report)?);
        }
        Ok(output::print(report)?)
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
