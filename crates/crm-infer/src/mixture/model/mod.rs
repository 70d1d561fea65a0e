//! The model's algebra: conjugate updates and the terms of the evidence bound.

mod base;
mod categories;
mod component;
mod weights;
mod whitening;

pub use base::Base;
pub use categories::Categories;
pub use component::{Component, Moments};
pub use weights::{Form, WeightPrior};
pub use whitening::Whitening;
