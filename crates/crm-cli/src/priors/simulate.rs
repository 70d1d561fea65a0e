//! `crm simulate`.

use anyhow::{Context, Result, bail};
use crm_bounds::crm_core::{
    ChineseRestaurant, Count, GammaPoisson, IndianBuffet, Observations, Process,
};
use crm_bounds::crm_superpose::{self, SizeBiased};
use crm_bounds::{Error, Method, Prior};
use rand::distr::Distribution;
use rand::rngs::ChaCha12Rng;

use super::flags::{
    LikelihoodName, Named, PriorFlags, ProcessName, SeedFlag, count_parser, method_parser,
};
use super::rows::Rows;
use crate::failure::Usage;
use crate::output::number;
use crate::progress::Progress;

const MAX_ROWS: f64 = 1e9;

#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  crm simulate --process beta --mass 5 --discount 0.3 -n 1000 --seed 1
  crm simulate --process dirichlet -n 1000 --rep stick-breaking -k 20")]
pub struct Simulate {
    /// The number of observations. The output may have up to 1e9 rows
    #[arg(short = 'n', long, value_name = "N", value_parser = count_parser(), allow_hyphen_values = true)]
    observations: u64,
    /// Observe one draw of this representation, in place of the whole measure
    #[arg(long, value_parser = method_parser(), requires = "level")]
    rep: Option<Method>,
    /// Its level
    #[arg(short = 'k', long, value_name = "K", value_parser = count_parser(), allow_hyphen_values = true, requires = "rep")]
    level: Option<u64>,
    /// Print JSON Lines instead of CSV
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    seed: SeedFlag,
    #[command(flatten)]
    prior: PriorFlags,
}

/// Counts of every atom, or one choice of atom for each observation.
enum Data {
    Counts(Box<Observations>),
    Choices(Box<dyn Iterator<Item = u64>>),
}

impl Simulate {
    pub fn run(self) -> Result<()> {
        let (prior, rng) = (self.prior.prior(ProcessName::Gamma)?, self.seed.rng());
        let data = match self.rep.zip(self.level) {
            Some((method, level)) => self.truncated(&prior, method, level, rng)?,
            None => self.exact(&prior, rng)?,
        };
        let (expected_rows, entries): (f64, Box<dyn Iterator<Item = Result<Count, Error>>>) =
            match data {
                Data::Counts(counts) => (counts.expected_len(), counts),
                Data::Choices(features) => {
                    let entry = |(observation, feature)| {
                        Ok(Count {
                            observation,
                            feature,
                            count: 1,
                        })
                    };
                    (
                        self.observations as f64,
                        Box::new((0..self.observations).zip(features).map(entry)),
                    )
                }
            };
        self.check_rows(expected_rows)?;

        let mut rows = Rows::new(&["observation", "feature", "count"], self.json)?;
        let (progress, mut done) = (Progress::new("simulating", Some(self.observations)), 0);
        for entry in entries {
            let Count {
                observation,
                feature,
                count,
            } = entry?;
            rows.write(&[observation, feature, count], &[])?;
            if observation > done + self.observations / 1000 {
                progress.advance(observation - std::mem::replace(&mut done, observation));
            }
        }
        Ok(rows.finish()?)
    }

    fn check_rows(&self, expected: f64) -> Result<()> {
        if expected > MAX_ROWS {
            let (n, rows) = (self.observations, number(expected));
            bail!(Usage(format!(
                "--observations is {n}, which makes about {rows} rows; the limit is {MAX_ROWS:e}"
            )));
        }
        Ok(())
    }

    fn truncated(
        &self,
        prior: &Prior,
        method: Method,
        level: u64,
        mut rng: ChaCha12Rng,
    ) -> Result<Data> {
        let draw = prior
            .approximation(method)?
            .sampler(level)?
            .sample(&mut rng);
        Ok(match prior.likelihood() {
            Some(likelihood) => Data::Counts(Box::new(Observations::new(
                &draw,
                likelihood.clone(),
                self.observations,
                &mut rng,
            )?)),
            None => {
                let choices = draw
                    .choices()
                    .context("raise --level, or try another --seed")?;
                Data::Choices(Box::new(choices.sample_iter(rng).map(|atom| atom as u64)))
            }
        })
    }

    fn exact(&self, prior: &Prior, mut rng: ChaCha12Rng) -> Result<Data> {
        let (n, rng) = (self.observations, &mut rng);
        let named = self.prior.named(ProcessName::Gamma)?;
        let Some(measure) = prior
            .measure()
            .filter(|_| prior.sticks().is_none())
            .cloned()
        else {
            let restaurant =
                ChineseRestaurant::new(prior.sticks().context("the prior has no sticks")?);
            return Ok(Data::Choices(Box::new(restaurant.seat(rng))));
        };
        if let Some(likelihood) = prior.likelihood() {
            // Refused now, before the features are drawn.
            self.check_rows(
                n as f64 * Process::new(measure.clone())?.features(likelihood.clone(), 1)?,
            )?;
        }
        let counts = match (
            named,
            self.prior
                .likelihood_name(ProcessName::Gamma)
                .zip(prior.likelihood()),
        ) {
            (Named::Gamma(gamma), None) => {
                return Ok(Data::Choices(Box::new(
                    ChineseRestaurant::NormalizedGamma(gamma).seat(rng),
                )));
            }
            (_, None) => {
                return Ok(Data::Choices(Box::new(
                    crm_superpose::choices(measure, n, rng)?.into_iter(),
                )));
            }
            (Named::Gamma(gamma), Some((LikelihoodName::Poisson, _))) => {
                GammaPoisson::new(gamma).observe(n, rng)
            }
            (Named::Beta(beta), Some((LikelihoodName::Bernoulli, _))) => {
                IndianBuffet::new(beta).observe(n, rng)
            }
            (Named::BetaPrime(prime), Some((LikelihoodName::OddsBernoulli, _))) => {
                IndianBuffet::new(prime.beta()).observe(n, rng)
            }
            (_, Some((_, likelihood))) => {
                SizeBiased::new(measure, likelihood.clone())?.observe(n, rng)
            }
        };
        Ok(Data::Counts(Box::new(counts?)))
    }
}
