//! Where a series changed.
//!
//! [`Detector`] looks at a whole series, and finds its changes of level, trend and spread. It has
//! one setting, the sensitivity. The noise, its correlation and the rate of changes come from the
//! data, so units and offsets do not matter. NaN is a missing value, and a lone spike is an outlier.
//! [`OnlineDetector`] does the same for a stream, and reports each change as soon as it is sure.
//!
//! ```
//! use delta_mix::changes::Detector;
//!
//! let latency = [
//!     20.3, 19.6, 20.1, 20.4, 19.8, 95.0, 20.2, 19.7, f64::NAN, 20.0, 20.5, 19.9, // one spike
//!     24.8, 25.3, 24.9, 25.4, 24.6, 25.1, 25.0, 24.7, 25.2, 25.3,
//! ];
//! let found = Detector::new().detect(&latency)?;
//!
//! assert_eq!(found.indices(), [12]);
//! assert_eq!(found.outliers, [5]);
//! let change = &found.changes[0];
//! assert!(change.probability > 0.99);
//! assert_eq!((change.before[0].round(), change.after[0].round()), (20.0, 25.0));
//! # Ok::<(), delta_mix::changes::Error>(())
//! ```

mod error;
mod family;
mod offline;
mod online;
mod report;

pub use error::Error;
pub use offline::Detector;
pub use online::{OnlineChange, OnlineDetector};
pub use report::{Change, Fit, Segment, Segmentation};
