//! A model with its changes: its score, and how each is found given the other.

use super::search;
use super::trace::Trace;
use super::tune::{Tuned, Tuner};
use crate::FamilyKind;
use crate::changes::filter::node::{AMPLITUDE, LEVEL, SCALE, SLOPE};
use crate::changes::filter::{Cursor, Node, Parts, Shock, Verdict, Weigher};
use crate::changes::model::{Model, Row, prior};
use crate::changes::series::Series;
use crate::robust::median;
use crate::season;

/// The noise's law is not learned from fewer values than this.
const MIN_NOISE_VALUES: usize = 16;
const EARLY: usize = 64;

/// A model, its changes, and how well they explain a series.
#[derive(Clone, Debug)]
pub struct Explanation {
    pub model: Model,
    pub rows: Vec<Row>,
    /// What the start moves, and what the family lets a change move.
    pub start: Parts,
    allowed: Parts,
    pub changes: Vec<Verdict>,
    pub trace: Trace,
    pub score: f64,
    pub jacobian: f64,
}

impl Explanation {
    /// With no changes, and not yet scored.
    pub fn new(series: Series, model: Model, family: FamilyKind) -> Self {
        let mut allowed = match family {
            FamilyKind::Variance => Parts::SCALE,
            FamilyKind::Gaussian if !model.transform.link.is_discrete() => Parts::ALL,
            _ => Parts::ALL.without(Parts::SCALE),
        };
        if model.seasons.is_empty() {
            allowed = allowed.without(Parts::AMPLITUDE);
        }
        let jacobian = model.transform.ln_jacobian(series.values);
        let (rows, changes, trace) = (model.rows(series), Vec::new(), Trace::default());
        Self {
            model,
            rows,
            start: Parts::LEVEL,
            allowed,
            changes,
            trace,
            score: f64::MIN,
            jacobian,
        }
    }

    /// The start and the changes.
    pub fn shocks(&self) -> Vec<Shock> {
        let changes = self.changes.iter().map(|change| change.shock);
        [Shock {
            at: 0,
            parts: self.start,
        }]
        .into_iter()
        .chain(changes)
        .collect()
    }

    pub fn first_cursor(&self) -> Cursor {
        Cursor {
            node: Node::start(&self.model, self.start, &self.rows),
            at: 0,
        }
    }

