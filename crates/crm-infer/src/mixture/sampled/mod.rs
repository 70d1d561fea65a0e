//! A table's clusters under any normalised prior, by Gibbs sampling.

mod fit;
mod run;

use crm_bounds::{Method, Prior};
use crm_core::{MAX_COUNT, PitmanYor};
use crm_traits::Interval;
use nalgebra::DMatrix;
use rayon::prelude::*;

pub use fit::{GibbsFit, MAX_CO_CLUSTERED};

use super::table::Table;
use super::{GaussianMixture, Size};
use crate::Error;
use crate::gibbs::FinitePrior;
use run::{Run, Setup};

/// By default a chain has this many visits to a row of one column, within these many sweeps.
const VISITS: f64 = 2e7;
const SWEEPS: [f64; 2] = [200.0, 5000.0];
/// While an R̂ is above this, the chains are run again this many times as long, up to so many visits.
const GOOD_R_HAT: f64 = 1.01;
const GROWTH: u64 = 4;
const MAX_VISITS: f64 = 1e8;

/// The model of [`GaussianMixture`] under any normalised prior, through any of its approximations.
///
/// A variational fit first learns the base measure, and which columns the clusters lie in. The
/// [sampler](crate::gibbs) then holds those fixed, and its chains start around that fit. Here a cluster is
/// one Gaussian, so a skewed group counts as several.
///
/// ```
/// use crm_infer::crm_bounds::Prior;
/// use crm_infer::crm_core::GammaProcess;
/// use crm_infer::mixture::GibbsMixture;
/// use crm_infer::nalgebra::DMatrix;
///
/// let data = DMatrix::from_fn(90, 1, |row, _| 20.0 * (row % 3) as f64 + (row as f64).sin() + (row as f64 * 2.3).cos());
/// let prior = Prior::normalized(GammaProcess::new(1.0, 1.0, 0.2)?)?;
/// let fit = GibbsMixture::new(prior)?.with_sweeps(1000)?.fit(&data)?;
///
/// assert_eq!(fit.mixture().clusters().len(), 3);
/// assert!(fit.cluster_count()[3] > 0.3 && fit.mixture().truncation_error() <= 1e-3);
/// # Ok::<(), crm_infer::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GibbsMixture {
    prior: Prior,
    learns_concentration: bool,
    method: Option<Method>,
    size: Size,
    chains: u64,
    sweeps: Option<u64>,
    seed: u64,
}

impl GibbsMixture {
    /// A mixture whose weights approximate `prior`, by sticks or else the inverse Lévy series, at a tolerance of 10⁻³.
    ///
    /// # Errors
    /// If it is not normalised.
    pub fn new(prior: Prior) -> Result<Self, Error> {
        if prior.likelihood().is_some() {
            return Err(crm_core::Error::OtherPrior("that is normalised").into());
        }
        Ok(Self {
            prior,
            learns_concentration: false,
            method: None,
            size: Size::default(),
            chains: 4,
            sweeps: None,
            seed: 0,
        })
    }

    /// For a Dirichlet or Pitman-Yor process, takes the concentration that the variational fit learns.
    pub fn with_learned_concentration(self) -> Self {
        Self {
            learns_concentration: true,
            ..self
        }
    }

    /// Sets the approximation.
    ///
    /// # Errors
    /// If the prior lacks it, or no bound on its error is known.
    pub fn with_method(self, method: Method) -> Result<Self, Error> {
        self.prior.error_model(method)?;
        Ok(Self {
            method: Some(method),
            ..self
        })
    }

    /// Lets the planner choose the least level whose error for the rows fitted is at most `tolerance`, up to
    /// 2⁵³. A high level costs no more than a low one.
    ///
    /// # Errors
    /// Unless 10⁻³⁰⁰ ≤ `tolerance` < 1.
    pub fn with_tolerance(self, tolerance: f64) -> Result<Self, Error> {
        Ok(Self {
            size: Size::tolerance(tolerance)?,
            ..self
        })
    }

    /// Fixes the level K in place of a tolerance.
    ///
    /// # Errors
    /// Unless it is from 1 to 2⁵³.
    pub fn with_level(self, level: u64) -> Result<Self, Error> {
        Ok(Self {
            size: Size::level(level)?,
            ..self
        })
    }

