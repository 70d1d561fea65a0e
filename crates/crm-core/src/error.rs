//! The error of this crate and of those built on it.

use crm_math::NumericError;
use crm_traits::ParameterError;

/// Why a random measure could not be set up, drawn or bounded.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is NaN or out of range.
    #[error("{0}")]
    Parameter(#[from] ParameterError),
    /// A computation missed its accuracy.
    #[error("{0}")]
    Numeric(#[from] NumericError),
    /// A user's density does not tend to C θ^(−1−d), with 0 ≤ d < 1, as θ → 0.
    #[error(
        "the density must tend to C·θ^(-1-d) at 0, with 0 ≤ d < 1, but its power there is near {power:.3}"
    )]
    NotALevyMeasure {
        /// The slope of ln ν against ln θ at very small weights.
        power: f64,
    },
    /// The measure has weights at which a likelihood, mapping or proposal is not defined.
    #[error("the {what} needs weights below {limit}, but this process has larger ones")]
    OutsideSupport {
        /// `"likelihood"`, `"mapping"` or `"proposal"`.
        what: &'static str,
        /// Where its domain ends.
        limit: f64,
    },
    /// The representation does not exist for this process.
    #[error("{representation} does not exist for this process: {reason}; use one of {}", alternatives.join(", "))]
    Unavailable {
        /// Its name.
        representation: &'static str,
        /// What it needs.
        reason: &'static str,
        /// Representations that do exist.
        alternatives: Vec<&'static str>,
    },
    /// One draw would pass [`MAX_ATOMS`](crate::sampling::MAX_ATOMS), or a task's lower limit.
    #[error("a draw would need about {atoms:.3e} atoms, and the limit is {limit:e}")]
    TooManyAtoms {
        /// The expected number.
        atoms: f64,
        /// The most allowed.
        limit: f64,
    },
    /// A draw with no atoms cannot be normalised, or chosen from.
    #[error("the draw has no atoms, so it cannot be normalised")]
    EmptyDraw,
    /// A draw cannot be taken to this level.
    #[error("the draw cannot be extended: {reason}")]
    NotExtensible {
        /// Why not.
        reason: &'static str,
    },
    /// A simulated count does not fit in a `u64`.
    #[error("the count of an atom with log weight {ln_weight:e} does not fit in 64 bits")]
    CountOverflow {
        /// ln θ.
        ln_weight: f64,
    },
    /// No level up to [`MAX_COUNT`](crate::MAX_COUNT) meets the tolerance.
    #[error("out of reach: level 2^53 still has an error of {error:.3e}")]
    OutOfReach {
        /// The error at that level.
        error: f64,
    },
    /// The approximation can be drawn, but no bound on its error is known.
    #[error("no error bound is known for {0}")]
    NoBound(&'static str),
}

impl Error {
    /// [`Error::Unavailable`], naming the representations that every Lévy measure has.
    pub fn unavailable(representation: &'static str, reason: &'static str) -> Self {
        let alternatives = vec![
            "inverse-levy",
            "rejection",
            "thinning",
            "size-biased",
            "thresholded",
        ];
        Self::Unavailable {
            representation,
            reason,
            alternatives,
        }
    }
}
