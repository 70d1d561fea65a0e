//! What `crm mixture` prints.

use std::fmt::{self, Display};

use anyhow::{Result, bail};
use crm_infer::crm_bounds::Method;
use crm_infer::mixture::{MixtureFit, Prediction, Stop};
use serde::Serialize;

use super::input::{LeftOut, Numbers};
use crate::output::{TextTable, number, shortened};
use crate::tables::counted;

/// Columns, rows or names that a readable report shows before it says how many more there are.
const SHOWN: usize = 10;

#[derive(Serialize)]
pub struct Report<'a> {
    clusters: Vec<Cluster>,
    level: u64,
    truncation_error: f64,
    converged: bool,
    iterations: u64,
    test_ln_density: Option<f64>,
    rep: &'static str,
    evidence_bound: Option<f64>,
    columns: &'a [String],
    left_out_columns: &'a [LeftOut],
    redundant_columns: Vec<&'a str>,
    principal_axes: Option<usize>,
    fitted_rows: u64,
    copied_rows: u64,
    rows_with_missing_values: Vec<usize>,
    empty_test_rows: u64,
}

#[derive(Serialize)]
struct Cluster {
    weight: f64,
    mean: Vec<f64>,
    covariance: Vec<Vec<f64>>,
}

impl<'a> Report<'a> {
    pub fn new(
        numbers: &'a Numbers,
        fit: &MixtureFit,
        rep: Method,
        test: Option<&[Option<Prediction>]>,
    ) -> Result<Self> {
        let densities = || {
            test.into_iter()
                .flatten()
                .flatten()
                .map(|row| row.ln_density)
        };
        let scored = densities().count();
        if test.is_some() && scored == 0 {
            bail!("no row of the --test table has a value in the columns that were fitted");
        }
        let clusters = fit.clusters().iter().map(|cluster| Cluster {
            weight: cluster.weight,
            mean: cluster.mean.as_slice().into(),
            covariance: cluster
                .covariance
                .column_iter()
                .map(|row| row.as_slice().into())
                .collect(),
        });
        Ok(Self {
            clusters: clusters.collect(),
            level: fit.level(),
            truncation_error: fit.truncation_error(),
            converged: fit.stop() == Stop::Converged,
            iterations: fit.iterations(),
            test_ln_density: test.map(|_| densities().sum::<f64>() / scored as f64),
            rep: rep.name(),
            evidence_bound: fit.evidence_bounds().last().copied(),
            columns: &numbers.names,
            left_out_columns: &numbers.left_out,
            redundant_columns: fit
                .redundant_columns()
                .into_iter()
                .map(|at| &*numbers.names[at])
                .collect(),
            principal_axes: fit.principal_axes(),
            fitted_rows: fit.rows(),
            copied_rows: fit.copies(),
            rows_with_missing_values: numbers.incomplete_rows(),
            empty_test_rows: test.map_or(0, |rows| rows.len() - scored) as u64,
        })
    }

    /// All that was done with the table that the user might not expect.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = Vec::new();
        if !self.left_out_columns.is_empty() {
            let columns = self.left_out_columns.iter();
            let columns =
                columns.map(|out| format!("{} ({})", shortened(&out.column, 40), out.reason));
            notes.push(format!("Columns left out: {}.", some_of(columns)));
        }
        if !self.redundant_columns.is_empty() {
            let names = some_of(
                self.redundant_columns
                    .iter()
                    .map(|name| shortened(name, 40)),
            );
            notes.push(format!(
                "Constant, or linear in other columns, and so of no weight: {names}."
            ));
        }
        let incomplete = &self.rows_with_missing_values;
        if !incomplete.is_empty() {
            let (rows, indices) = (
                counted(incomplete.len() as u64, "row"),
                some_of(incomplete.iter().map(usize::to_string)),
            );
            notes.push(format!(
                "Left out of the fit for missing values: {rows}, at index {indices}."
            ));
        }
        if self.copied_rows > 0 {
            notes.push(format!(
                "The whole table is repeated, so {} were left out as copies.",
                counted(self.copied_rows, "row")
            ));
        }
        if let Some(axes) = self.principal_axes {
            notes.push(format!("The rows are few for so many columns, so the clusters were fitted on principal axes: {axes}."));
        }
        if self.empty_test_rows > 0 {
            notes.push(format!(
                "Left out of the test for having no values: {}.",
                counted(self.empty_test_rows, "row")
            ));
        }
        if self.truncation_error > 0.01 {
            let (level, error) = (self.level, number(self.truncation_error));
            notes.push(format!(
                "At level {level} the prior may differ from the infinite one by up to {error}."
            ));
        }
        if !self.converged {
            notes.push("The search stopped before it converged; raise --max-iterations.".into());
        }
        notes
    }

    /// A row for each cluster, with each column's mean and standard deviation.
    fn cluster_table(&self) -> TextTable {
        let names = self
            .columns
            .iter()
            .take(SHOWN)
            .map(|name| shortened(name, 24));
        let mut table =
            TextTable::new(["cluster".into(), "weight".into()].into_iter().chain(names));
        for (label, cluster) in self.clusters.iter().enumerate() {
            let cells = (0..self.columns.len().min(SHOWN)).map(|j| {
                format!(
                    "{} ± {}",
                    number(cluster.mean[j]),
                    number(cluster.covariance[j][j].sqrt())
                )
            });
            table.row(
                [label.to_string(), number(cluster.weight)]
                    .into_iter()
                    .chain(cells),
            );
        }
        table
    }
}

impl Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (clusters, rows) = (
            counted(self.clusters.len() as u64, "cluster"),
            counted(self.fitted_rows, "row"),
        );
        writeln!(
            f,
            "{clusters} in {rows}, with each column's mean ± standard deviation\n"
        )?;
        writeln!(f, "{}", self.cluster_table())?;
        if self.columns.len() > SHOWN {
            writeln!(
                f,
                "These are {SHOWN} of {} columns; --json gives them all.",
                self.columns.len()
            )?;
        }
        let ending = if self.converged {
            "Converged"
        } else {
            "Stopped"
        };
        writeln!(
            f,
            "{ending} after {}.",
            counted(self.iterations, "iteration")
        )?;
        writeln!(
            f,
            "Prior: {} at level {}, with truncation error {}.",
            self.rep,
            self.level,
            number(self.truncation_error)
        )?;
        if let Some(ln_density) = self.test_ln_density {
            writeln!(
                f,
                "Mean log density of the test rows: {}.",
                number(ln_density)
            )?;
        }
        self.notes()
            .iter()
            .try_for_each(|note| writeln!(f, "{note}"))
    }
}

fn some_of(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).collect::<Vec<_>>().join(", ");
    if more > 0 {
        format!("{shown} and {more} more")
    } else {
        shown
    }
}
