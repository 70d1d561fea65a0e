//! Bondesson's series.

use std::sync::Arc;

use crm_core::sampling::{Atoms, BondessonForm, Terms};
use crm_core::{Approximation, Error, Process};
use crm_math::random::Lanes;
use crm_traits::{Leftover, LevyMeasure, Removal, Representation, SeriesRemainder};

/// θₖ = Vₖ e^(−Γₖ/c), with c = lim θν(θ) at 0 and P(V > θ) = θν(θ)/c (Bondesson, 1982).
///
/// Level K has K atoms, and its error falls like (c/(1 + c))^K. It needs a discount of 0. The beta
/// process with concentration below 1 is drawn through the beta prime process.
///
/// ```
/// use crm_series::crm_core::GammaProcess;
/// use crm_series::{Approximation, Bondesson};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let sampler = Bondesson::new(GammaProcess::new(2.0, 1.0, 0.0)?)?.sampler(50)?;
/// assert_eq!(StdRng::seed_from_u64(1).sample(&sampler).len(), 50);
/// assert!(Bondesson::new(GammaProcess::new(2.0, 1.0, 0.5)?).is_err());
/// # Ok::<(), crm_series::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bondesson(BondessonForm);

const NAME: &str = "bondesson";

impl Bondesson {
    /// The series for `measure`.
    ///
    /// # Errors
    /// [`Error::Unavailable`] unless θν(θ) falls from a finite limit at 0.
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        BondessonForm::new(&Process::new(measure)?, NAME).map(Self)
    }

    /// The rate c, the law of the marks, and any mapping.
    pub fn form(&self) -> &BondessonForm {
        &self.0
    }
}

impl Representation for Bondesson {
    fn name(&self) -> &'static str {
        NAME
    }

    fn leftover(&self) -> Leftover {
        self.0
            .source
            .leftover(Removal::Series(SeriesRemainder::Shrunk {
                rate: self.0.rate,
            }))
    }
}

impl Approximation for Bondesson {
    fn terms(&self, _: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(self.clone()))
    }
}

impl Terms for Bondesson {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let mut ln_scale = atoms.clock;
        for block in atoms.grow(to - from).chunks_mut(8 * crate::BLOCK) {
            ln_scale = rng.arrivals(ln_scale, -self.0.rate.recip(), block);
            self.0.mark.add_ln_weights(rng, block);
            self.0.source.map_in_place(block);
        }
        atoms.clock = ln_scale;
    }
}
