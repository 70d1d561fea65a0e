//! The online detector.

mod follower;
mod history;
mod novelty;
mod running;
mod schedule;
#[cfg(feature = "serde")]
mod stored;
mod tracker;

pub use self::tracker::Tracker;

use self::follower::Follower;
use self::novelty::{Records, Warning};
use self::running::Report;
use super::model::prior::MIN_LENGTH;
use super::settings::Settings;
use super::{Alert, ChangeKind, Detector, Error, OnlineChange, Status};
use crate::FamilyKind;

/// A pending row that has become no change after this many rows is withdrawn.
const MAX_PENDING: u64 = 64;

/// Reports each change of a stream once, soon after it happens, with the row where it began.
///
/// It has the model of [`Detector`], and learns it from the latest values as they come. A season is
/// known once two or three cycles of it have passed. Memory is bounded. Most steps take a fraction of
/// a microsecond, and now and then one takes some milliseconds to fit the model again.
///
/// ```
/// use delta_mix::changes::OnlineDetector;
///
/// let mut detector = OnlineDetector::new();
/// let mut changes = Vec::new();
/// for row in 0..100_u32 {
///     let noise = f64::from(row.pow(3).wrapping_mul(2_654_435_761) >> 24) / 256.0;
///     let level = if row < 60 { 20.0 } else { 25.0 };
///     changes.extend(detector.step(level + noise)?);
/// }
/// assert_eq!(changes.len(), 1);
/// assert_eq!((changes[0].index, changes[0].detected_at), (60, 62));
/// # Ok::<(), delta_mix::changes::Error>(())
/// ```
///
/// With the `serde` feature a detector can be stored, in a format that names its fields. On the same
/// kind of processor it goes on exactly as it would have, if floats read back exactly, as they do
/// from `serde_json` with `float_roundtrip`.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(into = "stored::StoredDetector", try_from = "stored::StoredDetector")
)]
pub struct OnlineDetector {
    settings: Settings,
    steps: u64,
    columns: Vec<(Follower, Records)>,
    pending: Option<Warning>,
    /// The first row of the last change, and the row that made it sure.
    last_change: Option<(u64, u64)>,
}

impl Default for OnlineDetector {
    fn default() -> Self {
        Self::new()
    }
}

/// An online detector at the start of a stream, with the settings of an offline one.
impl From<Detector> for OnlineDetector {
    fn from(detector: Detector) -> Self {
        Self {
            settings: detector.0,
            steps: 0,
            columns: Vec::new(),
            pending: None,
            last_change: None,
        }
    }
}

impl OnlineDetector {
    /// How many of the latest values it can place a change among.
    pub const WINDOW: usize = history::WINDOW;

    /// A detector at the start of a stream, with the settings of [`Detector::new`]. For given
    /// seasons or many streams, convert a [`Detector`] that has them.
    pub fn new() -> Self {
        Detector::new().into()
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
        Detector(self.settings).with_family(family).into()
    }

    /// The sensitivity.
    pub fn sensitivity(&self) -> f64 {
        self.settings.sensitivity
    }

    /// The kind of values.
    pub fn family(&self) -> FamilyKind {
        self.settings.family
    }

    /// The number of steps so far, missing values included.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// The newest rows, if they are far off and not yet confirmed or withdrawn.
    pub fn pending(&self) -> Option<Alert> {
        self.pending
            .as_ref()
            .map(|warning| self.warn(warning, Status::Pending))
    }

    /// Observes the next of equally spaced values, or NaN for a missing one. Returns a change if
    /// this value made it sure.
    ///
    /// # Errors
    /// As [`observe`](Self::observe).
    pub fn step(&mut self, value: f64) -> Result<Option<OnlineChange>, Error> {
        let confirmed = self
            .observe(None, &[value])?
            .into_iter()
            .find(|alert| alert.status == Status::Confirmed);
        Ok(confirmed.map(
            |Alert {
                 index,
                 earliest,
                 latest,
                 detected_at,
                 probability,
                 kind,
                 before,
                 after,
                 percent,
                 ..
             }| {
                OnlineChange {
                    index,
                    earliest,
                    latest,
                    detected_at,
                    probability: probability.unwrap_or_default(),
                    kind,
                    before: before[0],
                    after: after[0],
                    percent: percent[0],
                }
            },
        ))
    }

