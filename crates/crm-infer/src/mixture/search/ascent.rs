//! Coordinate ascent on the evidence bound.

use nalgebra::DMatrix;

use crate::mixture::kernel::{Rows, Scorer, sweep};
use crate::mixture::model::{Base, Component, Moments, WeightPrior};

/// A component that holds less than this many rows is emptied.
const LEAST_COUNT: f64 = 0.5;

/// Rows to share among components: the whole table, or a part of it that is being rearranged.
pub struct Problem<'a> {
    pub rows: &'a Rows,
    pub base: &'a Base,
    pub weights: WeightPrior,
    /// The counts of the components that hold the rest of the table.
    pub other_counts: &'a [f64],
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

    fn counts(&self, components: &[Component]) -> Vec<f64> {
        let own = components.iter().map(Component::count);
        own.chain(self.other_counts.iter().copied()).collect()
    }

    pub fn state(&self, moments: impl Iterator<Item = Moments>, entropy: f64) -> State {
        let components: Vec<_> = moments.map(|m| Component::new(m, self.base)).collect();
        let evidence: f64 = components.iter().map(|c| c.ln_evidence).sum();
        State {
            bound: evidence + self.weights.ln_evidence(&self.counts(&components)) + entropy,
            components,
            entropy,
        }
    }

    pub fn scorers(&self, components: &[Component]) -> Vec<Scorer> {
        let weights = self.weights.mean_ln_weights(&self.counts(components));
        (components.iter().zip(weights))
            .map(|(component, weight)| component.scorer(weight, self.base))
            .collect()
    }

    /// Shares the rows by `scorers`, without those that would get next to nothing. If the arithmetic has
    /// broken down and none is left, the bound is −∞.
    pub fn assign(&self, mut scorers: Vec<Scorer>) -> State {
        while !scorers.is_empty() {
            let sums = sweep(self.rows, &scorers);
            let holds = |gram: &DMatrix<f64>| !(gram[0] < LEAST_COUNT);
            if sums.grams.iter().all(holds) {
                let moments = (sums.grams.iter().zip(&scorers))
                    .map(|(gram, scorer)| Moments::from_gram(gram, scorer.distance.centre()));
                return self.state(moments, sums.entropy);
            }
            let mut grams = sums.grams.iter();
            scorers.retain(|_| grams.next().is_some_and(holds));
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
            if !(gain > 0.02 && state.bound + gain * f64::from(left.min(10)) > target) {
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
                if far.count() > LEAST_COUNT && far.ln_evidence.is_finite() {
                    far
                } else {
                    now.clone()
                }
            });
        Some(ahead.collect())
    }
}
