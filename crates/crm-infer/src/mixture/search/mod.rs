//! The search for the state with the greatest evidence bound.
//!
//! Coordinate ascent alternates with moves that change the number of components. Whatever is
//! proposed, a state is taken only if its bound on all the rows is greater.

mod ascent;
mod learning;
mod moves;
mod proposal;
mod seeding;

use nalgebra::DVector;
use rand::{RngExt, SeedableRng, rngs::StdRng, seq::index};
use rayon::prelude::*;

use ascent::{Momentum, Problem, State};
use learning::Solution;
use moves::Workshop;
use proposal::{Failure, Move, Proposal, apply};

use super::kernel::Rows;
use super::model::{Base, WeightPrior};

/// The search begins on a sample of about this many rows, where surplus components are cheap to
/// remove, and goes on to samples [`GROWTH`] times as large.
const FIRST_SAMPLE: usize = 3000;
const GROWTH: usize = 10;
/// Sweeps after a move before the next is tried. Surplus components would take hundreds to settle.
const FIRST_PATIENCE: u64 = 10;

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stop {
    /// A sweep raised the evidence bound by under 10⁻³ + 10⁻⁶ a row, and no move raised it.
    Converged,
    /// The limit on iterations came first.
    IterationLimit,
}

/// How far a search has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// The rows in use. A large table is first fitted on samples of its rows.
    pub rows: u64,
    /// The iterations on those rows.
    pub iterations: u64,
    /// The components that hold data.
    pub clusters: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub weights: WeightPrior,
    pub most_components: usize,
    pub initial_clusters: usize,
    pub moves: bool,
    pub max_iterations: u64,
    pub seed: u64,
}

/// Where the search on some rows has got to.
pub struct Search<'a> {
    rows: &'a Rows,
    settings: Settings,
    rng: StdRng,
    observe: &'a mut dyn FnMut(Progress),
    pub base: Base,
    pub state: State,
    /// The bound of each state taken.
    pub bounds: Vec<f64>,
}

impl<'a> Search<'a> {
    /// Starts from the result on a sample of the rows, or from k-means if they are few.
    pub fn start(
        rows: &'a Rows,
        noise: &DVector<f64>,
        settings: Settings,
        observe: &'a mut dyn FnMut(Progress),
    ) -> Self {
        let mut rng = StdRng::seed_from_u64(settings.seed);
        let least_sample = FIRST_SAMPLE.max(100 * rows.columns());
        let (base, state);
        if settings.moves && rows.len() > 3 * least_sample {
            let size = least_sample.max(rows.len() / GROWTH);
            let sample = rows.select(&index::sample(&mut rng, rows.len(), size).into_vec());
            let mut first = Search::start(&sample, noise, settings, observe);
            first.run();
            state = whole(rows, &first.base, settings).step(&first.state.components);
            base = first.base;
        } else {
            base = Base::vague(noise.clone());
            let pieces = (settings.initial_clusters.min(settings.most_components))
                .min(seeding::most_pieces(rows));
            state = seeding::divide(&whole(rows, &base, settings), pieces, &mut rng);
        }
        let mut search = Self {
            rows,
            settings,
            rng,
            observe,
            base,
            state: state.clone(),
            bounds: Vec::new(),
        };
        search.take(state);
        search
    }

    pub fn run(&mut self) -> Stop {
        let mut failures = Vec::new();
        let mut patience = FIRST_PATIENCE;
        loop {
            let settled = self.ascend(patience);
            if self.iterations_left() == 0 {
                return Stop::IterationLimit;
            }
            let fresh = failures.is_empty();
            let mut cheapest_first = [Move::Merge, Move::Remove, Move::Split].into_iter();
            if cheapest_first.any(|kind| self.try_moves(kind, &mut failures)) {
                patience = FIRST_PATIENCE;
            } else if !settled {
                patience *= 4;
            } else if !fresh || self.try_coarser() {
                failures.clear();
            } else {
                return Stop::Converged;
            }
        }
    }

    fn iterations_left(&self) -> u64 {
        self.settings
            .max_iterations
            .saturating_sub(self.bounds.len() as u64)
    }

