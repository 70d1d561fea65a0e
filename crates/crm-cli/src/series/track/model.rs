//! What follows a stream of `crm track`.

use anyhow::Result;
use delta_mix::changes::Error as ModelError;
use delta_mix::{Error, Filter, Tracker};
use serde::{Deserialize, Serialize};

use crate::series::input::Input;
use crate::series::seasons;

const RECENT_ROWS: u64 = 5;

/// This is also its form in a state file, where version 1 has only filters.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Model {
    /// The model of `crm changes`, when no flag asks for another.
    Learned {
        tracker: Box<Tracker>,
    },
    Plain(Box<Filter>),
}

impl Model {
    #[inline]
    pub fn step(&mut self, input: &Input, seconds: Option<f64>, value: f64) -> Result<()> {
        match self {
            Self::Learned { tracker } => {
                let stepped = match seconds {
                    Some(seconds) => tracker.step_at(seconds, value),
                    None => tracker.step(value),
                };
                stepped.map_err(|error| match error {
                    ModelError::Value { allowed, .. } => input.value_error(0, allowed),
                    other => seasons::explain(other),
                })
            }
            Self::Plain(filter) => filter.step(value).map_err(|error| locate(input, error)),
        }
    }

    /// Hands a plain filter over to the learned model.
    pub fn upgrade(&mut self) {
        if let Self::Plain(filter) = self {
            let tracker = Box::new(Filter::clone(filter).into());
            *self = Self::Learned { tracker };
        }
    }

    #[inline]
    pub fn steps(&self) -> u64 {
        match self {
            Self::Learned { tracker } => tracker.steps(),
            Self::Plain(filter) => filter.steps(),
        }
    }

    /// The estimate, its standard deviation, the run length and the log predictive density, or NaN.
    #[inline]
    pub fn summary(&self) -> [f64; 4] {
        let ((estimate, sd), run_length, ln_predictive) = match self {
            Self::Learned { tracker } => (
                tracker.estimate_and_sd(),
                tracker.run_length(),
                tracker.ln_predictive(),
            ),
            // A filter gives 0 for both until the noise has shown itself, which is no figure.
            Self::Plain(filter) => (
                (filter.estimate(), filter.sd().filter(|&sd| sd != 0.0)),
                filter.run_length(),
                filter
                    .ln_predictive()
                    .filter(|&ln_density| ln_density != 0.0),
            ),
        };
        [estimate, sd, Some(run_length), ln_predictive].map(|number| number.unwrap_or(f64::NAN))
    }

    /// The forecast with its interval, the chance of a recent change, the learning rate and the hazard.
    pub fn details(&self, input: &Input) -> Result<[f64; 6]> {
        let (forecast, change, rate, hazard) = match self {
            Self::Learned { tracker } => (
                tracker.forecast(),
                tracker.change_probability(RECENT_ROWS),
                tracker.learning_rate(),
                tracker.hazard(),
            ),
            Self::Plain(filter) => {
                let forecast = match filter.forecast(Tracker::COVERAGE) {
                    Err(Error::TooFewValues { .. }) => None,
                    result => Some(result.map_err(|error| locate(input, error))?),
                };
                (
                    forecast,
                    filter.change_probability(RECENT_ROWS),
                    filter.learning_rate(),
                    filter.hazard(),
                )
            }
        };
        let [mean, low, high] = forecast.map_or([f64::NAN; 3], |f| [f.mean, f.low, f.high]);
        Ok([mean, low, high, change, rate, hazard])
    }
}

fn locate(input: &Input, error: Error) -> anyhow::Error {
    match error {
        Error::Value { expected, .. } => input.value_error(0, expected),
        // The filter may have moved, so this is no row to pass over.
        other => anyhow::anyhow!("{}", input.table.row_error(other)),
    }
}
