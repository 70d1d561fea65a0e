//! The decoupled Bondesson superposition.

use crm_core::sampling::BondessonForm;
use crm_core::{Error, Process};
use crm_traits::{Interval, LevyMeasure};

use crate::rounds::{Rounds, by_rounds};

/// Round k has Poisson(c/ξ) atoms of weight V e^(−T), each with its own T ~ Gamma(k, rate ξ)
/// (Campbell, Huggins, How and Broderick, 2019).
///
/// c and V are those of Bondesson's series, so it needs a discount of 0. The error falls like
/// (ξ/(1 + ξ))^K. By default ξ = c: one atom a round.
///
/// ```
/// use crm_superpose::crm_core::GammaProcess;
/// use crm_superpose::{Approximation, DecoupledBondesson};
///
/// let rounds = DecoupledBondesson::new(GammaProcess::new(8.0, 1.0, 0.0)?)?.with_decay_rate(2.0)?;
/// assert!((rounds.expected_atoms(10)? - 40.0).abs() < 1e-12);
/// # Ok::<(), crm_superpose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct DecoupledBondesson(Rounds);

const NAME: &str = "decoupled-bondesson";

impl DecoupledBondesson {
    /// The superposition for `measure`, with ξ = c.
    ///
    /// # Errors
    /// [`Error::Unavailable`] unless θν(θ) falls from a finite limit at 0.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let BondessonForm { source, rate, mark } =
            BondessonForm::new(&Process::new(measure)?, NAME)?;
        Ok(Self(Rounds {
            source,
            atoms_per_round: 1.0,
            marks: vec![mark],
            rate,
            discount: 0.0,
            lag: 0,
        }))
    }

    /// The superposition with ξ = `rate`.
    ///
    /// # Errors
    /// Unless it lies between 1e-100 and 1e100.
    pub fn with_decay_rate(self, rate: f64) -> Result<Self, Error> {
        let rate = Interval::at_least(1e-100)
            .at_most(1e100)
            .check("decay_rate", rate)?;
        Ok(Self(Rounds {
            atoms_per_round: self.0.atoms_per_round * self.0.rate / rate,
            rate,
            ..self.0
        }))
    }
}

by_rounds!(DecoupledBondesson, NAME);
