//! What the offline detector returns.

/// A series cut at its changes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Segmentation {
    /// The changes, in order.
    pub changes: Vec<Change>,
    /// The stretches between them, which cover every row. An empty series has none.
    pub segments: Vec<Segment>,
    /// The rows, in order, at which a spike of one or two values was set aside.
    pub outliers: Vec<usize>,
}

impl Segmentation {
    /// The index of each change.
    pub fn indices(&self) -> Vec<usize> {
        self.changes.iter().map(|change| change.index).collect()
    }
}

/// A change of level, trend or spread.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// The most probable first row of the new segment, from 0.
    pub index: usize,
    /// The first row of a credible range that holds at least 95% of the index's posterior.
    pub earliest: usize,
    /// The last row of that range.
    pub latest: usize,
    /// The probability of a change between the neighbouring ones, against none.
    pub probability: f64,
    /// For each column, the fitted level at the last row of the old segment.
    pub before: Vec<f64>,
    /// For each column, the fitted level at the first row of the new segment.
    pub after: Vec<f64>,
}

/// The rows `start..end`, between two changes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Segment {
    /// The first row.
    pub start: usize,
    /// One past the last row.
    pub end: usize,
    /// The line through each column.
    pub fits: Vec<Fit>,
}

impl Segment {
    /// The fitted level of each column at the row `index`.
    pub fn levels_at(&self, index: usize) -> impl Iterator<Item = f64> + '_ {
        let offset = index as f64 - 0.5 * (self.start + self.end - 1) as f64;
        self.fits
            .iter()
            .map(move |fit| fit.level + fit.slope * offset)
    }
}

/// The line through one column of a segment, outliers left out.
///
/// Where the column has no values in the segment, `level` and `spread` are NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Fit {
    /// The level at the middle of the segment.
    pub level: f64,
    /// The rise from one row to the next; exactly 0 where the data show no trend.
    pub slope: f64,
    /// The standard deviation of the values about the line.
    pub spread: f64,
}
