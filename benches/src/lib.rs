//! The scoreboard: each row times one of our operations beside its peer.

pub mod rows;
mod timing;

pub use timing::{Row, Scoreboard, Work};
