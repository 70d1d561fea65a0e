//! Drawing from an approximation.
//!
//! An [`Approximation`] gives a [`Sampler`] for each level, and that gives [`Draw`]s. Most of the
//! rest is for those who write an approximation of their own.

mod bondesson;
mod draw;
mod law;
mod located;
mod sampler;
mod source;

pub use bondesson::BondessonForm;
pub use draw::{Atoms, Draw};
pub use law::WeightLaw;
pub(crate) use law::coordinates_to_ln_weights;
pub use located::{Located, LocatedSampler};
pub use sampler::{Approximation, MAX_ATOMS, Sampler, Terms, check_atoms};
pub use source::Source;
