//! What `crm mixture` prints.

use std::fmt::{self, Display};

use anyhow::{Result, bail};
use crm_infer::mixture::{GibbsFit, Prediction, Stop};
use crm_infer::nalgebra::DMatrix;
use serde::Serialize;

use super::input::LeftOut;
use super::posterior::Posterior;
use super::saved::Saved;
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
    rep: &'a str,
    concentration: Option<f64>,
    evidence_bound: Option<f64>,
    columns: Vec<&'a str>,
    informative_columns: Vec<&'a str>,
    left_out_columns: &'a [LeftOut],
    redundant_columns: Vec<&'a str>,
    principal_axes: Option<usize>,
    fitted_rows: u64,
    copied_rows: u64,
    rows_with_missing_values: Vec<usize>,
    empty_test_rows: u64,
    #[serde(flatten)]
    posterior: Option<Posterior>,
    /// With `--model`.
    #[serde(skip_serializing_if = "Option::is_none")]
    applied: Option<Applied>,
    #[serde(skip)]
    cells: Vec<Vec<String>>,
    #[serde(skip)]
    headings: Vec<&'a str>,
}

/// What a stored fit makes of a table.
#[derive(Serialize)]
struct Applied {
    rows: usize,
    /// By label.
    counts: Vec<u64>,
    ln_density: f64,
}

#[derive(Serialize)]
struct Cluster {
    weight: f64,
    mean: Vec<f64>,
    covariance: Vec<Vec<f64>>,
    components: usize,
    categories: Vec<Shares>,
}

/// A cluster's shares of the values of one column.
#[derive(Serialize)]
struct Shares {
    column: String,
    values: Vec<String>,
    shares: Vec<f64>,
}

