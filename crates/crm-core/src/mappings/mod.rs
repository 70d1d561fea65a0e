//! Functions of the weights, and the measures and approximations that they produce.
//!
//! ```
//! use crm_core::mappings::{Mapped, Scale};
//! use crm_core::{GammaProcess, Process};
//!
//! // Doubling a gamma process's weights doubles its mass and halves its rate.
//! let doubled = Process::new(Mapped::measure(GammaProcess::new(1.0, 2.0, 0.0)?, Scale::new(2.0)?)?)?;
//! let same = Process::new(GammaProcess::new(2.0, 1.0, 0.0)?)?;
//! assert!((doubled.laplace_exponent(3.0)? - same.laplace_exponent(3.0)?).abs() < 1e-10);
//! # Ok::<(), crm_core::Error>(())
//! ```

mod functions;
mod mapped;

pub use crm_traits::Mapping;
pub use functions::{Odds, Power, Probability, Scale};
pub use mapped::Mapped;
