//! Every representation against its process, and every bound against references and simulation.

mod common;
mod conformance;
mod draws;
mod non_nested;
mod posteriors;
mod properties;
mod reference;
mod simulation;
