//! Where a series changed.
//!
//! [`Detector`] looks at a whole series, and finds its changes of level, trend and spread.
//! [`OnlineDetector`] does the same for a stream, and reports each change as soon as it is sure.
//! Both need no settings. Seasons, drift, the law of the noise and the rate of changes come from the
//! data, so units do not matter. NaN is a missing value, and a lone spike is an outlier.
//!
//! ```
//! use delta_mix::changes::{ChangeKind, Detector};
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
//! assert_eq!(change.kind, ChangeKind::Level);
//! assert_eq!(change.percent[0].map(f64::round), Some(25.0));
//! # Ok::<(), delta_mix::changes::Error>(())
//! ```
//!
//! # The model
//!
//! ```text
//! g(y) = level + amplitude · season + drift + noise
//! ```
//!
//! g is the identity or the logarithm, and counts have a likelihood of their own. The level is a
//! line, the drift is AR(1) up to a random walk, and the noise is a mixture of a few Gaussians. A
//! change is a shock to the level, its slope, the season's amplitude or the noise's scale. Given the
//! changes, a Kalman filter gives the evidence. A few such filters, each a guess at the last change,
//! stand in for the exact posterior of [Adams and MacKay (2007)](https://arxiv.org/abs/0710.3742).

mod describe;
mod error;
mod filter;
mod fit;
mod habit;
mod line_sums;
mod model;
mod offline;
pub(crate) mod online;
mod report;
mod series;
mod settings;

pub use error::Error;
pub use offline::Detector;
pub use online::OnlineDetector;
pub use report::{
    Alert, Change, ChangeKind, Fit, OnlineChange, Pending, Season, Segment, Segmentation, Status,
};
pub use series::Period;
