//! An online detector's stored form. Every later release reads it, so fields may be added but never
//! changed. It holds no NaN or infinity, which JSON lacks.

use serde::{Deserialize, Serialize};

use super::schedule::Schedule;
use super::window::{CAPACITY, Window};
use super::{OnlineDetector, Reported};
use crate::changes::family;
use crate::{FamilyKind, Filter};

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename = "OnlineDetector")]
pub struct Stored {
    sensitivity: f64,
    family: FamilyKind,
    filter: Filter,
    window: Vec<(u64, f64)>,
    schedule: Schedule,
    last_alarm: u64,
    last_change: Option<Reported>,
}

impl From<OnlineDetector> for Stored {
    fn from(detector: OnlineDetector) -> Self {
        Self {
            sensitivity: detector.sensitivity(),
            family: detector.family(),
            filter: detector.filter,
            window: detector.window.0.into(),
            schedule: detector.schedule,
            last_alarm: detector.last_alarm,
            last_change: detector.last_change,
        }
    }
}

impl TryFrom<Stored> for OnlineDetector {
    type Error = String;

    fn try_from(stored: Stored) -> Result<Self, String> {
        let blank = Self::new()
            .with_family(stored.family)
            .with_sensitivity(stored.sensitivity);
        let blank = blank.map_err(|error| error.to_string())?;
        if let Some(fault) = stored.fault(&blank.filter) {
            return Err(format!("the stored detector has {fault}"));
        }
        Ok(Self {
            filter: stored.filter,
            window: Window(stored.window.into()),
            schedule: stored.schedule,
            last_alarm: stored.last_alarm,
            last_change: stored.last_change,
            ..blank
        })
    }
}

impl Stored {
    /// What shows that no detector can have been in this state.
    fn fault(&self, blank: &Filter) -> Option<&'static str> {
        let (family, steps) = (blank.family(), self.filter.steps());
        let is_possible = |&(index, value): &(u64, f64)| {
            index < steps && !value.is_nan() && family::check(family, value, index, 0).is_ok()
        };
        let is_past = |last: Reported| last.index <= last.detected_at && last.detected_at < steps;
        if self.filter.family() != family || self.filter.nodes().len() != blank.nodes().len() {
            Some("a filter with other settings")
        } else if self.window.len() > CAPACITY || !self.window.is_sorted_by(|a, b| a.0 < b.0) {
            Some("a window that is too long or out of order")
        } else if !self.window.iter().all(is_possible) {
            Some("a value that it cannot have seen")
        } else if self.last_alarm > steps || !self.last_change.is_none_or(is_past) {
            Some("an index that lies in the future")
        } else {
            None
        }
    }
}
