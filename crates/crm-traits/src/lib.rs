#![doc = include_str!("../README.md")]

pub mod family;
mod likelihood;
mod mapping;
mod measure;
mod parameter;
mod representation;
mod weight;

pub use likelihood::{Likelihood, LikelihoodForm};
pub use mapping::Mapping;
pub use measure::{ClosedForms, Expansion, Law, LevyMeasure, PowerLawForm};
pub use parameter::{Interval, ParameterError};
pub use representation::{
    Leftover, Removal, RemovedShare, Representation, RoundRemainder, SeriesRemainder, Tilt,
};
pub use weight::{Support, Weight};
