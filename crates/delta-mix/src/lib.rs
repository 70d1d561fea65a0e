#![doc = include_str!("../README.md")]

pub mod analysis;
mod bank;
pub mod changes;
mod engine;
mod error;
pub mod family;
mod filter;
pub mod fit;
mod robust;
mod season;
mod settings;
pub mod simulate;

pub use bank::Bank;
pub use changes::online::Tracker;
pub use error::Error;
pub use filter::{DEFAULT_NODES, Filter, Forecast, MAX_EXACT_NODES, MAX_NODES, NodeSummary};
pub use settings::{FamilyKind, FilterKind, Settings};

fn check_length(name: &'static str, found: usize, expected: usize) -> Result<(), Error> {
    if found == expected {
        return Ok(());
    }
    Err(Error::Length {
        name,
        found,
        expected,
    })
}
