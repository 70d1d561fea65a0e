//! A column's values, with their places in time.

use std::ops::Range;

use crate::robust::{median, quantile, spread_out};
use crate::season::{CALENDAR_CYCLES, OTHER_CYCLES, Periods};

const HOUR: f64 = 3600.0;
const DAY: f64 = 24.0 * HOUR;
const YEAR: f64 = 365.2425 * DAY;
const MONTH: f64 = YEAR / 12.0;
/// The periods that people's affairs keep to: in seconds, and in rows where there are no times.
const CALENDAR: [f64; 4] = [HOUR, DAY, 7.0 * DAY, YEAR];
const CALENDAR_ROWS: [f64; 4] = [7.0, 12.0, 24.0, 168.0];
/// A longer gap counts as this many steps, which keeps the covariance within a float's digits.
const MAX_GAP: f64 = 1e6;

/// Readings are taken as carried forward if there are this many, each for at most this many rows.
const MIN_RUNS: usize = 16;
const MAX_HOLD: usize = 64;

/// The length of a season.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
pub enum Period {
    /// In rows, as they are usually spaced. It need not be whole.
    Rows(f64),
    /// In seconds, for a series that has times.
    Seconds(f64),
}

/// Turns times into steps.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clock {
    /// The usual seconds between rows, if there are times.
    pub step: Option<f64>,
    /// Whether rows are whole months apart, which count as equal.
    is_monthly: bool,
}

impl Clock {
    /// The clock of rows that have no times.
    pub const ROWS: Self = Self {
        step: None,
        is_monthly: false,
    };

    /// The clock of rows at `times`, which are NaN where they are not known.
    pub fn new(times: &[f64]) -> Self {
        let gap = |i: usize| times[i + 1] - times[i];
        let pairs = times.len().saturating_sub(1);
        let mut gaps: Vec<_> = spread_out(pairs, 1024)
            .map(gap)
            .filter(|&gap| gap > 0.0)
            .collect();
        if gaps.is_empty() {
            gaps.extend((0..pairs).map(gap).filter(|&gap| gap > 0.0));
        }
        let step = median(&mut gaps);
        let months = (step / MONTH).round();
        let is_whole = |gap: &f64| (gap / MONTH - (gap / MONTH).round()).abs() < 0.1;
        // Four weeks would pass too, but then no gap has 30 or 31 days.
        let is_monthly = months >= 1.0 && step > 29.0 * DAY && gaps.iter().all(is_whole);
        let step = if is_monthly { months * MONTH } else { step };
        Self {
            step: step.is_normal().then_some(step),
            is_monthly,
        }
    }

    /// The steps between two rows that are `rows` and `seconds` apart. A clock that is put back
    /// counts as standing still, and rows at the same time as one after the other.
    #[inline]
    pub fn gap(&self, rows: f64, seconds: f64) -> f64 {
        let gap = match self.step {
            Some(step) if self.is_monthly && !seconds.is_nan() => {
                (seconds / MONTH).round() / (step / MONTH).round()
            }
            Some(step) if !seconds.is_nan() => seconds / step,
            _ => rows,
        };
        gap.clamp(0.0, MAX_GAP)
    }

    /// `period` in steps. One that is nearly whole is whole, as a year of months is.
    pub fn steps(&self, period: Period) -> Option<f64> {
        let steps = match period {
            Period::Rows(rows) => rows,
            Period::Seconds(seconds) if self.is_monthly => {
                (seconds / MONTH).round() * MONTH / self.step?
            }
            Period::Seconds(seconds) => seconds / self.step?,
        };
        Some(if (steps - steps.round()).abs() < 1e-9 {
            steps.round()
        } else {
            steps
        })
    }

    pub fn periods(&self, given: Option<&[Period]>) -> Periods {
        let calendar = if self.step.is_some() {
            CALENDAR.map(Period::Seconds)
        } else {
            CALENDAR_ROWS.map(Period::Rows)
        };
        let steps = given
            .unwrap_or(&calendar)
            .iter()
            .filter_map(|&period| self.steps(period));
        let mut steps: Vec<_> = steps.filter(|&steps| steps >= 2.0).collect();
        steps.sort_by(f64::total_cmp);
        if given.is_some() {
            Periods::Given(steps)
        } else {
            Periods::Found(
                steps,
                if self.step.is_some() {
                    CALENDAR_CYCLES
                } else {
                    OTHER_CYCLES
                },
            )
        }
    }
}

/// The values that are present, in order of time.
#[derive(Clone, Copy, Debug)]
pub struct Series<'a> {
    pub values: &'a [f64],
    /// In steps of the clock, from 0 or more.
    pub positions: &'a [f64],
}

impl Series<'_> {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            values: &self.values[range.clone()],
            positions: &self.positions[range],
        }
    }

    /// The steps from the value before.
    #[inline]
    pub fn gap(&self, i: usize) -> f64 {
        if i == 0 {
            1.0
        } else {
            self.positions[i] - self.positions[i - 1]
        }
    }
}

/// The rows for which a reading is carried forward, if that is what the repeats in `values` are:
/// most rows repeat the last, in many short runs whose values hardly ever come again.
pub fn hold(values: &[f64]) -> Option<usize> {
    let runs = || values[..values.len().min(4096)].chunk_by(|a, b| a == b);
    let count = runs().count();
    if count < MIN_RUNS || 3 * count > 2 * values.len().min(4096) {
        return None;
    }
    let (mut lengths, mut readings): (Vec<_>, Vec<_>) =
        runs().map(|run| (run.len() as f64, run[0])).unzip();
    // Noise turns back about two times in three, and a staircase never.
    let turns = readings
        .windows(3)
        .filter(|three| (three[1] > three[0]) != (three[2] > three[1]))
        .count();
    readings.sort_by(f64::total_cmp);
    readings.dedup();
    let is_held = median(&mut lengths) > 1.0 && 4 * readings.len() > count && 4 * turns > count;
    is_held
        .then(|| quantile(&mut lengths, 0.95) as usize)
        .filter(|&rows| rows <= MAX_HOLD)
}
