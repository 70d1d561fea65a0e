//! A prior with its kind of data, and the representations that it has.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crm_core::{Approximation, Error, GammaProcess, PitmanYor, Poisson, Process, Usage};
use crm_finite::{NonNested, Thresholded};
use crm_series::{Bondesson, InverseLevy, Rejection, StickBreaking, Thinning};
use crm_superpose::{DecoupledBondesson, PowerLaw, SizeBiased};
use crm_traits::{LevyMeasure, Likelihood};

use crate::{Bound, ErrorModel};

/// The built-in representations, each with its default settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
pub enum Method {
    /// [`StickBreaking`].
    StickBreaking,
    /// [`InverseLevy`].
    InverseLevy,
    /// [`Bondesson`].
    Bondesson,
    /// [`Rejection`].
    Rejection,
    /// [`Thinning`].
    Thinning,
    /// [`DecoupledBondesson`].
    DecoupledBondesson,
    /// [`PowerLaw`].
    PowerLaw,
    /// [`SizeBiased`]. For a normalised measure, in the order of Poisson observations.
    SizeBiased,
    /// [`NonNested`].
    NonNested,
    /// [`Thresholded`].
    Thresholded,
}

impl Method {
    /// Every method. Between equal plans, the earlier is preferred.
    pub const ALL: [Self; 10] = [
        Self::StickBreaking,
        Self::InverseLevy,
        Self::Bondesson,
        Self::Rejection,
        Self::Thinning,
        Self::DecoupledBondesson,
        Self::PowerLaw,
        Self::SizeBiased,
        Self::NonNested,
        Self::Thresholded,
    ];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::StickBreaking => "stick-breaking",
            Self::InverseLevy => "inverse-levy",
            Self::Bondesson => "bondesson",
            Self::Rejection => "rejection",
            Self::Thinning => "thinning",
            Self::DecoupledBondesson => "decoupled-bondesson",
            Self::PowerLaw => "power-law",
            Self::SizeBiased => "size-biased",
            Self::NonNested => "non-nested",
            Self::Thresholded => "thresholded",
        }
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Method {
    type Err = UnknownMethod;

    fn from_str(name: &str) -> Result<Self, UnknownMethod> {
        let found = Self::ALL.into_iter().find(|method| method.name() == name);
        found.ok_or_else(|| UnknownMethod(name.into()))
    }
}

/// A text that is no [`Method`]'s name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{:?} is no representation; use one of {}", .0, Method::ALL.map(Method::name).join(", "))]
pub struct UnknownMethod(pub String);

/// An infinite prior, and how data arise from it. Start here to [plan](Prior::plan).
///
/// ```
/// use crm_bounds::crm_core::PitmanYor;
/// use crm_bounds::{Method, Prior};
///
/// // 1.7 in 1,000 data sets of this size use a stick past the 19th.
/// let prior = Prior::pitman_yor(PitmanYor::dirichlet(1.0)?);
/// assert!((prior.bound(Method::StickBreaking, 1000, 19)?.error - 1.668e-3).abs() < 1e-6);
/// # Ok::<(), crm_bounds::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Prior {
    measure: Option<Arc<dyn LevyMeasure>>,
    sticks: Option<PitmanYor>,
    /// `None` for a normalised measure.
    likelihood: Option<Arc<dyn Likelihood>>,
}

impl Prior {
    /// A completely random measure, whose atoms get counts from `likelihood`.
    ///
    /// # Errors
    /// As for [`Process::new`], or if the likelihood is not defined at every weight.
    pub fn new(measure: impl LevyMeasure, likelihood: impl Likelihood) -> Result<Self, Error> {
        Usage::check_support(&likelihood, measure.support())?;
        let measure = Some(Process::new(measure)?.measure().clone());
        Ok(Self {
            measure,
            sticks: None,
            likelihood: Some(Arc::new(likelihood)),
        })
    }

    /// A normalised measure, of which each observation chooses one atom.
    ///
    /// # Errors
    /// As for [`Process::new`].
    pub fn normalized(measure: impl LevyMeasure) -> Result<Self, Error> {
        let sticks = measure
            .closed_forms()
            .pitman_yor()
            .and_then(|(alpha, d)| PitmanYor::new(alpha, d).ok());
        Ok(Self {
            measure: Some(Process::new(measure)?.measure().clone()),
            sticks,
            likelihood: None,
        })
    }

