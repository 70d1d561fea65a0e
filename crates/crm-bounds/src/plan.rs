//! The smallest approximation that meets a tolerance.

use std::fmt;
use std::sync::Arc;

use crm_core::{Approximation, Error, Sampler, check_count};

use crate::{Method, Prior, search};

/// Every representation of a prior at the least level that meets a tolerance. Made by [`Prior::plan`].
#[derive(Clone, Debug)]
pub struct Plan {
    options: Vec<PlanOption>,
}

/// One representation in a [`Plan`].
#[derive(Clone, Debug)]
pub struct PlanOption {
    /// Which.
    pub method: Method,
    /// Its level, or why it cannot serve.
    pub outcome: Result<Choice, Error>,
}

/// A representation at the least level that meets a tolerance.
#[derive(Clone, Debug)]
pub struct Choice {
    /// Which.
    pub method: Method,
    /// The representation itself.
    pub approximation: Arc<dyn Approximation>,
    /// K. The level below it does not meet the tolerance.
    pub level: u64,
    /// The expected number of atoms.
    pub expected_atoms: f64,
    /// The error at this level.
    pub error: f64,
}

impl Choice {
    /// A sampler at this level. If the prior is normalised, so must its draws be.
    ///
    /// # Errors
    /// As for [`Approximation::sampler`].
    pub fn sampler(&self) -> Result<Sampler, Error> {
        self.approximation.sampler(self.level)
    }
}

impl Plan {
    /// The options, fewest expected atoms first; then those that cannot serve.
    pub fn options(&self) -> &[PlanOption] {
        &self.options
    }

    /// The option with the fewest atoms among those whose number of atoms is fixed.
    ///
    /// # Errors
    /// If there is none, the reason of the one that comes nearest: [`Error::OutOfReach`] as a rule.
    pub fn recommended(&self) -> Result<&Choice, Error> {
        let mut choices = self
            .options
            .iter()
            .filter_map(|option| option.outcome.as_ref().ok());
        let reason = || {
            let mut errors = self
                .options
                .iter()
                .filter_map(|option| option.outcome.as_ref().err());
            let attempted = errors.find(|error| !matches!(error, Error::Unavailable { .. }));
            attempted
                .cloned()
                .unwrap_or(Error::NoBound("any form with a fixed number of atoms"))
        };
        choices
            .find(|choice| choice.approximation.has_fixed_count())
            .ok_or_else(reason)
    }
}

/// A line for each option.
impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let recommended = self.recommended().ok().map(|choice| choice.method);
        for PlanOption { method, outcome } in &self.options {
            match outcome {
                Ok(Choice {
                    level,
                    expected_atoms,
                    error,
                    ..
                }) => {
                    let note = if recommended == Some(*method) {
                        ", recommended"
                    } else {
                        ""
                    };
                    writeln!(
                        f,
                        "{method:19}  level {level}, {expected_atoms:.1} atoms, error {error:.3e}{note}"
                    )
                }
                Err(Error::Unavailable { reason, .. }) => {
                    writeln!(f, "{method:19}  does not exist: {reason}")
                }
                Err(error) => writeln!(f, "{method:19}  {error}"),
            }?;
        }
        Ok(())
    }
}

/// A plan from options that were worked out apart, as on several threads, by [`Prior::choose`].
impl FromIterator<PlanOption> for Plan {
    fn from_iter<I: IntoIterator<Item = PlanOption>>(options: I) -> Self {
        let mut options = Vec::from_iter(options);
        let cost = |option: &PlanOption| {
            option
                .outcome
                .as_ref()
                .map_or(f64::INFINITY, |choice| choice.expected_atoms)
        };
        options.sort_by(|a, b| cost(a).total_cmp(&cost(b)));
        Self { options }
    }
}

impl Prior {
    /// For each representation, the least level whose error for N = `observations` is at most
    /// `tolerance`.
    ///
    /// # Errors
    /// If N is past 2⁵³, or unless 1e-300 ≤ `tolerance` < 1.
    pub fn plan(&self, observations: u64, tolerance: f64) -> Result<Plan, Error> {
        self.plan_among(self.methods(), observations, tolerance)
    }

    /// [`Plan::recommended`], without the work on options whose number of atoms is random.
    ///
    /// # Errors
    /// As for [`Prior::plan`] and [`Plan::recommended`].
    pub fn recommend(&self, observations: u64, tolerance: f64) -> Result<Choice, Error> {
        let is_fixed = |&method: &Method| {
            self.build(method)
                .map_or(true, |built| built.has_fixed_count())
        };
        self.plan_among(self.methods().filter(is_fixed), observations, tolerance)?
            .recommended()
            .cloned()
    }

    /// The methods that a plan lists: all but the sticks, unless the prior is normalised.
    pub fn methods(&self) -> impl Iterator<Item = Method> {
        Method::ALL
            .into_iter()
            .filter(|&method| method != Method::StickBreaking || self.likelihood().is_none())
    }

    fn plan_among(
        &self,
        methods: impl Iterator<Item = Method>,
        observations: u64,
        tolerance: f64,
    ) -> Result<Plan, Error> {
        check_count("observations", observations)?;
        search::check_tolerance(tolerance)?;
        let option = |method| PlanOption {
            method,
            outcome: self.choose(method, observations, tolerance),
        };
        Ok(methods.map(option).collect())
    }

    /// The one option of a [plan](Prior::plan) that uses `method`.
    ///
    /// # Errors
    /// As for [`Prior::error_model`] and [`ErrorModel::least_level`](crate::ErrorModel::least_level).
    pub fn choose(
        &self,
        method: Method,
        observations: u64,
        tolerance: f64,
    ) -> Result<Choice, Error> {
        let approximation = self.approximation(method)?;
        let (level, error) = self
            .error_model_of(&*approximation)?
            .least_level_and_error(observations, tolerance)?;
        Ok(Choice {
            method,
            level,
            expected_atoms: approximation.expected_atoms(level)?,
            error,
            approximation,
        })
    }
}
