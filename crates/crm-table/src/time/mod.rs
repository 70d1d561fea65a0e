//! Times and durations.

mod clock;
mod text;

use std::time::Duration;

use jiff::civil::{Date, DateTime, Weekday, date};
use jiff::{SignedDuration, Span, SpanRelativeTo};

pub use clock::{Clock, DayOrder};

const EPOCH: DateTime = date(1970, 1, 1).at(0, 0, 0, 0);
const NANOS: i128 = 1_000_000_000;

/// A moment as a file gives it: a reading of a clock, with or without its offset from UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since 1970 on the wall clock.
    second: i64,
    nanosecond: i32,
    /// Seconds ahead of UTC.
    offset: Option<i32>,
}

impl Time {
    #[inline]
    fn new(wall: DateTime, offset: Option<i32>) -> Self {
        let nanosecond = wall.subsec_nanosecond();
        let since = wall.duration_since(EPOCH) - SignedDuration::from_nanos(nanosecond.into());
        Self {
            second: since.as_secs(),
            nanosecond,
            offset,
        }
    }

    /// Nanoseconds since 1970, by which times are ordered. One with no offset counts as UTC.
    #[inline]
    pub fn instant(self) -> i128 {
        let second = self.second - i64::from(self.offset.unwrap_or(0));
        i128::from(second) * NANOS + i128::from(self.nanosecond)
    }

    /// Seconds since 1970 on the wall clock, which daily cycles follow through a clock change.
    #[inline]
    pub fn wall_seconds(self) -> f64 {
        self.second as f64 + f64::from(self.nanosecond) * 1e-9
    }

    /// Whole months since January 1970, on the wall clock.
    pub fn months(self) -> i32 {
        let date = self.date();
        (i32::from(date.year()) - 1970) * 12 + i32::from(date.month()) - 1
    }

    /// For a time with no offset, the instant at which its hour starts. A clock that is set back
    /// runs through such an hour twice.
    #[inline]
    pub fn local_hour(self) -> Option<i128> {
        let start = self.second - self.second.rem_euclid(3600);
        self.offset.is_none().then(|| i128::from(start) * NANOS)
    }

    /// Whether it has no offset, and falls in a night on which summer time ends in North America,
    /// Europe or Australasia.
    pub fn may_come_twice(self) -> bool {
        let date = self.date();
        let is_in_week = matches!((date.month(), date.day()), (4 | 11, ..=7) | (10, 25..));
        let is_night = (1..4).contains(&(self.second.rem_euclid(86_400) / 3600));
        self.offset.is_none() && is_night && is_in_week && date.weekday() == Weekday::Sunday
    }

    fn date(self) -> Date {
        (EPOCH.saturating_add(SignedDuration::from_secs(self.second))).date()
    }
}

/// A text that is not a duration.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{0}\" is not a positive duration in weeks or smaller units, such as 1d, 90m or 1h30m")]
pub struct DurationError(pub String);

/// Reads a positive duration such as `1d`, `90m`, `2 weeks` or `PT1H`. A day is 24 hours.
pub fn parse_duration(text: &str) -> Result<Duration, DurationError> {
    let read = || {
        let span: Span = text.trim().parse().ok()?;
        let duration = span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?;
        duration.is_positive().then(|| duration.unsigned_abs())
    };
    read().ok_or_else(|| DurationError(text.into()))
}
