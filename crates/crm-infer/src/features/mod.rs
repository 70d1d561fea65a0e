//! Latent features: each row is the sum of some of an unknown number of features, plus noise.
//!
//! ```
//! use crm_infer::features::LatentFeatures;
//! use crm_infer::nalgebra::DMatrix;
//!
//! // Two features, of three columns each. Row r has those that its last two bits say.
//! let mut data = DMatrix::from_fn(200, 6, |row, j| {
//!     (row >> (j / 3) & 1) as f64 + 0.1 * ((7 * row + j * j * row * row) as f64).sin()
//! });
//! data[(3, 0)] = f64::NAN;
//!
//! let fit = LatentFeatures::default().fit(&data)?;
//! assert_eq!(fit.features().nrows(), 2);
//! assert!((fit.fitted()[(3, 0)] - 1.0).abs() < 0.1);
//! # Ok::<(), crm_infer::Error>(())
//! ```

mod prior;
mod sampler;
mod search;

use crm_core::{Bernoulli, BetaProcess, LevyMeasure, Process, Usage};
use crm_math::random::Lanes;
use crm_traits::Interval;
use nalgebra::DMatrix;
use rand::{SeedableRng, rngs::ChaCha12Rng};

use crate::Error;
use crate::diagnostics::Mixing;
use crate::mixture::check_values;
use prior::Allocation;
use sampler::Sampler;
use search::{Problem, Variances};

/// The most features that a fit may have.
pub const MAX_FEATURES: usize = 500;

/// The linear Gaussian model X = ZA + noise of
/// [Griffiths and Ghahramani (2011)](https://jmlr.org/papers/v12/griffiths11a.html), where Z says which
/// features each row has.
///
/// The features' chances are the weights of any Lévy measure on (0, 1): by default the beta process of the
/// Indian buffet. Those that no row has are integrated out, so nothing is truncated. The noise, the spread
/// of the features' values and the measure's mass are learned. All columns share one noise, so they should
/// share their units.
///
/// A greedy search finds a mode, and a collapsed Gibbs sampler goes on from there.
#[derive(Clone, Debug)]
pub struct LatentFeatures {
    process: Process,
    learns_mass: bool,
    /// Of the noise, and of a feature's values.
    standard_deviations: Option<[f64; 2]>,
    sweeps: u64,
    seed: u64,
}

impl Default for LatentFeatures {
    fn default() -> Self {
        let buffet = BetaProcess::new(1.0, 1.0, 0.0).expect("these are parameters");
        Self::new(buffet).expect("its weights are below 1")
    }
}

