//! How a mixture is fitted: by variational Bayes or Gibbs sampling, and through which approximation.

use anyhow::{Result, bail};
use crm_infer::crm_bounds::Method;
use crm_infer::crm_core::MAX_COUNT;
use crm_infer::mixture::{GaussianMixture, GibbsFit, GibbsMixture, MixtureFit};
use crm_infer::nalgebra::DMatrix;

use crate::count;
use crate::failure::Usage;
use crate::priors::{PriorFlags, ProcessName, method_parser};

#[derive(Debug, clap::Args)]
pub struct MethodFlags {
    /// How to fit [default: variational, where the prior and --rep allow it]
    #[arg(long)]
    method: Option<Inference>,
    /// The approximation [default: stick-breaking if the prior has it, else inverse-levy]
    #[arg(long, value_parser = method_parser())]
    rep: Option<Method>,
    /// The truncation error to plan for [default: 1e-3]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// A fixed level, in place of a tolerance
    #[arg(short = 'k', long, value_name = "K", value_parser = count::within(1..=MAX_COUNT), allow_hyphen_values = true, conflicts_with = "tolerance")]
    level: Option<u64>,
    /// With variational: stop after this many sweeps and moves [default: 10000]
    #[arg(long, value_name = "N", value_parser = count::within(1..=u64::MAX), allow_hyphen_values = true)]
    max_iterations: Option<u64>,
    /// With gibbs: the number of chains [default: 4]
    #[arg(long, value_name = "N", value_parser = count::within(1..=u64::MAX), allow_hyphen_values = true)]
    chains: Option<u64>,
    /// With gibbs: the sweeps that each chain keeps [default: until they agree, for some seconds]
    #[arg(long, value_name = "N", value_parser = count::within(1..=u64::MAX), allow_hyphen_values = true)]
    sweeps: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
enum Inference {
    Variational,
    Gibbs,
}

pub enum Settings {
    Variational(GaussianMixture, Method),
    Gibbs(GibbsMixture),
}

/// `model`, changed by `with` if its `flag` is given.
fn set<M, T>(
    model: M,
    flag: Option<T>,
    with: fn(M, T) -> Result<M, crm_infer::Error>,
) -> Result<M> {
    Ok(match flag {
        Some(value) => with(model, value)?,
        None => model,
    })
}

impl MethodFlags {
    pub fn settings(&self, flags: &PriorFlags, seed: u64, wants_draws: bool) -> Result<Settings> {
        let usual = if flags.discount.is_some() {
            ProcessName::PitmanYor
        } else {
            ProcessName::Dirichlet
        };
        let prior = PriorFlags {
            normalized: true,
            ..*flags
        }
        .prior(usual)?;
        let is_named_by_sticks = matches!(
            flags.process.unwrap_or(usual),
            ProcessName::Dirichlet | ProcessName::PitmanYor
        );
        let learns = is_named_by_sticks && flags.concentration.is_none();
        let rep = self.rep.unwrap_or(Method::StickBreaking);
        let variational = (prior.sticks().map(GaussianMixture::new))
            .and_then(|model| model.with_method(rep).ok());
        let wants_draws = wants_draws || self.chains.or(self.sweeps).is_some();
        if self.method == Some(Inference::Variational) && wants_draws {
            bail!(Usage(
                "--chains, --sweeps and --co-clustering apply only to --method gibbs".into()
            ));
        }
        if let Some(model) =
            variational.filter(|_| self.method != Some(Inference::Gibbs) && !wants_draws)
        {
            let model = if learns {
                model.with_learned_concentration()
            } else {
                model
            };
            let model = set(model, self.tolerance, GaussianMixture::with_tolerance)?;
            let model = set(model, self.level, GaussianMixture::with_level)?;
            let model = set(
                model,
                self.max_iterations,
                GaussianMixture::with_max_iterations,
            )?;
            return Ok(Settings::Variational(model.with_seed(seed), rep));
        }
        if self.method == Some(Inference::Variational) {
            bail!(Usage(
                "--method variational takes --process dirichlet or pitman-yor, with --rep stick-breaking, or non-nested if there is no discount; gibbs takes any".into()
            ));
        }
        if self.max_iterations.is_some() {
            bail!(Usage(
                "--max-iterations applies only to --method variational; gibbs has --sweeps".into()
            ));
        }
        let model = GibbsMixture::new(prior)?;
        let model = if learns {
            model.with_learned_concentration()
        } else {
            model
        };
        let model = set(model, self.rep, GibbsMixture::with_method)?;
        let model = set(model, self.tolerance, GibbsMixture::with_tolerance)?;
        let model = set(model, self.level, GibbsMixture::with_level)?;
        let model = set(model, self.chains, GibbsMixture::with_chains)?;
        Ok(Settings::Gibbs(
            set(model, self.sweeps, GibbsMixture::with_sweeps)?.with_seed(seed),
        ))
    }
}

impl Settings {
    pub fn fit(
        &self,
        values: &DMatrix<f64>,
        texts: &[usize],
    ) -> Result<(MixtureFit, Method, Option<GibbsFit>)> {
        Ok(match self {
            Self::Variational(model, method) => {
                (model.fit_with_categories(values, texts)?, *method, None)
            }
            Self::Gibbs(model) => {
                let sampled = model.fit_with_categories(values, texts)?;
                (sampled.mixture().clone(), sampled.method(), Some(sampled))
            }
        })
    }
}
