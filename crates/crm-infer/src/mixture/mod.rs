//! Mixtures of Gaussians: by variational Bayes under a Dirichlet or Pitman-Yor process, and by
//! [Gibbs sampling](GibbsMixture) under any normalised prior.
//!
//! ```
//! use crm_infer::mixture::{GaussianMixture, Stop};
//! use crm_infer::nalgebra::DMatrix;
//! use rand::{RngExt, SeedableRng, rngs::StdRng};
//! use rand_distr::StandardNormal;
//!
//! let mut rng = StdRng::seed_from_u64(1);
//! let data = DMatrix::from_fn(600, 2, |row, _| {
//!     8.0 * (row % 3) as f64 + rng.sample::<f64, _>(StandardNormal)
//! });
//!
//! let fit = GaussianMixture::default().fit(&data)?;
//! assert_eq!((fit.clusters().len(), fit.stop()), (3, Stop::Converged));
//! assert!(fit.truncation_error() <= 1e-3);
//!
//! let new_row = DMatrix::from_row_slice(1, 2, &[15.5, f64::NAN]);
//! let label = fit.predict(&new_row)?[0].expect("the row has a value").label;
//! assert!((fit.clusters()[label].mean[1] - 16.0).abs() < 0.3);
//! # Ok::<(), crm_infer::Error>(())
//! ```

mod block;
mod fit;
mod kernel;
mod model;
mod predictive;
mod sampled;
mod search;
#[cfg(feature = "serde")]
mod stored;
mod structure;
mod table;

use std::cell::RefCell;

use crm_bounds::{Method, Prior};
use crm_core::{PitmanYor, check_count};
use crm_traits::Interval;
use nalgebra::DMatrix;

pub use fit::{Cluster, MixtureFit};
pub use predictive::Prediction;
pub use sampled::{GibbsFit, GibbsMixture, MAX_CO_CLUSTERED};
pub use search::{Progress, Stop};
pub use table::{GREATEST_VALUE, MAX_CATEGORIES, MOST_COLUMNS};

pub(crate) use {
    kernel::Rows,
    model::{Base, Categories, Moments},
    table::check_values,
};

use crate::Error;
use block::BlockFit;
use model::{Form, WeightPrior};
use search::{Observer, Settings};
use table::Table;

/// The most components that may hold data.
const MAX_COMPONENTS: u64 = 1000;
/// The greatest level that a tolerance may ask for.
const PRACTICAL_LEVEL: u64 = 100_000;
/// A small table is searched from up to this many starts.
const STARTS: usize = 4;
/// A fit shows which repeats are by chance, and what level its concentration needs. It is made at
/// most this often.
const MAX_FITS: usize = 8;

/// A mixture of full-covariance Gaussians, with a finite approximation to a Pitman-Yor process as
/// the prior of its weights (Blei and Jordan, 2006).
///
/// Each component has Σ ~ InverseWishart(Ψ₀, ν₀) and μ ~ N(m₀, Σ/κ₀). Here m₀ is the columns'
/// medians, and Ψ₀, ν₀ and κ₀ are learned from the data, so a column's units do not matter.
/// Coordinate ascent alternates with splits, merges and deletes, each accepted only if it raises the
/// evidence bound. Components that hold no data cost nothing.
///
/// - A cluster is a set of components with one mode, so a skewed or heavy-tailed group is one cluster.
/// - Missing values are integrated out, and copies of a row count as one draw.
/// - A column of up to seven values is one of categories, with a categorical law in each component.
/// - Columns that are independent of the clusters get mixtures of their own, and sway no label.
///
/// The default is the Dirichlet process with a learned concentration, by sticks, at a tolerance of 10⁻³.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GaussianMixture {
    process: PitmanYor,
    learns_concentration: bool,
    method: Method,
    size: Size,
    initial_clusters: u64,
    moves: bool,
    max_iterations: u64,
    seed: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Size {
    Tolerance(f64),
    Level(u64),
}

impl Default for Size {
    fn default() -> Self {
        Self::Tolerance(1e-3)
    }
}

