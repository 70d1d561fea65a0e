//! The thresholded form, for any discount.

use std::sync::Arc;

use crm_core::sampling::{Source, Terms};
use crm_core::{Approximation, Error, InverseTail, Process};
use crm_traits::{Leftover, LevyMeasure, Removal, Representation};

use crate::law::{AtomLaw, Kind};

/// K independent weights from ν restricted to θ > ν⁻(K), the part of ν whose mass is K.
///
/// It exists for every process. The cut leaves no standard family, so it has no conjugate update.
///
/// ```
/// use crm_finite::Thresholded;
/// use crm_finite::crm_core::GammaProcess;
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let law = Thresholded::new(GammaProcess::new(1.0, 1.0, 0.5)?)?.law(1000)?;
/// assert!(StdRng::seed_from_u64(1).sample(&law).ln() > law.threshold().ln());
/// # Ok::<(), crm_finite::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Thresholded(InverseTail);

impl Thresholded {
    /// The form for `measure`.
    ///
    /// # Errors
    /// As for [`Process::new`].
    pub fn new(measure: impl LevyMeasure) -> Result<Self, Error> {
        Ok(Self(InverseTail::new(Process::new(measure)?)?))
    }

    /// ν_K.
    ///
    /// # Errors
    /// If the level is 0 or past 2⁵³, or a table cannot be built.
    pub fn law(&self, level: u64) -> Result<AtomLaw, Error> {
        let level = crate::check_level(level)?;
        let (inverse, threshold) = (
            Box::new(self.0.clone().tabulated(level)?),
            self.0.weight(level)?,
        );
        Ok(AtomLaw(Kind::Above {
            inverse,
            level,
            threshold,
        }))
    }

    /// The inverse tail mass ν⁻.
    pub fn inverse_tail(&self) -> &InverseTail {
        &self.0
    }
}

impl Representation for Thresholded {
    fn name(&self) -> &'static str {
        "thresholded"
    }

    fn leftover(&self) -> Leftover {
        Source::from(self.0.process().clone()).leftover(Removal::Thresholded)
    }
}

impl Approximation for Thresholded {
    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(self.law(level.max(1))?))
    }
}