    /// A Dirichlet or Pitman-Yor process. With a discount it has only its sticks.
    pub fn pitman_yor(process: PitmanYor) -> Self {
        let gamma = GammaProcess::new(process.concentration(), 1.0, 0.0)
            .ok()
            .filter(|_| process.discount() == 0.0);
        Self {
            measure: gamma.map(|gamma| Arc::new(gamma) as _),
            sticks: Some(process),
            likelihood: None,
        }
    }

    /// The Lévy measure, unless the prior is given only by its sticks.
    pub fn measure(&self) -> Option<&Arc<dyn LevyMeasure>> {
        self.measure.as_ref()
    }

    /// The Dirichlet or Pitman-Yor process that this is, if it is one.
    pub fn sticks(&self) -> Option<PitmanYor> {
        self.sticks
    }

    /// The likelihood, or `None` if the prior is normalised.
    pub fn likelihood(&self) -> Option<&Arc<dyn Likelihood>> {
        self.likelihood.as_ref()
    }

    /// The prior's representation by `method`. If the prior is normalised, so must its draws be.
    ///
    /// # Errors
    /// [`Error::Unavailable`], with the reason and the methods that do exist.
    pub fn approximation(&self, method: Method) -> Result<Arc<dyn Approximation>, Error> {
        self.build(method)
            .map_err(|error| self.with_alternatives(error))
    }

    /// The bounds of the representation by `method`.
    ///
    /// # Errors
    /// As for [`Prior::approximation`] and [`ErrorModel::normalized`].
    pub fn error_model(&self, method: Method) -> Result<ErrorModel, Error> {
        self.error_model_of(&*self.approximation(method)?)
    }

    /// The bounds of `method` for N = `observations` at K = `level`.
    ///
    /// # Errors
    /// As for [`Prior::error_model`] and [`ErrorModel::bound`].
    pub fn bound(&self, method: Method, observations: u64, level: u64) -> Result<Bound, Error> {
        self.error_model(method)?.bound(observations, level)
    }

    pub(crate) fn error_model_of(
        &self,
        approximation: &dyn Approximation,
    ) -> Result<ErrorModel, Error> {
        match &self.likelihood {
            Some(likelihood) => ErrorModel::new(approximation, likelihood.clone()),
            None => ErrorModel::normalized(approximation),
        }
    }

    pub(crate) fn build(&self, method: Method) -> Result<Arc<dyn Approximation>, Error> {
        let missing = |reason| Error::unavailable(method.name(), reason);
        let measure = || {
            self.measure
                .clone()
                .ok_or_else(|| missing("Pitman-Yor with a discount has no Lévy measure"))
        };
        Ok(match method {
            Method::StickBreaking => {
                Arc::new(StickBreaking::new(self.sticks.ok_or_else(|| {
                    missing("it is not a Dirichlet or Pitman-Yor process")
                })?))
            }
            Method::InverseLevy => Arc::new(InverseLevy::new(measure()?)?),
            Method::Bondesson => Arc::new(Bondesson::new(measure()?)?),
            Method::Rejection => Arc::new(Rejection::new(measure()?)?),
            Method::Thinning => Arc::new(Thinning::new(measure()?)?),
            Method::DecoupledBondesson => Arc::new(DecoupledBondesson::new(measure()?)?),
            Method::PowerLaw => Arc::new(PowerLaw::new(measure()?)?),
            Method::SizeBiased => Arc::new(SizeBiased::new(
                measure()?,
                self.likelihood.clone().unwrap_or_else(|| Arc::new(Poisson)),
            )?),
            Method::NonNested => Arc::new(NonNested::new(measure()?)?),
            Method::Thresholded => Arc::new(Thresholded::new(measure()?)?),
        })
    }

    fn with_alternatives(&self, mut error: Error) -> Error {
        if let Error::Unavailable { alternatives, .. } = &mut error {
            *alternatives = Method::ALL
                .into_iter()
                .filter(|&method| self.build(method).is_ok())
                .map(Method::name)
                .collect();
        }
        error
    }
}
