//! An online detector, with the times of the rows at which it may yet place a change.

use std::collections::VecDeque;

use delta_mix::changes::{Error, OnlineChange, OnlineDetector};
use serde::{Deserialize, Serialize};

/// One stream of `crm changes --online`. This is also its form in a state file.
#[derive(Debug, Serialize, Deserialize)]
pub struct Watch {
    detector: OnlineDetector,
    /// The index and time of each recent row that had a value.
    times: VecDeque<(u64, String)>,
}

impl Watch {
    pub fn new(detector: OnlineDetector) -> Self {
        let times = VecDeque::new();
        Self { detector, times }
    }

    pub fn steps(&self) -> u64 {
        self.detector.steps()
    }

    pub fn step(&mut self, time: Option<&str>, value: f64) -> Result<Option<OnlineChange>, Error> {
        if let Some(time) = time.filter(|_| !value.is_nan()) {
            let is_full = self.times.len() >= OnlineDetector::WINDOW;
            let oldest = is_full.then(|| self.times.pop_front()).flatten();
            let (_, mut label) = oldest.unwrap_or_default();
            time.clone_into(&mut label);
            self.times.push_back((self.steps(), label));
        }
        self.detector.step(value)
    }

    pub fn time_of(&self, index: u64) -> Option<&str> {
        let (_, time) = self.times.iter().rfind(|(at, _)| *at == index)?;
        Some(time)
    }
}