impl LatentFeatures {
    /// The model under `measure`, times a factor that is learned, and is exponential with mean 1 beforehand.
    ///
    /// # Errors
    /// As for [`Process::new`], or if it has weights above 1.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        Usage::check_support(&Bernoulli, measure.support())?;
        Ok(Self {
            process: Process::new(measure)?,
            learns_mass: true,
            standard_deviations: None,
            sweeps: 100,
            seed: 0,
        })
    }

    /// Takes the measure as it is.
    pub fn with_fixed_mass(self) -> Self {
        Self {
            learns_mass: false,
            ..self
        }
    }

    /// Fixes the standard deviations of the `noise`, and of a feature's values about 0.
    ///
    /// # Errors
    /// Unless `noise` is from 10⁻¹⁰⁰ to 10¹⁰⁰, and `feature` within a factor of 10⁴ of it.
    pub fn with_standard_deviations(self, noise: f64, feature: f64) -> Result<Self, Error> {
        Interval::at_least(1e-100)
            .at_most(1e100)
            .check("noise", noise)?;
        Interval::at_least(1e-4 * noise)
            .at_most(1e4 * noise)
            .check("feature", feature)?;
        Ok(Self {
            standard_deviations: Some([noise, feature]),
            ..self
        })
    }

    /// Sets the sweeps that are averaged, after half as many that are not. It is 100.
    ///
    /// # Errors
    /// Unless it is from 1 to 10⁷.
    pub fn with_sweeps(self, sweeps: u64) -> Result<Self, Error> {
        Interval::at_least(1.0)
            .at_most(1e7)
            .check("sweeps", sweeps as f64)?;
        Ok(Self { sweeps, ..self })
    }

    /// Sets the seed. It is 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits `data`, which has a row for each observation. NaN is a missing value.
    ///
    /// # Errors
    /// If there is no value, one is beyond ±10¹⁵⁰, or the rows need over [`MAX_FEATURES`].
    pub fn fit(&self, data: &DMatrix<f64>) -> Result<FeatureFit, Error> {
        check_values(data)?;
        let present = || data.iter().filter(|value| !value.is_nan());
        let largest = present().fold(f64::MIN_POSITIVE, |largest, value| value.abs().max(largest));
        let cells = present().count() as f64;
        if cells == 0.0 {
            return Err(Error::NoCompleteRows { rows: data.nrows() });
        }
        let unit = match self.standard_deviations {
            Some([noise, _]) => noise,
            None => {
                largest
                    * (present()
                        .map(|value| (value / largest).powi(2))
                        .sum::<f64>()
                        .max(1.0)
                        / cells)
                        .sqrt()
            }
        };
        let given = self.standard_deviations.map(|[_, feature]| Variances {
            noise: 1.0,
            feature: (feature / unit).powi(2),
        });
        let prior = Allocation::new(&self.process, data.nrows(), self.learns_mass)?;
        let problem = Problem::new(data.transpose() / unit, &prior, given);
        let mut rng = Lanes::new(&mut ChaCha12Rng::seed_from_u64(self.seed));
        let mode = problem.search(&mut rng);

        let mut sampler = Sampler::new(&problem, &mode);
        let (mut fitted, mut counts) = (DMatrix::zeros(data.ncols(), data.nrows()), Vec::new());
        let (mut noises, mut factor, share) = (Vec::new(), 0.0, (self.sweeps as f64).recip());
        for sweep in 0..self.sweeps + self.sweeps / 2 {
            let signal = sampler.sweep(&mut rng)?;
            if sweep >= self.sweeps / 2 {
                fitted += signal * (share * unit);
                counts.resize(counts.len().max(sampler.features() + 1), 0.0);
                counts[sampler.features()] += share;
                noises.push(unit * sampler.variances.noise.sqrt());
                factor += share * sampler.factor;
            }
        }
        prior.failure().map_or(Ok(()), Err)?;
        let mut order: Vec<_> = (0..mode.owners.ncols()).collect();
        order.sort_by_key(|&k| std::cmp::Reverse(mode.owners.column(k).sum() as u64));
        Ok(FeatureFit {
            features: mode.features.select_columns(&order).transpose() * unit,
            assignments: mode.owners.select_columns(&order).map(|has| has > 0.5),
            fitted: fitted.transpose(),
            feature_count: counts,
            noise: noises.iter().sum::<f64>() * share,
            mass: factor * self.process.features(Bernoulli, 1)?,
            mixing: Mixing::of(&[noises]),
        })
    }
}

/// The posterior of [`LatentFeatures`].
#[derive(Clone, Debug)]
pub struct FeatureFit {
    features: DMatrix<f64>,
    assignments: DMatrix<bool>,
    fitted: DMatrix<f64>,
    feature_count: Vec<f64>,
    noise: f64,
    mass: f64,
    mixing: Mixing,
}

impl FeatureFit {
    /// A at the mode that the search found: a row for each feature, the commonest first.
    pub fn features(&self) -> &DMatrix<f64> {
        &self.features
    }

    /// Z at that mode: whether each row has each feature.
    pub fn assignments(&self) -> &DMatrix<bool> {
        &self.assignments
    }

    /// The posterior mean of every cell without its noise. For a missing cell, that is its prediction.
    pub fn fitted(&self) -> &DMatrix<f64> {
        &self.fitted
    }

    /// The posterior probability of 0, 1, 2 and more features.
    pub fn feature_count(&self) -> &[f64] {
        &self.feature_count
    }

    /// The posterior mean of the noise's standard deviation.
    pub fn noise(&self) -> f64 {
        self.noise
    }

    /// The posterior mean of the mass: the number of features that the prior expects in a row.
    pub fn mass(&self) -> f64 {
        self.mass
    }

    /// How well the chain has mixed in the noise.
    pub fn mixing(&self) -> Mixing {
        self.mixing
    }
}
