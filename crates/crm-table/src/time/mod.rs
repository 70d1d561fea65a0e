//! Times and durations.

mod clock;
mod text;

use std::time::Duration;

use jiff::civil::{self, Date, Weekday};
use jiff::{SignedDuration, Span, SpanRelativeTo};

pub use clock::{Clock, DayOrder};

const EPOCH: Date = civil::date(1970, 1, 1);
const MIDNIGHT: civil::Time = civil::Time::midnight();
const NANOS: i128 = 1_000_000_000;

/// A moment as a file gives it: a reading of a clock, with or without its offset from UTC.
///
/// It takes 12 bytes, in an `Option` too, since programs keep one for each row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Time {
    /// Since 1970 in UTC.
    hour: i32,
    second: u16,
    nanosecond: i32,
    /// Quarters of an hour ahead of UTC.
    offset: Option<i8>,
}

impl Time {
    /// From seconds since 1970 on a clock that is `offset` seconds ahead of UTC.
    fn new(wall: i64, nanosecond: i32, offset: Option<i32>) -> Self {
        let second = wall - i64::from(offset.unwrap_or(0));
        Self {
            hour: second.div_euclid(3600) as i32,
            second: second.rem_euclid(3600) as u16,
            nanosecond,
            offset: offset.map(|seconds| (seconds / 900) as i8),
        }
    }

    #[inline]
    fn civil(date: Date, time: civil::Time, offset: Option<i32>) -> Self {
        let [days, rest] = [date.duration_since(EPOCH), time.duration_since(MIDNIGHT)];
        Self::new(days.as_secs() + rest.as_secs(), rest.subsec_nanos(), offset)
    }

    /// Nanoseconds since 1970, by which times are ordered. One with no offset counts as UTC.
    #[inline]
    pub fn instant(self) -> i128 {
        let second = i128::from(self.hour) * 3600 + i128::from(self.second);
        second * NANOS + i128::from(self.nanosecond)
    }

    /// Seconds since 1970 on the wall clock, which daily cycles follow through a clock change.
    pub fn wall_seconds(self) -> f64 {
        self.wall() as f64 + f64::from(self.nanosecond) * 1e-9
    }

    /// Whole months since January 1970, on the wall clock.
    pub fn months(self) -> i32 {
        let date = self.date();
        (i32::from(date.year()) - 1970) * 12 + i32::from(date.month()) - 1
    }

    /// For a time with no offset, the instant at which its hour starts. A clock that is set back
    /// runs through such an hour twice.
    pub fn local_hour(self) -> Option<i128> {
        (self.offset.is_none()).then(|| i128::from(self.hour) * 3600 * NANOS)
    }

    /// Whether it has no offset, and falls in a night on which summer time ends in North America,
    /// Europe or Australasia.
    pub fn may_come_twice(self) -> bool {
        let is_night = self.offset.is_none() && (1..4).contains(&self.hour.rem_euclid(24));
        let is_in_week =
            |date: Date| matches!((date.month(), date.day()), (4 | 11, ..=7) | (10, 25..));
        is_night && is_in_week(self.date()) && self.date().weekday() == Weekday::Sunday
    }

    fn wall(self) -> i64 {
        let offset = i64::from(self.offset.unwrap_or(0)) * 900;
        i64::from(self.hour) * 3600 + i64::from(self.second) + offset
    }

    fn date(self) -> Date {
        EPOCH.saturating_add(SignedDuration::from_hours(
            self.wall().div_euclid(86_400) * 24,
        ))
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
