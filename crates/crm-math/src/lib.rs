//! Numerical tools for the `crm-*` crates and `delta-mix`. Nothing here knows about models.

mod error;
pub mod minimize;
pub mod roots;
pub mod special;
pub mod vector;

pub use error::NumericError;
