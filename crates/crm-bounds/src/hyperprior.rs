//! Errors when a parameter of the prior is itself random.

use crm_core::sampling::WeightLaw;
use crm_core::{Error, check_count};
use crm_math::quadrature::ln_peaked_integral;
use crm_traits::{Law, Support};

use crate::bound::round_up;
use crate::{ErrorModel, search};

/// Something with an error to average: an [`ErrorModel`], or another [`Hyperprior`].
pub trait LnError {
    /// The logarithm of the error for at least one observation, before any rounding up.
    ///
    /// # Errors
    /// If it cannot be computed.
    fn ln_error(&self, observations: u64, level: u64) -> Result<f64, Error>;
}

impl LnError for ErrorModel {
    fn ln_error(&self, observations: u64, level: u64) -> Result<f64, Error> {
        self.curve(observations)?.ln_error(level)
    }
}

/// The error averaged over a parameter's prior, which bounds the error of the hierarchical model.
///
/// For two random parameters, let one hyperprior give another. A value that the model refuses as
/// out of range counts as an error of 1.
///
/// ```
/// use crm_bounds::crm_core::{Law, PitmanYor};
/// use crm_bounds::{Hyperprior, Method, Prior};
///
/// let sticks = |alpha| Prior::pitman_yor(PitmanYor::dirichlet(alpha)?).error_model(Method::StickBreaking);
/// let unsure = Hyperprior::new(Law::Gamma { shape: 2.0, rate: 2.0 }, sticks)?;
/// // Doubt about α needs more sticks than its mean does.
/// assert!(unsure.least_level(1000, 1e-3)? > sticks(1.0)?.least_level(1000, 1e-3)?);
/// # Ok::<(), crm_bounds::Error>(())
/// ```
#[derive(Clone)]
pub struct Hyperprior<F> {
    law: Law,
    support: Support,
    model: F,
}

impl<F> std::fmt::Debug for Hyperprior<F> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Hyperprior({:?})", self.law)
    }
}

impl<M: LnError, F: Fn(f64) -> Result<M, Error>> Hyperprior<F> {
    /// A parameter with the given `law`; `model` gives the errors at each of its values.
    ///
    /// # Errors
    /// Unless the law's parameters are positive and finite.
    pub fn new(law: Law, model: F) -> Result<Self, Error> {
        Ok(Self {
            law,
            support: WeightLaw::check(law)?,
            model,
        })
    }

    /// The bound for N = `observations` at K = `level`.
    ///
    /// # Errors
    /// Those of the model, or if the average misses its accuracy.
    pub fn error(&self, observations: u64, level: u64) -> Result<f64, Error> {
        check_count("level", level)?;
        if observations == 0 {
            Ok(0.0)
        } else {
            self.ln_error(observations, level).map(round_up)
        }
    }

    /// As [`ErrorModel::least_level`].
    ///
    /// # Errors
    /// As there, and those of the model.
    pub fn least_level(&self, observations: u64, tolerance: f64) -> Result<u64, Error> {
        if observations == 0 {
            return search::check_tolerance(tolerance).map(|_| 0);
        }
        Ok(search::least_level(&|level| self.ln_error(observations, level), 0, tolerance)?.0)
    }

    /// As [`ErrorModel::most_observations`].
    ///
    /// # Errors
    /// As there, and those of the model.
    pub fn most_observations(&self, level: u64, tolerance: f64) -> Result<u64, Error> {
        check_count("level", level)?;
        search::most_observations(|n| self.ln_error(n, level), tolerance)
    }
}

impl<M: LnError, F: Fn(f64) -> Result<M, Error>> LnError for Hyperprior<F> {
    fn ln_error(&self, observations: u64, level: u64) -> Result<f64, Error> {
        check_count("observations", observations)?;
        let mut failure = None;
        let integrand = |z: f64| {
            let (value, ln_slope) = self.support.weight_and_ln_slope(z);
            let ln_density = WeightLaw::ln_density(self.law, value) + ln_slope;
            match (self.model)(value.value()).and_then(|model| model.ln_error(observations, level))
            {
                Ok(ln_error) => ln_density + ln_error,
                Err(Error::Parameter(_)) => ln_density,
                // So far out, even an error of 1 adds nothing.
                Err(_) if ln_density < -745.0 => ln_density,
                Err(error) => {
                    failure = Some(error);
                    f64::NAN
                }
            }
        };
        let (mode, precision) = match self.law {
            Law::Gamma { shape, rate } => ((shape / rate).ln(), shape),
            Law::Beta { a, b } | Law::BetaPrime { a, b } => ((a / b).ln(), a * b / (a + b)),
        };
        let average = ln_peaked_integral(
            integrand,
            mode,
            precision.sqrt().recip().min(1.0),
            &[mode],
            1e-8,
        );
        average.map_err(|error| failure.unwrap_or(error.into()))
    }
}
