//! The online detector.

mod schedule;
#[cfg(feature = "serde")]
mod stored;
mod window;

use self::schedule::Schedule;
use self::window::Window;
use super::{Change, Detector, Error, family};
use crate::{FamilyKind, Filter};

/// Each stretch is looked at many times, so each look asks for this many more nats than one alone.
const CAUTION: f64 = 1.5;
/// The first values of a stream say little about its noise, so at first it asks for more still.
const FIRST_CAUTION: f64 = 4.0;
/// The filter raises an alarm when it gives this probability to a change since the last alarm.
const ALARM: f64 = 0.5;
/// Only a change within this many steps counts. The filter merges older ones, and blurs their age.
const RECENT: u64 = 32;
/// The first values of a wider spread may later pass for spikes, which moves the change this far.
const SLACK: u64 = 8;

/// Reports each change of a stream once, soon after it happens, with the row where it began.
///
/// An [adaptive filter](Filter::adaptive) follows the stream. When it believes that a new segment
/// has begun, when a value jumps, and otherwise every 120 values, a [`Detector`] looks back over
/// the last 256 values to confirm the change and place it. So a spike, a steady trend or correlated
/// noise, which all startle the filter, is not reported. Memory is bounded, and so is the time of a step.
///
/// Only those 256 values are remembered. So a shift of less than about one noise width may be
/// missed, and a drift of that much in 256 values is now and then reported as a step.
///
/// ```
/// use delta_mix::changes::OnlineDetector;
///
/// let mut detector = OnlineDetector::new();
/// let mut changes = Vec::new();
/// for row in 0..100 {
///     let noise = f64::from(row * row % 7) / 7.0;
///     let level = if row < 60 { 20.0 } else { 25.0 };
///     changes.extend(detector.step(level + noise)?);
/// }
/// assert_eq!(changes.len(), 1);
/// assert_eq!((changes[0].index, changes[0].detected_at), (60, 62));
/// # Ok::<(), delta_mix::changes::Error>(())
/// ```
///
/// With the `serde` feature a detector can be stored, and goes on exactly as it would have. For
/// that, the format must read floats back exactly, as `serde_json` does with `float_roundtrip`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "stored::Stored", try_from = "stored::Stored")
)]
pub struct OnlineDetector {
    settings: Detector,
    filter: Filter,
    window: Window,
    schedule: Schedule,
    last_alarm: u64,
    last_change: Option<Reported>,
}

/// A change, as known when it was found. Indices count steps from 0, missing values included.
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
    /// The probability of a change between the neighbouring ones, against none.
    pub probability: f64,
    /// The fitted level at the last row of the old segment.
    pub before: f64,
    /// The fitted level at the first row of the new segment.
    pub after: f64,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Reported {
    index: u64,
    detected_at: u64,
}

impl Default for OnlineDetector {
    fn default() -> Self {
        Self::new()
    }
}

impl OnlineDetector {
    /// How many of the latest values it remembers, and so can place a change among.
    pub const WINDOW: usize = window::CAPACITY;

    /// A detector at the start of a stream, with sensitivity 1, for [`FamilyKind::Gaussian`].
    pub fn new() -> Self {
        Self::starting(Detector::new())
    }

    fn starting(settings: Detector) -> Self {
        Self {
            settings,
            filter: Filter::adaptive(family::learned(settings.family())),
            window: Window::default(),
            schedule: Schedule::default(),
            last_alarm: 0,
            last_change: None,
        }
    }

    /// Sets the sensitivity, as [`Detector::with_sensitivity`] does.
    ///
    /// # Errors
    /// [`Error::Parameter`] unless `sensitivity` is from 0.001 to 1000.
    pub fn with_sensitivity(self, sensitivity: f64) -> Result<Self, Error> {
        let settings = self.settings.with_sensitivity(sensitivity)?;
        Ok(Self { settings, ..self })
    }

    /// A detector at the start of a stream of this kind of values; see [`Detector::with_family`].
    #[must_use]
    pub fn with_family(self, family: FamilyKind) -> Self {
        Self::starting(self.settings.with_family(family))
    }

    /// The sensitivity.
    pub fn sensitivity(&self) -> f64 {
        self.settings.sensitivity()
    }

    /// The kind of values.
    pub fn family(&self) -> FamilyKind {
        self.settings.family()
    }

    /// The number of steps so far, missing values included.
    pub fn steps(&self) -> u64 {
        self.filter.steps()
    }

    /// Observes the next value, or NaN for a missing one. Returns a change if this value made it sure.
    ///
    /// # Errors
    /// [`Error::Value`] for an infinity, or another value that the family cannot produce. The
    /// detector is then as it was.
    pub fn step(&mut self, value: f64) -> Result<Option<OnlineChange>, Error> {
        let now = self.steps();
        family::check(self.filter.family(), value, now, 0)?;
        let is_seen = !value.is_nan() && now < u64::MAX;
        if is_seen {
            self.window.push(now, value);
        }
        // A jump is kept from the filter until it outlasts a spike, which would spoil the learned prior.
        let jumped = self.window.has_jump(0);
        let shown = if jumped || self.window.has_jump(1) {
            f64::NAN
        } else {
            value
        };
        self.filter
            .step(shown)
            .expect("an adaptive filter takes every value of its family");
        if !is_seen {
            return Ok(None);
        }
        let recent = (now - self.last_alarm).min(RECENT);
        let alarm = jumped || self.filter.change_probability(recent) > ALARM;
        if alarm {
            self.last_alarm = now;
        }
        if jumped {
            self.schedule.hurry();
        }
        let is_due = self.schedule.is_due(alarm) && self.window.can_show_noise();
        Ok(is_due.then(|| self.look_back(now)).flatten())
    }

    fn look_back(&mut self, now: u64) -> Option<OnlineChange> {
        let (values, indices) = self.window.series();
        let caution = CAUTION + FIRST_CAUTION * (1.0 - self.window.0.len() as f64 / 64.0).max(0.0);
        let found = self.settings.find(&[&values], caution).changes;
        let mut fresh = self.unreported(&found, &indices).iter();
        let change = fresh.next()?;
        let index = indices[change.index];
        self.schedule.reset(fresh.next().is_some());
        self.last_change = Some(Reported {
            index,
            detected_at: now,
        });
        self.last_alarm = now;
        Some(OnlineChange {
            index,
            earliest: indices[change.earliest],
            latest: indices[change.latest],
            detected_at: now,
            probability: change.probability,
            before: change.before[0],
            after: change.after[0],
        })
    }

    /// The changes that come after the last one reported. More data may have moved that one, though
    /// not far past the row at which it was found.
    fn unreported<'a>(&self, found: &'a [Change], indices: &[u64]) -> &'a [Change] {
        let Some(last) = self.last_change else {
            return found;
        };
        let index_of = |i: usize| indices[found[i].index];
        let same = (0..found.len())
            .filter(|&i| {
                indices[found[i].earliest] <= last.detected_at.saturating_add(SLACK)
                    && last.index > indices[0]
            })
            .min_by_key(|&i| index_of(i).abs_diff(last.index));
        let rest = &found[same.map_or(0, |i| i + 1)..];
        &rest[rest.partition_point(|change| indices[change.index] <= last.index)..]
    }
}
