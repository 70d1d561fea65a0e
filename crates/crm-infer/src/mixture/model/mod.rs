//! The model's algebra: conjugate updates and the terms of the evidence bound.

mod base;
mod component;
mod weights;
mod whitening;

pub use base::Base;
pub use component::{Component, Moments};
pub use weights::WeightPrior;
pub use whitening::Whitening;
