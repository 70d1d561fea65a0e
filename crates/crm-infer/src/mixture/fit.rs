//! A fitted mixture.

use crm_core::PitmanYor;
use nalgebra::{DMatrix, DVector};

use super::Stop;
use super::block::BlockFit;
use super::predictive::{Block, Prediction, ln_densities};
use super::table::{Column, Table, check_values};
use crate::Error;

/// A component of this few rows is left out of its cluster's mean and covariance, which one wild value
/// would otherwise decide.
const MAX_STRAYS: f64 = 2.5;

/// A group of rows with one mode, in the table's own columns and units.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cluster {
    /// Its share of the rows. The clusters' weights sum to 1.
    pub weight: f64,
    /// The posterior mean of its mean. A category counts as its number.
    pub mean: DVector<f64>,
    /// The posterior mean of its covariance.
    pub covariance: DMatrix<f64>,
}

/// The posterior of a [`GaussianMixture`](super::GaussianMixture), or the summary of a [`GibbsFit`](super::GibbsFit).
///
/// With the `serde` feature it can be stored, in a versioned form that later releases read too.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(
        into = "super::stored::StoredFit",
        try_from = "super::stored::StoredFit"
    )
)]
pub struct MixtureFit {
    pub(super) clusters: Vec<Cluster>,
    pub(super) columns: Vec<Column>,
    /// The first holds the clusters.
    pub(super) blocks: Vec<Block>,
    /// The cluster of each of its components.
    pub(super) labels: Vec<usize>,
    /// How many draws of a chain those components are from; 1 for a variational fit.
    pub(super) draws: usize,
    pub(super) process: Option<PitmanYor>,
    pub(super) level: u64,
    pub(super) truncation_error: f64,
    pub(super) stop: Stop,
    pub(super) evidence_bounds: Vec<f64>,
    pub(super) rows: u64,
    pub(super) copies: u64,
    pub(super) principal_axes: Option<usize>,
}

impl MixtureFit {
    pub(super) fn new(
        table: &Table,
        fits: Vec<BlockFit>,
        process: Option<PitmanYor>,
        (level, truncation_error): (u64, f64),
    ) -> Self {
        let (frame, main, others) = (&table.frame, &fits[0], &fits[1..]);
        let (size, count) = (frame.columns.len(), main.clusters.len());
        let members = |first: usize| {
            (0..count)
                .filter(|&k| main.clusters[k] == first)
                .collect::<Vec<_>>()
        };
        let weight = |members: &[usize]| members.iter().map(|&k| main.shares[k]).sum::<f64>();
        let mut groups: Vec<_> = (0..count)
            .filter(|&k| main.clusters[k] == k)
            .map(members)
            .collect();
        // Rounding keeps clusters of equal size in the same order, whatever the units.
        groups.sort_by_key(|members| {
            std::cmp::Reverse((1e3 * table.total as f64 * weight(members)).round() as u64)
        });

        let mut shared = (DVector::zeros(size), DMatrix::zeros(size, size));
        for other in others {
            other.summarize(
                &Vec::from_iter(0..other.clusters.len()),
                &frame.columns,
                &mut shared,
            );
        }
        let (mut clusters, mut labels) = (Vec::new(), vec![0; count]);
        for members in &groups {
            members.iter().for_each(|&k| labels[k] = clusters.len());
            let mut moments = shared.clone();
            let mut bulk = members.clone();
            bulk.retain(|&k| main.shares[k] * table.total as f64 > MAX_STRAYS);
            main.summarize(
                if bulk.is_empty() { members } else { &bulk },
                &frame.columns,
                &mut moments,
            );
            let (mean, covariance) = frame.to_table(moments.0, moments.1);
            clusters.push(Cluster {
                weight: weight(members),
                mean,
                covariance,
            });
        }
        let of_others: f64 = others.iter().map(BlockFit::bound).sum();
        let is_cut_short = fits.iter().any(|fit| fit.stop == Stop::IterationLimit);
        Self {
            clusters,
            columns: frame.columns.clone(),
            labels,
            draws: 1,
            process,
            level,
            truncation_error,
            stop: if is_cut_short {
                Stop::IterationLimit
            } else {
                Stop::Converged
            },
            evidence_bounds: main.bounds.iter().map(|bound| bound + of_others).collect(),
            rows: table.total as u64,
            copies: (table.total as f64 - table.all_draws()).round() as u64,
            principal_axes: main.principal_axes,
            blocks: fits.into_iter().map(|fit| fit.block).collect(),
        }
    }