    /// Sets the number of chains, which run in parallel. It is 4.
    ///
    /// # Errors
    /// Unless it is from 1 to 64.
    pub fn with_chains(self, chains: u64) -> Result<Self, Error> {
        Interval::at_least(1.0)
            .at_most(64.0)
            .check("chains", chains as f64)?;
        Ok(Self { chains, ..self })
    }

    /// Sets the sweeps that each chain keeps, after a quarter as many that it does not. By default they go from
    /// 5,000 on a small table down to 200 on a large one, and are raised for some seconds while an R̂ is above 1.01.
    ///
    /// # Errors
    /// Unless it is from 4 to 10⁷.
    pub fn with_sweeps(self, sweeps: u64) -> Result<Self, Error> {
        Interval::at_least(4.0)
            .at_most(1e7)
            .check("sweeps", sweeps as f64)?;
        Ok(Self {
            sweeps: Some(sweeps),
            ..self
        })
    }

    /// Sets the seed. It is 0. One seed gives one result on any threads.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits `data`, which has a row for each observation. NaN is a missing value.
    ///
    /// # Errors
    /// As for [`GaussianMixture::fit`] and [`FinitePrior::new`], or if the prior's integrals fail.
    pub fn fit(&self, data: &DMatrix<f64>) -> Result<GibbsFit, Error> {
        self.fit_with_categories(data, &[])
    }

    /// [`fit`](Self::fit), where the numbers in the `categorical` columns are only names of categories.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit) and [`GaussianMixture::fit_with_categories`].
    pub fn fit_with_categories(
        &self,
        data: &DMatrix<f64>,
        categorical: &[usize],
    ) -> Result<GibbsFit, Error> {
        let mut table = Table::new(data, categorical)?;
        let mut first = self
            .prior
            .sticks()
            .map_or_else(GaussianMixture::default, GaussianMixture::new);
        first.learns_concentration |= self.learns_concentration;
        let (fits, process, _) = first.with_seed(self.seed).fit_blocks(&mut table, &|_| {})?;
        let prior = match self.prior.sticks().filter(|_| self.learns_concentration) {
            Some(sticks) => {
                Prior::pitman_yor(PitmanYor::new(process.concentration(), sticks.discount())?)
            }
            None => self.prior.clone(),
        };
        let (method, level) = self.plan(&prior, table.total as u64)?;
        let error = prior.bound(method, table.total as u64, level)?.error;
        let finite = FinitePrior::new(&prior, method, level)?;

        let setup = Setup::new(&table, &fits[0]);
        let usual = (VISITS / setup.work()).clamp(SWEEPS[0], SWEEPS[1]) as u64;
        let mut sweeps = self.sweeps.unwrap_or(usual);
        loop {
            let run = |chain: u64| setup.run(&finite, [self.seed, chain], sweeps, self.chains);
            let runs = (0..self.chains)
                .into_par_iter()
                .map(run)
                .collect::<Result<Vec<_>, _>>()?;
            let mixing = Run::mixing(&runs);
            sweeps *= GROWTH;
            let is_rough = mixing.iter().any(|mixing| mixing.r_hat > GOOD_R_HAT);
            if self.sweeps.is_some() || !is_rough || sweeps as f64 * setup.work() > MAX_VISITS {
                return Ok(GibbsFit::new(
                    &table,
                    fits,
                    &setup,
                    (&runs, mixing),
                    (prior.sticks(), method, level, error),
                ));
            }
        }
    }

    fn plan(&self, prior: &Prior, rows: u64) -> Result<(Method, u64), Error> {
        // No K atoms leave out less than the heaviest, and sticks have their formulas.
        let has_sticks = prior
            .sticks()
            .is_some_and(|sticks| sticks.concentration() > 0.0);
        let usual = if has_sticks || prior.measure().is_none() {
            Method::StickBreaking
        } else {
            Method::InverseLevy
        };
        let method = self.method.unwrap_or(usual);
        let level = match self.size {
            Size::Level(level) => level,
            Size::Tolerance(tolerance) => {
                match prior.error_model(method)?.least_level(rows, tolerance) {
                    Err(crm_core::Error::OutOfReach { .. }) => MAX_COUNT,
                    level => level?,
                }
            }
        };
        Ok((method, level))
    }
}
