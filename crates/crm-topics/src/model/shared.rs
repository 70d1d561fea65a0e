//! The weights β that all documents share: their prior, their posterior mean, and their truncation.

use crm_bounds::crm_core::{self, MAX_COUNT, PitmanYor, Process};
use crm_bounds::{ErrorModel, Method, Prior};
use crm_math::roots;
use crm_math::special::digamma;

use crate::Error;

/// The mean of the exponential prior on a learned concentration. It matters only where every table
/// has a topic of its own, and the evidence alone would ask for infinity.
const MEAN_CONCENTRATION: f64 = 100.0;
const ACCURACY: f64 = 1e-6;

/// The prior of the shared weights.
#[derive(Clone, Debug)]
pub enum SharedPrior {
    /// Pitman-Yor with this discount, and a concentration that is learned.
    Learned(f64),
    /// Pitman-Yor, as given.
    Sticks(PitmanYor),
    /// Any other normalised measure, as given.
    Measure(Prior, Process),
}

/// The finite approximation that stands for the prior.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Truncation {
    /// Its representation, which is nested: a higher level changes no topic.
    pub method: Method,
    /// The number of topics that it has room for. Only those that hold words cost anything.
    pub level: u64,
    /// A bound on the total variation distance between the laws of all the words so far, under the
    /// fitted model with this level and with none.
    pub error: f64,
}

impl SharedPrior {
    pub fn given(prior: Prior) -> Result<Self, Error> {
        let shared = match (prior.likelihood(), prior.sticks(), prior.measure()) {
            (None, Some(sticks), _) => Self::Sticks(sticks),
            (None, None, Some(measure)) => {
                let process = Process::new(measure.clone())?;
                Self::Measure(prior, process)
            }
            _ => return Err(Error::NotNormalized),
        };
        shared.error_model(1.0)?;
        Ok(shared)
    }

    /// The Pitman-Yor concentration: the given one, or the likeliest for topics with these `tables`.
    pub fn concentration(&self, tables: &[f64]) -> Result<Option<f64>, Error> {
        let discount = match self {
            Self::Learned(discount) => *discount,
            Self::Sticks(sticks) => return Ok(Some(sticks.concentration())),
            Self::Measure(..) => return Ok(None),
        };
        let total = occupied(tables).sum::<f64>();
        // Minus the slope in ln c of the log posterior, from the law of the partition.
        let slope = |ln_c: f64| {
            let c = ln_c.exp();
            let openings = (0..tables.len()).map(|i| c / (c + i as f64 * discount));
            c * (digamma(c + total) - digamma(c + 1.0) + 1.0 / MEAN_CONCENTRATION)
                - openings.sum::<f64>()
        };
        let ln_c = roots::of_rising(slope, 0.0, ACCURACY).map_err(crm_core::Error::from)?;
        Ok(Some(ln_c.exp()))
    }

    /// The posterior mean weight of topics with these `tables`. The rest is for topics not yet seen.
    pub fn weights(&self, tables: &[f64]) -> Result<Vec<f64>, Error> {
        let discount = match self {
            Self::Learned(discount) => *discount,
            Self::Sticks(sticks) => sticks.discount(),
            Self::Measure(_, process) => return Ok(measure_weights(process, tables)?),
        };
        let total = occupied(tables).sum::<f64>() + self.concentration(tables)?.unwrap_or(0.0);
        Ok(occupied(tables).map(|n| (n - discount) / total).collect())
    }

    /// The least level with room for `topics` that meets `tolerance` for so many `words`, at the
    /// `highest` concentration that the stream has had; and its error at the `current` one.
    ///
    /// A document uses a topic past the level only if a draw from β does, and there are no more
    /// draws than words. So the bound for that many observations holds here too.
    pub fn truncation(
        &self,
        [highest, current]: [f64; 2],
        words: u64,
        topics: usize,
        tolerance: f64,
    ) -> Result<Truncation, Error> {
        let words = words.min(MAX_COUNT);
        let level = match self
            .error_model(highest.max(current))?
            .1
            .least_level(words, tolerance)
        {
            Err(crm_core::Error::OutOfReach { .. }) => MAX_COUNT,
            level => level?.max(topics as u64),
        };
        let (method, model) = self.error_model(current)?;
        let error = model.bound(words, level)?.error;
        Ok(Truncation {
            method,
            level,
            error,
        })
    }

