//! The change detectors, on simulated and awkward series.

mod awkward;
mod kinds;
mod metrics;
mod online;
mod quality;
mod seasons;
mod series;
#[cfg(feature = "serde")]
mod stored;
mod tracker;
