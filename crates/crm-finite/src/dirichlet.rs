//! The non-nested form of the Dirichlet process.

use crm_core::sampling::check_atoms;
use crm_core::{Draw, Error, PitmanYor};
use crm_math::random::Lanes;
use crm_math::special::ln_gamma;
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

    /// The parameter of each weight.
    pub fn concentrations(&self) -> &[f64] {
        &self.concentrations
    }

    /// The law after each atom was chosen as often as `counts` says.
    ///
    /// # Errors
    /// Unless there are K counts.
    pub fn posterior(&self, counts: &[u64]) -> Result<Self, ParameterError> {
        self.check_length(counts.len())?;
        Ok(Self {
            concentrations: self
                .concentrations
                .iter()
                .zip(counts)
                .map(|(a, &count)| a + count as f64)
                .collect(),
        })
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
