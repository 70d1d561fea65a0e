//! The flags that choose a filter.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use delta_mix::{FamilyKind, Filter, FilterKind, MAX_NODES, Settings};

use crate::count;
use crate::failure::Usage;

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "A plain filter, with no seasons (what is left out is learned)")]
pub struct ModelFlags {
    /// The filter: fixed is the published one, and exact slows down as segments grow
    /// [default: adaptive]
    #[arg(long, value_parser = filter_names())]
    filter: Option<FilterKind>,
    #[command(flatten)]
    family: FamilyFlag,
    /// The number of delta rules [default: 4]
    #[arg(long, allow_hyphen_values = true, value_parser = count::within(1..=MAX_NODES as u64))]
    nodes: Option<u64>,
    /// The fixed filter's learning rates
    #[arg(
        long,
        value_name = "A,B,C",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    rates: Option<Vec<f64>>,
    /// Where the fixed filter's rules start
    #[arg(long, value_name = "X", allow_hyphen_values = true)]
    start: Option<f64>,
    /// The chance of a change at each row
    #[arg(long, value_name = "H", allow_hyphen_values = true)]
    hazard: Option<f64>,
    /// The standard deviation of the noise
    #[arg(long, value_name = "SD", allow_hyphen_values = true)]
    noise: Option<f64>,
    /// The mean of the values, for the variance family
    #[arg(
        long,
        alias = "center",
        value_name = "MEAN",
        allow_hyphen_values = true
    )]
    centre: Option<f64>,
    /// The mean of the levels that changes lead to
    #[arg(long, value_name = "M", allow_hyphen_values = true)]
    prior_mean: Option<f64>,
    /// The standard deviation of those levels
    #[arg(long, value_name = "S", allow_hyphen_values = true)]
    prior_sd: Option<f64>,
}

#[derive(Debug, clap::Args)]
pub struct FamilyFlag {
    /// What changes: level and noise (gaussian), level (mean), noise (variance), the chance of
    /// a 1 (bernoulli), or the expected count (poisson) [default: gaussian]
    #[arg(long, value_parser = family_names())]
    pub family: Option<FamilyKind>,
}

fn filter_names() -> impl TypedValueParser<Value = FilterKind> {
    let names = FilterKind::ALL.iter().map(|kind| kind.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

fn family_names() -> impl TypedValueParser<Value = FamilyKind> {
    let names = FamilyKind::ALL.iter().map(|kind| kind.name());
    PossibleValuesParser::new(names).try_map(|name| name.parse())
}

impl ModelFlags {
    /// Whether any flag is given, even at its default.
    pub fn is_given(&self) -> bool {
        self.filter.is_some()
            || self.family.family.is_some()
            || self.settings() != Settings::default()
    }

    pub fn settings(&self) -> Settings {
        Settings {
            filter: self.filter.unwrap_or_default(),
            family: self.family.family.unwrap_or_default(),
            nodes: self.nodes.map(|nodes| nodes as usize),
            rates: self.rates.clone(),
            start: self.start,
            hazard: self.hazard,
            noise: self.noise,
            centre: self.centre,
            prior_mean: self.prior_mean,
            prior_sd: self.prior_sd,
        }
    }
}

/// The filter for `settings`, at the start of a stream.
pub fn build(settings: &Settings) -> anyhow::Result<Filter> {
    settings.build().map_err(|error| match error {
        delta_mix::Error::NotApplicable { name, to } => Usage(format!(
            "--{} does not apply to {to}",
            name.replace('_', "-")
        ))
        .into(),
        other => other.into(),
    })
}
