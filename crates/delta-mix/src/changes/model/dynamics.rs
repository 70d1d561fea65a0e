//! How a series moves between its changes.

/// All zero is independent noise about a line.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Dynamics {
    /// The variance of the drift's innovation, over that of the noise.
    pub drift: f64,
    /// The drift is AR(1) with φ = exp(−reversion): a random walk as this nears 0.
    pub reversion: f64,
    /// The variance of the slope's own random walk, which makes a smooth curve of the line.
    pub curvature: f64,
    /// The share of a large error that stays in the drift, which gives it heavy tails too.
    pub carry: f64,
    /// The chance that the noise stays in the same component, as in a burst or a slow mode.
    pub stickiness: f64,
    /// The rate at which the noise's scale is forgotten. For counts, their overdispersion.
    pub volatility: f64,
}

impl Dynamics {
    /// Whether only a change moves the level off its line.
    pub fn is_still(&self) -> bool {
        self.drift + self.curvature == 0.0
    }

    /// Whether the level goes only a few times back and forth in `rows` rows.
    pub fn wanders(&self, rows: usize) -> bool {
        let drifts = self.drift > 0.0 && self.reversion * (rows as f64) < 30.0;
        drifts || self.curvature > 0.0
    }

    /// Whether that wandering is most of what moves the values.
    pub fn walks(&self, rows: usize) -> bool {
        self.drift > 1.0 && self.wanders(rows)
    }

    /// If the level does not come back within `rows` rows, the rows over which it stays put.
    pub fn memory(&self, rows: usize) -> Option<usize> {
        let drift = if self.reversion * (rows as f64) < 10.0 {
            self.drift
        } else {
            0.0
        };
        let rate = drift.sqrt() + self.curvature.powf(0.25);
        (rate > 0.0).then(|| (1.0 + rate.recip()).min(rows as f64) as usize)
    }
}
