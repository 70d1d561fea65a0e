//! What a numerical method reports when it cannot keep its promise.

/// A computation did not reach its accuracy.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NumericError {
    /// The function under study gave NaN.
    #[error("the function is not a number at {at:?}")]
    NotANumber {
        /// The argument.
        at: f64,
    },
    /// No change of sign was found.
    #[error("no root between {low:?} and {high:?}")]
    NoRoot {
        /// The least argument tried.
        low: f64,
        /// The greatest argument tried.
        high: f64,
    },
    /// An iteration ran out of steps.
    #[error("{method} did not reach its tolerance")]
    NoConvergence {
        /// What was being computed.
        method: &'static str,
    },
}