impl<'a> Report<'a> {
    pub fn new(
        Saved { schema, rep, fit }: &'a Saved,
        (values, left_out): (&DMatrix<f64>, &'a [LeftOut]),
        applied: Option<&[Option<Prediction>]>,
        test: Option<&[Option<Prediction>]>,
    ) -> Result<Self> {
        let scored = test.map_or(0, |rows| rows.iter().flatten().count());
        if test.is_some() && scored == 0 {
            bail!("no row of the --test table has a value in the columns that were fitted");
        }
        let names = |columns: &[usize]| columns.iter().map(|&j| &*schema.fields[j].name).collect();
        let (all, informative): (Vec<_>, _) = (
            (0..schema.fields.len()).collect(),
            fit.informative_columns(),
        );
        let shares = |label: usize, j: usize| {
            let (field, pairs) = (&schema.fields[j], fit.categories(label, j)?);
            let text = |value: f64| field.categories.as_ref()?.get(value as usize).cloned();
            let named = pairs
                .into_iter()
                .map(|(value, share)| (text(value).unwrap_or_else(|| value.to_string()), share));
            let (values, shares) = named.unzip();
            Some(Shares {
                column: field.name.clone(),
                values,
                shares,
            })
        };
        let clusters = (0..).zip(fit.clusters()).zip(fit.components()).map(
            |((label, cluster), components)| Cluster {
                weight: cluster.weight,
                mean: cluster.mean.as_slice().into(),
                covariance: cluster
                    .covariance
                    .column_iter()
                    .map(|row| row.as_slice().into())
                    .collect(),
                components,
                categories: all.iter().filter_map(|&j| shares(label, j)).collect(),
            },
        );
        // The columns that tell the clusters apart come first.
        let mut shown = all.clone();
        shown.sort_by_key(|j| informative.binary_search(j).is_err());
        shown.truncate(SHOWN);
        let cell = |label: usize, j: usize| match shares(label, j) {
            Some(Shares { values, shares, .. }) => {
                let commonest = values.iter().zip(shares).max_by(|a, b| a.1.total_cmp(&b.1));
                commonest.map_or_else(String::new, |(value, share)| {
                    format!("{} ({:.0}%)", shortened(value, 20), 100.0 * share)
                })
            }
            None => {
                let cluster = &fit.clusters()[label];
                format!(
                    "{} ± {}",
                    number(cluster.mean[j]),
                    number(cluster.covariance[(j, j)].sqrt())
                )
            }
        };
        let labels = 0..fit.clusters().len();
        let count = |rows: &[Option<Prediction>]| {
            let mut counts = vec![0; labels.len()];
            rows.iter().flatten().for_each(|row| counts[row.label] += 1);
            Applied {
                rows: rows.len(),
                counts,
                ln_density: mean_ln_density(rows),
            }
        };
        let has_gap = |&row: &usize| values.row(row).iter().any(|value| value.is_nan());
        Ok(Self {
            clusters: clusters.collect(),
            posterior: None,
            applied: applied.map(count),
            cells: labels
                .map(|label| shown.iter().map(|&j| cell(label, j)).collect())
                .collect(),
            headings: names(&shown),
            level: fit.level(),
            truncation_error: fit.truncation_error(),
            converged: fit.stop() == Stop::Converged,
            iterations: fit.iterations(),
            test_ln_density: test.map(mean_ln_density),
            rep,
            concentration: fit.process().map(|process| process.concentration()),
            evidence_bound: fit.evidence_bounds().last().copied(),
            columns: names(&all),
            informative_columns: names(&informative),
            left_out_columns: left_out,
            redundant_columns: names(&fit.redundant_columns()),
            principal_axes: fit.principal_axes(),
            fitted_rows: fit.rows(),
            copied_rows: fit.copies(),
            rows_with_missing_values: (0..values.nrows()).filter(has_gap).collect(),
            empty_test_rows: test.map_or(0, |rows| rows.len() - scored) as u64,
        })
    }

    pub fn with_posterior(self, sampled: Option<&GibbsFit>) -> Self {
        Self {
            posterior: sampled.map(Posterior::new),
            iterations: sampled.map_or(self.iterations, GibbsFit::sweeps),
            ..self
        }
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
        let incomplete = self.rows_with_missing_values.len() as u64;
        if incomplete > 0 {
            notes.push(format!(
                "Missing values were integrated out, in {}.",
                counted(incomplete, "row")
            ));
        }
        if 100 * self.copied_rows > self.fitted_rows {
            notes.push(format!(
                "About {} are copies of others. They add to a cluster's weight, but not to the evidence for it.",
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
        if !self.converged && self.evidence_bound.is_none() {
            notes.push("The chains disagree, so their figures are rough; raise --sweeps.".into());
        } else if !self.converged {
            notes.push("The search stopped before it converged; raise --max-iterations.".into());
        }
        notes
    }

    fn cluster_table(&self) -> TextTable {
        let names = self.headings.iter().map(|name| shortened(name, 24));
        let mut table =
            TextTable::new(["cluster".into(), "weight".into()].into_iter().chain(names));
        for (label, (cluster, cells)) in self.clusters.iter().zip(&self.cells).enumerate() {
            table.row(
                [label.to_string(), number(cluster.weight)]
                    .iter()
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
        let lead = if self.applied.is_some() {
            "The stored fit has "
        } else {
            ""
        };
        writeln!(
            f,
            "{lead}{clusters} in {rows}, with each column's mean ± standard deviation or commonest value\n"
        )?;
        writeln!(f, "{}", self.cluster_table())?;
        if self.columns.len() > SHOWN {
            writeln!(
                f,
                "These are {SHOWN} of {} columns; --json gives them all.",
                self.columns.len()
            )?;
        }
        if !self.informative_columns.is_empty() {
            let names = self
                .informative_columns
                .iter()
                .map(|name| shortened(name, 40));
            writeln!(f, "The clusters differ in {}.", some_of(names))?;
        }
        if let Some(Applied {
            rows,
            counts,
            ln_density,
        }) = &self.applied
        {
            let (rows, counts) = (
                counted(*rows as u64, "row"),
                some_of(counts.iter().map(u64::to_string)),
            );
            writeln!(
                f,
                "Applied to {rows}, of which the clusters get {counts}. Mean log density: {}.",
                number(*ln_density)
            )?;
        }
        let ending = if self.converged {
            "Converged"
        } else {
            "Stopped"
        };
        if let Some(posterior) = &self.posterior {
            write!(f, "{posterior}")?;
        } else if self.applied.is_none() {
            writeln!(
                f,
                "{ending} after {}.",
                counted(self.iterations, "iteration")
            )?;
        }
        let concentration = self
            .concentration
            .map(|alpha| format!("concentration {}, ", number(alpha)));
        writeln!(
            f,
            "Prior: {}{} at level {}, with truncation error {}.",
            concentration.unwrap_or_default(),
            shortened(self.rep, 20),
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

fn mean_ln_density(rows: &[Option<Prediction>]) -> f64 {
    let scored = || rows.iter().flatten();
    scored().map(|row| row.ln_density).sum::<f64>() / scored().count() as f64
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