    /// The bounds, with this `concentration` if it is learned.
    fn error_model(&self, concentration: f64) -> Result<(Method, ErrorModel), Error> {
        let of_sticks = |sticks| (Method::StickBreaking, Prior::pitman_yor(sticks));
        let (method, prior) = match self {
            Self::Learned(discount) => of_sticks(PitmanYor::new(concentration, *discount)?),
            Self::Sticks(sticks) => of_sticks(*sticks),
            // It keeps the largest weights, so no other form leaves out less.
            Self::Measure(prior, _) => (Method::InverseLevy, prior.clone()),
        };
        Ok((method, prior.error_model(method)?))
    }
}

/// A topic that exists has a table.
fn occupied(tables: &[f64]) -> impl Iterator<Item = f64> {
    tables.iter().map(|tables| tables.max(1.0))
}

/// Given a latent u, the weight of an atom drawn n times has a density ∝ θⁿ e^(−uθ) ν(θ), and the
/// unseen atoms have the intensity e^(−uθ) ν(θ)
/// ([James, Lijoi and Prünster, 2009](https://doi.org/10.1111/j.1467-9469.2008.00609.x)).
/// Here u is where it equals the draws over the total mass, as for atoms of equal size.
fn measure_weights(process: &Process, tables: &[f64]) -> Result<Vec<f64>, crm_core::Error> {
    let ln_moment = |n: f64, ln_u: f64| process.ln_tilted_moment_from_ln(n, ln_u);
    // Both are masses times u, which keeps them near their numbers of draws.
    let seen = |n: f64, ln_u| Ok((ln_moment(n + 1.0, ln_u)? - ln_moment(n, ln_u)? + ln_u).exp());
    let unseen = |ln_u: f64| ln_moment(1.0, ln_u).map(|ln| (ln + ln_u).exp());
    let (draws, atoms) = (occupied(tables).sum::<f64>(), tables.len() as f64);
    let excess = |ln_u| -> Result<f64, crm_math::NumericError> {
        Ok(atoms * seen(draws / atoms, ln_u)? + unseen(ln_u)? - draws)
    };
    let ln_u = roots::of_rising(|ln_u| excess(ln_u).unwrap_or(f64::NAN), draws.ln(), 1e-3)?;
    let masses = occupied(tables).map(|n| seen(n, ln_u));
    let masses = masses.collect::<Result<Vec<f64>, crm_math::NumericError>>()?;
    let total = masses.iter().sum::<f64>() + unseen(ln_u)?;
    Ok(masses.iter().map(|mass| mass / total).collect())
}

#[cfg(test)]
mod tests {
    use crm_bounds::crm_core::{GammaProcess, StableProcess};

    use super::*;

    #[test]
    fn the_integrals_give_the_chinese_restaurant_rule() {
        let tables = [40_000.0, 300.0, 12.0, 1.0];
        let gamma = Process::new(GammaProcess::new(3.0, 2.0, 0.0).unwrap()).unwrap();
        let stable = Process::new(StableProcess::new(1.0, 0.4).unwrap()).unwrap();
        // Normalised, these are Pitman-Yor (6, 0) and (0, 0.4).
        for (process, concentration, discount) in [(gamma, 6.0, 0.0), (stable, 0.0, 0.4)] {
            let weights = measure_weights(&process, &tables).unwrap();
            for (weight, n) in weights.iter().zip(tables) {
                let expected = (n - discount) / (40_313.0 + concentration);
                assert!(
                    (weight / expected - 1.0).abs() < 1e-5,
                    "{weight} {expected}"
                );
            }
        }
    }

    #[test]
    fn the_learned_concentration_expects_the_topics_that_there_are() {
        let c = SharedPrior::Learned(0.0)
            .concentration(&[250.0; 40])
            .unwrap()
            .unwrap();
        let expected: f64 = (0..10_000).map(|seated| c / (c + f64::from(seated))).sum();
        assert!((expected - 41.0).abs() < 0.1, "{c} expects {expected}");
    }
}
