//! A Gibbs sampler for mixtures, under any normalised prior and any of its finite approximations.
//!
//! This is the sampler itself, for your own [`ClusterModel`] or a fixed base measure. To cluster a table,
//! use [`GibbsMixture`](crate::mixture::GibbsMixture).
//!
//! ```
//! use crm_infer::crm_bounds::Prior;
//! use crm_infer::crm_core::GammaProcess;
//! use crm_infer::gibbs::{Chain, FinitePrior, Gaussians, NormalInverseWishart};
//! use crm_infer::nalgebra::{DMatrix, DVector};
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! let data = DMatrix::from_column_slice(6, 1, &[-9.8, -10.1, -10.4, 9.5, 10.0, 10.2]);
//! let base = NormalInverseWishart::new(DVector::zeros(1), 0.001, 4.0, DMatrix::identity(1, 1))?;
//! let prior = Prior::normalized(GammaProcess::new(1.0, 1.0, 0.2)?)?;
//! let choice = prior.recommend(6, 1e-3)?;
//! let finite = FinitePrior::new(&prior, choice.method, choice.level)?;
//!
//! let mut rng = StdRng::seed_from_u64(1);
//! let mut chain = Chain::new(&finite, Gaussians::new(&data, &base)?, &[0; 6], &mut rng)?;
//! let mut twos = 0;
//! for _ in 0..1000 {
//!     chain.sweep()?;
//!     twos += usize::from(chain.cluster_count() == 2);
//! }
//! assert!(twos > 700);
//! # Ok::<(), crm_infer::Error>(())
//! ```
//!
//! The atoms that hold rows have their weights and parameters drawn. All others are integrated out, by
//! the auxiliary variable of [James, Lijoi and Prünster (2009)](https://doi.org/10.1111/j.1467-9469.2008.00609.x),
//! so the cost does not depend on the level. Rows move as in algorithm 2 of
//! [Neal (2000)](https://doi.org/10.1080/10618600.2000.10474879), and clusters split and merge as in
//! [Jain and Neal (2004)](https://doi.org/10.1198/1061860043001).

mod chain;
mod gaussians;
pub(crate) mod partitions;
mod prior;
mod split_merge;
mod weights;

use rand::Rng;

pub use chain::Chain;
pub use gaussians::{Gaussian, GaussianSummary, Gaussians, NormalInverseWishart};
pub use prior::FinitePrior;

/// Observations, with a likelihood for each cluster and a conjugate prior on its parameters.
pub trait ClusterModel {
    /// The sufficient statistics of some rows.
    type Summary;
    /// Those of one cluster.
    type Parameters;

    /// The number of rows.
    fn rows(&self) -> usize;

    /// The summary of no rows.
    fn empty(&self) -> Self::Summary;

    /// Adds `row` to `summary`.
    fn add(&self, summary: &mut Self::Summary, row: usize);

    /// Adds each row to the summary that its label names. Override it where that can be done faster.
    fn add_all(&self, summaries: &mut [Self::Summary], labels: &[u32]) {
        for (row, &label) in labels.iter().enumerate() {
            self.add(&mut summaries[label as usize], row);
        }
    }

    /// The log marginal likelihood of the rows in `summary`, as one cluster.
    fn ln_evidence(&self, summary: &Self::Summary) -> f64;

    /// Draws from the posterior given the rows in `summary`.
    fn draw<R: Rng + ?Sized>(&self, summary: &Self::Summary, rng: &mut R) -> Self::Parameters;

    /// Fills `out` with the log likelihoods of the rows from `first` on.
    fn ln_likelihoods(&self, parameters: &Self::Parameters, first: usize, out: &mut [f64]);

    /// The rows that have missing values. By default there are none.
    fn incomplete_rows(&self) -> Vec<usize> {
        Vec::new()
    }

    /// Draws the missing values of such a row afresh.
    fn impute<R: Rng + ?Sized>(
        &mut self,
        _row: usize,
        _parameters: &Self::Parameters,
        _rng: &mut R,
    ) {
    }
}

/// Whether a Metropolis-Hastings proposal with this log ratio is accepted. NaN is not.
fn accepts<R: Rng + ?Sized>(ln_ratio: f64, rng: &mut R) -> bool {
    ln_ratio >= 0.0 || rand::RngExt::sample::<f64, _>(rng, rand_distr::Exp1) > -ln_ratio
}
