//! A fitted model with the mixture that runs on it, and the weighing of that mixture's guesses.

use std::ops::Range;

use super::history::{History, WINDOW};
use crate::changes::describe::{Describer, Shift};
use crate::changes::filter::node::SLOPE;
use crate::changes::filter::{Cursor, Mixture, Node, Parts, Shock, Verdict, Weigher};
use crate::changes::fit::{Explanation, Trace, search};
use crate::changes::habit;
use crate::changes::model::prior::{self, MIN_LENGTH};
use crate::changes::model::{Model, Row};
use crate::changes::series::Clock;
use crate::changes::settings::Settings;

/// The share of values that the interval of a forecast holds.
pub const COVERAGE: f64 = 0.9;
/// A young stream is expected to last this many values.
const MIN_COUNT: usize = 100;
/// A stream is young for this many steps.
const YOUNG: f64 = 256.0;
/// Guesses that lead by this many nats after this many rows, yet are no changes, are taken as given.
const STALE: (f64, usize) = (20.0, 32);

/// Positions count the stored values.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Running {
    pub model: Model,
    pub clock: Clock,
    pub mixture: Mixture,
    /// The filter after all changes but the `recent` one, which later rows may still move.
    anchor: Cursor,
    recent: Option<Shock>,
    /// The row at which the segment began that the mixture starts in.
    began: u64,
    movable: Parts,
    /// The changes among the stored values, and the evidence that one more needs.
    pub changes: usize,
    pub cost: f64,
    /// The errors, in standard deviations, between which most forecasts of the fit fell.
    pub quantiles: [f64; 2],
}

/// A change that is sure, and those since the anchor that come before it.
pub struct Finding {
    pub verdict: Verdict,
    passed: Vec<Shock>,
}

/// A change that has been taken in.
#[derive(Clone, Copy, Debug)]
pub struct Report {
    pub verdict: Verdict,
    pub probability: f64,
    pub shift: Shift,
}

/// What the reports so far have settled.
#[derive(Clone, Copy, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Past {
    /// The row that made the last change sure.
    pub last_detection: Option<u64>,
    /// The brief excursions that have been reported.
    pub bursts: usize,
}

impl Running {
    /// Goes on from `explanation` of the latest values. Its changes up to the last report are known.
    pub fn new(
        explanation: &Explanation,
        history: &History,
        clock: Clock,
        past: Past,
        old: Option<&Self>,
        settings: &Settings,
    ) -> Self {
        let Weigher {
            model,
            rows,
            movable,
        } = explanation.weigher();
        let first = history.len() - rows.len();
        let is_known = |shock: &Shock| {
            Some(history.indices[first + shock.at]) < past.last_detection
                || shock.at + WINDOW < rows.len()
        };
        let known: Vec<_> = explanation
            .shocks()
            .into_iter()
            .skip(1)
            .take_while(is_known)
            .collect();
        let after = |changes: usize| match changes
            .checked_sub(1)
            .map(|i| (explanation.trace.ends[i], known[i]))
        {
            Some((node, Shock { at, parts })) => Cursor {
                node: node.shocked(model, parts, &rows[at]),
                at: first + at,
            },
            None => Cursor {
                at: first,
                ..explanation.first_cursor()
            },
        };
        let (root, recent) = (
            after(known.len()),
            known.last().map(|shock| shock.moved_to(first + shock.at)),
        );
        let mut running = Self {
            model: model.clone(),
            clock,
            mixture: Mixture::from(root, movable),
            anchor: after(known.len().saturating_sub(1)),
            recent,
            began: history.indices[root.at].min(if recent.is_some() {
                u64::MAX
            } else {
                old.map_or(0, |old| old.began)
            }),
            movable,
            changes: old
                .filter(|_| first > 0)
                .map_or(explanation.changes.len(), |old| old.changes),
            cost: 0.0,
            quantiles: explanation.trace.quantiles(COVERAGE),
        };
        running.restart(root, &rows[root.at - first..], settings);
        running
    }

