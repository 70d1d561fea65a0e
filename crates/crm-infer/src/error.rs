//! What can go wrong in a fit.

use crm_math::NumericError;
use crm_traits::ParameterError;

use crate::discovery::Frequency;

/// Why a model could not be built or fitted.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its range.
    #[error("{0}")]
    Parameter(#[from] ParameterError),
    /// A computation did not reach its accuracy.
    #[error("{0}")]
    Numeric(#[from] NumericError),
    /// A process, an approximation or its bound could not be set up.
    #[error("{0}")]
    Prior(#[from] crm_core::Error),
    /// An approximation cannot serve this kind of inference.
    #[error("{method} cannot serve {task}; use {supported}")]
    Unsupported {
        /// The approximation's name.
        method: &'static str,
        /// What it was wanted for.
        task: &'static str,
        /// The approximations that can.
        supported: &'static str,
    },
    /// `nuts-rs` could not start or go on.
    #[cfg(feature = "nuts")]
    #[error("the sampler failed: {message}")]
    Sampler {
        /// Its own account.
        message: String,
    },
    /// No observation showed any feature.
    #[error("no feature was seen, so there is nothing to fit")]
    NoFeatures,
    /// A feature was shown by more observations than there are, or than its total count allows.
    #[error("a feature cannot have a total of {} in {} of {observations} observations", frequency.total, frequency.observations)]
    ImpossibleFrequency {
        /// The feature's frequency.
        frequency: Frequency,
        /// How many observations there are.
        observations: u64,
    },
    /// Rows need more latent features than the limit.
    #[error("the rows need over {most} features")]
    TooManyFeatures {
        /// The limit.
        most: usize,
    },
    /// A table has no columns, or too many.
    #[error("the table has {found} numeric columns, but must have 1 to {most}")]
    ColumnCount {
        /// How many it has.
        found: usize,
        /// The limit.
        most: usize,
    },
    /// A column of categories has too many.
    #[error("column {column} has {found} categories, but the limit is {most}")]
    CategoryCount {
        /// From 0.
        column: usize,
        /// How many it has.
        found: usize,
        /// The limit.
        most: usize,
    },
    /// New rows do not have the columns that were fitted.
    #[error("the rows have {found} columns, but {fitted} were fitted")]
    OtherColumns {
        /// How many the rows have.
        found: usize,
        /// How many the fitted table had.
        fitted: usize,
    },
    /// There is nothing to fit.
    #[error("none of the {rows} rows has a value")]
    NoCompleteRows {
        /// How many rows the table has.
        rows: usize,
    },
    /// A value is infinite, or so large that its square would be.
    #[error("row {row}, column {column} is {value:e}, but must be between -1e150 and 1e150")]
    HugeValue {
        /// From 0.
        row: usize,
        /// From 0.
        column: usize,
        /// The value.
        value: f64,
    },
}
