#![doc = include_str!("../README.md")]

mod error;
pub mod minimize;
pub mod quadrature;
pub mod random;
pub mod roots;
pub mod special;
pub mod tables;
pub mod vector;

pub use error::NumericError;
