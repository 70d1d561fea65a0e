//! The traits shared by the `crm-*` crates and `delta-mix`.

pub mod family;
mod parameter;

pub use parameter::{Interval, ParameterError};