    /// The bends of a series that wanders are turns, so no change may move its slope.
    pub fn weigher(&self) -> Weigher<'_> {
        let (model, rows) = (&self.model, &self.rows[..]);
        let turns =
            model.is_stepwise || model.dynamics.curvature > 0.0 || model.dynamics.walks(rows.len());
        let movable = self
            .allowed
            .without(if turns { Parts::SLOPE } else { Parts::NONE });
        Weigher {
            model,
            rows,
            movable,
        }
    }

    /// The evidence that one more change would need.
    pub fn next_cost(&self) -> f64 {
        self.model.change_cost(self.changes.len(), self.rows.len())
    }

    /// Takes the mixture's changes at `cost`, without weighing them. Returns their log evidence.
    pub fn propose(&mut self, cost: f64) -> f64 {
        let (shocks, ln_evidence) = search::propose(
            self.weigher(),
            self.allowed.has(Parts::SLOPE) && !self.model.is_stepwise,
            cost,
        );
        self.start = shocks[0].parts;
        self.changes = shocks[1..]
            .iter()
            .map(|&shock| Verdict::unweighed(shock))
            .collect();
        ln_evidence
    }

    /// Keeps the changes whose evidence exceeds what `needed` makes of their cost.
    pub fn settle(&mut self, needed: &dyn Fn(f64) -> f64) {
        let cost = |others| needed(self.model.change_cost(others, self.rows.len()));
        self.changes = search::settle(
            self.weigher(),
            self.first_cursor(),
            &self.shocks()[1..],
            cost,
        );
        self.rescore();
        // A slope that begins in the first rows may have been there from the start.
        let is_early =
            |first: &Verdict| first.shock.parts.has(Parts::SLOPE) && first.shock.at < EARLY;
        if self.changes.first().is_some_and(is_early) && !self.start.has(Parts::SLOPE) {
            let mut sloped = self.clone();
            (sloped.start, sloped.changes) =
                (self.start.with(Parts::SLOPE), self.changes[1..].to_vec());
            sloped.rescore();
            if sloped.score > self.score {
                *self = sloped;
            }
        }
    }

    /// Finds the changes afresh, where about `expected` are expected.
    pub fn search(&mut self, expected: usize, needed: &dyn Fn(f64) -> f64) {
        self.propose(needed(
            self.model.change_cost(expected + 1, self.rows.len()),
        ));
        self.settle(needed);
    }

    pub fn find_changes(&mut self) {
        self.search(self.changes.len(), &|cost| cost);
    }

    pub fn rescore(&mut self) {
        let (model, changes, count) = (&self.model, self.changes.len(), self.rows.len());
        self.trace = Trace::new(
            model,
            &self.rows,
            self.first_cursor().node,
            &self.shocks()[1..],
        );
        let latitude: f64 = self.changes.iter().map(|change| change.latitude).sum();
        let steps = self
            .changes
            .iter()
            .filter(|change| change.shock.parts == Parts::LEVEL);
        let refund = model.refund(
            steps.map(|change| (change.evidence, change.latitude)),
            changes,
            count,
        );
        let cost = model.changes_cost(changes, count) + model.cost(count);
        self.score = self.trace.ln_likelihood() + self.jacobian + latitude + refund - cost;
    }

    /// Takes the dynamics that `how` finds.
    pub fn tune(&mut self, how: impl FnOnce(&Tuner) -> Tuned) -> Tuned {
        let may_slope = self.allowed.has(Parts::SLOPE) && !self.model.is_stepwise;
        let tuned = how(&Tuner {
            model: &self.model,
            rows: &self.rows,
            shocks: &self.shocks(),
            may_slope,
        });
        (self.model.dynamics, self.start) = tuned.best;
        tuned
    }

    /// Fits the noise's law to the forecasts' errors. Returns the gain.
    pub fn learn_noise(&mut self) -> f64 {
        let (model, trace) = (&mut self.model, &self.trace);
        if model.transform.link.is_discrete() || self.rows.len() < MIN_NOISE_VALUES {
            return 0.0;
        }
        let (noise, factor, gain) = model.noise.refitted(&trace.residuals, trace.inflation);
        model.scale = trace.ends[0].0[SCALE];
        if noise.0.len() == 1 {
            (model.dynamics.carry, model.dynamics.stickiness) = (0.0, 0.0);
            if model.noise.0.len() == 1 {
                return 0.0;
            }
        }
        let mut scales: Vec<_> = trace.residuals.iter().step_by(8).map(|r| r.scale).collect();
        model.blur = prior::BLUR * noise.breadth(median(&mut scales) * factor / trace.inflation);
        (model.scale, model.noise) = (model.scale * factor, noise);
        gain
    }

    /// Fits the seasons to what the segments' lines leave. Returns how far the score moved.
    pub fn learn_seasons(&mut self, series: Series) -> f64 {
        if self.model.seasons.is_empty() || self.changes.is_empty() {
            return 0.0;
        }
        let (mut values, mut weights, shocks) = (Vec::new(), Vec::new(), self.shocks());
        let rows_of =
            |i: usize| shocks[i].at..shocks.get(i + 1).map_or(series.len(), |next| next.at);
        let longest = (0..shocks.len()).max_by_key(|&i| rows_of(i).len());
        let usual = self.trace.ends[longest.unwrap_or(0)].0[SCALE];
        let has_lines = f64::from(self.model.dynamics.curvature == 0.0);
        for (i, Node(node)) in self.trace.ends.iter().enumerate() {
            let (last, amplitude) = (
                series.positions[rows_of(i).end - 1],
                node[AMPLITUDE].max(0.01),
            );
            let line =
                |at: usize| node[LEVEL] + has_lines * node[SLOPE] * (series.positions[at] - last);
            values.extend(rows_of(i).map(|at| (self.rows[at].value - line(at)) / amplitude));
            weights.resize(
                values.len(),
                amplitude.min(1.0).powi(2) * usual / node[SCALE].max(usual),
            );
        }
        let is_robust = !self.model.transform.link.is_discrete();
        season::refit(
            &mut self.model.seasons,
            series.positions,
            values,
            Some(&weights),
            is_robust,
        );
        for (row, &position) in self.rows.iter_mut().zip(series.positions) {
            row.season = self.model.season_at(position);
        }
        let before = self.score;
        self.rescore();
        (self.score - before).abs()
    }
}
