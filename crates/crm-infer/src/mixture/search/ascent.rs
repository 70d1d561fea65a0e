//! Coordinate ascent on the evidence bound.

use crate::mixture::kernel::{Rows, Scorer, Sums, sweep};
use crate::mixture::model::{Base, Component, Moments, WeightPrior};

/// A component that holds less than this many rows is emptied.
const MIN_COUNT: f64 = 0.5;
/// In nats for each cell of the table.
const NEGLIGIBLE: f64 = 5e-6;

/// Rows to share among components: the whole table, or a part of it that is being rearranged.
pub struct Problem<'a> {
    pub rows: &'a Rows,
    pub base: &'a Base,
    pub weights: WeightPrior,
    /// The count of the rest of the table.
    pub rest: f64,
}

/// A sharing of the rows, with the posteriors that are best for it.
#[derive(Clone, Debug)]
pub struct State {
    pub components: Vec<Component>,
    pub entropy: f64,
    pub bound: f64,
}

impl Problem<'_> {
    pub fn under<'b>(&'b self, base: &'b Base) -> Problem<'b> {
        Problem { base, ..*self }
    }

    pub fn counts(&self, components: &[Component]) -> Vec<f64> {
        components.iter().map(Component::count).collect()
    }

    /// A rise of the bound that is not worth another sweep.
    pub fn negligible(&self) -> f64 {
        1e-3 + NEGLIGIBLE * (self.rows.len() * (self.rows.columns() + 1)) as f64
    }

    pub fn state(&self, moments: impl Iterator<Item = Moments>, entropy: f64) -> State {
        let components: Vec<_> = moments.map(|m| Component::new(m, self.base)).collect();
        let evidence: f64 = components.iter().map(|c| c.ln_evidence).sum();
        State {
            bound: evidence
                + self
                    .weights
                    .ln_evidence(&self.counts(&components), self.rest)
                + entropy,
            components,
            entropy,
        }
    }

    pub fn scorers(&self, components: &[Component]) -> Vec<Scorer> {
        let weights = self
            .weights
            .mean_ln_weights(&self.counts(components), self.rest);
        (components.iter().zip(weights))
            .map(|(component, weight)| component.scorer(weight, self.base))
            .collect()
    }

    /// Shares the rows by `scorers`, without those that would get next to nothing. If the arithmetic has
    /// broken down and none is left, the bound is −∞.
    pub fn assign(&self, mut scorers: Vec<Scorer>) -> State {
        while !scorers.is_empty() {
            let swept = sweep(self.rows, &scorers);
            let holds = |sums: &Sums| !(sums.gram[0] < MIN_COUNT);
            if swept.components.iter().all(holds) {
                let moments = (swept.components.into_iter().zip(&scorers))
                    .map(|(sums, scorer)| Moments::from_sums(sums, scorer.distance.centre()));
                return self.state(moments, swept.entropy);
            }
            let mut sums = swept.components.iter();
            scorers.retain(|_| sums.next().is_some_and(holds));
        }
        State {
            components: Vec::new(),
            entropy: 0.0,
            bound: f64::NEG_INFINITY,
        }
    }

    /// One sweep from `components`.
    pub fn step(&self, components: &[Component]) -> State {
        self.assign(self.scorers(components))
    }

    /// Sweeps up to `most` times. It stops early when a sweep gains little, or too little for
    /// `target` to be reached soon at that pace.
    pub fn climb(&self, mut state: State, target: f64, most: u32) -> State {
        let mut momentum = Momentum::default();
        for left in (0..most).rev() {
            let next = momentum.step(self, &state);
            let gain = next.bound - state.bound;
            if gain > 0.0 {
                state = next;
            }
            if !(gain > 0.02 + self.negligible()
                && state.bound + gain * f64::from(left.min(10)) > target)
            {
                break;
            }
        }
        state
    }
}

/// Carries each sweep on in the direction of the last, as in Nesterov's method. Where components
/// overlap, plain sweeps creep along one direction for hundreds of steps.
#[derive(Default)]
pub struct Momentum {
    previous: Vec<Moments>,
    /// Sweeps since going ahead last failed.
    streak: f64,
}

impl Momentum {
    /// A sweep from ahead of `state` if that raises the bound, and otherwise from `state`.
    pub fn step(&mut self, problem: &Problem, state: &State) -> State {
        let ahead = (self.ahead(problem, state))
            .map(|components| problem.step(&components))
            .filter(|next| next.bound > state.bound);
        self.streak = if ahead.is_some() {
            self.streak + 1.0
        } else {
            1.0
        };
        self.previous = state.components.iter().map(|c| c.moments.clone()).collect();
        ahead.unwrap_or_else(|| problem.step(&state.components))
    }

    fn ahead(&self, problem: &Problem, state: &State) -> Option<Vec<Component>> {
        if self.previous.len() != state.components.len() {
            return None;
        }
        let push = (self.streak + 1.0) / (self.streak + 4.0);
        let ahead = state
            .components
            .iter()
            .zip(&self.previous)
            .map(|(now, before)| {
                let moments = (now.moments.weighted(1.0 + push)).merged(&before.weighted(-push));
                let far = Component::new(moments, problem.base);
                if far.count() > MIN_COUNT && far.ln_evidence.is_finite() {
                    far
                } else {
                    now.clone()
                }
            });
        Some(ahead.collect())
    }
}
