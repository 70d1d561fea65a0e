//! The change detectors, on simulated and awkward series.

mod awkward;
mod kinds;
mod online;
mod quality;
mod series;
#[cfg(feature = "serde")]
mod stored;
