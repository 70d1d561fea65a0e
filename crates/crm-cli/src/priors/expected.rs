//! The number of clusters or features that `crm plan` says to expect, and `--expected`.

use std::fmt::{self, Display};

use anyhow::{Result, bail};
use crm_bounds::{Error, Prior, parameter_for_count};
use serde::Serialize;

use super::flags::{PriorFlags, ProcessName};
use crate::failure::Usage;
use crate::output::number;

#[derive(Serialize)]
pub struct Count {
    of: &'static str,
    mean: f64,
    standard_error: f64,
    /// A 90% interval, unless it would take long.
    low: Option<u64>,
    high: Option<u64>,
}

/// The parameter that `--expected` has set.
#[derive(Serialize)]
pub struct Solved {
    parameter: &'static str,
    value: f64,
}

impl Count {
    /// `None` if even the mean would take long.
    pub fn new(prior: &Prior, observations: u64) -> Option<Self> {
        let law = prior.count_law(observations).ok();
        let mean = match &law {
            Some(law) => law.mean(),
            None => prior
                .sticks()
                .and_then(|_| prior.expected_count(observations).ok())?,
        };
        let [low, high] =
            [0.05, 0.95].map(|share| Some(law.as_ref().filter(|_| mean < 1e15)?.quantile(share)));
        let of = if prior.likelihood().is_some() {
            "features"
        } else {
            "clusters"
        };
        Some(Self {
            of,
            mean,
            standard_error: law.map_or(0.0, |law| law.standard_error()),
            low,
            high,
        })
    }
}

impl Display for Count {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\nThe prior expects {} {}", number(self.mean), self.of)?;
        if self.standard_error > 0.0 {
            write!(
                f,
                " (± {:.1}%, by simulation)",
                100.0 * self.standard_error / self.mean
            )?;
        }
        if let Some((low, high)) = self.low.zip(self.high) {
            write!(f, ", and {low} to {high} with probability 0.9")?;
        }
        writeln!(f, ".")
    }
}

impl Solved {
    /// Sets the parameter in `flags`.
    pub fn new(flags: &mut PriorFlags, observations: u64, count: f64) -> Result<Self> {
        let is_sticks = matches!(
            flags.process,
            Some(ProcessName::Dirichlet | ProcessName::PitmanYor)
        );
        if is_sticks && flags.concentration.is_some() {
            bail!(Usage(
                "--expected sets --concentration, so give only one of them".into()
            ));
        }
        let given = *flags;
        let with = |x: f64| match is_sticks {
            true => PriorFlags {
                concentration: Some(x - given.discount.unwrap_or(0.0)),
                ..given
            },
            false => PriorFlags {
                mass: Some(x),
                ..given
            },
        };
        // Any fault of the other flags shows here.
        with(1.0).prior(ProcessName::Gamma)?;
        let prior = |x| {
            with(x)
                .prior(ProcessName::Gamma)
                .map_err(|_| Error::NoSuchCount(count))
        };
        let parameter = if is_sticks { "concentration" } else { "mass" };
        *flags = match parameter_for_count(prior, observations, count) {
            Err(Error::NoSuchCount(_)) => bail!(Usage(format!(
                "--expected is {count}, but no --{parameter} gives that many"
            ))),
            solution => with(solution?),
        };
        Ok(Self {
            parameter,
            value: flags.mass.or(flags.concentration).unwrap_or(f64::NAN),
        })
    }
}

impl Display for Solved {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "With --{} {}:\n", self.parameter, number(self.value))
    }
}