    fn problem(&self) -> Problem<'_> {
        whole(self.rows, &self.base, self.settings)
    }

    /// A rise of the bound that is not worth another sweep.
    fn negligible(&self) -> f64 {
        1e-3 + 1e-6 * self.rows.len() as f64
    }

    /// Sweeps up to `most` times, and says whether the bound has settled.
    fn ascend(&mut self, most: u64) -> bool {
        let mut momentum = Momentum::default();
        for _ in 0..most.min(self.iterations_left()) {
            let before = self.state.bound;
            let next = momentum.step(&self.problem(), &self.state);
            if next.bound > before {
                self.take(next);
            }
            if !(self.state.bound - before > self.negligible()) {
                return true;
            }
        }
        false
    }

    /// Moves to a better state, and fits the shared prior to it.
    fn take(&mut self, state: State) {
        Solution {
            base: self.base,
            state: self.state,
        } = Solution::learned(&self.problem(), state);
        self.bounds.push(self.state.bound);
        (self.observe)(Progress {
            rows: self.rows.len() as u64,
            iterations: self.bounds.len() as u64,
            clusters: self.state.components.len() as u64,
        });
    }

    /// Tries fewer components under another prior, where they are few enough to sway it.
    fn try_coarser(&mut self) -> bool {
        let small = self.state.components.len() <= 16 && self.rows.len() <= FIRST_SAMPLE;
        if !(self.settings.moves && small) {
            return false;
        }
        let present = Solution {
            base: self.base.clone(),
            state: self.state.clone(),
        };
        let better = (present.best_coarser(&self.problem()))
            .filter(|found| found.state.bound > self.target());
        better
            .map(|Solution { base, state }| {
                self.base = base;
                self.take(state)
            })
            .is_some()
    }

    /// The bound that a move has to pass.
    fn target(&self) -> f64 {
        self.state.bound + 1e-3
    }

    /// Tries one kind of move on every component, and says whether the state changed.
    fn try_moves(&mut self, kind: Move, failures: &mut Vec<Failure>) -> bool {
        let components = &self.state.components;
        let room = self.settings.most_components - components.len();
        let possible = match kind {
            Move::Merge | Move::Remove => components.len() > 1,
            Move::Split => room > 0 && !components.is_empty(),
        };
        if !(self.settings.moves && possible && self.iterations_left() > 0) {
            return false;
        }
        let problem = whole(self.rows, &self.base, self.settings);
        let workshop = Workshop::new(&problem, components, &mut self.rng);
        let untried = |k: usize| !failures.iter().any(|f| f.covers(kind, &components[k]));
        let trials: Vec<(usize, u64)> = (0..components.len())
            .filter(|&k| untried(k))
            .map(|k| (k, self.rng.random()))
            .collect();
        let outcomes: Vec<Option<Proposal>> = (trials.par_iter())
            .map(|&(k, seed)| match kind {
                Move::Merge => workshop.merge(k, self.state.entropy),
                Move::Remove => workshop.remove(k),
                Move::Split => workshop.split(k, room + 1, seed),
            })
            .collect();
        for (&(k, _), _) in (trials.iter().zip(&outcomes)).filter(|(_, found)| found.is_none()) {
            failures.push(Failure::new(kind, &components[k]));
        }
        let mut proposals: Vec<Proposal> = outcomes.into_iter().flatten().collect();
        proposals.sort_by(|a, b| b.gain.total_cmp(&a.gain));
        // All at once if that holds up, or else one of the most promising alone.
        let together = (proposals.len() > 1).then_some(&proposals[..]);
        let target = self.target();
        let better = (together.into_iter().chain(proposals.chunks(1).take(5)))
            .map(|chosen| problem.step(&apply(components, chosen, self.settings.most_components)))
            .map(|state| match state.bound > target {
                true => state,
                false => problem.climb(state, target, 10),
            })
            .find(|state| state.bound > target);
        better.map(|state| self.take(state)).is_some()
    }
}

fn whole<'a>(rows: &'a Rows, base: &'a Base, settings: Settings) -> Problem<'a> {
    Problem {
        rows,
        base,
        weights: settings.weights,
        other_counts: &[],
    }
}
