#![doc = include_str!("../README.md")]

mod constants;
mod corpus;
mod error;
mod model;
mod moves;
mod stream;
mod summary;

pub use corpus::Document;
pub use crm_bounds;
pub use error::Error;
pub use model::Truncation;
#[cfg(feature = "serde")]
pub use stream::Stored;
pub use stream::{Corpus, Merge, Passes, Topics};
pub use summary::{Hyperparameters, Period, Summary, Topic};