impl Size {
    fn tolerance(tolerance: f64) -> Result<Self, Error> {
        Ok(Self::Tolerance(
            Interval::at_least(1e-300)
                .below(1.0)
                .check("tolerance", tolerance)?,
        ))
    }

    fn level(level: u64) -> Result<Self, Error> {
        Interval::at_least(1.0).check("level", check_count("level", level)?)?;
        Ok(Self::Level(level))
    }
}

impl Default for GaussianMixture {
    fn default() -> Self {
        Self::new(PitmanYor::dirichlet(1.0).expect("1 is a concentration"))
            .with_learned_concentration()
    }
}

impl GaussianMixture {
    /// A mixture whose weights approximate `process`.
    pub fn new(process: PitmanYor) -> Self {
        Self {
            process,
            learns_concentration: false,
            method: Method::StickBreaking,
            size: Size::default(),
            initial_clusters: 30,
            moves: true,
            max_iterations: 10_000,
            seed: 0,
        }
    }

    /// Learns the concentration α from the data, starting from that of the process if it is positive.
    /// Beforehand ln α is Gaussian about 0, with a standard deviation of 2.
    pub fn with_learned_concentration(self) -> Self {
        Self {
            learns_concentration: true,
            ..self
        }
    }

    /// Sets the approximation: [`Method::StickBreaking`], or [`Method::NonNested`] for
    /// Dirichlet(α/K, …, α/K).
    ///
    /// # Errors
    /// For any other method, and for the non-nested form with a discount.
    pub fn with_method(self, method: Method) -> Result<Self, Error> {
        if !matches!(method, Method::StickBreaking | Method::NonNested) {
            return Err(Error::Unsupported {
                method: method.name(),
                task: "a mixture",
                supported: "stick-breaking or non-nested",
            });
        }
        Prior::pitman_yor(self.process).approximation(method)?;
        Ok(Self { method, ..self })
    }

