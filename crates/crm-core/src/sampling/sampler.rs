//! From an approximation to its draws.

use std::fmt::Debug;
use std::sync::Arc;

use crm_math::random::Lanes;
use crm_traits::Representation;
use rand::Rng;
use rand::distr::Distribution;

use super::{Atoms, Draw, LocatedSampler};
use crate::{Error, check_count};

/// The most atoms that one draw may be expected to have. They take 0.8 to 3.2 GB.
pub const MAX_ATOMS: f64 = 1e8;

/// Returns `atoms`.
///
/// # Errors
/// If it is past [`MAX_ATOMS`].
pub fn check_atoms(atoms: f64) -> Result<f64, Error> {
    if atoms <= MAX_ATOMS {
        Ok(atoms)
    } else {
        Err(Error::TooManyAtoms {
            atoms,
            limit: MAX_ATOMS,
        })
    }
}

/// A representation that can be drawn from.
pub trait Approximation: Representation {
    /// Whether level K always has exactly K atoms, as HMC and variational inference need.
    fn has_fixed_count(&self) -> bool {
        true
    }

    /// The expected number of atoms at `level`.
    ///
    /// # Errors
    /// If it takes an integral, and that misses its accuracy.
    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        Ok(level as f64)
    }

    /// What draws the terms up to `level`, with any tables built. Users call
    /// [`sampler`](Self::sampler).
    ///
    /// # Errors
    /// If a table cannot be built.
    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error>;

    /// A sampler for `level`.
    ///
    /// # Errors
    /// If the level is past [`MAX_COUNT`](crate::MAX_COUNT), a draw would pass [`MAX_ATOMS`], or a
    /// table cannot be built.
    fn sampler(&self, level: u64) -> Result<Sampler, Error> {
        Sampler::new(self, level, || self.terms(level))
    }

    /// [`terms`](Self::terms), without the tables that a draw or two would not pay for.
    ///
    /// # Errors
    /// As for those.
    fn one_off_terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        self.terms(level)
    }

    /// A sampler that is quick to make and slower to draw from, for parameters that change from draw to
    /// draw, as in each sweep of a chain.
    ///
    /// # Errors
    /// As for [`sampler`](Self::sampler).
    fn one_off_sampler(&self, level: u64) -> Result<Sampler, Error> {
        Sampler::new(self, level, || self.one_off_terms(level))
    }
}

/// Draws the terms, or rounds, of one representation.
pub trait Terms: Debug + Send + Sync {
    /// Adds the atoms of terms `from` + 1 to `to`, where `from` < `to`.
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms);

    /// Whether a higher level keeps the atoms of a lower one. If not, `from` is always 0.
    fn is_nested(&self) -> bool {
        true
    }
}

/// Draws one approximation at one level. It holds the tables, and is cheap to clone.
///
/// As a [`Distribution`] it gives a new [`Draw`]; [`Sampler::fill`] reuses one.
#[derive(Clone, Debug)]
pub struct Sampler {
    terms: Arc<dyn Terms>,
    level: u64,
    expected_atoms: f64,
    has_fixed_count: bool,
}

impl Sampler {
    fn new<A: Approximation + ?Sized>(
        form: &A,
        level: u64,
        terms: impl FnOnce() -> Result<Arc<dyn Terms>, Error>,
    ) -> Result<Self, Error> {
        check_count("level", level)?;
        let expected_atoms = check_atoms(form.expected_atoms(level)?)?;
        Ok(Self {
            terms: terms()?,
            level,
            expected_atoms,
            has_fixed_count: form.has_fixed_count(),
        })
    }

    /// The level K.
    pub fn level(&self) -> u64 {
        self.level
    }

    /// The expected number of atoms in a draw.
    pub fn expected_atoms(&self) -> f64 {
        self.expected_atoms
    }

    /// An empty draw with room enough that [`Sampler::fill`] does not allocate.
    pub fn buffer(&self) -> Draw {
        let mut draw = Draw::default();
        if self.has_fixed_count {
            draw.atoms.ln_weights.reserve(self.level as usize);
        } else {
            // Ten standard deviations, and a block for samplers that work in blocks.
            draw.atoms
                .reserve((self.expected_atoms + 10.0 * self.expected_atoms.sqrt()) as usize + 300);
        }
        draw
    }

    /// Replaces `draw` by a new one, in the memory that it has.
    pub fn fill<R: Rng + ?Sized>(&self, rng: &mut R, draw: &mut Draw) {
        draw.clear();
        self.append(rng, draw);
    }

    /// Takes a draw from a lower level of the same approximation up to this one. Its atoms stay as
    /// they are, and the result has the law of a fresh draw.
    ///
    /// # Errors
    /// If the approximation is not nested, or the draw is normalised or of a higher level.
    pub fn extend<R: Rng + ?Sized>(&self, rng: &mut R, draw: &mut Draw) -> Result<(), Error> {
        let obstacles = [
            (
                !self.terms.is_nested(),
                "every weight of a non-nested form changes with the level",
            ),
            (draw.is_normalized, "it has been normalised"),
            (draw.level > self.level, "its level is above the sampler's"),
        ];
        if let Some(&(_, reason)) = obstacles.iter().find(|obstacle| obstacle.0) {
            return Err(Error::NotExtensible { reason });
        }
        self.append(rng, draw);
        Ok(())
    }

    /// A sampler that also gives each atom a location, from any `rand` distribution.
    pub fn with_locations<D>(self, locations: D) -> LocatedSampler<D> {
        LocatedSampler {
            weights: self,
            locations,
        }
    }

    fn append<R: Rng + ?Sized>(&self, rng: &mut R, draw: &mut Draw) {
        if draw.level < self.level {
            self.terms.append(
                &mut Lanes::new(rng),
                draw.level,
                self.level,
                &mut draw.atoms,
            );
            draw.level = self.level;
        }
    }
}

impl Distribution<Draw> for Sampler {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Draw {
        let mut draw = Draw::default();
        self.append(rng, &mut draw);
        draw
    }
}
