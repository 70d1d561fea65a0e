//! The offline detector: explains each column, pools their changes, and describes the result.

mod column;
mod pool;
mod segmentation;
mod turns;

#[cfg(feature = "rayon")]
use rayon::prelude::*;

use self::column::Column;
use super::series::Clock;
use super::settings::{self, Settings};
use super::{Error, Period, Segmentation};
use crate::FamilyKind;

/// Finds the changes of a whole series, in time linear in its length.
///
/// ```
/// use delta_mix::changes::Detector;
///
/// // Four weeks of hourly load with a daily cycle, which rises by 3 on the twentieth day.
/// let hours = 0..24 * 28;
/// let times: Vec<_> = hours.clone().map(|hour| 3600.0 * f64::from(hour)).collect();
/// let load = |hour: u32| {
///     let noise = f64::from(hour.pow(3).wrapping_mul(2_654_435_761) >> 24) / 256.0;
///     50.0 + 10.0 * (f64::from(hour % 24) / 3.82).sin() + noise + 3.0 * f64::from(hour / 480)
/// };
/// let found = Detector::new().detect_at(&times, &[hours.map(load).collect::<Vec<_>>()])?;
///
/// assert_eq!(found.indices(), [480]);
/// assert_eq!(found.seasons[0].seconds, Some(86_400.0));
/// # Ok::<(), delta_mix::changes::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detector(pub(super) Settings);

impl Default for Detector {
    fn default() -> Self {
        Self::new()
    }
}

impl Detector {
    /// The most columns that a detector takes.
    pub const MAX_COLUMNS: usize = settings::MAX_COLUMNS;
    /// The most seasons that may be given.
    pub const MAX_SEASONS: usize = settings::MAX_SEASONS;

    /// A detector with sensitivity 1, for [`FamilyKind::Gaussian`], that finds the seasons itself.
    pub const fn new() -> Self {
        Self(Settings::DEFAULT)
    }

    /// Divides the evidence that a change needs, in nats, by `sensitivity`. At 2 there are more
    /// changes and more false ones; at 0.5, fewer. A change's probability does not depend on it.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `sensitivity` is from 0.001 to 1000.
    pub fn with_sensitivity(self, sensitivity: f64) -> Result<Self, Error> {
        self.0.with_sensitivity(sensitivity).map(Self)
    }

    /// Says what kind of values the series holds.
    ///
    /// | family | values | what can change |
    /// |---|---|---|
    /// | `Gaussian` | any | level, trend and spread |
    /// | `Mean` | any | level and trend |
    /// | `Variance` | any | spread |
    /// | `Bernoulli` | 0 or 1 | level and trend |
    /// | `Poisson` | counts, which may vary more than a Poisson law allows | level and trend |
    ///
    /// Under the first two, counts and values of only two kinds are recognised.
    #[must_use]
    pub const fn with_family(mut self, family: FamilyKind) -> Self {
        self.0.family = family;
        self
    }

    /// Fits these seasons, and looks for no others. With none, the series has no seasons. A season
    /// is left out if it is shorter than two rows, or the series holds less than one and a half of it.
    ///
    /// # Errors
    /// [`Error::Seasons`] for too many, and [`Error::Parameter`] for a period of under two rows or
    /// of no time.
    pub fn with_seasons(self, periods: &[Period]) -> Result<Self, Error> {
        self.0.with_seasons(periods).map(Self)
    }

    /// Says that this many series are searched for one purpose, such as to fail a build. Each then
    /// needs more evidence, so that all of them together give as few false changes as one would.
    #[must_use]
    pub const fn with_streams(mut self, streams: usize) -> Self {
        self.0.streams = streams;
        self
    }

    /// The sensitivity.
    pub const fn sensitivity(&self) -> f64 {
        self.0.sensitivity
    }

    /// The kind of values.
    pub const fn family(&self) -> FamilyKind {
        self.0.family
    }

    /// Finds the changes of one series of equally spaced values, with NaN for a missing one.
    ///
    /// # Errors
    /// [`Error::Value`] for an infinity, or another value that the family cannot produce.
    /// [`Error::NoTimes`] if a season was given in seconds.
    pub fn detect(&self, values: &[f64]) -> Result<Segmentation, Error> {
        self.detect_columns(&[values])
    }

    /// Finds the changes of several series with the same rows, and says which moved at each. Their
    /// evidence adds up, and each may have its own units, seasons and missing values.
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
        let columns = self.checked(columns)?;
        self.0.check_timeless()?;
        let positions: Vec<_> = (0..columns[0].len()).map(|row| row as f64).collect();
        Ok(self.find(&columns, &positions, Clock::ROWS))
    }

    /// The same for rows at `times`, in seconds from any origin, which may be uneven and have gaps.
    /// Times by the wall clock keep a daily season in step over summer time; where they go back, no
    /// time passes.
    ///
    /// # Errors
    /// As [`detect_columns`](Self::detect_columns); also [`Error::Times`], [`Error::Time`] and
    /// [`Error::Order`].
    pub fn detect_at(
        &self,
        times: &[f64],
        columns: &[impl AsRef<[f64]>],
    ) -> Result<Segmentation, Error> {
        let columns = self.checked(columns)?;
        let rows = columns[0].len();
        if times.len() != rows {
            return Err(Error::Times {
                times: times.len(),
                rows,
            });
        }
        if let Some((index, &time)) = (0..).zip(times).find(|(_, time)| !time.is_finite()) {
            return Err(Error::Time { index, time });
        }
        let falls = || (1..rows).filter(|&row| times[row] < times[row - 1]);
        if falls().count() > rows / 10 {
            return Err(Error::Order(falls().next().unwrap_or(0)));
        }
        let clock = Clock::new(times);
        let (mut position, mut latest) = (0.0, times.first().copied().unwrap_or(0.0));
        let step = |(row, &time): (usize, &f64)| {
            position += clock.gap(f64::from(row > 0), time - latest);
            latest = latest.max(time);
            position
        };
        let positions: Vec<_> = times.iter().enumerate().map(step).collect();
        Ok(self.find(&columns, &positions, clock))
    }

    fn find(&self, raw: &[&[f64]], positions: &[f64], clock: Clock) -> Segmentation {
        let periods = clock.periods(self.0.seasons());
        #[cfg(feature = "rayon")]
        let each = raw.par_iter();
        #[cfg(not(feature = "rayon"))]
        let each = raw.iter();
        let columns: Vec<_> = each
            .map(|values| Column::new(values, positions, &self.0, &periods, raw.len() == 1))
            .collect();
        segmentation::describe(
            &columns,
            &pool::pool(&columns, raw, &self.0),
            positions,
            clock,
            &periods,
        )
    }

    fn checked<'a>(&self, columns: &'a [impl AsRef<[f64]>]) -> Result<Vec<&'a [f64]>, Error> {
        if !(1..=Self::MAX_COLUMNS).contains(&columns.len()) {
            return Err(Error::Columns(columns.len()));
        }
        let columns: Vec<_> = columns.iter().map(AsRef::as_ref).collect();
        let expected = columns[0].len();
        for (column, values) in columns.iter().enumerate() {
            if values.len() != expected {
                return Err(Error::Length {
                    column,
                    length: values.len(),
                    expected,
                });
            }
            for (index, &value) in (0..).zip(*values) {
                self.0.check(value, index, column)?;
            }
        }
        Ok(columns)
    }
}
