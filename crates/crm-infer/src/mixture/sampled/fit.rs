//! What the chains say.

use std::f64::consts::TAU;
use std::ops::Range;

use crm_bounds::Method;
use crm_core::PitmanYor;
use crm_traits::Interval;
use nalgebra::{DMatrix, DVector};

use super::run::{Draw, Run, Setup};
use crate::Error;
use crate::diagnostics::Mixing;
use crate::gibbs::partitions;
use crate::mixture::block::BlockFit;
use crate::mixture::model::{Component, Moments};
use crate::mixture::table::Table;
use crate::mixture::{MixtureFit, Stop};

/// The most rows whose co-clustering can be asked for at once.
pub const MAX_CO_CLUSTERED: usize = 10_000;
/// The predictive density is a mean over this many draws, or fewer if they would hold over so many numbers.
const AVERAGED: [f64; 2] = [4.0, 50.0];
const AVERAGED_NUMBERS: f64 = 4e5;
/// Above this R̂ the chains have not converged.
const MAX_R_HAT: f64 = 1.05;

/// A cluster's weight, and its mean and variance in each column of numbers.
type Marginals = (f64, DVector<f64>, DVector<f64>);

/// The posterior of a [`GibbsMixture`](super::GibbsMixture).
#[derive(Clone, Debug)]
pub struct GibbsFit {
    mixture: MixtureFit,
    method: Method,
    sweeps: u64,
    cluster_count: Vec<f64>,
    mixing: [Mixing; 2],
    /// The components of the mixture that each draw gave.
    spans: Vec<Range<usize>>,
    /// For each draw and cluster.
    marginals: Vec<Vec<Marginals>>,
}

