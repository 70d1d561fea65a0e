//! The non-zero counts that observations give a set of atoms.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::Arc;

use crm_math::random::Lanes;
use crm_traits::{Likelihood, Support, Weight};
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use crate::{Draw, Error, Usage, check_count};

/// One non-zero entry of the observations-by-features matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Count {
    /// The observation, from 0.
    pub observation: u64,
    /// The atom, from 0.
    pub feature: u64,
    /// At least 1.
    pub count: u64,
}

/// The non-zero counts of N observations, in order of observation and then of feature.
///
/// It jumps from each use of an atom to the next, so time follows the non-zero counts and memory
/// the atoms. An item is an error only if its count does not fit in a `u64`.
///
/// ```
/// use crm_core::{Bernoulli, Draw, Observations, Weight};
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let draw: Draw = [Weight::new(0.25)].into_iter().collect();
/// let data = Observations::new(&draw, Bernoulli, 10_000, &mut StdRng::seed_from_u64(1))?;
/// assert!(data.count().abs_diff(2500) < 200);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Observations {
    likelihood: Arc<dyn Likelihood>,
    observations: u64,
    /// Each atom's weight, and its −ln π.
    atoms: Vec<(Weight, f64)>,
    /// For the atoms that will be used again: by which observation, and the atom.
    next_uses: BinaryHeap<Reverse<(u64, usize)>>,
    rng: Lanes,
}

impl Observations {
    /// Observations of a drawn measure. A feature is an index into the draw.
    ///
    /// # Errors
    /// If the likelihood is not defined at some weight, or there are over 2⁵³ observations.
    pub fn new<R: Rng + ?Sized>(
        draw: &Draw,
        likelihood: impl Likelihood,
        observations: u64,
        rng: &mut R,
    ) -> Result<Self, Error> {
        let mut lanes = Lanes::new(rng);
        let likelihood: Arc<dyn Likelihood> = Arc::new(likelihood);
        let first_uses = draw.ln_weights().iter().map(|&ln_weight| {
            let weight = Weight::from_ln(ln_weight);
            (
                passed_by(likelihood.ln_rate(weight).exp(), &mut lanes),
                weight,
            )
        });
        Self::from_first_uses(first_uses, likelihood.clone(), observations, rng)
    }

    /// Observations of atoms, each given with the first observation that uses it.
    ///
    /// # Errors
    /// As for [`Observations::new`].
    pub fn from_first_uses<R: Rng + ?Sized>(
        first_uses: impl IntoIterator<Item = (u64, Weight)>,
        likelihood: Arc<dyn Likelihood>,
        observations: u64,
        rng: &mut R,
    ) -> Result<Self, Error> {
        check_count("observations", observations)?;
        let (mut atoms, mut next_uses) = (Vec::new(), Vec::new());
        for (feature, (first, weight)) in first_uses.into_iter().enumerate() {
            Usage::check_support(&likelihood, Support::up_to(weight))?;
            atoms.push((weight, likelihood.ln_rate(weight).exp()));
            next_uses.extend((first < observations).then_some(Reverse((first, feature))));
        }
        Ok(Self {
            likelihood,
            observations,
            atoms,
            next_uses: next_uses.into(),
            rng: Lanes::new(rng),
        })
    }

    /// The expected number of counts still to come.
    pub fn expected_len(&self) -> f64 {
        let uses = |&Reverse((next, feature)): &Reverse<(u64, usize)>| {
            1.0 - (self.observations - next - 1) as f64 * (-self.atoms[feature].1).exp_m1()
        };
        self.next_uses.iter().map(uses).sum()
    }
}

/// How many observations in a row do not use an atom.
fn passed_by(rate: f64, rng: &mut Lanes) -> u64 {
    (rng.sample::<f64, _>(Exp1) / rate) as u64
}

impl Iterator for Observations {
    type Item = Result<Count, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut soonest = self.next_uses.peek_mut()?;
        let Reverse((observation, feature)) = *soonest;
        let (weight, rate) = self.atoms[feature];
        let again = passed_by(rate, &mut self.rng).saturating_add(observation + 1);
        if again < self.observations {
            *soonest = Reverse((again, feature));
        } else {
            PeekMut::pop(soonest);
        }
        let count = self.likelihood.sample_positive(weight, &mut self.rng);
        let count = count.ok_or(Error::CountOverflow {
            ln_weight: weight.ln(),
        });
        Some(count.map(|count| Count {
            observation,
            feature: feature as u64,
            count,
        }))
    }
}
