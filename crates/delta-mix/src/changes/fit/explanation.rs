//! A model with its changes: its score, and how each is found given the other.

use super::search;
use super::trace::Trace;
use super::tune::{Tuned, Tuner};
use crate::FamilyKind;
use crate::changes::filter::node::{LEVEL, SCALE};
use crate::changes::filter::{Cursor, Node, Parts, Shock, Verdict, Weigher};
use crate::changes::model::{Model, Row, prior};
use crate::changes::series::Series;
use crate::robust::median;

/// The noise's law is not learned from fewer values than this.
const MIN_NOISE_VALUES: usize = 16;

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

    /// The changes that move only the level.
    fn steps(&self) -> impl Iterator<Item = &Verdict> {
        (self.changes.iter()).filter(|change| change.shock.parts == Parts::LEVEL)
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
        let steps = self.steps().count();
        self.model.surcharge = prior::surcharge(steps, self.changes.len() - steps);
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
        let refund = self.refund();
        let cost = model.changes_cost(changes, count) + model.cost(count);
        self.score = self.trace.ln_likelihood() + self.jacobian + latitude + refund - cost;
        self.model.refund = refund / changes.max(1) as f64;
    }

    /// What the steps of a series that is otherwise still gain by being alike.
    fn refund(&self) -> f64 {
        if !self.model.dynamics.is_still() || self.changes.is_empty() {
            return 0.0;
        }
        let (shocks, ends) = (self.shocks(), &self.trace.ends);
        let is_step = |&i: &usize| shocks[i].parts == Parts::LEVEL && !ends[i].is_sloped();
        let step = |i: usize| {
            let noise = ends[i].0[SCALE] * self.model.noise.typical();
            let size = (ends[i].0[LEVEL] - ends[i - 1].0[LEVEL]) / noise.sqrt();
            (size, (shocks[i].at - shocks[i - 1].at) as f64)
        };
        let (sizes, gaps): (Vec<_>, Vec<_>) = (1..shocks.len()).filter(is_step).map(step).unzip();
        let cost = (self.rows.len() as f64 / self.changes.len() as f64).ln() + 2.0;
        prior::refund(&sizes, &gaps, cost)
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
}
