//! The crate's error.

use std::io;

use crm_traits::ParameterError;

/// Why topics could not be learned or restored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is NaN or out of range.
    #[error("{0}")]
    Parameter(#[from] ParameterError),
    /// The prior has a likelihood, so its weights are no shares.
    #[error("the prior of the topics' shares must be normalised")]
    NotNormalized,
    /// The prior has no bound, or an integral over it missed its accuracy.
    #[error("{0}")]
    Prior(#[from] crm_bounds::Error),
    /// The counts of a [`Document::Counts`](crate::Document::Counts) add up to this many words.
    #[error("a document has {0} words, which is past the limit of {max}", max = u32::MAX)]
    TooManyWords(u64),
    /// The temporary file that holds the documents between passes failed.
    #[error("cannot keep the documents in a temporary file: {0}")]
    Spool(#[from] io::Error),
    /// A stored model has this version, which is of a later release.
    #[error("the stored topics have version {0}, which this release does not read")]
    Version(u64),
    /// This part of a stored model contradicts the rest.
    #[error("the stored topics have impossible {0}")]
    Stored(&'static str),
}