    /// Lets the planner choose the level: the least whose error for the rows fitted is at most
    /// `tolerance`, but no more than 100,000. It is raised if need be, so that it never limits the
    /// number of clusters. The fit reports the error of the level used.
    ///
    /// # Errors
    /// Unless 10⁻³⁰⁰ ≤ `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        Ok(Self {
            size: Size::tolerance(tolerance)?,
            ..self
        })
    }

    /// Fixes the level K in place of a tolerance. There are then at most K clusters.
    ///
    /// # Errors
    /// Unless it is from 1 to 2⁵³.
    pub fn with_level(self, level: u64) -> Result<Self, Error> {
        Ok(Self {
            size: Size::level(level)?,
            ..self
        })
    }

    /// Sets how many k-means clusters the search starts from, if there are rows enough. It is 30.
    ///
    /// # Errors
    /// Unless it is from 1 to 1,000.
    pub fn with_initial_clusters(self, initial_clusters: u64) -> Result<Self, Error> {
        Interval::at_least(1.0)
            .at_most(MAX_COMPONENTS as f64)
            .check("initial_clusters", initial_clusters as f64)?;
        Ok(Self {
            initial_clusters,
            ..self
        })
    }

    /// Turns the splits, merges and deletes on or off. Without them only sweeps are made, on all
    /// the columns together.
    pub fn with_moves(self, moves: bool) -> Self {
        Self { moves, ..self }
    }

    /// Sets the most sweeps and moves to accept. It is 10,000.
    ///
    /// # Errors
    /// If it is 0.
    pub fn with_max_iterations(self, max_iterations: u64) -> Result<Self, Error> {
        Interval::at_least(1.0).check("max_iterations", max_iterations as f64)?;
        Ok(Self {
            max_iterations,
            ..self
        })
    }

    /// Sets the seed of the search's guesses. It is 0. One seed gives one result on any threads.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits `data`, which has a row for each observation. NaN is a missing value.
    ///
    /// # Errors
    /// If no row has a value, a value is beyond ±10¹⁵⁰, or there are not 1 to 2,000 columns.
    pub fn fit(&self, data: &DMatrix<f64>) -> Result<MixtureFit, Error> {
        self.fit_observed(data, |_| {})
    }

    /// [`fit`](Self::fit), calling `observe` after each iteration.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_observed(
        &self,
        data: &DMatrix<f64>,
        observe: impl FnMut(Progress),
    ) -> Result<MixtureFit, Error> {
        let observe = RefCell::new(observe);
        self.fit_table(Table::new(data, &[])?, &|progress| {
            observe.borrow_mut()(progress)
        })
    }

    /// [`fit`](Self::fit), where the numbers in the `categorical` columns are only names of categories.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit); also if such a column does not exist, or has over 10,000 values.
    pub fn fit_with_categories(
        &self,
        data: &DMatrix<f64>,
        categorical: &[usize],
    ) -> Result<MixtureFit, Error> {
        self.fit_table(Table::new(data, categorical)?, &|_| {})
    }

    fn fit_table(&self, mut table: Table, observe: &Observer) -> Result<MixtureFit, Error> {
        let (fits, process, level) = self.fit_blocks(&mut table, observe)?;
        let bound = Prior::pitman_yor(process).bound(self.method, table.total as u64, level)?;
        Ok(MixtureFit::new(
            &table,
            fits,
            Some(process),
            (level, bound.error),
        ))
    }

    /// The fit of each block of columns, with the process that was given or learned, and its level.
    fn fit_blocks(
        &self,
        table: &mut Table,
        observe: &Observer,
    ) -> Result<(Vec<BlockFit>, PitmanYor, u64), Error> {
        let (rows, discount) = (table.total as u64, self.process.discount());
        let mut process = self.process;
        if self.learns_concentration && process.concentration() <= 0.0 {
            process = PitmanYor::new(1.0, discount)?;
        }
        let most_components = match self.size {
            Size::Level(level) => level.min(MAX_COMPONENTS),
            Size::Tolerance(_) => MAX_COMPONENTS,
        };
        // The level is a parameter of the non-nested form, but sticks can be added afterwards.
        let is_nested = self.method != Method::NonNested;
        let mut level = if is_nested {
            0
        } else {
            self.level(process, rows)?.max(most_components)
        };
        let mut fits = Vec::new();
        for left in (0..MAX_FITS).rev() {
            let weights = WeightPrior {
                form: if is_nested {
                    Form::Sticks { discount }
                } else {
                    Form::Symmetric {
                        level: level as f64,
                    }
                },
                concentration: process.concentration(),
                is_learned: self.learns_concentration,
            };
            let settings = Settings {
                weights,
                most_components: most_components as usize,
                initial_clusters: self.initial_clusters as usize,
                caution: 0.0,
                starts: STARTS,
                moves: self.moves,
                max_iterations: self.max_iterations,
                seed: self.seed,
            };
            fits = structure::fit(table, settings, observe);
            if !fits.iter().all(|fit| fit.bound().is_finite()) {
                return Err(crm_math::NumericError::NoConvergence {
                    method: "the evidence bound",
                }
                .into());
            }
            process = PitmanYor::new(fits[0].weights.concentration, discount)?;
            let needed = self
                .level(process, rows)?
                .max(fits[0].clusters.len() as u64);
            if is_nested {
                level = needed;
            }
            let has_other_draws = left > 0 && table.has_many_repeats() && {
                let (blocks, index) = (fits.iter().map(|fit| &fit.block), |at: usize| {
                    table.rows[at]
                });
                let distinct = (table.data, table.rows.len(), &index as _);
                let ln_densities = predictive::ln_densities(blocks, &table.frame.columns, distinct);
                table.recount(ln_densities.into_iter())
            };
            if left > 0 && needed > level {
                level = (2 * needed).min(PRACTICAL_LEVEL);
            } else if !has_other_draws {
                break;
            }
        }
        Ok((fits, process, level))
    }

    /// The level that was given, or that the tolerance asks for.
    fn level(&self, process: PitmanYor, rows: u64) -> Result<u64, Error> {
        let errors = Prior::pitman_yor(process).error_model(self.method)?;
        Ok(match self.size {
            Size::Level(level) => level,
            Size::Tolerance(tolerance)
                if errors.bound(rows, PRACTICAL_LEVEL)?.error > tolerance =>
            {
                PRACTICAL_LEVEL
            }
            Size::Tolerance(tolerance) => errors.least_level(rows, tolerance)?,
        })
    }
}
