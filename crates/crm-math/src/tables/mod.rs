//! Piecewise polynomials that stand in for a costly function, or for its inverse.

mod inverse;
mod lazy;

pub use inverse::{Accuracy, InverseTable};
pub use lazy::LazyTable;