impl GibbsFit {
    pub(super) fn new(
        table: &Table,
        mut fits: Vec<BlockFit>,
        setup: &Setup,
        (runs, mixing): (&[Run], [Mixing; 2]),
        (process, method, level, error): (Option<PitmanYor>, Method, u64, f64),
    ) -> Self {
        let draws: Vec<&Draw> = runs.iter().flat_map(|run| &run.draws).collect();
        let central =
            draws[partitions::central(&Vec::from_iter(draws.iter().map(|draw| &draw.labels[..])))];
        let mut shares = vec![0.0; central.clusters.len()];
        for (&label, &source) in central.labels.iter().zip(&setup.sources) {
            let at = setup.block.used[source];
            shares[label as usize] += table.copies(at) / table.draws(at).round();
        }
        let component = |moments: &Moments| Component::new(moments.clone(), &setup.base);
        let components: Vec<_> = central
            .clusters
            .iter()
            .map(|cluster| component(&cluster.moments))
            .collect();
        let (main, total) = (&mut fits[0], shares.iter().sum::<f64>());
        let mut new = main
            .block
            .laws
            .pop()
            .expect("the last law is that of a new component");
        main.shares = shares.iter().map(|share| share / total).collect();
        main.block.laws = (components.iter().zip(&main.shares))
            .map(|(c, &share)| setup.block.law(&setup.base, c, share))
            .collect();
        main.covariances = components
            .iter()
            .map(|c| setup.block.covariance(&setup.base, c))
            .collect();
        (main.clusters, main.bounds) = ((0..components.len()).collect(), Vec::new());
        main.stop = if mixing.iter().any(|mixing| mixing.r_hat > MAX_R_HAT) {
            Stop::IterationLimit
        } else {
            Stop::Converged
        };
        let mut mixture = MixtureFit::new(table, fits, process, (level, error));

        // Each cluster of a draw counts for the central one that has most of its rows.
        let numbers = components.len() * (1 + new.scale.len() + new.ln_shares.len());
        let stride = (draws.len() as f64
            / (AVERAGED_NUMBERS / numbers as f64).clamp(AVERAGED[0], AVERAGED[1]))
        .ceil();
        let averaged: Vec<_> = [central]
            .into_iter()
            .chain(draws.iter().step_by(stride as usize).copied())
            .collect();
        let (mut laws, mut labels, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        for draw in &averaged {
            for (cluster, overlaps) in draw
                .clusters
                .iter()
                .zip(partitions::overlaps(&draw.labels, &central.labels))
            {
                labels.push(
                    mixture.labels[(0..overlaps.len())
                        .max_by_key(|&k| overlaps[k])
                        .unwrap_or(0)],
                );
                laws.push(setup.block.law(
                    &setup.base,
                    &component(&cluster.moments),
                    cluster.weight / averaged.len() as f64,
                ));
            }
            spans.push(laws.len() - draw.clusters.len()..laws.len());
        }
        new.weight = (1.0 - laws.iter().map(|law| law.weight).sum::<f64>()).max(0.0);
        laws.push(new);
        (mixture.blocks[0].laws, mixture.labels, mixture.draws) = (laws, labels, averaged.len());

        let (mut cluster_count, sweeps) = (Vec::new(), runs[0].counts.len());
        for &count in runs.iter().flat_map(|run| &run.counts) {
            cluster_count.resize(cluster_count.len().max(count as usize + 1), 0.0);
            cluster_count[count as usize] += 1.0;
        }
        cluster_count
            .iter_mut()
            .for_each(|count| *count /= (sweeps * runs.len()) as f64);
        let marginals = |draw: &&Draw| {
            draw.clusters
                .iter()
                .map(|c| (c.weight, c.means.clone(), c.variances.clone()))
                .collect()
        };
        Self {
            mixture,
            method,
            sweeps: sweeps as u64,
            cluster_count,
            mixing,
            spans,
            marginals: draws.iter().map(marginals).collect(),
        }
    }

    /// The point clustering, with the posterior's predictive density. It labels rows, and can be stored.
    ///
    /// Its clusters are those of the draw that is nearest to the others in variation of information. It has
    /// [converged](Stop) if no R̂ is above 1.05.
    pub fn mixture(&self) -> &MixtureFit {
        &self.mixture
    }

    /// The approximation that was used.
    pub fn method(&self) -> Method {
        self.method
    }

    /// The sweeps that each chain kept.
    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// The posterior probability that 0, 1, 2 and more clusters hold rows.
    pub fn cluster_count(&self) -> &[f64] {
        &self.cluster_count
    }

    /// How well the chains have mixed in the number of clusters.
    pub fn count_mixing(&self) -> Mixing {
        self.mixing[0]
    }

    /// And in the log likelihood of the partition.
    pub fn likelihood_mixing(&self) -> Mixing {
        self.mixing[1]
    }

    /// For each two rows of `data`, fitted or new, the probability that they are in one cluster.
    ///
    /// # Errors
    /// As for [`MixtureFit::predict`], or for over [`MAX_CO_CLUSTERED`] rows.
    pub fn co_clustering(&self, data: &DMatrix<f64>) -> Result<DMatrix<f64>, Error> {
        Interval::at_least(0.0)
            .at_most(MAX_CO_CLUSTERED as f64)
            .check("rows", data.nrows() as f64)?;
        let MixtureFit {
            blocks,
            columns,
            labels,
            ..
        } = &self.mixture;
        self.mixture.check(data)?;
        let mut shares = DMatrix::zeros(labels.len(), data.nrows());
        blocks[0].for_each_row(columns, (data, data.nrows(), &|row| row), |row, _, own| {
            shares
                .column_mut(row)
                .iter_mut()
                .zip(own)
                .for_each(|(share, own)| *share = own);
            for span in &self.spans {
                let mut draw = shares.view_range_mut(span.clone(), row);
                draw /= draw.sum();
            }
        });
        let mut together = shares.transpose() * &shares / self.spans.len() as f64;
        together.fill_diagonal(1.0);
        Ok(together)
    }

    /// At each of `values`: the posterior's 5%, 50% and 95% points for the density of `column`, without the
    /// small share of clusters that hold no row. It is `None` unless that is a column of numbers in which the
    /// clusters were sought.
    pub fn density_band(&self, column: usize, values: &[f64]) -> Option<Vec<[f64; 3]>> {
        let j = self.mixture.blocks[0]
            .layout
            .numbers
            .iter()
            .position(|&other| other == column)?;
        let column = &self.mixture.columns[column];
        let band = |&value: &f64| {
            let term = |(weight, means, variances): &Marginals| {
                let square = (column.standardize(value) - means[j]).powi(2) / variances[j];
                weight * (-0.5 * square).exp() / (TAU * variances[j]).sqrt()
            };
            let mut densities: Vec<f64> = self
                .marginals
                .iter()
                .map(|draw| draw.iter().map(term).sum())
                .collect();
            densities.sort_by(f64::total_cmp);
            [0.05, 0.5, 0.95]
                .map(|share| densities[(share * densities.len() as f64) as usize] / column.spread)
        };
        Some(values.iter().map(band).collect())
    }
}
