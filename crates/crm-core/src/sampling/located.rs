//! Atoms with locations.

use rand::Rng;
use rand::distr::Distribution;

use super::{Draw, Sampler};
use crate::Error;

/// A drawn measure Σ θₖ δ(ψₖ).
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Located<L> {
    /// The weights θₖ.
    pub weights: Draw,
    /// The locations ψₖ, one for each weight.
    pub locations: Vec<L>,
}

/// Draws weights and independent locations. Made by [`Sampler::with_locations`].
#[derive(Clone, Debug)]
pub struct LocatedSampler<D> {
    pub(super) weights: Sampler,
    pub(super) locations: D,
}

impl<D> LocatedSampler<D> {
    /// [`Sampler::extend`], with a location for each new atom.
    ///
    /// # Errors
    /// As for [`Sampler::extend`].
    pub fn extend<L, R: Rng + ?Sized>(
        &self,
        rng: &mut R,
        measure: &mut Located<L>,
    ) -> Result<(), Error>
    where
        D: Distribution<L>,
    {
        self.weights.extend(rng, &mut measure.weights)?;
        measure
            .locations
            .resize_with(measure.weights.len(), || self.locations.sample(rng));
        Ok(())
    }
}

impl<L, D: Distribution<L>> Distribution<Located<L>> for LocatedSampler<D> {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Located<L> {
        let weights = self.weights.sample(rng);
        let locations = (&self.locations)
            .sample_iter(rng)
            .take(weights.len())
            .collect();
        Located { weights, locations }
    }
}
