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
    /// A user's density is 0, infinite or NaN at small weights.
    #[error(
        "the log density is {ln_density} at a weight of {weight:e}. A difference such as 1 - exp(-θ) cancels there: \
         write it with exp_m1 or ln_1p, and take ln θ from Weight::ln"
    )]
    Cancellation {
        /// Where it was read.
        weight: f64,
        /// What it gave.
        ln_density: f64,
    },
    /// The task needs the probabilities of counts, which this likelihood does not give.
    #[error("the likelihood does not implement ln_probability for a count of {0}")]
    NoProbability(u64),
    /// The task is for normalised priors and this one is not, or the other way round.
    #[error("this needs a prior {0}")]
    OtherPrior(&'static str),
    /// No value of a parameter gives the expected number of clusters or features that was asked for.
    #[error("no value of the parameter gives an expected number of {0}")]
    NoSuchCount(f64),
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
