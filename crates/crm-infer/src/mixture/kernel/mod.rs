//! The loops over rows. Nothing here holds more than a block of responsibilities at a time.

mod completion;
mod distance;
mod gram;
mod rows;
mod sweep;

pub use completion::Completion;
pub use distance::Distance;
pub use gram::tamed_gram;
pub use rows::{Lanes, Rows, TILE};
pub use sweep::{Scorer, Sums, distances, for_each_tile, sweep};