    /// Observes the next row: its time in seconds if it has one, and a value for each column. Returns
    /// what that row settles or raises, which is nothing for most.
    ///
    /// # Errors
    /// [`Error::Value`] for an infinity, or another value that the family cannot produce.
    /// [`Error::Time`], [`Error::NoTimes`], [`Error::Columns`] and [`Error::Width`]. The detector is
    /// then as it was.
    pub fn observe(&mut self, time: Option<f64>, values: &[f64]) -> Result<Vec<Alert>, Error> {
        let now = self.steps;
        let time = self.settings.check_row(now, time, values)?;
        if self.columns.is_empty() {
            self.columns.resize_with(values.len(), Default::default);
        } else if values.len() != self.columns.len() {
            return Err(Error::Width {
                found: values.len(),
                expected: self.columns.len(),
            });
        }
        self.steps += 1;
        let settings = Settings {
            streams: self.settings.streams.saturating_mul(values.len()),
            ..self.settings
        };
        let (mut moves, mut reports) = (Vec::new(), Vec::new());
        for (column, ((follower, records), &value)) in self
            .columns
            .iter_mut()
            .zip(values)
            .enumerate()
            .filter(|(_, ((follower, _), value))| follower.is_reading(now, **value))
        {
            let row = follower.push(now, time, value);
            let expected = follower.expected(row.as_ref());
            if records.take(value, expected) {
                moves.push((column, expected, value));
            }
            follower.filter(row, &settings);
            reports.extend(follower.confirm(&settings).map(|report| (column, report)));
        }
        let change = if reports.is_empty() {
            None
        } else {
            self.confirmed(reports)
        };
        let mut alerts = Vec::new();
        if let Some(warning) = &self.pending {
            let is_open = warning
                .columns()
                .any(|column| self.columns[column].0.is_unsettled());
            let age = now - warning.index;
            if change.is_some() || age >= MAX_PENDING || (age >= MIN_LENGTH as u64 && !is_open) {
                let is_confirmed = change
                    .as_ref()
                    .is_some_and(|change| change.earliest <= warning.index + MIN_LENGTH as u64);
                alerts.extend((!is_confirmed).then(|| self.warn(warning, Status::Withdrawn)));
                self.pending = None;
            }
        }
        if !moves.is_empty() && self.pending.is_none() && change.is_none() {
            self.pending = Some(Warning { index: now, moves });
            alerts.extend(self.pending());
        }
        alerts.extend(change);
        Ok(alerts)
    }

    fn warn(&self, warning: &Warning, status: Status) -> Alert {
        let mut alert = self.alert(status, [warning.index; 3]);
        for &(column, expected, value) in &warning.moves {
            alert.moved.push(column);
            (alert.before[column], alert.after[column]) = (expected, value);
            alert.percent[column] = self.columns[column].0.percent(expected, value);
        }
        alert
    }

    /// An alert in which no column has moved.
    fn alert(&self, status: Status, [index, earliest, latest]: [u64; 3]) -> Alert {
        let levels: Vec<_> = self
            .columns
            .iter()
            .map(|(follower, _)| follower.level())
            .collect();
        let (percent, detected_at) = (vec![None; levels.len()], self.steps - 1);
        Alert {
            status,
            index,
            earliest,
            latest,
            detected_at,
            probability: None,
            kind: ChangeKind::Level,
            moved: Vec::new(),
            before: levels.clone(),
            after: levels,
            percent,
        }
    }

    /// The change that `reports` make, with the other columns that second it, unless it has been told.
    fn confirmed(&mut self, mut reports: Vec<(usize, Report)>) -> Option<Alert> {
        reports.sort_by(|a, b| b.1.verdict.evidence.total_cmp(&a.1.verdict.evidence));
        let (
            first,
            Report {
                verdict,
                probability,
                shift,
            },
        ) = reports[0];
        let indices = &self.columns[first].0.history.indices;
        let rows = [
            indices[verdict.shock.at],
            indices[verdict.earliest.max(1) - 1] + 1,
            indices[verdict.latest],
        ];
        for (column, (follower, _)) in self.columns.iter_mut().enumerate() {
            if reports.iter().all(|report| report.0 != column) {
                reports.extend(
                    follower
                        .second(rows[0], &self.settings)
                        .map(|report| (column, report)),
                );
            }
        }
        // After a new fit, a change may be found again. Another column's is news, however near.
        if self.columns.len() == 1 && self.last_change.is_some_and(|last| rows[0] <= last.0) {
            return None;
        }
        self.last_change = Some((rows[0], self.steps - 1));
        let mut alert = Alert {
            probability: Some(probability),
            kind: shift.kind,
            ..self.alert(Status::Confirmed, rows)
        };
        for (column, Report { shift, .. }) in reports {
            alert.moved.push(column);
            (
                alert.before[column],
                alert.after[column],
                alert.percent[column],
            ) = (shift.before, shift.after, shift.percent);
        }
        alert.moved.sort_unstable();
        Some(alert)
    }
}