    /// The clusters, largest first. A label is an index into them.
    pub fn clusters(&self) -> &[Cluster] {
        &self.clusters
    }

    /// How many Gaussians each cluster is made of. A skewed or heavy-tailed one takes several.
    pub fn components(&self) -> Vec<usize> {
        let mut counts = vec![0; self.clusters.len()];
        self.labels.iter().for_each(|&label| counts[label] += 1);
        counts
            .into_iter()
            .map(|count: usize| (count / self.draws).max(1))
            .collect()
    }

    /// The label and the predictive density of each row of `data`, fitted or new.
    ///
    /// Each block of columns has the density Σₖ E πₖ · t(x | ν − D + 1, m, Ψ (κ + 1) / (κ (ν − D + 1)))
    /// over its components and the empty ones, times the probabilities of the categories.
    /// [Redundant](Self::redundant_columns) columns are in no block. Missing values (NaN) are
    /// integrated out, and a row with nothing else gets `None`.
    ///
    /// # Errors
    /// If the number of columns is not that of the fitted table, or a value is beyond ±10¹⁵⁰.
    pub fn predict(&self, data: &DMatrix<f64>) -> Result<Vec<Option<Prediction>>, Error> {
        let mut predictions = Vec::with_capacity(data.nrows());
        self.for_each_row(data, |ln_density, shares| {
            let likeliest = shares
                .iter()
                .enumerate()
                .rev()
                .max_by(|a, b| a.1.total_cmp(b.1));
            predictions.push(likeliest.map(|(label, &probability)| Prediction {
                label,
                probability,
                ln_density,
            }));
        })?;
        let kept: Vec<_> = self
            .blocks
            .iter()
            .flat_map(|block| block.layout.all())
            .collect();
        let of_others = ln_densities(
            &self.blocks[1..],
            &self.columns,
            (data, data.nrows(), &|row| row),
        );
        for (row, (prediction, of_others)) in predictions.iter_mut().zip(of_others).enumerate() {
            prediction.take_if(|_| kept.iter().all(|&j| data[(row, j)].is_nan()));
            prediction
                .iter_mut()
                .for_each(|prediction| prediction.ln_density += of_others);
        }
        Ok(predictions)
    }

    /// For each row of `data` and each cluster, the probability that the row belongs there if it
    /// belongs to any. Each row sums to 1.
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn probabilities(&self, data: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        let (mut all, mut row) = (DMatrix::zeros(data.nrows(), self.clusters.len()), 0);
        self.for_each_row(data, |_, shares| {
            let total: f64 = shares.iter().sum();
            (all.row_mut(row).iter_mut().zip(shares))
                .for_each(|(cell, share)| *cell = share / total);
            row += 1;
        })?;
        Ok(all)
    }

    pub(super) fn check(&self, data: &DMatrix<f64>) -> Result<(), Error> {
        if data.ncols() != self.columns.len() {
            return Err(Error::OtherColumns {
                found: data.ncols(),
                fitted: self.columns.len(),
            });
        }
        check_values(data)
    }

