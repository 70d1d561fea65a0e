//! From optional values, such as a command's flags, to a filter.

use std::fmt;
use std::str::FromStr;

use crm_traits::{Interval, ParameterError};

use crate::family::{AnyFamily, Bernoulli, Gaussian, Mean, Poisson, Variance};
use crate::filter::check_nodes;
use crate::{DEFAULT_NODES, Error, Filter};

macro_rules! choice {
    ($(#[$doc:meta])* $type:ident { $($(#[$variant_doc:meta])* $variant:ident = $name:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
        #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
        pub enum $type {
            $($(#[$variant_doc])* $variant,)*
        }

        impl $type {
            /// Every choice, the default first.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// The name in lower case, which [`FromStr`] reads.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(name: &str) -> Result<Self, Error> {
                match name {
                    $($name => Ok(Self::$variant),)*
                    _ => Err(Error::UnknownName {
                        name: name.to_owned(),
                        choices: [$($name),*].join(", "),
                    }),
                }
            }
        }
    };
}

choice! {
    /// The three filters, by name.
    FilterKind {
        /// [`Filter::adaptive`].
        #[default]
        Adaptive = "adaptive",
        /// [`Filter::fixed`].
        Fixed = "fixed",
        /// [`Filter::exact`].
        Exact = "exact",
    }
}

choice! {
    /// The built-in families, by name.
    FamilyKind {
        /// [`Gaussian`].
        #[default]
        Gaussian = "gaussian",
        /// [`Mean`].
        Mean = "mean",
        /// [`Variance`].
        Variance = "variance",
        /// [`Bernoulli`].
        Bernoulli = "bernoulli",
        /// [`Poisson`].
        Poisson = "poisson",
    }
}

/// A filter and a family chosen at run time. What is given is used as given; what is `None` is
/// learned from the stream, or has a default.
///
/// ```
/// use delta_mix::{FamilyKind, Settings};
///
/// let settings = Settings { family: FamilyKind::Poisson, hazard: Some(0.01), ..Settings::default() };
/// let mut filter = settings.build()?;
/// filter.step(3)?;
/// assert!(filter.step(1.5).is_err());
/// # Ok::<(), delta_mix::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Settings {
    /// The filter.
    pub filter: FilterKind,
    /// The family.
    pub family: FamilyKind,
    /// The number of nodes of an adaptive or a fixed filter; [`DEFAULT_NODES`] by default.
    pub nodes: Option<usize>,
    /// A fixed filter's learning rates. By default they fall geometrically from about 0.7 to 0.01.
    pub rates: Option<Vec<f64>>,
    /// Where a fixed filter's running means start: for the variance family, a variance. By default
    /// they start from the first values, or from ½ for the Bernoulli family.
    pub start: Option<f64>,
    /// The probability of a change at each step.
    pub hazard: Option<f64>,
    /// The noise's standard deviation: known for the mean family, typical for the Gaussian one.
    pub noise: Option<f64>,
    /// The mean of the observations, for the variance family.
    pub centre: Option<f64>,
    /// The mean of the tracked quantity over segments. Not for a fixed filter.
    pub prior_mean: Option<f64>,
    /// Its standard deviation. Not for a fixed filter.
    pub prior_sd: Option<f64>,
}

/// `target` with an optional setting applied.
fn given<T, V>(target: T, value: Option<V>, set: fn(T, V) -> Result<T, Error>) -> Result<T, Error> {
    match value {
        Some(value) => set(target, value),
        None => Ok(target),
    }
}

/// Refuses the first of the named settings that is given.
fn refuse(settings: &[(&'static str, bool)], to: &'static str) -> Result<(), Error> {
    match settings.iter().find(|(_, is_given)| *is_given) {
        Some(&(name, _)) => Err(Error::NotApplicable { name, to }),
        None => Ok(()),
    }
}

impl Settings {
    /// The filter, at the start of a stream.
    ///
    /// # Errors
    /// [`Error::NotApplicable`] for a setting that the filter or the family has no use for, and
    /// [`Error::Parameter`] for one that is out of range. Both name it as its field is named.
    pub fn build(&self) -> Result<Filter, Error> {
        let rules = [
            ("rates", self.rates.is_some()),
            ("start", self.start.is_some()),
        ];
        let filter = match self.filter {
            FilterKind::Adaptive => {
                refuse(&rules, "the adaptive filter")?;
                let filter = Filter::adaptive(self.family_with(self.prior_mean)?);
                given(filter, self.nodes, Filter::with_nodes)?
            }
            FilterKind::Exact => {
                refuse(&rules, "the exact filter")?;
                let filter = Filter::exact(self.family_with(self.prior_mean)?);
                given(filter, self.nodes, Filter::with_nodes)?
            }
            FilterKind::Fixed => self.fixed()?,
        };
        given(filter, self.hazard, Filter::with_hazard)
    }

    fn fixed(&self) -> Result<Filter, Error> {
        let prior = [
            ("prior_mean", self.prior_mean.is_some()),
            ("prior_sd", self.prior_sd.is_some()),
        ];
        refuse(&prior, "the fixed filter")?;
        let rates = match (&self.rates, self.nodes) {
            (Some(rates), Some(nodes)) if nodes != rates.len() => {
                return Err(Error::NotApplicable {
                    name: "nodes",
                    to: "a fixed filter that has another number of rates",
                });
            }
            (Some(rates), _) => rates.clone(),
            (None, nodes) => default_rates(check_nodes(nodes.unwrap_or(DEFAULT_NODES))?),
        };
        let start = match (self.start, self.family) {
            (Some(variance), FamilyKind::Variance) => {
                let variances = Interval::at_least(1e-179).at_most(1e179);
                Some(variances.check("start", variance)?.sqrt())
            }
            (start, _) => start,
        };
        let family = self.family_with(start).map_err(|error| match error {
            Error::Parameter(error) if error.name == "prior_mean" => {
                Error::Parameter(ParameterError {
                    name: "start",
                    ..error
                })
            }
            other => other,
        })?;
        Filter::fixed(family, &rates)
    }

    fn family_with(&self, prior_mean: Option<f64>) -> Result<AnyFamily, Error> {
        let (noise, centre) = (
            ("noise", self.noise.is_some()),
            ("centre", self.centre.is_some()),
        );
        macro_rules! with_prior {
            ($type:ident, $family:expr) => {{
                let family = given($family, prior_mean, $type::with_prior_mean)?;
                AnyFamily::$type(given(family, self.prior_sd, $type::with_prior_sd)?)
            }};
        }
        Ok(match self.family {
            FamilyKind::Gaussian => {
                refuse(&[centre], "the gaussian family")?;
                with_prior!(
                    Gaussian,
                    given(Gaussian::new(), self.noise, Gaussian::with_noise)?
                )
            }
            FamilyKind::Mean => {
                refuse(&[centre], "the mean family")?;
                with_prior!(Mean, given(Mean::new(), self.noise, Mean::with_noise)?)
            }
            FamilyKind::Variance => {
                refuse(&[noise], "the variance family")?;
                with_prior!(
                    Variance,
                    given(Variance::new(), self.centre, Variance::with_centre)?
                )
            }
            FamilyKind::Bernoulli => {
                refuse(&[noise, centre], "the bernoulli family")?;
                with_prior!(Bernoulli, Bernoulli::new())
            }
            FamilyKind::Poisson => {
                refuse(&[noise, centre], "the poisson family")?;
                with_prior!(Poisson, Poisson::new())
            }
        })
    }
}

/// Rates in a geometric series, whose ends move apart toward 0.8 and 0.005 as there are more.
pub(crate) fn default_rates(nodes: usize) -> Vec<f64> {
    let (fastest, slowest) = (0.8_f64, 0.005_f64);
    let place = |index: usize| (index as f64 + 0.1) / (nodes as f64 - 0.6);
    (0..nodes)
        .map(|index| fastest * (slowest / fastest).powf(place(index)))
        .collect()
}
