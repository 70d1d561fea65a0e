//! An online detector, with the times of the rows at which it may yet place a change.

use std::collections::VecDeque;

use delta_mix::changes::{Alert, Error, OnlineDetector};
use serde::{Deserialize, Serialize};

/// One stream of `crm changes --online`. This is also its form in a state file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Watch {
    detector: OnlineDetector,
    times: Recent<String>,
    #[serde(default)]
    labels: Recent<String>,
    /// The count of rows passed over, from each step at which it grew.
    #[serde(default)]
    passed_over: Recent<u64>,
}

/// Something for the last steps that had a value.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Recent<T>(VecDeque<(u64, T)>);

impl<T: Default> Recent<T> {
    /// The slot for `step`, which may hold what an old step left.
    fn push(&mut self, step: u64) -> &mut T {
        let is_full = self.0.len() >= OnlineDetector::WINDOW;
        let oldest = is_full.then(|| self.0.pop_front()).flatten();
        self.0.push_back((step, oldest.unwrap_or_default().1));
        let last = self.0.len() - 1;
        &mut self.0[last].1
    }

    fn at(&self, step: u64) -> Option<&T> {
        Some(&self.0.iter().rfind(|(at, _)| *at == step)?.1)
    }
}

/// What the file says of a row, beside its values.
#[derive(Clone, Copy, Debug)]
pub struct Marks<'a> {
    pub time: Option<&'a str>,
    pub seconds: Option<f64>,
    pub label: Option<&'a str>,
    pub passed_over: u64,
}

impl Watch {
    pub fn new(detector: OnlineDetector) -> Self {
        Self {
            detector,
            times: Recent::default(),
            labels: Recent::default(),
            passed_over: Recent::default(),
        }
    }

    pub fn steps(&self) -> u64 {
        self.detector.steps()
    }

    pub fn pending(&self) -> Option<Alert> {
        self.detector.pending()
    }

    pub fn step(&mut self, marks: Marks, values: &[f64]) -> Result<Vec<Alert>, Error> {
        let step = self.steps();
        let alerts = self.detector.observe(marks.seconds, values)?;
        if values.iter().any(|value| !value.is_nan()) {
            for (text, recent) in [
                (marks.time, &mut self.times),
                (marks.label, &mut self.labels),
            ] {
                text.inspect(|&text| text.clone_into(recent.push(step)));
            }
            if marks.passed_over != self.passed_over.0.back().map_or(0, |last| last.1) {
                *self.passed_over.push(step) = marks.passed_over;
            }
        }
        Ok(alerts)
    }

    /// The place in the file of a recent step.
    pub fn index_of(&self, step: u64) -> u64 {
        let last = self.passed_over.0.iter().rfind(|(at, _)| *at <= step);
        step.saturating_add(last.map_or(0, |last| last.1))
    }

    pub fn time_of(&self, step: u64) -> Option<&str> {
        self.times.at(step).map(String::as_str)
    }

    pub fn label_of(&self, step: u64) -> Option<&str> {
        self.labels.at(step).map(String::as_str)
    }
}
