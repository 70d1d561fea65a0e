//! Rounds of equal expected size whose weights decay.

use std::sync::Arc;

use crm_core::sampling::{Atoms, Source, Terms, WeightLaw};
use crm_math::random::Lanes;
use crm_math::vector::{exp_in_place, ln_1p_exp, map_in_place};
use crm_traits::{Leftover, Removal, RoundRemainder};
use fearless_simd::{Level, dispatch, f64x8};

use crate::BLOCK;

/// An atom of round k weighs its marks times e^(−T), where T is the decay of k − `lag` steps.
///
/// The decay of n steps is Gamma(n, rate) if d = 0. Otherwise e^(−dT) ~ Beta(rate/d + 1, n).
#[derive(Clone, Debug)]
pub struct Rounds {
    pub source: Source,
    pub atoms_per_round: f64,
    pub marks: Vec<WeightLaw>,
    pub rate: f64,
    pub discount: f64,
    pub lag: u64,
}

impl Rounds {
    pub fn leftover(&self) -> Leftover {
        let remainder = RoundRemainder::Decayed {
            rate: self.rate,
            discount: self.discount,
        };
        self.source.leftover(Removal::Superposition(remainder))
    }

    pub fn shared(&self) -> Arc<dyn Terms> {
        Arc::new(self.clone())
    }

    /// Writes −T for atoms of the given rounds.
    fn decay(&self, rng: &mut Lanes, rounds: &[u64], out: &mut [f64]) {
        let (undecayed, out) = out.split_at_mut(rounds.partition_point(|&round| round <= self.lag));
        undecayed.fill(0.0);
        for (steps, round) in out.iter_mut().zip(&rounds[undecayed.len()..]) {
            *steps = (round - self.lag) as f64;
        }
        rng.ln_gammas(out);
        if self.discount == 0.0 {
            exp_in_place(out);
            let factor = -self.rate.recip();
            return out.iter_mut().for_each(|decay| *decay *= factor);
        }
        let ln_others = &mut [(self.rate + self.discount) / self.discount; BLOCK][..out.len()];
        rng.ln_gammas(ln_others);
        out.iter_mut()
            .zip(ln_others)
            .for_each(|(ln_odds, other)| *ln_odds -= *other);
        let factor = -self.discount.recip();
        dispatch!(Level::new(), simd => map_in_place(simd, out, #[inline(always)] |ln_odds: f64x8<_>| ln_1p_exp(ln_odds) * factor));
    }
}

impl Terms for Rounds {
    /// The atoms' rounds are a Poisson process, so empty rounds cost nothing.
    fn append(&self, rng: &mut Lanes, from: u64, to: u64, atoms: &mut Atoms) {
        let (span, mut time, mut block) = ((to - from) as f64, 0.0, [0.0; BLOCK]);
        while time < span {
            let likely =
                (1.2 * (span - time) * self.atoms_per_round).min((BLOCK - 8) as f64) as usize;
            let times = &mut block[..(likely + 4).next_multiple_of(8)];
            time = rng.arrivals(time, self.atoms_per_round.recip(), times);
            let old = atoms.terms.len();
            let within = times.iter().take_while(|&&time| time < span);
            atoms
                .terms
                .extend(within.map(|&time| from + 1 + time as i64 as u64));
            let ln_weights = &mut block[..atoms.terms.len() - old];
            self.decay(rng, &atoms.terms[old..], ln_weights);
            self.marks
                .iter()
                .for_each(|mark| mark.add_ln_weights(rng, ln_weights));
            self.source.map_in_place(ln_weights);
            atoms.ln_weights.extend_from_slice(ln_weights);
        }
    }
}

/// Implements the traits for a wrapper of [`Rounds`].
macro_rules! by_rounds {
    ($type:ident, $name:expr) => {
        impl crm_traits::Representation for $type {
            fn name(&self) -> &'static str {
                $name
            }

            fn leftover(&self) -> crm_traits::Leftover {
                self.0.leftover()
            }
        }

        impl crm_core::Approximation for $type {
            fn has_fixed_count(&self) -> bool {
                false
            }

            fn expected_atoms(&self, level: u64) -> Result<f64, Error> {
                Ok(level as f64 * self.0.atoms_per_round)
            }

            fn terms(
                &self,
                _: u64,
            ) -> Result<std::sync::Arc<dyn crm_core::sampling::Terms>, Error> {
                Ok(self.0.shared())
            }
        }
    };
}
pub(crate) use by_rounds;
