//! What a caller may tell a detector.

use crm_traits::Interval;

use super::{Error, Period};
use crate::FamilyKind;

pub const MAX_COLUMNS: usize = 256;
pub const MAX_SEASONS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub sensitivity: f64,
    pub family: FamilyKind,
    /// The given periods and their number, or nothing if they are to be found.
    pub seasons: Option<([Period; MAX_SEASONS], usize)>,
    /// The number of series that are searched for the same purpose.
    pub streams: usize,
}

impl Settings {
    pub const DEFAULT: Self = Self {
        sensitivity: 1.0,
        family: FamilyKind::Gaussian,
        seasons: None,
        streams: 1,
    };

    pub fn with_sensitivity(self, sensitivity: f64) -> Result<Self, Error> {
        let sensitivity =
            (Interval::at_least(1e-3).at_most(1e3)).check("sensitivity", sensitivity)?;
        Ok(Self {
            sensitivity,
            ..self
        })
    }

    pub fn with_seasons(self, periods: &[Period]) -> Result<Self, Error> {
        let mut all = [Period::Rows(2.0); MAX_SEASONS];
        all.get_mut(..periods.len())
            .ok_or(Error::Seasons(periods.len()))?
            .copy_from_slice(periods);
        for period in periods {
            match *period {
                Period::Rows(rows) => Interval::at_least(2.0)
                    .at_most(1e15)
                    .check("season", rows)?,
                Period::Seconds(seconds) => Interval::at_least(1e-9)
                    .at_most(1e15)
                    .check("season", seconds)?,
            };
        }
        Ok(Self {
            seasons: Some((all, periods.len())),
            ..self
        })
    }

    pub fn seasons(&self) -> Option<&[Period]> {
        self.seasons
            .as_ref()
            .map(|(periods, count)| &periods[..*count])
    }

    /// Refuses a season in seconds for a series that has no times.
    pub fn check_timeless(&self) -> Result<(), Error> {
        let timed = self
            .seasons()
            .into_iter()
            .flatten()
            .find_map(|period| match *period {
                Period::Seconds(seconds) => Some(seconds),
                Period::Rows(_) => None,
            });
        timed.map_or(Ok(()), |seconds| Err(Error::NoTimes(seconds)))
    }

    /// The log odds against a change that costs `cost` in a series on its own.
    pub fn odds_against(&self, cost: f64) -> f64 {
        // Half as much again as their number says, since the evidence is weakest in its far tail.
        cost + 1.5 * (self.streams.max(1) as f64).ln()
    }

    /// The evidence that such a change needs.
    pub fn needed(&self, cost: f64) -> f64 {
        self.odds_against(cost) / self.sensitivity
    }

    /// Refuses a row of a stream that cannot be taken. Returns its time, or NaN.
    #[inline]
    pub fn check_row(&self, index: u64, time: Option<f64>, values: &[f64]) -> Result<f64, Error> {
        if !(1..=MAX_COLUMNS).contains(&values.len()) {
            return Err(Error::Columns(values.len()));
        }
        values
            .iter()
            .enumerate()
            .try_for_each(|(column, &value)| self.check(value, index, column))?;
        match time {
            Some(time) if !time.is_finite() => Err(Error::Time { index, time }),
            Some(time) => Ok(time),
            None => self.check_timeless().map(|()| f64::NAN),
        }
    }

    /// Refuses a value that the family cannot produce. NaN is a missing value, which all allow.
    #[inline]
    pub fn check(&self, value: f64, index: u64, column: usize) -> Result<(), Error> {
        let allowed = match self.family {
            _ if value.is_nan() => return Ok(()),
            _ if value.is_infinite() => "a finite number",
            FamilyKind::Bernoulli if value != 0.0 && value != 1.0 => "0 or 1",
            FamilyKind::Poisson if value < 0.0 || value.fract() != 0.0 => {
                "a count: a whole number from 0 up"
            }
            _ => return Ok(()),
        };
        Err(Error::Value {
            index,
            column,
            value,
            allowed,
        })
    }
}
