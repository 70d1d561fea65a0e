//! The stored forms of an online detector and a tracker. Every later release reads them, so fields
//! may be added but never changed. They hold no NaN or infinity, which JSON lacks.
//!
//! What lasts is the history. The fitted model is only a cache: without it, the next value fits the
//! model again. So a release that changes the working types need only give that field a new name.

use serde::{Deserialize, Serialize};

use super::follower::Follower;
use super::history::{History, MAX_HISTORY};
use super::novelty::{Records, Warning};
use super::running::{Past, Running};
use super::schedule::Schedule;
use super::tracker::{Latest, WarmUp};
use super::{OnlineDetector, Tracker};
use crate::changes::settings::Settings;
use crate::changes::{Detector, Period};
use crate::{FamilyKind, Filter};

/// Version 1 had one column, as `filter` and `window`. Version 2 has `steps` and `columns`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename = "OnlineDetector")]
pub struct StoredDetector {
    sensitivity: f64,
    family: FamilyKind,
    seasons: Option<Vec<Period>>,
    streams: Option<usize>,
    steps: Option<u64>,
    #[serde(default)]
    columns: Vec<(StoredFollower, Records)>,
    pending: Option<Warning>,
    last_change: Option<Reported>,
    #[serde(skip_serializing)]
    filter: Option<Filter>,
    #[serde(skip_serializing, default)]
    window: Vec<(u64, f64)>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Reported {
    index: u64,
    detected_at: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename = "Tracker")]
pub struct StoredTracker {
    seasons: Option<Vec<Period>>,
    steps: u64,
    follower: StoredFollower,
    warm_up: Option<WarmUp>,
    latest: Latest,
}

#[derive(Debug, Serialize, Deserialize)]
struct StoredFollower {
    values: Vec<f64>,
    indices: Runs,
    times: Runs,
    positions: Runs,
    count: u64,
    past: Past,
    hold: Option<usize>,
    cache: Option<Cache>,
}

/// The working state, with the history's capacity.
type Cache = (Box<Running>, Schedule, usize);

/// Numbers as evenly spaced runs: the first or nothing for NaN, the step, and how many.
#[derive(Debug, Serialize, Deserialize)]
struct Runs(Vec<(Option<f64>, f64, usize)>);

impl FromIterator<f64> for Runs {
    fn from_iter<I: IntoIterator<Item = f64>>(numbers: I) -> Self {
        let mut runs: Vec<(Option<f64>, f64, usize)> = Vec::new();
        for number in numbers
            .into_iter()
            .map(|number| Some(number).filter(|number| !number.is_nan()))
        {
            if let Some((first, step, count)) = runs.last_mut() {
                let next_step = number
                    .zip(*first)
                    .filter(|_| *count == 1)
                    .map_or(*step, |(number, first)| number - first);
                if first.map(|first| first + next_step * *count as f64) == number {
                    (*step, *count) = (next_step, *count + 1);
                    continue;
                }
            }
            runs.push((number, 0.0, 1));
        }
        Self(runs)
    }
}

impl Runs {
    fn numbers(&self) -> impl Iterator<Item = f64> {
        let run = |&(first, step, count): &(Option<f64>, f64, usize)| {
            (0..count).map(move |i| first.unwrap_or(f64::NAN) + step * i as f64)
        };
        self.0.iter().flat_map(run).take(2 * MAX_HISTORY)
    }
}

impl From<Follower> for StoredFollower {
    fn from(follower: Follower) -> Self {
        let history = follower.history;
        let running = follower
            .running
            .filter(|running| running.is_sound(history.len()));
        Self {
            indices: history.indices.iter().map(|&index| index as f64).collect(),
            times: history.times.into_iter().collect(),
            positions: history.positions.into_iter().collect(),
            values: history.values,
            count: follower.count,
            past: follower.past,
            hold: follower.hold,
            cache: running.map(|running| (running, follower.schedule, history.capacity)),
        }
    }
}

impl StoredFollower {
    /// The follower, or what shows that none can have been in this state.
    fn restored(self, settings: &Settings, steps: u64) -> Result<Follower, &'static str> {
        let history = History {
            values: self.values,
            indices: self.indices.numbers().map(|index| index as u64).collect(),
            times: self.times.numbers().collect(),
            positions: self.positions.numbers().collect(),
            capacity: self.cache.as_ref().map_or(0, |cache| cache.2),
        };
        let is_possible = |&value: &f64| !value.is_nan() && settings.check(value, 0, 0).is_ok();
        let lengths = [
            history.indices.len(),
            history.times.len(),
            history.positions.len(),
        ];
        let is_placed = history.positions.is_sorted()
            && history
                .positions
                .iter()
                .all(|position| (0.0..1e30).contains(position));
        if lengths != [history.len(); 3]
            || !history.indices.is_sorted_by(|a, b| a < b)
            || !is_placed
        {
            Err("a history that is too long or out of order")
        } else if !history.values.iter().all(is_possible)
            || history.indices.last() >= Some(&steps)
            || !(history.len() as u64..=steps).contains(&self.count)
        {
            Err("a value that it cannot have seen")
        } else if self.past.last_detection >= Some(steps) || steps > 1 << 53 {
            Err("an index that lies in the future")
        } else if self
            .cache
            .as_ref()
            .is_some_and(|cache| !cache.0.is_sound(history.len()))
        {
            Err("a model that does not fit its history")
        } else {
            let (running, schedule) = self.cache.map(|cache| (cache.0, cache.1)).unzip();
            let (count, past, hold, schedule) = (
                self.count,
                self.past,
                self.hold,
                schedule.unwrap_or_default(),
            );
            Ok(Follower {
                history,
                count,
                hold,
                past,
                schedule,
                running,
            })
        }
    }
}

