//! The model against corpora whose topics are known.

mod counting;
mod inputs;
mod planted;
mod priors;
#[cfg(feature = "serde")]
mod stored;
mod stream;
mod summary;
