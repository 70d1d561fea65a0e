//! A drawn measure.

use crm_math::vector::{exp, exp_in_place, map_in_place};
use crm_traits::Weight;
use fearless_simd::{Level, dispatch, f64x8};
use num_traits::Float;
use rand::distr::weighted::WeightedIndex;

use crate::Error;

/// The weights of one finite random measure, in the order of their terms.
///
/// ```
/// use crm_core::{Draw, Weight};
///
/// // Both weights underflow, but their shares do not.
/// let mut draw: Draw = [-2000.0, -2000.0].map(Weight::from_ln).into_iter().collect();
/// draw.normalize()?;
/// assert_eq!(draw.weights(), [0.5, 0.5]);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Draw {
    pub(super) atoms: Atoms,
    pub(super) level: u64,
    pub(super) is_normalized: bool,
}

/// The inside of a [`Draw`], as [`Terms`](super::Terms) writes it.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Atoms {
    /// ln θ for each atom.
    pub ln_weights: Vec<f64>,
    /// Each atom's term or round. It stays empty if every term has one atom.
    pub terms: Vec<u64>,
    /// What a series needs to go on, such as Γ_K. It starts at 0.
    pub clock: f64,
    /// Room to sort terms with their log weights. Leave it empty.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub scratch: Vec<(u64, f64)>,
}

impl Atoms {
    /// Adds `count` log weights of 0, and returns them to be filled in.
    pub fn grow(&mut self, count: u64) -> &mut [f64] {
        let old = self.ln_weights.len();
        self.ln_weights.resize(old + count as usize, 0.0);
        &mut self.ln_weights[old..]
    }

    /// Adds one atom.
    pub fn push(&mut self, term: u64, ln_weight: f64) {
        self.terms.push(term);
        self.ln_weights.push(ln_weight);
    }

    pub(super) fn reserve(&mut self, count: usize) {
        self.ln_weights.reserve(count);
        self.terms.reserve(count);
        self.scratch.reserve(count);
    }
}

impl Draw {
    /// The number of atoms.
    pub fn len(&self) -> usize {
        self.atoms.ln_weights.len()
    }

    /// Whether there are no atoms, as can happen where their number is random.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The level that it was drawn to.
    pub fn level(&self) -> u64 {
        self.level
    }

    /// ln θ for each atom.
    pub fn ln_weights(&self) -> &[f64] {
        &self.atoms.ln_weights
    }

    /// θ for each atom. The smallest underflow to 0.
    pub fn weights(&self) -> Vec<f64> {
        let mut weights = self.atoms.ln_weights.clone();
        exp_in_place(&mut weights);
        weights
    }

    /// Writes θ for each atom to the front of `out`, without allocating, and returns how many fit.
    pub fn weights_into<F: Float>(&self, out: &mut [F]) -> usize {
        let count = self.len().min(out.len());
        let mut outs = out.chunks_mut(BLOCK);
        for_each_block(&self.ln_weights()[..count], 0.0, |weights| {
            for (out, &weight) in outs.next().unwrap_or_default().iter_mut().zip(weights) {
                *out = F::from(weight).unwrap_or_else(F::infinity);
            }
        });
        count
    }

    /// Each atom's series term or round, counted from 1.
    pub fn terms(&self) -> impl ExactSizeIterator<Item = u64> {
        (0..self.len()).map(|i| self.atoms.terms.get(i).copied().unwrap_or(i as u64 + 1))
    }

    /// ln Σθ, which is −∞ only for an empty draw.
    pub fn ln_total_mass(&self) -> f64 {
        let (ln_largest, ln_relative) = self.split_total();
        ln_largest + ln_relative
    }

    /// Divides the weights by their sum, even if every one of them underflows.
    ///
    /// # Errors
    /// [`Error::EmptyDraw`] if there are no atoms.
    pub fn normalize(&mut self) -> Result<(), Error> {
        if self.is_empty() {
            return Err(Error::EmptyDraw);
        }
        let (ln_largest, ln_relative) = self.split_total();
        for ln_weight in &mut self.atoms.ln_weights {
            *ln_weight = (*ln_weight - ln_largest) - ln_relative;
        }
        self.is_normalized = true;
        Ok(())
    }

    /// The law of one observation of the normalised measure: an atom's index, chosen by its weight.
    ///
    /// # Errors
    /// [`Error::EmptyDraw`] if there are no atoms.
    pub fn choices(&self) -> Result<WeightedIndex<f64>, Error> {
        let mut shares = self.clone();
        shares.normalize()?;
        WeightedIndex::new(shares.weights()).map_err(|_| Error::EmptyDraw)
    }

    pub(super) fn clear(&mut self) {
        self.atoms.ln_weights.clear();
        self.atoms.terms.clear();
        (self.atoms.clock, self.level, self.is_normalized) = (0.0, 0, false);
    }

    /// The log of the largest weight, and of the total over it. Added, the second can round away.
    fn split_total(&self) -> (f64, f64) {
        let ln_largest = self.ln_weights().iter().copied().fold(f64::MIN, f64::max);
        let mut total = 0.0;
        for_each_block(self.ln_weights(), ln_largest, |shares| {
            total += shares.iter().sum::<f64>()
        });
        (ln_largest, total.ln())
    }
}

impl FromIterator<Weight> for Draw {
    fn from_iter<I: IntoIterator<Item = Weight>>(weights: I) -> Self {
        let ln_weights: Vec<f64> = weights.into_iter().map(Weight::ln).collect();
        Self {
            level: ln_weights.len() as u64,
            atoms: Atoms {
                ln_weights,
                ..Atoms::default()
            },
            is_normalized: false,
        }
    }
}

const BLOCK: usize = 256;

/// Calls `visit` with the weights, in units of exp(`ln_unit`), a block at a time.
fn for_each_block(ln_weights: &[f64], ln_unit: f64, mut visit: impl FnMut(&[f64])) {
    let mut block = [0.0; BLOCK];
    for ln_weights in ln_weights.chunks(BLOCK) {
        let block = &mut block[..ln_weights.len()];
        block.copy_from_slice(ln_weights);
        dispatch!(Level::new(), simd => map_in_place(simd, block, #[inline(always)] |x: f64x8<_>| exp(x - ln_unit)));
        visit(block);
    }
}
