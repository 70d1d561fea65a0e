//! Random variates in vector lanes.
//!
//! ```
//! use rand::{SeedableRng, rngs::StdRng};
//!
//! let mut lanes = crm_math::random::Lanes::new(&mut StdRng::seed_from_u64(1));
//! let mut times = [0.0; 1000];
//! let last = lanes.arrivals(0.0, 1.0, &mut times);
//! assert!(times.is_sorted() && (last - 1000.0).abs() < 150.0);
//! ```

mod lanes;
mod variates;

pub use lanes::Lanes;