    /// Whether it can belong to a history of `rows` values, and holds only numbers.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, rows: usize) -> bool {
        let is_placed = self.recent.map_or(self.anchor.at <= rows, |recent| {
            (self.anchor.at..rows).contains(&recent.at)
        });
        let is_finite = self.anchor.node.is_finite()
            && (self.cost + self.quantiles[0] + self.quantiles[1]).is_finite();
        is_placed
            && is_finite
            && rows > 0
            && self.changes <= 2 * rows
            && self.model.is_sound()
            && self.mixture.is_sound(rows)
    }

    /// The row of the change at the position `at` of a node.
    #[inline]
    pub fn row_of(&self, history: &History, at: usize) -> u64 {
        let is_root = at <= self.recent.map_or(self.anchor.at, |recent| recent.at);
        history
            .indices
            .get(at)
            .filter(|_| !is_root)
            .map_or(self.began, |&row| row)
    }

    /// The number of values that a look goes over.
    pub fn reach(&self, history: &History) -> usize {
        history.len() - self.anchor.at
    }

    /// Weighs the mixture's changes. Returns the first new one that has the evidence `needed`.
    pub fn look(
        &mut self,
        history: &History,
        past: Past,
        needed: f64,
        settings: &Settings,
    ) -> Option<Finding> {
        self.advance(history, history.len().saturating_sub(WINDOW));
        let (first, start) = (
            self.anchor.at,
            Cursor {
                at: 0,
                ..self.anchor
            },
        );
        let rows = self.rows(history, first..history.len());
        let guesses = self
            .recent
            .into_iter()
            .chain(self.mixture.shocks().into_iter().skip(1));
        let shocks: Vec<_> = guesses
            .map(|shock| shock.moved_to(shock.at.saturating_sub(first)))
            .collect();
        let weigher = Weigher {
            model: &self.model,
            rows: &rows,
            movable: self.movable,
        };
        let mut verdicts = search::settle(weigher, start, &shocks, |_| needed.min(self.cost));
        let is_young =
            first == 0 && self.recent.is_none() && history.positions.last() < Some(&YOUNG);
        if let Some(verdict) = verdicts.first_mut().filter(|_| is_young) {
            verdict.evidence -= gain_of_a_slope(&self.model, &rows, start.node);
        }
        let is_old = |shock: &Shock| {
            self.recent.is_some()
                && Some(history.indices[first + shock.at] + 1) < past.last_detection
        };
        let old = verdicts.first().map(|verdict| verdict.shock).filter(is_old);
        let (recent, new) = (
            old.map(|old| old.moved_to(first + old.at)),
            &verdicts[usize::from(old.is_some())..],
        );

        let (bursts, strides) = (
            habit::bursts(&self.model, &rows, new),
            habit::strides(&self.model, &rows, new, history.len()),
        );
        let is_bursty = past.bursts >= prior::HABIT;
        let is_habit = |i: usize| strides[i] || (is_bursty && bursts[i]);
        if let Some(old) = old.filter(|_| new.is_empty() && recent != self.recent) {
            // The guesses were the recent change over again.
            let node = start.after(&self.model, &rows, old).node;
            self.recent = recent;
            self.restart(
                Cursor {
                    node,
                    at: first + old.at,
                },
                &rows[old.at..],
                settings,
            );
        } else if (0..new.len()).all(is_habit) && self.mixture.contested(STALE.0) > Some(STALE.1) {
            (self.anchor, self.recent) = (
                Cursor {
                    node: self.mixture.leading(),
                    at: history.len(),
                },
                None,
            );
            self.restart(self.anchor, &[], settings);
        }
        // Where bursts are a habit, a change must outlast one.
        let patience = MIN_LENGTH + if is_bursty { prior::BRIEF } else { 0 };
        let is_sure = |&i: &usize| {
            !is_habit(i) && new[i].evidence > needed && new[i].shock.at + patience <= rows.len()
        };
        let sure = (0..new.len()).find(is_sure)?;
        let passed = new[..sure]
            .iter()
            .map(|verdict| verdict.moved_on(first).shock);
        Some(Finding {
            verdict: new[sure].moved_on(first),
            passed: recent.into_iter().chain(passed).collect(),
        })
    }

    /// Makes `finding` the recent change, and describes it.
    pub fn accept(
        &mut self,
        history: &History,
        past: &mut Past,
        finding: Finding,
        settings: &Settings,
    ) -> Report {
        for shock in finding.passed {
            self.recent = Some(shock);
            self.advance(history, shock.at + 1);
        }
        let (first, verdict, model) = (self.anchor.at, finding.verdict, &self.model);
        let (lead, at) = (first.min(5), verdict.shock.at - first);
        let led = self.rows(history, first - lead..history.len());
        past.bursts = past.bursts.saturating_add(usize::from(
            lead > 0 && habit::is_burst(model, &led, lead, lead + at),
        ));
        past.last_detection = history.indices.last().copied();

        let rows = &led[lead..];
        let Trace { outliers, ends, .. } =
            Trace::new(model, rows, self.anchor.node, &[verdict.shock.moved_to(at)]);
        let describer = Describer {
            model,
            series: history.series().slice(first..history.len()),
            rows,
            outliers: &outliers,
        };
        let lines = [
            &describer.line(0..at, &ends[0]),
            &describer.line(at..rows.len(), &ends[1]),
        ];
        let shift = describer.shift([0..at, at..rows.len()], lines, verdict.shock.parts);
        let probability = prior::probability(verdict.evidence - settings.odds_against(self.cost));

        let node = ends[0].shocked(model, verdict.shock.parts, &rows[at]);
        (self.recent, self.began) = (Some(verdict.shock), history.indices[first + at]);
        self.changes += 1;
        self.restart(
            Cursor {
                node,
                at: first + at,
            },
            &rows[at..],
            settings,
        );
        Report {
            verdict,
            probability,
            shift,
        }
    }

    /// Drops the oldest `count` values.
    pub fn forget(&mut self, history: &mut History, count: usize) {
        while self.anchor.at < count {
            self.advance(history, count);
        }
        self.changes -= (self.changes * count).div_ceil(history.len());
        self.anchor.at -= count;
        self.recent = self.recent.map(|recent| recent.moved_to(recent.at - count));
        self.mixture.forget(count);
        history.forget(count);
    }

    fn rows(&self, history: &History, range: Range<usize>) -> Vec<Row> {
        range.map(|i| self.model.row(history.series(), i)).collect()
    }

    /// Starts the mixture from `root`, and runs it over the `rows` from there on.
    fn restart(&mut self, root: Cursor, rows: &[Row], settings: &Settings) {
        self.cost = self
            .model
            .change_cost(self.changes, (root.at + rows.len()).max(MIN_COUNT));
        self.mixture = Mixture::from(root, self.movable);
        self.mixture
            .run(&self.model, rows, settings.needed(self.cost));
    }

    /// Moves the anchor up to `to` or, if the recent change lies before that, to just after it.
    fn advance(&mut self, history: &History, to: usize) {
        let recent = self.recent.take_if(|recent| recent.at < to);
        let (first, at) = (self.anchor.at, recent.map_or(to, |recent| recent.at));
        if at > first || recent.is_some() {
            let rows = self.rows(history, first..at + 1);
            let shock = Shock {
                at: at - first,
                parts: recent.map_or(Parts::NONE, |recent| recent.parts),
            };
            let node = Cursor {
                at: 0,
                ..self.anchor
            }
            .after(&self.model, &rows, shock)
            .node;
            self.anchor = Cursor { node, at };
        }
    }
}

/// What a slope from the start would add to a flat start at `flat`. In a young stream a trend looks
/// like a step, and only more rows can tell.
fn gain_of_a_slope(model: &Model, rows: &[Row], flat: Node) -> f64 {
    if flat.0[SLOPE] != 0.0 {
        return 0.0;
    }
    let sloped = Node::start(model, Parts::LEVEL.with(Parts::SLOPE), rows);
    let [flat, sloped] = [flat, sloped].map(|node| {
        Cursor {
            node: node.with_ln_weight(0.0),
            at: 0,
        }
        .advanced(model, rows, rows.len())
        .node
        .ln_weight()
    });
    (sloped - flat - 0.5 * prior::START_SLOPE_COST).max(0.0)
}
