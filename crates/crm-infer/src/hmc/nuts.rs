//! Runs `nuts-rs` on a log density.

use std::collections::HashMap;

use crm_math::special::ndtri;
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};
use rand::{Rng, SeedableRng, rngs::StdRng};
use rayon::prelude::*;

use crate::Error;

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

    /// Samples from `start`. `ln_density` takes a position, writes its gradient and returns its
    /// value. The draws depend on `rng`, and not on the number of threads.
    ///
    /// # Errors
    /// If the density or its gradient is not finite at the start, or a setting is invalid.
    pub fn sample<R: Rng + ?Sized>(
        &self,
        start: &[f64],
        ln_density: impl Fn(&[f64], &mut [f64]) -> f64 + Sync,
        rng: &mut R,
    ) -> Result<Chains, Error> {
        let generators: Vec<StdRng> = (0..self.settings.num_chains)
            .map(|_| StdRng::from_rng(rng))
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
                chain.set_position(start).map_err(|e| failed(&e))?;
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
        let half = self.chains.first().map_or(0, |chain| chain.len() / 2);
        if half < 2 {
            return f64::NAN;
        }
        let draws = self.chains.iter().flat_map(|chain| &chain[..2 * half]);
        let values: Vec<f64> = draws.map(|position| quantity(position)).collect();
        let median = *values
            .clone()
            .select_nth_unstable_by(values.len() / 2, f64::total_cmp)
            .1;
        let folded: Vec<f64> = values.iter().map(|value| (value - median).abs()).collect();
        ranked_r_hat(&values, half).max(ranked_r_hat(&folded, half))
    }
}

/// R̂ of the normal scores of `values`, which are in runs of `length`.
fn ranked_r_hat(values: &[f64], length: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let score = |value: &f64| {
        let ends = sorted.partition_point(|x| x < value) + sorted.partition_point(|x| x <= value);
        ndtri((0.5 * ends as f64 + 0.125) / (values.len() as f64 + 0.25))
    };
    let scores: Vec<f64> = values.iter().map(score).collect();
    let (means, variances): (Vec<f64>, Vec<f64>) =
        scores.chunks(length).map(mean_and_variance).unzip();
    let (between, within) = (mean_and_variance(&means).1, mean_and_variance(&variances).0);
    (1.0 - (length as f64).recip() + between / within).sqrt()
}

fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    (
        mean,
        values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (count - 1.0),
    )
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

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn r_hat_notices_a_chain_that_is_shifted_or_wider() {
        let mut rng = StdRng::seed_from_u64(1);
        let mut r_hat = |shift: f64, width: f64| {
            let mut chain = |shift: f64, width: f64| {
                (0..1000)
                    .map(|_| Box::from([shift + width * rng.random_range(-1.0..1.0)]))
                    .collect()
            };
            let chains = vec![chain(0.0, 1.0), chain(0.0, 1.0), chain(shift, width)];
            Chains {
                chains,
                divergences: 0,
            }
            .r_hat(|position| position[0])
        };
        assert!((r_hat(0.0, 1.0) - 1.0).abs() < 0.004);
        assert!(r_hat(0.4, 1.0) > 1.03);
        assert!(r_hat(0.0, 2.0) > 1.03);
    }
}
