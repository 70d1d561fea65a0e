//! Follows one column of a stream.
//!
//! The mixture takes each row. When its heaviest node holds a new change, that change is weighed on
//! the stored values as the offline detector would weigh it. The model is fitted to those values
//! whenever they have grown by a share, and improved before a change is believed.

use super::history::{History, MAX_HISTORY, WINDOW};
use super::running::{Past, Report, Running};
use super::schedule::{Schedule, Work};
use crate::changes::fit;
use crate::changes::model::Row;
use crate::changes::model::prior::{CAUTION, FIRST_CAUTION, MIN_LENGTH};
use crate::changes::series::{self, Clock};
use crate::changes::settings::Settings;

/// The values before the first fit.
pub const WARM_UP: usize = 20;
/// A change with this many nats to spare is told at once.
const EVIDENT: f64 = 25.0;
/// An update learns from at least this many of the latest values.
const UPDATE_LENGTH: usize = 1024;
/// Events that are rarer than this need the longest history.
const RARE_EVENTS: f64 = 0.1;

#[derive(Clone, Debug, Default)]
pub struct Follower {
    pub history: History,
    /// The values so far, those forgotten included.
    pub count: u64,
    /// The rows for which a reading is carried forward, once that is known.
    pub hold: Option<usize>,
    pub past: Past,
    pub schedule: Schedule,
    pub running: Option<Box<Running>>,
}

impl Follower {
    /// Whether `value` at the row `index` says anything: it is not missing, or carried forward.
    #[inline]
    pub fn is_reading(&self, index: u64, value: f64) -> bool {
        let last = self.history.indices.last().zip(self.history.values.last());
        let is_held = |(hold, (row, last)): (usize, (&u64, &f64))| {
            *last == value && index - row < hold as u64
        };
        !value.is_nan() && !self.hold.zip(last).is_some_and(is_held)
    }

    /// Stores a value, and returns it as the filter will take it, if there is a model that can.
    #[inline]
    pub fn push(&mut self, index: u64, time: f64, value: f64) -> Option<Row> {
        let history = &mut self.history;
        self.count += 1;
        let Some(running) = self.running.as_deref_mut() else {
            history.push(&Clock::ROWS, index, time, value);
            return None;
        };
        if let Some(excess) = history.excess() {
            running.forget(history, excess);
        }
        history.push(&running.clock, index, time, value);
        let model = &running.model;
        model
            .transform
            .admits(value)
            .then(|| model.row(history.series(), history.len() - 1))
    }

    /// What was expected of the value just pushed as `row`.
    #[inline]
    pub fn expected(&self, row: Option<&Row>) -> f64 {
        match self.running.as_deref().zip(row) {
            Some((Running { model, mixture, .. }, row)) => {
                model.expected(&mixture.belief(model, row.gap, row.season))
            }
            None => self.history.values[self.history.len().saturating_sub(2)],
        }
    }

    /// Takes in what [`push`](Self::push) returned. Returns the log density that the row had.
    #[inline]
    pub fn filter(&mut self, row: Option<Row>, settings: &Settings) -> Option<f64> {
        let step = |(running, row): (&mut Running, Row)| {
            running
                .mixture
                .step(&running.model, &row, settings.needed(running.cost))
        };
        let density = self.running.as_deref_mut().zip(row).map(step);
        let is_due = self.schedule.tick(self.count, self.history.capacity)
            || density.is_none_or(f64::is_nan);
        if is_due && (self.running.is_some() || self.history.len() >= WARM_UP) {
            self.refit(settings);
        }
        density
    }

    /// Fits the model afresh to all the stored values.
    fn refit(&mut self, settings: &Settings) {
        if let Some(hold) = series::hold(&self.history.values) {
            let all = std::mem::take(&mut self.history);
            self.hold = self.hold.max(Some(hold));
            for ((&index, &time), &value) in all.indices.iter().zip(&all.times).zip(&all.values) {
                if self.is_reading(index, value) {
                    self.history.push(&Clock::ROWS, index, time, value);
                }
            }
        }
        let clock = self.history.retime();
        let periods = clock.periods(settings.seasons());
        let explanation = fit::explain(self.history.series(), settings.family, &periods, 1.0);
        let (link, rate) = (explanation.model.transform.link, explanation.model.scale);
        let is_sparse = link.is_discrete() && rate.min((1.0 - rate).abs()) < RARE_EVENTS;
        let cycles = periods.all().iter().map(|period| (3.0 * period) as usize);
        let wanted = cycles
            .filter(|&rows| rows <= MAX_HISTORY)
            .fold(WINDOW, usize::max);
        self.history.capacity = if is_sparse { MAX_HISTORY } else { wanted };
        self.schedule.fitted(self.count);
        self.adopt(&explanation, clock, settings);
    }

