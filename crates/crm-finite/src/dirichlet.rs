//! The non-nested form of the Dirichlet process.

use crm_core::sampling::check_atoms;
use crm_core::{Draw, Error, PitmanYor};
use crm_math::random::Lanes;
use crm_math::special::{ln_gamma, ln_gamma_ratio};
use crm_traits::{Interval, ParameterError, Weight};
use rand::Rng;
use rand::distr::Distribution;

/// Dirichlet(α/K, …, α/K), which tends to the Dirichlet process (Ishwaran and Zarepour, 2002), or
/// its posterior.
///
/// It is the normalised [`NonNested`](crate::NonNested) form of the gamma process.
///
/// ```
/// use crm_finite::Dirichlet;
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let posterior = Dirichlet::new(1.0, 4)?.posterior(&[7, 0, 2, 0])?;
/// assert_eq!(posterior.concentrations(), [7.25, 0.25, 2.25, 0.25]);
/// let draw = StdRng::seed_from_u64(1).sample(&posterior);
/// assert!(posterior.ln_density(draw.ln_weights())?.is_finite());
/// # Ok::<(), crm_finite::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Dirichlet {
    concentrations: Vec<f64>,
}

impl Dirichlet {
    /// The form with K = `level` weights, for concentration α.
    ///
    /// # Errors
    /// If α is not positive, or the level is 0 or past the limit on atoms.
    pub fn new(concentration: f64, level: u64) -> Result<Self, Error> {
        let each = PitmanYor::dirichlet(concentration)?.concentration()
            / check_atoms(crate::check_level(level)?)?;
        Ok(Self {
            concentrations: vec![each; level as usize],
        })
    }

    /// The law with any `concentrations`, such as α times a shared measure's weights in a hierarchy.
    ///
    /// # Errors
    /// If there are none, or one is not from 10⁻³⁰⁰ to 10³⁰⁰.
    pub fn from_concentrations(concentrations: Vec<f64>) -> Result<Self, ParameterError> {
        crate::check_level(concentrations.len() as u64)?;
        for &concentration in &concentrations {
            Interval::at_least(1e-300)
                .at_most(1e300)
                .check("concentration", concentration)?;
        }
        Ok(Self { concentrations })
    }

    /// The expected weights.
    pub fn mean(&self) -> Vec<f64> {
        let total: f64 = self.concentrations.iter().sum();
        self.concentrations.iter().map(|a| a / total).collect()
    }

    /// [`Dirichlet::posterior`] for counts that need not be whole, such as sums of responsibilities.
    ///
    /// # Errors
    /// Unless there are K counts, each from 0 to 10³⁰⁰.
    pub fn updated(&self, counts: &[f64]) -> Result<Self, ParameterError> {
        self.check_length(counts.len())?;
        let sum = |(a, &count): (&f64, &f64)| {
            Ok(a + Interval::at_least(0.0)
                .at_most(1e300)
                .check("count", count)?)
        };
        let concentrations = self.concentrations.iter().zip(counts).map(sum);
        Ok(Self {
            concentrations: concentrations.collect::<Result<_, ParameterError>>()?,
        })
    }

    /// The log probability of one sequence of choices that has these `counts`.
    ///
    /// # Errors
    /// As for [`Dirichlet::updated`].
    pub fn ln_marginal_likelihood(&self, counts: &[f64]) -> Result<f64, ParameterError> {
        self.updated(counts)?;
        let each = self
            .concentrations
            .iter()
            .zip(counts)
            .map(|(&a, &count)| ln_gamma_ratio(a, count));
        Ok(each.sum::<f64>()
            - ln_gamma_ratio(self.concentrations.iter().sum(), counts.iter().sum()))
    }

    /// The parameter of each weight.
    pub fn concentrations(&self) -> &[f64] {
        &self.concentrations
    }

    /// The law after each atom was chosen as often as `counts` says.
    ///
    /// # Errors
    /// Unless there are K counts.
    pub fn posterior(&self, counts: &[u64]) -> Result<Self, ParameterError> {
        self.updated(&Vec::from_iter(counts.iter().map(|&count| count as f64)))
    }

    /// The log density at the weights with these logarithms, which must sum to 1.
    ///
    /// # Errors
    /// Unless there are K weights.
    pub fn ln_density(&self, ln_weights: &[f64]) -> Result<f64, ParameterError> {
        self.check_length(ln_weights.len())?;
        let terms = self
            .concentrations
            .iter()
            .zip(ln_weights)
            .map(|(&a, ln_weight)| (a - 1.0) * ln_weight - ln_gamma(a));
        Ok(terms.sum::<f64>() + ln_gamma(self.concentrations.iter().sum()))
    }

    fn check_length(&self, length: usize) -> Result<f64, ParameterError> {
        let level = self.concentrations.len() as f64;
        Interval::at_least(level)
            .at_most(level)
            .check("length", length as f64)
    }
}

impl Distribution<Draw> for Dirichlet {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Draw {
        let mut ln_weights = self.concentrations.clone();
        Lanes::new(rng).ln_gammas(&mut ln_weights);
        let mut draw: Draw = ln_weights.into_iter().map(Weight::from_ln).collect();
        draw.normalize().expect("there is at least one weight");
        draw
    }
}
