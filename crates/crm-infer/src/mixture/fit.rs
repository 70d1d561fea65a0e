//! A fitted mixture.

use nalgebra::{DMatrix, DVector};

use super::model::{Component, Moments, WeightPrior};
use super::predictive::{Prediction, Student, predict};
use super::search::Search;
use super::table::{Frame, Prepared, check_values};
use super::{Stop, Truncation};
use crate::Error;

/// A component that holds data, in the table's own columns and units.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cluster {
    /// Its share of the rows. The clusters' weights sum to 1.
    pub weight: f64,
    /// The posterior mean of its mean.
    pub mean: DVector<f64>,
    /// The posterior mean of its covariance.
    pub covariance: DMatrix<f64>,
}

/// The variational posterior of a [`GaussianMixture`](super::GaussianMixture).
#[derive(Clone, Debug)]
pub struct MixtureFit {
    clusters: Vec<Cluster>,
    students: Vec<Student>,
    frame: Frame,
    truncation: Truncation,
    stop: Stop,
    evidence_bounds: Vec<f64>,
    rows: u64,
    copies: u64,
    dimensions: usize,
}

impl MixtureFit {
    pub(super) fn new(
        table: &Prepared,
        search: Search,
        weights: WeightPrior,
        truncation: Truncation,
        stop: Stop,
    ) -> Self {
        let (frame, base) = (&table.frame, &search.base);
        let (rows, size) = (table.rows.len() as f64, table.rows.columns());
        let mut components = search.state.components;
        // Rounding keeps clusters of equal size in the same order, whatever the units.
        components.sort_by_key(|c| std::cmp::Reverse((1e3 * c.count()).round() as u64));
        let counts: Vec<f64> = components.iter().map(Component::count).collect();
        let clusters = (components.iter())
            .map(|c| {
                let spread = base.posterior_scale(&c.moments) / (c.freedom - size as f64 - 1.0);
                let (mean, covariance) = frame.to_table(&c.mean, spread);
                Cluster {
                    weight: c.count() / rows,
                    mean,
                    covariance,
                }
            })
            .collect();

        let (mut ln_weights, ln_new) = weights.ln_mean_weights(&counts);
        ln_weights.push(ln_new);
        components.push(Component::new(Moments::none(size), base));
        let students = (components.iter().zip(ln_weights))
            .map(|(c, ln_weight)| {
                let freedom = c.freedom - size as f64 + 1.0;
                let widening = (1.0 + c.mean_strength.recip()) / freedom;
                let (mean, scale) =
                    frame.to_kept(&c.mean, base.posterior_scale(&c.moments) * widening);
                Student {
                    ln_weight,
                    freedom,
                    mean,
                    scale,
                }
            })
            .collect();
        let ln_stretch = rows * frame.ln_stretch(frame.kept());
        Self {
            clusters,
            students,
            frame: frame.clone(),
            truncation,
            stop,
            evidence_bounds: search
                .bounds
                .iter()
                .map(|bound| bound - ln_stretch)
                .collect(),
            rows: rows as u64,
            copies: table.copies as u64,
            dimensions: size,
        }
    }

    /// The clusters, largest first. A label is an index into them.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// The label and the predictive density of each row of `data`, fitted or new.
    ///
    /// The density is Σₖ E πₖ · t(x | ν − D + 1, m, Ψ (κ + 1) / (κ (ν − D + 1))) over the clusters
    /// and the empty components, on the columns that are not [redundant](Self::redundant_columns).
    /// Missing values (NaN) are integrated out, and a row with nothing else gets `None`.
    ///
    /// # Errors
    /// If the number of columns is not that of the fitted table, or a value is beyond ±10¹⁵⁰.
    pub fn predict(&self, data: &DMatrix<f64>) -> Result<Vec<Option<Prediction>>, Error> {
        if data.ncols() != self.frame.columns() {
            return Err(Error::OtherColumns {
                found: data.ncols(),
                fitted: self.frame.columns(),
            });
        }
        check_values(data)?;
        Ok(predict(&self.students, &self.frame, data))
    }

    /// The number K of components in the finite prior, empty ones included.
    pub fn level(&self) -> u64 {
        self.truncation.level
    }

    /// A bound on the total variation distance between the laws of this many rows under the finite
    /// prior and the infinite one. It is about the prior, not about this one posterior.
    pub fn truncation_error(&self) -> f64 {
        self.truncation.error
    }

    /// Why the search ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The evidence lower bound after each iteration. It never falls.
    pub fn evidence_bounds(&self) -> &[f64] {
        &self.evidence_bounds
    }

    /// How many sweeps and moves were accepted on the whole table.
    pub fn iterations(&self) -> u64 {
        self.evidence_bounds.len() as u64
    }

    /// How many rows were fitted: all but those with a missing value and the [copies](Self::copies).
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// How many rows were left out because the whole table was repeated. That is taken to be so
    /// when nine in ten distinct rows recur, and the columns have too many values for it to be chance.
    pub fn copies(&self) -> u64 {
        self.copies
    }

    /// The columns that are constant, or linear in earlier ones. They affect no label or density.
    pub fn redundant_columns(&self) -> Vec<usize> {
        let redundant = |j: &usize| self.frame.kept().binary_search(j).is_err();
        (0..self.frame.columns()).filter(redundant).collect()
    }

    /// With fewer than two rows a column, the number of principal axes along which the clusters
    /// were fitted. Across them all clusters have one spherical spread.
    pub fn principal_axes(&self) -> Option<usize> {
        (self.dimensions < self.frame.kept().len()).then_some(self.dimensions)
    }
}
