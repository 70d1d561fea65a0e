//! The offline detector.
//!
//! Each [`column`] is scaled and cleared of [`spikes`], and a scan marks [`candidates`]. The
//! [`search`] picks the best of them under a [`model`], and [`refine`] moves each to its most
//! probable row. [`learn`] repeats the last two until the model agrees with its own [`residuals`],
//! and [`choose`] weighs what it learns under several kinds of model.

mod bursts;
mod candidates;
mod choose;
mod column;
mod corners;
mod describe;
mod learn;
mod model;
mod moments;
mod outline;
mod overlap;
mod pieces;
mod refine;
mod residuals;
mod search;
mod serial;
mod spikes;
mod texture;

use crm_traits::Interval;
use fearless_simd::Level;

use self::column::Column;
use super::{Error, Segmentation, family};
use crate::FamilyKind;

/// The fewest rows in a segment. Anything shorter is a spike.
const MIN_LENGTH: usize = 3;

/// Finds the changes of a whole series, in time linear in its length.
///
/// A segment is a level or a straight line, plus noise that may be correlated from row to row. The
/// result is the most probable way that the search finds to cut the series into such segments.
/// A series that wanders, such as a price, has no such segments; there the detector reports the
/// turns and jumps that are large beside the spread of the whole series.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detector {
    sensitivity: f64,
    family: FamilyKind,
}

impl Default for Detector {
    fn default() -> Self {
        Self::new()
    }
}

impl Detector {
    /// The most columns that [`detect_columns`](Self::detect_columns) takes.
    pub const MAX_COLUMNS: usize = 256;

    /// A detector with sensitivity 1, for [`FamilyKind::Gaussian`].
    pub const fn new() -> Self {
        Self {
            sensitivity: 1.0,
            family: FamilyKind::Gaussian,
        }
    }

    /// Divides the evidence that a change needs, in nats, by `sensitivity`. At 2 there are more
    /// changes and more false ones; at 0.5, fewer.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `sensitivity` is from 0.001 to 1000.
    pub fn with_sensitivity(self, sensitivity: f64) -> Result<Self, Error> {
        let sensitivity =
            (Interval::at_least(1e-3).at_most(1e3)).check("sensitivity", sensitivity)?;
        Ok(Self {
            sensitivity,
            ..self
        })
    }

    /// Says what kind of values the series holds.
    ///
    /// | family | values | what can change |
    /// |---|---|---|
    /// | `Gaussian` | any | level, trend and spread |
    /// | `Mean` | any | level and trend |
    /// | `Variance` | any | spread about the median |
    /// | `Bernoulli` | 0 or 1 | level and trend |
    /// | `Poisson` | counts, which may vary more than a Poisson law allows | level and trend |
    ///
    /// Under the first two, values that are plainly sparse counts, or of only two kinds, are treated
    /// as under the last two.
    #[must_use]
    pub const fn with_family(self, family: FamilyKind) -> Self {
        Self { family, ..self }
    }

    /// The sensitivity.
    pub const fn sensitivity(&self) -> f64 {
        self.sensitivity
    }

    /// The kind of values.
    pub const fn family(&self) -> FamilyKind {
        self.family
    }

    /// Finds the changes of one series of equally spaced values, with NaN for a missing one.
    ///
    /// # Errors
    /// [`Error::Value`] for an infinity, or another value that the family cannot produce.
    pub fn detect(&self, values: &[f64]) -> Result<Segmentation, Error> {
        self.detect_columns(&[values])
    }

    /// Finds the changes that several series share. Their evidence adds up, and each may have its
    /// own units and its own missing values.
    ///
    /// ```
    /// use delta_mix::changes::Detector;
    ///
    /// let load = [0.31, 0.29, 0.30, 0.32, 0.28, 0.61, 0.59, 0.62, 0.58, 0.60];
    /// let errors = [110.0, 95.0, 104.0, 99.0, 92.0, 205.0, 190.0, 210.0, 198.0, 201.0];
    /// assert_eq!(Detector::new().detect_columns(&[load, errors])?.indices(), [5]);
    /// # Ok::<(), delta_mix::changes::Error>(())
    /// ```
    ///
    /// # Errors
    /// As [`detect`](Self::detect); also [`Error::Length`] and [`Error::Columns`].
    pub fn detect_columns(&self, columns: &[impl AsRef<[f64]>]) -> Result<Segmentation, Error> {
        let columns: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
        self.check(&columns)?;
        Ok(self.find(&columns, 0.0))
    }

    /// The changes of columns that have been checked. Each must have `caution` more nats of
    /// evidence than usual.
    pub(super) fn find(&self, raw: &[&[f64]], caution: f64) -> Segmentation {
        let level = Level::new();
        let columns: Vec<_> = (raw.iter())
            .map(|values| Column::new(level, values, self.family, raw.len()))
            .collect();
        let learner = learn::Learner::new(level, &columns, self.sensitivity);
        let explanation = choose::explain(&learner, caution);
        describe::describe(raw, &columns, &explanation)
    }

    fn check(&self, columns: &[&[f64]]) -> Result<(), Error> {
        if !(1..=Self::MAX_COLUMNS).contains(&columns.len()) {
            return Err(Error::Columns(columns.len()));
        }
        let (family, expected) = (family::learned(self.family), columns[0].len());
        for (column, values) in columns.iter().enumerate() {
            if values.len() != expected {
                return Err(Error::Length {
                    column,
                    length: values.len(),
                    expected,
                });
            }
            for (index, &value) in (0..).zip(*values) {
                family::check(&family, value, index, column)?;
            }
        }
        Ok(())
    }
}
