//! The scoreboard: each row times one of our operations beside its peer.

pub mod rows;
mod timing;

/// Compiles and runs the code in the workspace's README.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

pub use timing::{Row, Scoreboard, Work};
