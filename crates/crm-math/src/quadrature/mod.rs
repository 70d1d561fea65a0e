//! Integrals of positive functions, with both integrand and result as logarithms.
//!
//! No rule can find a feature that falls between its nodes, so callers name *marks*: the places
//! where the integrand bends. Panels are narrow at each mark and widen away from it.

mod adaptive;
mod cumulative;
pub(crate) mod panel;
mod peak;

pub use adaptive::ln_integral;
pub use cumulative::Cumulative;
pub use peak::{ln_gamma_expectation, ln_peaked_integral, peak_marks};
