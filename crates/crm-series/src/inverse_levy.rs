//! The inverse Lévy series.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms};
use crm_core::{Approximation, Error, InverseTail, Process};
use crm_math::random::Lanes;
use crm_traits::{Leftover, LevyMeasure, Removal, Representation, SeriesRemainder};
use rand::Rng;

/// θₖ = ν⁻(Γₖ), where ν⁻ is the inverse of the tail mass (Ferguson and Klass, 1972).
///
/// Level K has the K heaviest atoms, heaviest first, so no K atoms leave out less. It exists for
/// every process, and each weight is within a relative 1e-12 of the exact one.
///
/// ```
/// use crm_series::crm_core::BetaProcess;
/// use crm_series::{Approximation, InverseLevy};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let sampler = InverseLevy::new(BetaProcess::new(3.0, 1.0, 0.5)?)?.sampler(1000)?;
/// let draw = StdRng::seed_from_u64(1).sample(&sampler);
/// assert!(draw.ln_weights().is_sorted_by(|a, b| a >= b));
/// # Ok::<(), crm_series::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseLevy(InverseTail);

/// A table costs about as much as solving for this many large weights.
const TABLE_COST: f64 = 500.0;

impl InverseLevy {
    /// The series for `measure`.
    ///
    /// # Errors
    /// As for [`Process::new`].
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        Ok(Self(InverseTail::new(Process::new(measure)?)?))
    }

    /// Fills `ln_weights` with the heaviest atoms of one draw, building no table that would not pay
    /// for itself. Use it where the parameters change from draw to draw, as inside an MCMC step.
    ///
    /// # Errors
    /// If a table is needed and cannot be built.
    pub fn fill_once<R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        ln_weights: &mut [f64],
    ) -> Result<(), Error> {
        let last = Lanes::new(rng).arrivals(0.0, 1.0, ln_weights);
        if last.min(self.0.large_weights()) < TABLE_COST {
            self.0.sorted_in_place(ln_weights);
        } else {
            self.0.clone().tabulated(last)?.sorted_in_place(ln_weights);
        }
        Ok(())
    }

    /// The inverse tail mass ν⁻.
    pub fn inverse_tail(&self) -> &InverseTail {
        &self.0
    }
}

impl Representation for InverseLevy {
    fn name(&self) -> &'static str {
        "inverse-levy"
    }

    fn leftover(&self) -> Leftover {
        let process = self.0.process();
        Source::from(process.clone()).leftover(Removal::Series(SeriesRemainder::Below(
            process.measure().clone(),
        )))
    }
}

impl Approximation for InverseLevy {
    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(Self(
            self.0.clone().tabulated(crate::greatest_arrival(level))?,
        )))
    }

    fn one_off_terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        if (level as f64).min(self.0.large_weights()) < TABLE_COST {
            return Ok(Arc::new(self.clone()));
        }
        self.terms(level)
    }
}

impl Terms for InverseLevy {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let mut arrival = atoms.clock;
        for block in atoms.grow(to - from).chunks_mut(8 * crate::BLOCK) {
            arrival = rng.arrivals(arrival, 1.0, block);
            self.0.sorted_in_place(block);
        }
        atoms.clock = arrival;
    }
}