fn with_seasons(detector: Detector, seasons: Option<Vec<Period>>) -> Result<Settings, String> {
    let detector = seasons.map_or(Ok(detector), |periods| detector.with_seasons(&periods));
    detector
        .map(|detector| detector.0)
        .map_err(|error| error.to_string())
}

impl From<OnlineDetector> for StoredDetector {
    fn from(
        OnlineDetector {
            settings,
            steps,
            columns,
            pending,
            last_change,
        }: OnlineDetector,
    ) -> Self {
        Self {
            sensitivity: settings.sensitivity,
            family: settings.family,
            seasons: settings.seasons().map(<[_]>::to_vec),
            streams: Some(settings.streams),
            steps: Some(steps),
            columns: columns
                .into_iter()
                .map(|(follower, records)| (follower.into(), records))
                .collect(),
            pending,
            last_change: last_change.map(|(index, detected_at)| Reported { index, detected_at }),
            filter: None,
            window: Vec::new(),
        }
    }
}

impl TryFrom<StoredDetector> for OnlineDetector {
    type Error = String;

    fn try_from(mut stored: StoredDetector) -> Result<Self, String> {
        let detector = Detector::new()
            .with_family(stored.family)
            .with_streams(stored.streams.unwrap_or(1));
        let settings = with_seasons(
            detector
                .with_sensitivity(stored.sensitivity)
                .map_err(|error| error.to_string())?,
            stored.seasons,
        )?;
        let has = |fault: &str| format!("the stored detector has {fault}");
        let steps = stored
            .steps
            .or(stored.filter.as_ref().map(Filter::steps))
            .ok_or_else(|| has("no steps"))?;
        if stored.filter.is_some() {
            let (indices, values): (Vec<_>, Vec<_>) = stored.window.into_iter().unzip();
            let positions = indices.iter().map(|&index| index as f64).collect();
            let records = Records::after(&values);
            let history = History {
                times: vec![f64::NAN; values.len()],
                capacity: 0,
                values,
                indices,
                positions,
            };
            let last_detection = stored.last_change.map(|last| last.detected_at);
            stored.columns = vec![(
                Follower {
                    count: history.len() as u64,
                    history,
                    past: Past {
                        last_detection,
                        bursts: 0,
                    },
                    ..Follower::default()
                }
                .into(),
                records,
            )];
        }
        let width = stored.columns.len();
        let is_past = |last: Reported| last.index <= last.detected_at && last.detected_at < steps;
        if !stored.last_change.is_none_or(is_past)
            || stored.pending.as_ref().is_some_and(|warning| {
                warning.index >= steps || warning.columns().any(|column| column >= width)
            })
        {
            return Err(has("an index that lies in the future"));
        }
        let columns = stored
            .columns
            .into_iter()
            .map(|(follower, records)| Ok((follower.restored(&settings, steps)?, records)));
        let last_change = stored
            .last_change
            .map(|last| (last.index, last.detected_at));
        Ok(Self {
            settings,
            steps,
            columns: columns.collect::<Result<_, _>>().map_err(has)?,
            pending: stored.pending,
            last_change,
        })
    }
}

impl From<Tracker> for StoredTracker {
    fn from(
        Tracker {
            settings,
            steps,
            follower,
            warm_up,
            latest,
        }: Tracker,
    ) -> Self {
        Self {
            seasons: settings.seasons().map(<[_]>::to_vec),
            steps,
            follower: follower.into(),
            warm_up,
            latest,
        }
    }
}

impl TryFrom<StoredTracker> for Tracker {
    type Error = String;

    fn try_from(
        StoredTracker {
            seasons,
            steps,
            follower,
            warm_up,
            latest,
        }: StoredTracker,
    ) -> Result<Self, String> {
        let settings = with_seasons(Detector::new(), seasons)?;
        let follower = follower
            .restored(&settings, steps)
            .map_err(|fault| format!("the stored tracker has {fault}"))?;
        Ok(Self {
            settings,
            steps,
            follower,
            warm_up,
            latest,
        })
    }
}
