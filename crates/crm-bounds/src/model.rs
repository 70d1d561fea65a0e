//! The bounds of one representation.

use std::sync::Arc;

use crm_core::{Error, InverseTail, Poisson, Process, Usage, check_count};
use crm_finite::NonNested;
use crm_traits::{Interval, Leftover, Likelihood, Removal, Representation, Support};

use crate::bound::round_up;
use crate::curves::{Counts, Curve, Independent, Nested, Normalized, Pulled, SharedLabels, Sticks};
use crate::{Bound, search};

/// The error of one representation for one kind of data, at any level and number of observations.
///
/// It works from what the representation [leaves out](Leftover), so it serves your own measures,
/// likelihoods and representations too. The cost of a bound does not grow with N or K.
///
/// ```
/// use crm_bounds::ErrorModel;
/// use crm_bounds::crm_core::{GammaProcess, Poisson};
/// use crm_bounds::crm_series::Bondesson;
///
/// let model = ErrorModel::new(&Bondesson::new(GammaProcess::new(1.0, 1.0, 0.0)?)?, Poisson)?;
/// assert!((model.bound(100, 10)?.error - 0.0541866).abs() < 1e-6);
/// assert_eq!(model.least_level(100, 1e-3)?, 17);
/// assert!(model.most_observations(17, 1e-3)? >= 100);
/// # Ok::<(), crm_bounds::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ErrorModel(pub(crate) Model);

#[derive(Clone, Debug)]
pub(crate) enum Model {
    Counts {
        process: Process,
        nested: Nested,
        likelihood: Arc<Pulled>,
    },
    Independent {
        process: Process,
        form: Independent,
        likelihood: Arc<Pulled>,
    },
    Normalized {
        process: Process,
        nested: Nested,
        poisson: Arc<Pulled>,
    },
    Sticks {
        concentration: f64,
        discount: f64,
    },
    SharedLabels {
        concentration: f64,
    },
}

impl ErrorModel {
    /// For observations that give each atom a count from `likelihood`.
    ///
    /// # Errors
    /// If the likelihood is not defined at every weight, the discount is above 0.999999, or the
    /// representation is stick-breaking, which has only [`ErrorModel::normalized`].
    pub fn new(
        representation: &dyn Representation,
        likelihood: impl Likelihood,
    ) -> Result<Self, Error> {
        let Leftover::Atoms {
            measure,
            mappings,
            removal,
        } = representation.leftover()
        else {
            return Err(Error::NoBound("sticks with a likelihood for counts"));
        };
        let process = Process::new(measure.clone())?;
        // Nearer to 1, the integrands decay too slowly for floats to follow.
        Interval::at_least(0.0)
            .at_most(0.999_999)
            .check("discount", process.discount())?;
        let likelihood = Arc::new(Pulled {
            likelihood: Arc::new(likelihood),
            mappings,
        });
        Usage::check_support(
            &likelihood.likelihood,
            Support::up_to(likelihood.image(process.support().limit())),
        )?;
        let independent = |form| Model::Independent {
            process: process.clone(),
            form,
            likelihood: likelihood.clone(),
        };
        Ok(Self(match removal {
            Removal::Series(remainder) => Model::Counts {
                process,
                nested: Nested::series(&measure, remainder)?,
                likelihood,
            },
            Removal::Superposition(remainder) => Model::Counts {
                process,
                nested: Nested::rounds(remainder),
                likelihood,
            },
            Removal::NonNested => independent(Independent::NonNested(NonNested::new(
                process.measure().clone(),
            )?)),
            Removal::Thresholded => independent(Independent::Thresholded(Box::new(
                InverseTail::new(process.clone())?,
            ))),
        }))
    }

    /// For observations that each choose one atom of the normalised measure.
    ///
    /// # Errors
    /// [`Error::NoBound`] for a non-nested form, unless it is Dirichlet(α/K).
    pub fn normalized(representation: &dyn Representation) -> Result<Self, Error> {
        let (measure, mappings, removal) = match representation.leftover() {
            Leftover::Sticks {
                concentration,
                discount,
            } => {
                return Ok(Self(Model::Sticks {
                    concentration,
                    discount,
                }));
            }
            Leftover::Atoms {
                measure,
                mappings,
                removal,
            } => (measure, mappings, removal),
        };
        let nested = match (removal, measure.closed_forms().pitman_yor()) {
            (Removal::Series(remainder), _) => Nested::series(&measure, remainder)?,
            (Removal::Superposition(remainder), _) => Nested::rounds(remainder),
            (Removal::NonNested, Some((concentration, 0.0))) if mappings.is_empty() => {
                return Ok(Self(Model::SharedLabels { concentration }));
            }
            _ => {
                return Err(Error::NoBound(
                    "a normalised non-nested form other than Dirichlet(α/K)",
                ));
            }
        };
        let poisson = Arc::new(Pulled {
            likelihood: Arc::new(Poisson),
            mappings,
        });
        Ok(Self(Model::Normalized {
            process: Process::new(measure)?,
            nested,
            poisson,
        }))
    }

