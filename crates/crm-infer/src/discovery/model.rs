//! The two models, and their marginal likelihoods.

use crm_core::{Bernoulli, BetaProcess, GammaProcess, Poisson, Process, check_count};
use crm_math::special::{ln_gamma, ln_gamma_ratio};

use super::Tally;
use crate::Error;

/// A process and its likelihood.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Model {
    /// Beta-Bernoulli, fitted to how many observations showed each feature.
    Beta,
    /// Gamma-Poisson, fitted to each feature's total count.
    Gamma,
}

/// A process with its parameters. All but a finite pool are ready for the planner or for simulation.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum FittedProcess {
    /// From [`Model::Beta`].
    Beta(BetaProcess),
    /// From [`Model::Gamma`].
    Gamma(GammaProcess),
    /// From either, with a negative discount.
    Finite(FinitePool),
}

/// A beta or gamma process with a negative discount d, which has a Poisson number of atoms. Their
/// weights are Beta(−d, α + d) or Gamma(−d, λ).
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct FinitePool {
    model: Model,
    mass: f64,
    shape: f64,
    discount: f64,
}

impl FinitePool {
    /// The expected number of atoms.
    pub fn size(&self) -> f64 {
        self.mass * self.concentration_or_rate() / -self.discount
    }

    fn concentration_or_rate(&self) -> f64 {
        match self.model {
            Model::Beta => self.shape - self.discount,
            Model::Gamma => self.shape,
        }
    }

    /// The log chance that an atom is not seen in `n` observations.
    fn ln_unseen(&self, n: f64) -> f64 {
        let (shape, discount) = (self.shape, self.discount);
        match self.model {
            Model::Beta => ln_gamma_ratio(shape, -discount) - ln_gamma_ratio(shape + n, -discount),
            Model::Gamma => discount * (n / shape).ln_1p(),
        }
    }
}

impl FittedProcess {
    /// γ: the expected count in one observation.
    pub fn mass(&self) -> f64 {
        match self {
            Self::Beta(process) => process.mass(),
            Self::Gamma(process) => process.mass(),
            Self::Finite(pool) => pool.mass,
        }
    }

    /// α under [`Model::Beta`], and λ under [`Model::Gamma`].
    pub fn concentration_or_rate(&self) -> f64 {
        match self {
            Self::Beta(process) => process.concentration(),
            Self::Gamma(process) => process.rate(),
            Self::Finite(pool) => pool.concentration_or_rate(),
        }
    }

    /// d: the number of features grows as the power d of the number of observations, or to a limit if
    /// d is negative.
    pub fn discount(&self) -> f64 {
        match self {
            Self::Beta(process) => process.discount(),
            Self::Gamma(process) => process.discount(),
            Self::Finite(pool) => pool.discount,
        }
    }

    /// Φ(n), the expected number of features in n observations.
    ///
    /// # Errors
    /// If n is past 2⁵³.
    pub fn features(&self, observations: u64) -> Result<f64, Error> {
        Ok(match *self {
            Self::Beta(process) => Process::new(process)?.features(Bernoulli, observations)?,
            Self::Gamma(process) => Process::new(process)?.features(Poisson, observations)?,
            Self::Finite(pool) => {
                -pool.size()
                    * pool
                        .ln_unseen(check_count("observations", observations)?)
                        .exp_m1()
            }
        })
    }
}

impl Model {
    /// The `shape` is α + d or λ.
    pub(super) fn process(
        self,
        mass: f64,
        shape: f64,
        discount: f64,
    ) -> Result<FittedProcess, Error> {
        Ok(match self {
            _ if discount < 0.0 => FittedProcess::Finite(FinitePool {
                model: self,
                mass,
                shape,
                discount,
            }),
            Self::Beta => FittedProcess::Beta(BetaProcess::new(mass, shape - discount, discount)?),
            Self::Gamma => FittedProcess::Gamma(GammaProcess::new(mass, shape, discount)?),
        })
    }

    /// How many features are expected to have a count of 1, 2, 3 and so on, at unit mass.
    pub(super) fn expected_spectrum(
        self,
        observations: u64,
        shape: f64,
        discount: f64,
    ) -> impl Iterator<Item = f64> {
        let (n, rest) = (observations as f64, 1.0 - discount);
        let ln_single = match self {
            Self::Beta => ln_gamma_ratio(shape, rest) - ln_gamma_ratio(n - 1.0 + shape, rest),
            Self::Gamma => -rest * (n / shape).ln_1p(),
        };
        (1..)
            .map(f64::from)
            .scan(n * ln_single.exp(), move |next, count| {
                let odds = match self {
                    Self::Beta if count >= n => 0.0,
                    Self::Beta => (n - count) / (n - count - 1.0 + shape),
                    Self::Gamma => n / (n + shape),
                };
                Some(std::mem::replace(
                    next,
                    *next * odds * (count - discount) / (count + 1.0),
                ))
            })
    }
}

/// The logarithm of the product over the features, at unit mass and up to a constant.
///
/// It comes in three parts, so that a grid sums over the counts once a row and once a column.
pub(super) struct Evidence<'a> {
    model: Model,
    observations: f64,
    features: f64,
    /// Each count, and how many features have it.
    spectrum: &'a [(f64, f64)],
}

impl<'a> Evidence<'a> {
    pub fn new(tally: &'a Tally, model: Model) -> Self {
        Self {
            model,
            observations: tally.observations() as f64,
            features: tally.features() as f64,
            spectrum: tally.spectrum(model),
        }
    }

    fn sum(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.spectrum
            .iter()
            .map(|&(count, features)| features * term(count))
            .sum()
    }

    pub fn of_discount(&self, discount: f64) -> f64 {
        self.sum(|count| ln_gamma_ratio(count, -discount))
            - self.features * ln_gamma(1.0 - discount)
    }

    pub fn of_shape(&self, shape: f64) -> f64 {
        let n = self.observations;
        match self.model {
            Model::Beta => self.sum(|count| -ln_gamma_ratio(n - count + shape, count)),
            Model::Gamma => -self.sum(|count| count) * (shape / n).ln_1p(),
        }
    }

    pub fn of_both(&self, shape: f64, discount: f64) -> f64 {
        let n = self.observations;
        self.features
            * match self.model {
                Model::Beta => {
                    ln_gamma_ratio(shape, 1.0 - discount) - ln_gamma_ratio(n + shape, -discount)
                }
                Model::Gamma => shape.ln() + discount * (n / shape).ln_1p(),
            }
    }
}
