//! What can go wrong.

use crm_math::NumericError;
use crm_traits::ParameterError;

/// An error from a filter, a fit or the error analysis.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is NaN or outside its range.
    #[error("{0}")]
    Parameter(#[from] ParameterError),
    /// A setting has no meaning for the chosen filter or family.
    #[error("{name} does not apply to {to}")]
    NotApplicable {
        /// The setting's name, in snake case.
        name: &'static str,
        /// What it was given to, such as `"the exact filter"`.
        to: &'static str,
    },
    /// A name is not one of the choices.
    #[error("{name:?} is not one of {choices}")]
    UnknownName {
        /// What was given.
        name: String,
        /// The choices, separated by commas.
        choices: String,
    },
    /// The family cannot have produced this value. The filter is as it was.
    #[error("the value {value:?} is not {expected}")]
    Value {
        /// The value that was refused.
        value: f64,
        /// What the family takes.
        expected: &'static str,
    },
    /// A slice has the wrong length.
    #[error("{name} has {found} entries, but must have {expected}")]
    Length {
        /// The argument's name.
        name: &'static str,
        /// Its length.
        found: usize,
        /// The length that was needed.
        expected: usize,
    },
    /// The exact filter has outgrown its limit. It is as it was.
    #[error("the exact filter has reached its limit of {limit} nodes; use the adaptive filter")]
    TooManyNodes {
        /// The limit.
        limit: usize,
    },
    /// Too little has been seen to answer.
    #[error("{task} needs {needs}")]
    TooFewValues {
        /// What was asked for.
        task: &'static str,
        /// What that takes.
        needs: &'static str,
    },
    /// A family with something left to be learned cannot generate data.
    #[error("to generate a stream, the family needs all of its parameters")]
    IncompleteFamily,
    /// A search did not reach its accuracy.
    #[error("{0}")]
    Numeric(#[from] NumericError),
}
