//! The image of a measure or of an approximation.

use std::sync::Arc;

use crm_math::random::Lanes;
use crm_traits::{ClosedForms, Leftover, LevyMeasure, Mapping, Representation, Support, Weight};

use crate::sampling::{Atoms, Terms};
use crate::{Approximation, Error};

/// A Lévy measure, or an approximation, with every weight passed through a mapping.
#[derive(Clone, Debug)]
pub struct Mapped<T> {
    source: T,
    mapping: Arc<dyn Mapping>,
}

fn check_domain(mapping: &dyn Mapping, support: Support) -> Result<(), Error> {
    if support > mapping.domain() {
        return Err(Error::OutsideSupport {
            what: "mapping",
            limit: mapping.domain().limit().value(),
        });
    }
    Ok(())
}

impl<M: LevyMeasure + Clone> Mapped<M> {
    /// The image of a Lévy measure.
    ///
    /// # Errors
    /// If the measure has weights outside the mapping's domain.
    pub fn measure(source: M, mapping: impl Mapping) -> Result<Self, Error> {
        check_domain(&mapping, source.support())?;
        Ok(Self {
            source,
            mapping: Arc::new(mapping),
        })
    }
}

impl<M: LevyMeasure + Clone> LevyMeasure for Mapped<M> {
    fn ln_density(&self, weight: Weight) -> f64 {
        let source = self.mapping.invert(weight);
        self.source.ln_density(source) - self.mapping.ln_slope(source)
    }

    fn support(&self) -> Support {
        Support::up_to(self.mapping.apply(self.source.support().limit()))
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        self
    }
}

impl<M: LevyMeasure + Clone> ClosedForms for Mapped<M> {
    fn ln_tail_mass(&self, weight: Weight) -> Option<f64> {
        // Only below a limit of 1 does a weight keep its distance from the limit.
        if self.support().is_bounded() && self.support() != Support::UNIT {
            return None;
        }
        self.source
            .closed_forms()
            .ln_tail_mass(self.mapping.invert(weight))
    }

    fn preimage(&self) -> Option<(Arc<dyn LevyMeasure>, Arc<dyn Mapping>)> {
        Some((Arc::new(self.source.clone()), self.mapping.clone()))
    }
}

impl<A: Approximation> Mapped<A> {
    /// An approximation to the image measure. Its bounds follow from those of `source`.
    ///
    /// # Errors
    /// If it has weights outside the mapping's domain, or is a stick-breaking one.
    pub fn approximation(source: A, mapping: impl Mapping) -> Result<Self, Error> {
        let Leftover::Atoms {
            measure, mappings, ..
        } = source.leftover()
        else {
            return Err(Error::unavailable(
                source.name(),
                "a mapping needs a completely random measure",
            ));
        };
        let limit = mappings
            .iter()
            .fold(measure.support().limit(), |limit, earlier| {
                earlier.apply(limit)
            });
        check_domain(&mapping, Support::up_to(limit))?;
        Ok(Self {
            source,
            mapping: Arc::new(mapping),
        })
    }
}

impl<A: Approximation> Representation for Mapped<A> {
    fn name(&self) -> &'static str {
        self.source.name()
    }

    fn leftover(&self) -> Leftover {
        let mut leftover = self.source.leftover();
        if let Leftover::Atoms { mappings, .. } = &mut leftover {
            mappings.push(self.mapping.clone());
        }
        leftover
    }
}

impl<A: Approximation> Approximation for Mapped<A> {
    fn has_fixed_count(&self) -> bool {
        self.source.has_fixed_count()
    }

    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        self.source.expected_atoms(level)
    }

    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        Ok(Arc::new(Mapped {
            source: self.source.terms(level)?,
            mapping: self.mapping.clone(),
        }))
    }
}

impl Terms for Mapped<Arc<dyn Terms>> {
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let old = atoms.ln_weights.len();
        self.source.append(rng, from, to, atoms);
        self.mapping.apply_in_place(&mut atoms.ln_weights[old..]);
    }

    fn is_nested(&self) -> bool {
        self.source.is_nested()
    }
}