    /// Visits each row's log density in the first block, and each cluster's share of it.
    fn for_each_row(
        &self,
        data: &DMatrix<f64>,
        mut visit: impl FnMut(f64, &[f64]),
    ) -> Result<(), Error> {
        self.check(data)?;
        let mut sums = vec![0.0; self.clusters.len()];
        self.blocks[0].for_each_row(
            &self.columns,
            (data, data.nrows(), &|row| row),
            |_, ln_density, shares| {
                sums.fill(0.0);
                (self.labels.iter().zip(shares)).for_each(|(&label, share)| sums[label] += share);
                visit(ln_density, &sums);
            },
        );
        Ok(())
    }

    /// The columns in which the clusters differ. The others affect no label.
    pub fn informative_columns(&self) -> Vec<usize> {
        let mut columns: Vec<_> = self.blocks[0]
            .layout
            .all()
            .filter(|_| self.clusters.len() > 1)
            .collect();
        columns.sort_unstable();
        columns
    }

    /// If `column` was fitted as one of categories: each of them, with its share of the rows of
    /// the cluster `label`.
    pub fn categories(&self, label: usize, column: usize) -> Option<Vec<(f64, f64)>> {
        let values = self
            .columns
            .get(column)
            .filter(|_| label < self.clusters.len())?
            .categories
            .as_ref()?;
        let place = |block: &Block| block.layout.categories.iter().position(|&j| j == column);
        let (nth, at) =
            (self.blocks.iter().enumerate()).find_map(|(nth, block)| Some((nth, place(block)?)))?;
        let Block { layout, laws } = &self.blocks[nth];
        let members = || {
            (0..laws.len() - 1)
                .filter(|&k| nth > 0 || self.labels[k] == label)
                .map(|k| &laws[k])
        };
        let weight = |slot: usize| {
            members()
                .map(|law| law.weight * law.ln_shares[slot].exp())
                .sum::<f64>()
        };
        let weights: Vec<_> = layout.spans(&self.columns)[at]
            .clone()
            .take(values.len())
            .map(weight)
            .collect();
        let total: f64 = weights.iter().sum();
        Some(
            values
                .iter()
                .zip(weights)
                .map(|(&value, weight)| (value, weight / total))
                .collect(),
        )
    }

    /// The prior of the weights, with the concentration that was given or learned, if it is a Dirichlet or
    /// Pitman-Yor process.
    pub fn process(&self) -> Option<PitmanYor> {
        self.process
    }

    /// The number K of components in the finite prior, empty ones included.
    pub fn level(&self) -> u64 {
        self.level
    }

    /// A bound on the total variation distance between the laws of this many rows under the finite
    /// prior and the infinite one. It is about the prior, not about this one posterior.
    pub fn truncation_error(&self) -> f64 {
        self.truncation_error
    }

    /// Why the search ended.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The evidence lower bound after each iteration. It never falls. A Gibbs fit has none.
    pub fn evidence_bounds(&self) -> &[f64] {
        &self.evidence_bounds
    }

    /// How many sweeps and moves were accepted on the whole table.
    pub fn iterations(&self) -> u64 {
        self.evidence_bounds.len() as u64
    }

    /// How many rows were fitted: all that have a value.
    pub fn rows(&self) -> u64 {
        self.rows
    }

    /// About how many of those rows are copies of others, and not equal to them by chance. A copy adds
    /// to its cluster's weight, but is no further evidence of that cluster's shape.
    pub fn copies(&self) -> u64 {
        self.copies
    }

    /// The columns that are constant, or linear in earlier ones. They affect no label or density.
    pub fn redundant_columns(&self) -> Vec<usize> {
        let mut is_kept = vec![false; self.columns.len()];
        (self.blocks.iter().flat_map(|block| block.layout.all())).for_each(|j| is_kept[j] = true);
        (0..is_kept.len()).filter(|&j| !is_kept[j]).collect()
    }

    /// With fewer than two rows a column, the number of principal axes along which the clusters
    /// were fitted. Across them all clusters have one spherical spread.
    pub fn principal_axes(&self) -> Option<usize> {
        self.principal_axes
    }
}