    /// The bounds for N = `observations` at K = `level`.
    ///
    /// With no observations they are 0. At level 0 they are the chance that any atom is used.
    ///
    /// # Errors
    /// If N or K is past 2⁵³, or an integral misses its accuracy.
    pub fn bound(&self, observations: u64, level: u64) -> Result<Bound, Error> {
        check_count("level", level)?;
        let curve = self.curve(observations.max(1))?;
        let ln_error = curve.ln_error(level)?;
        let report = |ln_bound: f64| {
            if observations == 0 {
                0.0
            } else {
                round_up(ln_bound)
            }
        };
        let error = report(ln_error);
        // In the linear regime all three agree to rounding, which must not reorder them.
        let theorem = curve
            .ln_theorem(level, ln_error)?
            .map(|ln_bound| report(ln_bound).max(error));
        let closed_form = curve
            .ln_closed_form(level, ln_error)
            .map(|ln_bound| report(ln_bound).max(theorem.unwrap_or(error)));
        Ok(Bound {
            error,
            theorem,
            closed_form,
            kind: curve.kind(),
        })
    }

    /// [`Bound::error`] at each of `levels`, sharing the set-up.
    ///
    /// # Errors
    /// As for [`ErrorModel::bound`].
    pub fn errors(&self, observations: u64, levels: &[u64]) -> Result<Vec<f64>, Error> {
        let curve = self.curve(observations.max(1))?;
        let error = |&level| {
            check_count("level", level)?;
            Ok(if observations == 0 {
                0.0
            } else {
                round_up(curve.ln_error(level)?)
            })
        };
        levels.iter().map(error).collect()
    }

    /// The least level whose error is at most `tolerance`.
    ///
    /// # Errors
    /// [`Error::OutOfReach`] if that is past 2⁵³; or unless 1e-300 ≤ `tolerance` < 1.
    pub fn least_level(&self, observations: u64, tolerance: f64) -> Result<u64, Error> {
        Ok(self.least_level_and_error(observations, tolerance)?.0)
    }

    /// The most observations, up to 2⁵³, for which `level` has an error of at most `tolerance`.
    ///
    /// # Errors
    /// Unless 1e-300 ≤ `tolerance` < 1, or if an integral misses its accuracy.
    pub fn most_observations(&self, level: u64, tolerance: f64) -> Result<u64, Error> {
        check_count("level", level)?;
        if let Model::Normalized { .. } = self.0 {
            // The costly part, the share, is the error of a single observation.
            let ln_share = self.curve(1)?.ln_error(level)?;
            return search::most_observations(
                |n| Ok(crate::curves::ln_any_in_share(ln_share, (n as f64).ln())),
                tolerance,
            );
        }
        search::most_observations(|n| self.curve(n)?.ln_error(level), tolerance)
    }

    pub(crate) fn least_level_and_error(
        &self,
        observations: u64,
        tolerance: f64,
    ) -> Result<(u64, f64), Error> {
        if observations == 0 {
            return search::check_tolerance(tolerance).map(|_| (0, 0.0));
        }
        let curve = self.curve(observations)?;
        search::least_level(&|level| curve.ln_error(level), curve.origin(), tolerance)
    }

    /// For at least one observation.
    pub(crate) fn curve(&self, observations: u64) -> Result<Box<dyn Curve + '_>, Error> {
        let n = check_count("observations", observations)?;
        Ok(match &self.0 {
            Model::Counts {
                process,
                nested,
                likelihood,
            } => Box::new(Counts::new(process, nested, &**likelihood, n)?),
            Model::Independent {
                process,
                form,
                likelihood,
            } => Box::new(form.curve(process, Usage::new(&**likelihood, n.ln()))),
            Model::Normalized {
                process,
                nested,
                poisson,
            } => Box::new(Normalized::new(process, nested, poisson, n)?),
            &Model::Sticks {
                concentration,
                discount,
            } => Box::new(Sticks::new(concentration, discount, n)),
            &Model::SharedLabels { concentration } => Box::new(SharedLabels {
                concentration,
                observations: n,
            }),
        })
    }
}