    fn adopt(&mut self, explanation: &fit::Explanation, clock: Clock, settings: &Settings) {
        let old = self.running.as_deref();
        self.running = Some(Box::new(Running::new(
            explanation,
            &self.history,
            clock,
            self.past,
            old,
            settings,
        )));
    }

    /// The change that the latest value has made sure, if any.
    #[inline]
    pub fn confirm(&mut self, settings: &Settings) -> Option<Report> {
        let (running, now, stored) = (self.running.as_deref_mut()?, self.count, self.history.len());
        let guess_age = running.mixture.contested(0.0)?;
        if !self.schedule.may_look(now, guess_age as u64) {
            return None;
        }
        let needed = |running: &Running| {
            settings.needed(
                running.cost
                    + CAUTION
                    + running.model.complexity()
                    + (FIRST_CAUTION / now as f64).powi(2),
            )
        };
        let Some(mut finding) = running.look(&self.history, self.past, needed(running), settings)
        else {
            self.schedule
                .looked_in_vain(now, running.reach(&self.history));
            return None;
        };
        let (verdict, age) = (finding.verdict, stored - finding.verdict.shock.at);
        let is_sharp = running.model.complexity() == 0.0
            && verdict.earliest == verdict.latest
            && age == MIN_LENGTH;
        if !(is_sharp
            || verdict.evidence > needed(running) + EVIDENT
            || self.schedule.has_lasted(now, age as u64))
        {
            return None;
        }
        let length = stored.min(UPDATE_LENGTH.max(3 * age));
        if let Some(work) = self.schedule.afford(now, length, stored) {
            let (stretch, clock) = (
                self.history.series().slice(stored - length..stored),
                running.clock,
            );
            match work {
                Work::Update => {
                    let updated = fit::update(
                        stretch,
                        running.model.clone(),
                        settings.family,
                        running.changes,
                    );
                    self.adopt(&updated, clock, settings);
                }
                Work::Fit => self.refit(settings),
            }
            let running = self.running.as_deref_mut()?;
            finding = running.look(&self.history, self.past, needed(running), settings)?;
        }
        self.schedule.reported();
        Some(
            self.running
                .as_deref_mut()?
                .accept(&self.history, &mut self.past, finding, settings),
        )
    }

    /// A change near the row `index` that has the evidence for being there, now that another column
    /// has shown where.
    pub fn second(&mut self, index: u64, settings: &Settings) -> Option<Report> {
        let (running, history) = (self.running.as_deref_mut()?, &self.history);
        let needed = 0.5 * running.cost;
        running.mixture.contested(-2.0 * needed)?;
        let finding = running.look(history, self.past, needed, settings)?;
        let [first, last] =
            [finding.verdict.earliest, finding.verdict.latest].map(|at| history.indices[at]);
        let is_near = first <= index + MIN_LENGTH as u64 && index <= last + MIN_LENGTH as u64;
        is_near.then(|| running.accept(history, &mut self.past, finding, settings))
    }

    /// The present level, seasons aside.
    pub fn level(&self) -> f64 {
        let level = |Running { model, mixture, .. }: &Running| {
            model.expected(&mixture.belief(model, 0.0, 0.0))
        };
        self.running
            .as_deref()
            .map(level)
            .or(self.history.values.last().copied())
            .unwrap_or(f64::NAN)
    }

    /// The move from `before` to `after` as a percentage, if the values keep to one side of 0.
    pub fn percent(&self, before: f64, after: f64) -> Option<f64> {
        let mut earlier = self.history.values.iter().rev().skip(1).take(64);
        (before != 0.0 && earlier.all(|value| value * before >= 0.0))
            .then(|| 100.0 * ((after - before) / before.abs()))
    }

    /// Whether the mixture leans to a change that is not yet sure.
    pub fn is_unsettled(&self) -> bool {
        self.running
            .as_deref()
            .is_some_and(|running| running.mixture.contested(-3.0).is_some())
    }
}
