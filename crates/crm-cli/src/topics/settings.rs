//! The flags that shape a model, and the state file, which remembers them.

use anyhow::{Result, anyhow, bail};
use clap::ValueEnum;
use crm_topics::{Stored, Topics};
use serde::{Deserialize, Serialize};

use crate::count;
use crate::failure::Usage;
use crate::priors::{PriorFlags, ProcessName};
use crate::stored::Format;

pub const FORMAT: Format = Format {
    name: "crm-topics",
    noun: "state file of `crm topics`",
    version: 1,
};

#[derive(Debug, clap::Args)]
#[command(mut_arg("process", |arg| arg.help("The process [default: dirichlet]")))]
#[command(mut_arg("concentration", |arg| arg.help("α > −d [default: learned for dirichlet and pitman-yor; 1 for beta and beta-prime]")))]
#[command(mut_arg("normalized", |arg| arg.hide(true)))]
#[command(mut_arg("likelihood", |arg| arg.hide(true)))]
#[command(mut_arg("failures", |arg| arg.hide(true)))]
pub struct SettingFlags {
    /// The words are already chosen and separated by spaces: use every one as it is
    #[arg(long)]
    tokens: bool,
    /// The truncation error to plan for [default: 1e-3]
    #[arg(long, value_name = "T", allow_hyphen_values = true)]
    tolerance: Option<f64>,
    /// The most words to know at once [default: 100000]
    #[arg(long, value_name = "N", value_parser = count::within(0..=u64::MAX), allow_hyphen_values = true)]
    max_vocabulary: Option<u64>,
    #[command(flatten)]
    prior: PriorFlags,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Settings {
    pub tokens: bool,
    tolerance: Option<f64>,
    max_vocabulary: Option<u64>,
    prior: PriorSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct PriorSettings {
    process: Option<String>,
    mass: Option<f64>,
    rate: Option<f64>,
    concentration: Option<f64>,
    discount: Option<f64>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct State {
    pub settings: Settings,
    pub topics: Stored,
}

impl State {
    pub fn new(settings: Settings, topics: &Topics) -> Self {
        let topics = topics.store();
        Self { settings, topics }
    }
}

impl SettingFlags {
    /// The settings, with those that are not given taken from `saved`.
    pub fn over(&self, saved: Option<&Settings>) -> Result<Settings> {
        let (saved, flags) = (saved.cloned().unwrap_or_default(), &self.prior);
        if flags.likelihood.is_some() || flags.failures.is_some() {
            bail!(Usage(
                "--likelihood and --failures do not apply to topics, whose prior is normalised"
                    .into()
            ));
        }
        let process = flags
            .process
            .and_then(|process| process.to_possible_value());
        let prior = PriorSettings {
            process: process.map(|process| process.get_name().into()),
            mass: flags.mass,
            rate: flags.rate,
            concentration: flags.concentration,
            discount: flags.discount,
        };
        Ok(Settings {
            tokens: self.tokens || saved.tokens,
            tolerance: self.tolerance.or(saved.tolerance),
            max_vocabulary: self.max_vocabulary.or(saved.max_vocabulary),
            prior: if prior == PriorSettings::default() {
                saved.prior
            } else {
                prior
            },
        })
    }
}

impl Settings {
    /// A model with these settings that has seen nothing.
    pub fn topics(&self) -> Result<Topics> {
        let PriorSettings {
            ref process,
            mass,
            rate,
            concentration,
            discount,
        } = self.prior;
        let process = match (process, discount) {
            (Some(name), _) => {
                ProcessName::from_str(name, false).map_err(|error| anyhow!(error))?
            }
            (None, Some(_)) => ProcessName::PitmanYor,
            (None, None) => ProcessName::Dirichlet,
        };
        let flags = PriorFlags {
            process: Some(process),
            mass,
            rate,
            concentration,
            discount,
            normalized: true,
            likelihood: None,
            failures: None,
        };
        let prior = flags.prior(process)?;
        let mut topics = match (process, concentration) {
            (ProcessName::Dirichlet | ProcessName::PitmanYor, None) => {
                Topics::new().with_discount(discount.unwrap_or(0.0))?
            }
            _ => Topics::new().with_prior(prior)?,
        };
        if let Some(tolerance) = self.tolerance {
            topics = topics.with_tolerance(tolerance)?;
        }
        if let Some(words) = self.max_vocabulary {
            topics = topics.with_max_vocabulary(words)?;
        }
        Ok(topics)
    }
}
