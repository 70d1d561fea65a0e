//! The flags that describe a prior, and others that its commands share.

use std::sync::Arc;

use anyhow::{Result, bail};
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use crm_bounds::crm_core::{
    Bernoulli, BetaPrimeProcess, BetaProcess, GammaProcess, LevyMeasure, Likelihood, LomaxProcess,
    MAX_COUNT, NegativeBinomial, OddsBernoulli, PitmanYor, Poisson, StableProcess,
};
use crm_bounds::{Method, Prior};
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use crate::count;
use crate::failure::Usage;

pub const DEFAULT_TOLERANCE: f64 = 1e-3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum ProcessName {
    Gamma,
    Beta,
    BetaPrime,
    Stable,
    Lomax,
    Dirichlet,
    PitmanYor,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum LikelihoodName {
    Poisson,
    Bernoulli,
    NegativeBinomial,
    OddsBernoulli,
}

#[derive(Clone, Copy, Debug, clap::Args)]
#[command(next_help_heading = "Prior")]
pub struct PriorFlags {
    /// The process [default: gamma; dirichlet for a mixture]
    #[arg(long)]
    pub process: Option<ProcessName>,
    /// γ > 0, for all but dirichlet and pitman-yor [default: 1]
    #[arg(long, allow_hyphen_values = true)]
    pub mass: Option<f64>,
    /// λ > 0, for gamma and lomax [default: 1]
    #[arg(long, allow_hyphen_values = true)]
    pub rate: Option<f64>,
    /// α > −d, for beta, beta-prime, dirichlet and pitman-yor [default: 1]
    #[arg(long, allow_hyphen_values = true)]
    pub concentration: Option<f64>,
    /// 0 ≤ d < 1, for all but dirichlet and lomax; stable needs d > 0 [default: 0]
    #[arg(long, allow_hyphen_values = true)]
    pub discount: Option<f64>,
    /// Divide the weights by their sum; each observation then chooses one atom
    #[arg(long)]
    pub normalized: bool,
    /// How a weight becomes a count [default: bernoulli for beta, odds-bernoulli for beta-prime, else poisson]
    #[arg(long)]
    pub likelihood: Option<LikelihoodName>,
    /// s > 0, for negative-binomial [default: 1]
    #[arg(long, allow_hyphen_values = true)]
    pub failures: Option<f64>,
}

/// The process that the flags name, with its type where a marginal process needs that.
#[derive(Debug)]
pub enum Named {
    Gamma(GammaProcess),
    Beta(BetaProcess),
    BetaPrime(BetaPrimeProcess),
    Other(Arc<dyn LevyMeasure>),
    Sticks(PitmanYor),
}

impl PriorFlags {
    /// The prior, with `default` as its process if none is named.
    pub fn prior(&self, default: ProcessName) -> Result<Prior> {
        let measure: Arc<dyn LevyMeasure> = match self.named(default)? {
            Named::Sticks(process) => return Ok(Prior::pitman_yor(process)),
            Named::Gamma(gamma) => Arc::new(gamma),
            Named::Beta(beta) => Arc::new(beta),
            Named::BetaPrime(prime) => Arc::new(prime),
            Named::Other(measure) => measure,
        };
        let likelihood: Arc<dyn Likelihood> = match self.likelihood_name(default) {
            None => return Ok(Prior::normalized(measure)?),
            Some(LikelihoodName::Poisson) => Arc::new(Poisson),
            Some(LikelihoodName::Bernoulli) => Arc::new(Bernoulli),
            Some(LikelihoodName::OddsBernoulli) => Arc::new(OddsBernoulli),
            Some(LikelihoodName::NegativeBinomial) => {
                Arc::new(NegativeBinomial::new(self.failures.unwrap_or(1.0))?)
            }
        };
        Ok(Prior::new(measure, likelihood)?)
    }

    pub(super) fn named(&self, default: ProcessName) -> Result<Named> {
        self.refuse_unused(default)?;
        let [mass, rate, alpha] =
            [self.mass, self.rate, self.concentration].map(|flag| flag.unwrap_or(1.0));
        let d = self.discount.unwrap_or(0.0);
        Ok(match self.process.unwrap_or(default) {
            ProcessName::Gamma => Named::Gamma(GammaProcess::new(mass, rate, d)?),
            ProcessName::Beta => Named::Beta(BetaProcess::new(mass, alpha, d)?),
            ProcessName::BetaPrime => Named::BetaPrime(BetaPrimeProcess::new(mass, alpha, d)?),
            ProcessName::Stable => Named::Other(Arc::new(StableProcess::new(mass, d)?)),
            ProcessName::Lomax => Named::Other(Arc::new(LomaxProcess::new(mass, rate)?)),
            ProcessName::Dirichlet | ProcessName::PitmanYor => {
                Named::Sticks(PitmanYor::new(alpha, d)?)
            }
        })
    }

    /// `None` for a normalised prior.
    pub(super) fn likelihood_name(&self, default: ProcessName) -> Option<LikelihoodName> {
        let usual = match self.process.unwrap_or(default) {
            ProcessName::Dirichlet | ProcessName::PitmanYor => return None,
            ProcessName::Beta => LikelihoodName::Bernoulli,
            ProcessName::BetaPrime => LikelihoodName::OddsBernoulli,
            _ => LikelihoodName::Poisson,
        };
        (!self.normalized).then(|| self.likelihood.unwrap_or(usual))
    }

    fn refuse_unused(&self, default: ProcessName) -> Result<()> {
        let process = self.process.unwrap_or(default);
        let takes: &[&str] = match process {
            ProcessName::Gamma => &["--mass", "--rate", "--discount"],
            ProcessName::Beta | ProcessName::BetaPrime => {
                &["--mass", "--concentration", "--discount"]
            }
            ProcessName::Stable => &["--mass", "--discount"],
            ProcessName::Lomax => &["--mass", "--rate"],
            ProcessName::Dirichlet => &["--concentration"],
            ProcessName::PitmanYor => &["--concentration", "--discount"],
        };
        let given = [
            ("--mass", self.mass),
            ("--rate", self.rate),
            ("--concentration", self.concentration),
            ("--discount", self.discount),
        ];
        if let Some((flag, _)) = given
            .iter()
            .find(|(flag, value)| value.is_some() && !takes.contains(flag))
        {
            let name = process
                .to_possible_value()
                .map_or_else(String::new, |value| value.get_name().into());
            bail!(Usage(format!(
                "{flag} does not apply to --process {name}, which takes {}",
                takes.join(", ")
            )));
        }
        let likelihood = self.likelihood_name(default);
        if self.likelihood.is_some() && likelihood.is_none() {
            bail!(Usage("--likelihood does not apply to a normalised measure, where each observation chooses one atom".into()));
        }
        if self.failures.is_some() && likelihood != Some(LikelihoodName::NegativeBinomial) {
            bail!(Usage(
                "--failures applies only to --likelihood negative-binomial".into()
            ));
        }
        Ok(())
    }
}

/// Parses `--rep`.
pub fn method_parser() -> impl TypedValueParser<Value = Method> {
    PossibleValuesParser::new(Method::ALL.map(Method::name)).try_map(|name| name.parse::<Method>())
}

/// Parses `-n` and `-k`.
pub fn count_parser() -> impl Fn(&str) -> Result<u64, String> + Clone {
    count::within(0..=MAX_COUNT)
}

#[derive(Debug, clap::Args)]
pub struct SeedFlag {
    /// Make the random numbers repeatable
    #[arg(long, value_name = "S", value_parser = count::within(0..=u64::MAX), allow_hyphen_values = true)]
    pub seed: Option<u64>,
}

impl SeedFlag {
    pub fn rng(&self) -> ChaCha12Rng {
        self.seed
            .map_or_else(rand::make_rng, ChaCha12Rng::seed_from_u64)
    }
}
