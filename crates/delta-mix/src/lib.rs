//! Bayesian change-point inference with a few delta rules.

pub mod changes;
