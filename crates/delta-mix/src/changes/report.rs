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
    /// The rows, in order, whose values were set aside as spikes.
    pub outliers: Vec<usize>,
    /// The seasons of any column, shortest first.
    pub seasons: Vec<Season>,
    /// For a series that wanders, the corners of a few lines that describe it. They are no changes.
    pub turns: Vec<usize>,
    /// The newest rows, if they are far off but too few to tell a change from a spike.
    pub pending: Option<Pending>,
    /// For each column and row, the segment's level with the seasons.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub fitted: Vec<Vec<f64>>,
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
    /// What changed most.
    pub kind: ChangeKind,
    /// The columns that changed.
    pub moved: Vec<usize>,
    /// For each column, the fitted level at the last row of the old segment.
    pub before: Vec<f64>,
    /// For each column, the fitted level at the first row of the new segment.
    pub after: Vec<f64>,
    /// For each column, the change of level as a percentage of the level before. There is none if the
    /// level did not move, or was too near 0 for a share of it to mean anything.
    pub percent: Vec<Option<f64>>,
}

/// What changed most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum ChangeKind {
    /// The level jumped.
    Level,
    /// Its slope changed.
    Trend,
    /// The noise, or the swing of the seasons, grew or shrank.
    Spread,
}

impl ChangeKind {
    /// `level`, `trend` or `spread`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Level => "level",
            Self::Trend => "trend",
            Self::Spread => "spread",
        }
    }
}

/// A pattern that repeats.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Season {
    /// Its length in rows, as they are usually spaced.
    pub period: f64,
    /// Its length in seconds, if the rows have times.
    pub seconds: Option<f64>,
}

/// Rows at the end of a series that may be the start of a change.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Pending {
    /// The first of them.
    pub index: usize,
    /// The columns in which they are far off.
    pub moved: Vec<usize>,
    /// For each column, the level before them.
    pub before: Vec<f64>,
    /// For each column, their own level.
    pub after: Vec<f64>,
    /// As [`Change::percent`].
    pub percent: Vec<Option<f64>>,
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

/// The line through one column of a segment, with seasons and outliers left out.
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
    /// The standard deviation of the values about the line and the seasons.
    pub spread: f64,
}

/// A change of a stream with one column, as known when it was found. Indices count steps from 0,
/// missing values included.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct OnlineChange {
    /// The most probable first row of the new segment.
    pub index: u64,
    /// The first row of a credible range that holds at least 95% of the index's posterior.
    pub earliest: u64,
    /// The last row of that range.
    pub latest: u64,
    /// The row whose value made the change sure.
    pub detected_at: u64,
    /// The probability of a change since the last one, against none.
    pub probability: f64,
    /// What changed most.
    pub kind: ChangeKind,
    /// The fitted level at the last row of the old segment.
    pub before: f64,
    /// The fitted level at the first row of the new segment.
    pub after: f64,
    /// As [`Change::percent`].
    pub percent: Option<f64>,
}

/// What an online detector says of a stream. The fields are those of [`OnlineChange`], with a level
/// for each column.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Alert {
    /// Whether this is a change, a warning of one, or the end of a warning.
    pub status: Status,
    /// The most probable first row of the new segment, or the row that was far off.
    pub index: u64,
    /// The first row of its credible range.
    pub earliest: u64,
    /// The last row of that range.
    pub latest: u64,
    /// The row that raised the alert.
    pub detected_at: u64,
    /// The probability of a change, if it is confirmed.
    pub probability: Option<f64>,
    /// What changed most.
    pub kind: ChangeKind,
    /// The columns that moved.
    pub moved: Vec<usize>,
    /// For each column, the level before, or what was expected of the row that was far off.
    pub before: Vec<f64>,
    /// For each column, the level after, or that row's value.
    pub after: Vec<f64>,
    /// As [`Change::percent`].
    pub percent: Vec<Option<f64>>,
}

/// How far an [`Alert`] has got. Each pending one is later confirmed or withdrawn, and a change
/// that came slowly is confirmed with no warning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Status {
    /// A row is unlike anything before.
    Pending,
    /// The series has changed.
    Confirmed,
    /// The pending row was no change.
    Withdrawn,
}
