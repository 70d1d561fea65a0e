//! Runs `nuts-rs` on a log density.

use std::collections::HashMap;

use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};
use rand::{Rng, RngExt, SeedableRng, rngs::ChaCha12Rng};
use rayon::prelude::*;

use crate::Error;
use crate::diagnostics::Mixing;

/// A chain tries this many starts, each half as far from the given one as the last.
const STARTS: i32 = 40;

/// The No-U-Turn sampler (Hoffman and Gelman, 2014) of `nuts-rs`, with chains run in parallel.
///
/// The default is 4 chains of 1,000 draws, each after 1,000 of tuning to an acceptance rate of 0.9.
#[derive(Clone, Copy, Debug)]
pub struct Nuts {
    settings: DiagNutsSettings,
}

impl Default for Nuts {
    fn default() -> Self {
        let mut settings = DiagNutsSettings {
            num_chains: 4,
            num_tune: 1000,
            num_draws: 1000,
            ..Default::default()
        };
        settings.adapt_options.step_size_settings.target_accept = 0.9;
        Self { settings }
    }
}

impl From<DiagNutsSettings> for Nuts {
    fn from(settings: DiagNutsSettings) -> Self {
        Self { settings }
    }
}

impl Nuts {
    /// Sets the number of draws that each chain keeps.
    pub fn with_draws(mut self, draws: u64) -> Self {
        self.settings.num_draws = draws;
        self
    }

    /// Samples from around `start`: each chain begins up to 1 away in each coordinate, as R̂ assumes.
    /// `ln_density` takes a position, writes its gradient and returns its
    /// value. The draws depend on `rng`, and not on the number of threads.
    ///
    /// # Errors
    /// If the density or its gradient is not finite near the start, or a setting is invalid.
    pub fn sample<R: Rng + ?Sized>(
        &self,
        start: &[f64],
        ln_density: impl Fn(&[f64], &mut [f64]) -> f64 + Sync,
        rng: &mut R,
    ) -> Result<Chains, Error> {
        let generators: Vec<ChaCha12Rng> = (0..self.settings.num_chains)
            .map(|_| ChaCha12Rng::from_rng(rng))
            .collect();
        let chains = generators
            .into_par_iter()
            .enumerate()
            .map(|(index, mut rng)| {
                let failed = |error: &dyn std::fmt::Display| Error::Sampler {
                    message: format!("{error:#}"),
                };
                let math = CpuMath::new(Density {
                    dimension: start.len(),
                    ln_density: &ln_density,
                });
                let mut chain = self
                    .settings
                    .new_chain(index as u64, math, &mut rng)
                    .map_err(|e| failed(&e))?;
                let mut try_start = |halvings: i32| {
                    let near = start
                        .iter()
                        .map(|x| x + rng.random_range(-1.0..1.0) * 0.5f64.powi(halvings));
                    chain.set_position(&Vec::from_iter(near))
                };
                let started = (1..STARTS).fold(try_start(0), |last, halvings| {
                    last.or_else(|_| try_start(halvings))
                });
                started.map_err(|e| failed(&e))?;
                let (mut draws, mut divergences) = (Vec::new(), 0);
                for _ in 0..self.settings.num_tune + self.settings.num_draws {
                    let (position, progress) = chain.draw().map_err(|e| failed(&e))?;
                    if !progress.tuning {
                        draws.push(position);
                        divergences += u64::from(progress.diverging);
                    }
                }
                Ok((draws, divergences))
            });
        let (chains, divergences): (Vec<_>, Vec<u64>) = chains.collect::<Result<_, Error>>()?;
        Ok(Chains {
            chains,
            divergences: divergences.iter().sum(),
        })
    }
}

/// The positions that [`Nuts`] drew after tuning.
#[derive(Clone, Debug)]
pub struct Chains {
    chains: Vec<Vec<Box<[f64]>>>,
    divergences: u64,
}

impl Chains {
    /// Every position, chain after chain.
    pub fn draws(&self) -> impl Iterator<Item = &[f64]> {
        self.chains.iter().flatten().map(|position| &**position)
    }

    /// How many of the draws' trajectories diverged.
    pub fn divergences(&self) -> u64 {
        self.divergences
    }

    /// The split, rank-normalized R̂ of a `quantity` (Vehtari, Gelman, Simpson, Carpenter and
    /// Bürkner, 2021): the greater of its value and that of the distance from the median. Under
    /// 1.01, the chains agree. It is NaN for a constant, or for under four draws a chain.
    pub fn r_hat(&self, quantity: impl Fn(&[f64]) -> f64) -> f64 {
        self.mixing(quantity).r_hat
    }

    /// That R̂, with the effective sample size.
    pub fn mixing(&self, quantity: impl Fn(&[f64]) -> f64) -> Mixing {
        let values = |chain: &Vec<Box<[f64]>>| {
            Vec::from_iter(chain.iter().map(|position| quantity(position)))
        };
        Mixing::of(&Vec::from_iter(self.chains.iter().map(values)))
    }
}

struct Density<F> {
    dimension: usize,
    ln_density: F,
}

/// The sampler counts it as a divergence, and goes on.
#[derive(Debug, thiserror::Error)]
#[error("the log density or its gradient is not finite")]
struct NotFinite;

impl LogpError for NotFinite {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl<F> HasDims for Density<F> {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        HashMap::from([("unconstrained_parameter".into(), self.dimension as u64)])
    }
}

impl<F: Fn(&[f64], &mut [f64]) -> f64> CpuLogpFunc for Density<F> {
    type LogpError = NotFinite;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.dimension
    }

    fn logp(&mut self, position: &[f64], gradient: &mut [f64]) -> Result<f64, NotFinite> {
        let value = (self.ln_density)(position, gradient);
        let is_finite = value.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        if is_finite { Ok(value) } else { Err(NotFinite) }
    }

    fn expand_vector<R: Rng + ?Sized>(
        &mut self,
        _: &mut R,
        position: &[f64],
    ) -> Result<Vec<f64>, CpuMathError> {
        Ok(position.to_vec())
    }
}
