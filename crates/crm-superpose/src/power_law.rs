//! The power-law superposition.

use crm_core::sampling::{Source, WeightLaw};
use crm_core::{Error, Process};
use crm_traits::{Law, LevyMeasure};

use crate::rounds::{Rounds, by_rounds};

/// Round k has Poisson(γ) atoms of weight V Uₖ ∏ (1 − Uⱼ) over j < k, each with its own
/// Uⱼ ~ Beta(1 − d, α + jd) (Broderick, Jordan and Pitman, 2012; Campbell, Huggins, How and
/// Broderick, 2019).
///
/// That product has the law of V U₁ B^(1/d), with B ~ Beta(α/d + 1, k − 1), so an atom costs the
/// same in any round. It exists for the gamma, beta and beta prime processes and their images, and
/// for a measure that gives [`power_law`](crm_traits::ClosedForms::power_law).
///
/// ```
/// use crm_superpose::crm_core::BetaProcess;
/// use crm_superpose::{Approximation, PowerLaw};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let sampler = PowerLaw::new(BetaProcess::new(3.0, 1.0, 0.5)?)?.sampler(1000)?;
/// assert!(StdRng::seed_from_u64(1).sample(&sampler).len().abs_diff(3000) < 250);
/// # Ok::<(), crm_superpose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PowerLaw(Rounds);

const NAME: &str = "power-law";

impl PowerLaw {
    /// The superposition for `measure`.
    ///
    /// # Errors
    /// [`Error::Unavailable`] if the measure is not known to have this form.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        let found = Source::find(&Process::new(measure)?, |process| {
            process.measure().closed_forms().power_law()
        });
        let reason = "ν must be a beta process with its weights scaled at random";
        let (source, form) = found.ok_or_else(|| Error::unavailable(NAME, reason))?;
        let (rate, discount) = (form.concentration, source.process().discount());
        let first_stick = Law::Beta {
            a: 1.0 - discount,
            b: rate + discount,
        };
        let marks = form
            .mark
            .into_iter()
            .chain([first_stick])
            .map(WeightLaw::Standard)
            .collect();
        Ok(Self(Rounds {
            source,
            atoms_per_round: form.mass,
            marks,
            rate,
            discount,
            lag: 1,
        }))
    }
}

by_rounds!(PowerLaw, NAME);
