//! The model that both detectors and the tracker share:
//!
//! ```text
//! g(y) = level + amplitude · season + drift + noise
//! ```
//!
//! A change is a shock to the level, to its slope, to the season's amplitude or to the noise's scale.

mod dynamics;
mod noise;
pub mod prior;
mod transform;

pub use dynamics::Dynamics;
pub use noise::{Component, MAX_COMPONENTS, Noise, Residual};
pub use transform::{Link, Transform};

use super::series::Series;
use crate::season::Season;

/// Everything about a series but its changes.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Model {
    pub transform: Transform,
    pub seasons: Vec<Season>,
    pub dynamics: Dynamics,
    pub noise: Noise,
    /// The variance of the noise before the first change.
    pub scale: f64,
    /// A variance that is added to every value, so that no mode is sharp out of all proportion.
    pub blur: f64,
    /// Whether slopes are ruled out, since they would pass over a staircase.
    pub is_stepwise: bool,
    /// What the changes so far say of the next: the refund that it may expect, and what a part
    /// besides the level costs for being rare.
    #[cfg_attr(feature = "serde", serde(default))]
    pub refund: f64,
    #[cfg_attr(feature = "serde", serde(default))]
    pub surcharge: f64,
}

/// A value as the filter takes it.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub value: f64,
    pub season: f64,
    /// The steps since the last value.
    pub gap: f64,
    /// The variance that stands for the value's last digit.
    pub rounding: f64,
    /// Whether it differs from the last value. A change cannot begin with a repeat.
    pub is_news: bool,
}

impl Row {
    /// The value without its season.
    #[inline]
    pub fn level(&self) -> f64 {
        self.value - self.season
    }
}

impl Model {
    pub fn season_at(&self, position: f64) -> f64 {
        self.seasons.iter().map(|season| season.at(position)).sum()
    }

    #[inline]
    pub fn row(&self, series: Series, i: usize) -> Row {
        let value = series.values[i];
        Row {
            value: self.transform.apply(value),
            season: self.season_at(series.positions[i]),
            gap: series.gap(i),
            rounding: self.transform.rounding(value),
            is_news: i == 0 || self.transform.link.is_discrete() || value != series.values[i - 1],
        }
    }

    pub fn rows(&self, series: Series) -> Vec<Row> {
        (0..series.len()).map(|i| self.row(series, i)).collect()
    }

    /// The mean of a value under `belief`, in the data's units.
    #[inline]
    pub fn expected(&self, belief: &super::filter::Belief) -> f64 {
        let mean = belief.mean + self.noise.mean();
        self.transform.invert(match self.transform.link {
            Link::Identity => mean,
            // Of a lognormal law, whose tails are not taken at their word.
            Link::Log { .. } => {
                mean + (0.5 * self.transform.unit * belief.noise).min(self.transform.unit.recip())
            }
            Link::Counts => mean.max(0.0),
            Link::Binary => mean.clamp(0.0, 1.0),
        })
    }

    /// Whether the filter can run on it, and it holds only numbers.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self) -> bool {
        let Transform {
            centre,
            unit,
            resolution,
            ..
        } = self.transform;
        let is_part = |part: &Component| (part.weight + part.mean + part.excess).is_finite();
        [
            centre,
            unit,
            resolution,
            self.scale,
            self.blur,
            self.refund,
            self.surcharge,
        ]
        .iter()
        .all(|number| number.is_finite())
            && (1..=MAX_COMPONENTS).contains(&self.noise.0.len())
            && self.noise.0.iter().all(is_part)
            && self.seasons.iter().all(Season::is_sound)
    }
}
