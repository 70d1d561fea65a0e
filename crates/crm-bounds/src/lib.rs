#![doc = include_str!("../README.md")]

mod bound;
mod check;
mod count;
mod curves;
mod hyperprior;
mod model;
mod partition;
mod plan;
mod prior;
mod search;

pub use bound::{Bound, BoundKind};
pub use check::Check;
pub use count::{CountLaw, parameter_for_count};
pub use crm_core::{self, Approximation, Error};
pub use hyperprior::{Hyperprior, LnError};
pub use model::ErrorModel;
pub use plan::{Choice, Plan, PlanOption};
pub use prior::{Method, Prior, UnknownMethod};
pub use {crm_finite, crm_series, crm_superpose};
