//! The size-biased superposition.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms, WeightLaw};
use crm_core::{Approximation, Error, Observations, Process, Usage, WeightFunction};
use crm_math::random::Lanes;
use crm_math::vector::{exp_m1, exp_normal, ln_1p};
use crm_traits::{
    Leftover, LevyMeasure, Likelihood, Removal, Representation, RoundRemainder, Weight,
};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rand::{Rng, RngExt};

use crate::BLOCK;

/// Round k has the atoms that observation k is the first to use: Poisson(Φ(k) − Φ(k − 1)) of them,
/// with weights of density ∝ π^(k−1) (1 − π) ν (James, 2017; Broderick, Wilson and Jordan, 2018).
///
/// It exists for every process and likelihood. The sampler draws the Φ(K) atoms first and then each
/// one's round, so a draw costs by its atoms, and a level of 10¹² is cheap.
///
/// ```
/// use crm_superpose::crm_core::{Bernoulli, BetaProcess};
/// use crm_superpose::{Approximation, SizeBiased};
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// let rounds = SizeBiased::new(BetaProcess::new(2.0, 1.0, 0.0)?, Bernoulli)?;
/// let draw = StdRng::seed_from_u64(1).sample(rounds.sampler(1_000_000_000_000)?);
/// assert!(draw.len() < 100);
/// # Ok::<(), crm_superpose::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct SizeBiased {
    process: Process,
    likelihood: Arc<dyn Likelihood>,
}

impl SizeBiased {
    /// The superposition for `measure`, in the order that data with `likelihood` find the atoms.
    ///
    /// # Errors
    /// As for [`Process::new`], or if the likelihood is not defined at every weight.
    pub fn new(measure: impl LevyMeasure, likelihood: impl Likelihood) -> Result<Self, Error> {
        Usage::check_support(&likelihood, measure.support())?;
        Ok(Self {
            process: Process::new(measure)?,
            likelihood: Arc::new(likelihood),
        })
    }

    /// Exact data from the whole measure: N observations use just the atoms of the first N rounds.
    /// Features are numbered in order of first appearance.
    ///
    /// # Errors
    /// As for [`Approximation::sampler`].
    pub fn observe<R: Rng + ?Sized>(
        &self,
        observations: u64,
        rng: &mut R,
    ) -> Result<Observations, Error> {
        crm_core::check_count("observations", observations)?;
        let draw = rng.sample(self.sampler(observations)?);
        let first_uses = draw
            .terms()
            .zip(draw.ln_weights())
            .map(|(round, &ln_weight)| (round - 1, Weight::from_ln(ln_weight)));
        Observations::from_first_uses(first_uses, self.likelihood.clone(), observations, rng)
    }
}

impl Representation for SizeBiased {
    fn name(&self) -> &'static str {
        "size-biased"
    }

    fn leftover(&self) -> Leftover {
        let remainder = RoundRemainder::Unused(self.likelihood.clone());
        Source::from(self.process.clone()).leftover(Removal::Superposition(remainder))
    }
}

impl Approximation for SizeBiased {
    fn has_fixed_count(&self) -> bool {
        false
    }

    fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
        self.process.features(self.likelihood.clone(), level)
    }

    fn terms(&self, level: u64) -> Result<Arc<dyn Terms>, Error> {
        // Level 0 draws nothing, and has no law of its own.
        let ln_level = (level.max(1) as f64).ln();
        Ok(Arc::new(UsedAtoms::new(
            &self.process,
            self.likelihood.clone(),
            ln_level,
        )?))
    }
}

/// The atoms that K observations use: a Poisson process with intensity (1 − π^K) ν.
#[derive(Debug)]
pub(crate) struct UsedAtoms {
    /// `None` if the mean underflows.
    count: Option<rand_distr::Poisson<f64>>,
    pub weight: WeightLaw,
    likelihood: Arc<dyn Likelihood>,
}

impl UsedAtoms {
    pub fn new(
        process: &Process,
        likelihood: Arc<dyn Likelihood>,
        ln_level: f64,
    ) -> Result<Self, Error> {
        let (usage, support) = (Usage::new(&likelihood, ln_level), process.support());
        let used = process.cumulative(
            |weight| usage.ln_value(weight),
            &[support.coordinate(usage.edge())],
            1e-13,
        )?;
        let count = rand_distr::Poisson::new(used.ln_total().exp()).ok();
        Ok(Self {
            count,
            weight: WeightLaw::from_cumulative(&used, support)?,
            likelihood,
        })
    }

    pub fn count(&self, rng: &mut Lanes) -> usize {
        self.count.map_or(0, |law| rng.sample(law) as usize)
    }
}

impl Terms for UsedAtoms {
    /// Rounds are independent, so those up to `from` are drawn again and dropped.
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let (level, ln_level) = (to as f64, (to as f64).ln());
        let mut left = self.count(rng);
        while left > 0 {
            let count = left.min(BLOCK);
            let (mut ln_weights, mut ln_uses, mut shares) =
                ([0.0; BLOCK], [0.0; BLOCK], [0.0; BLOCK]);
            self.weight.add_ln_weights(rng, &mut ln_weights[..count]);
            for (ln_uses, &ln_weight) in ln_uses.iter_mut().zip(&ln_weights[..count]) {
                *ln_uses = (self.likelihood.ln_rate(Weight::from_ln(ln_weight)) + ln_level)
                    .clamp(-100.0, 100.0);
            }
            let shares = &mut shares[..count.next_multiple_of(8)];
            rng.uniforms(shares);
            first_use_in_place(&ln_uses, shares);
            let rounds = shares
                .iter()
                .map(|share| ((share * level) as u64 + 1).min(to));
            atoms.scratch.extend(
                rounds
                    .zip(ln_weights)
                    .take(count)
                    .filter(|&(round, _)| round > from),
            );
            left -= count;
        }
        atoms.scratch.sort_unstable_by_key(|&(round, _)| round);
        atoms
            .terms
            .extend(atoms.scratch.iter().map(|&(round, _)| round));
        atoms
            .ln_weights
            .extend(atoms.scratch.drain(..).map(|(_, ln_weight)| ln_weight));
    }
}

/// Turns uniforms into the first points of Poisson processes on (0, 1), given that each has one.
fn first_use_in_place(ln_rates: &[f64], uniforms: &mut [f64]) {
    dispatch!(Level::new(), simd => for (uniforms, ln_rates) in uniforms.chunks_exact_mut(8).zip(ln_rates.chunks_exact(8)) {
        let rate = exp_normal(f64x8::from_slice(simd, ln_rates));
        (-ln_1p(f64x8::from_slice(simd, uniforms) * exp_m1(-rate)) / rate).store_slice(uniforms);
    });
}
