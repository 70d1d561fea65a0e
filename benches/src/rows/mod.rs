//! The scoreboard's rows, a module for each part of the workspace.

pub mod changes;
pub mod filters;
pub mod gibbs;
pub mod priors;
