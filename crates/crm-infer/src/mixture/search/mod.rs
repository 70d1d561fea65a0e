//! The search for the state with the greatest evidence bound.
//!
//! Coordinate ascent alternates with moves that change the number of components. Whatever is
//! proposed, a state is taken only if its bound on all the rows is greater.

mod ascent;
mod deal;
mod discriminant;
mod learning;
mod modes;
mod moves;
mod proposal;
mod seeding;

use rand::{RngExt, SeedableRng, rngs::ChaCha12Rng, seq::index};
use rayon::prelude::*;

use ascent::{Momentum, Problem, State};
use deal::Deal;
use learning::Solution;
use proposal::{Failure, Move, Proposal, apply};

use super::kernel::{Rows, sweep};
use super::model::{Base, Moments, WeightPrior};

/// The search begins on a sample of about this many rows, where surplus components are cheap to
/// remove, and goes on to samples [`GROWTH`] times as large.
const FIRST_SAMPLE: usize = 3000;
const GROWTH: usize = 10;
/// Further starts are made while their rows times the square of their columns sum to less than this.
const START_WORK: usize = 25_000_000;
/// Once a sample has been fitted, only components of fewer rows than this are tried for removal.
const PROVEN: f64 = 150.0;
/// Sweeps after a move before the next is tried. Surplus components would take hundreds to settle.
const FIRST_PATIENCE: u64 = 10;

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Stop {
    /// A sweep raised the evidence bound by next to nothing, and no move raised it by much more.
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

pub type Observer<'a> = dyn Fn(Progress) + 'a;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub weights: WeightPrior,
    pub most_components: usize,
    pub initial_clusters: usize,
    /// What a valley between clusters needs besides, in nats, where many are looked for.
    pub caution: f64,
    pub starts: usize,
    pub moves: bool,
    pub max_iterations: u64,
    pub seed: u64,
}

/// Where the search on some rows has got to.
pub struct Search<'a> {
    rows: &'a Rows,
    settings: Settings,
    rng: ChaCha12Rng,
    /// A component of more rows than this has shown on a sample that it is needed.
    proven_count: f64,
    observe: &'a Observer<'a>,
    pub base: Base,
    pub state: State,
    /// The bound of each state taken.
    pub bounds: Vec<f64>,
}

impl<'a> Search<'a> {
    /// The best of a few searches, as many as are cheap.
    pub fn best(
        rows: &'a Rows,
        vague: &Base,
        settings: Settings,
        observe: &'a Observer<'a>,
    ) -> (Self, Stop) {
        let work = rows.len() * (rows.columns() + 4).pow(2);
        let most = if settings.moves && rows.len() <= FIRST_SAMPLE {
            settings.starts
        } else {
            1
        };
        let search = |start: u64| {
            let seed = settings.seed.wrapping_mul(most as u64).wrapping_add(start);
            let mut search = Self::start(rows, vague, Settings { seed, ..settings }, observe);
            let stop = search.run();
            (search, stop)
        };
        let others = (1..(START_WORK / work).min(most) as u64).map(search);
        others.fold(search(0), |best, other| {
            if other.0.state.bound > best.0.state.bound + 0.1 {
                other
            } else {
                best
            }
        })
    }

    /// Starts from the result on a sample of the rows, or from k-means if they are few.
    fn start(
        rows: &'a Rows,
        vague: &Base,
        mut settings: Settings,
        observe: &'a Observer<'a>,
    ) -> Self {
        let mut rng = ChaCha12Rng::seed_from_u64(settings.seed);
        let least_sample = FIRST_SAMPLE
            .max(100 * rows.columns())
            .max(25 * settings.initial_clusters);
        let (base, state);
        let mut proven_count = f64::MAX;
        if settings.moves && rows.len() > 3 * least_sample {
            let size = least_sample.max(rows.len() / GROWTH);
            let sample = rows.select(&index::sample(&mut rng, rows.len(), size).into_vec());
            let mut first = Search::start(&sample, vague, settings, observe);
            first.run();
            settings.weights = first.weights();
            state = whole(rows, &first.base, settings).step(&first.state.components);
            (base, proven_count) = (first.base, PROVEN);
        } else {
            base = vague.clone();
            let pieces = (settings.initial_clusters.min(settings.most_components))
                .min(seeding::most_pieces(rows));
            state = seeding::divide(&whole(rows, &base, settings), pieces, &mut rng);
        }
        let mut search = Self {
            rows,
            settings,
            rng,
            proven_count,
            observe,
            base,
            state: state.clone(),
            bounds: Vec::new(),
        };
        search.take(state);
        search
    }

    fn run(&mut self) -> Stop {
        let mut failures = Vec::new();
        let (mut patience, mut is_growing) = (FIRST_PATIENCE, false);
        loop {
            let settled = self.ascend(patience);
            if self.iterations_left() == 0 {
                return Stop::IterationLimit;
            }
            let fresh = failures.is_empty();
            // While splits multiply the components, it is too early to weed them.
            let before = self.state.components.len();
            let cheapest_first = [Move::Merge, Move::Remove, Move::Split];
            let mut kinds = is_growing
                .then_some(Move::Split)
                .into_iter()
                .chain(cheapest_first);
            let has_moved = kinds.any(|kind| self.try_moves(kind, &mut failures));
            is_growing = self.state.components.len()
                > (before + before / 4).max(self.settings.initial_clusters);
            if has_moved {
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

    pub fn weights(&self) -> WeightPrior {
        self.settings.weights
    }

    /// For each component, the first one of its cluster. `support` is the number of rows that speak for each.
    pub fn clusters(&mut self, support: &[f64]) -> Vec<usize> {
        let problem = whole(self.rows, &self.base, self.settings);
        modes::clusters(
            &Deal::new(&problem, &self.state.components, &mut self.rng),
            support,
            self.settings.caution,
        )
    }

    /// The moments that each component would have, of `rows`.
    pub fn moments_in(&self, rows: &Rows) -> Vec<Moments> {
        let scorers = self.problem().scorers(&self.state.components);
        let swept = sweep(rows, &scorers).components.into_iter().zip(&scorers);
        swept
            .map(|(sums, scorer)| Moments::from_sums(sums, scorer.distance.centre()))
            .collect()
    }

    fn iterations_left(&self) -> u64 {
        self.settings
            .max_iterations
            .saturating_sub(self.bounds.len() as u64)
    }

    fn problem(&self) -> Problem<'_> {
        whole(self.rows, &self.base, self.settings)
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
            if !(self.state.bound - before > self.problem().negligible()) {
                return true;
            }
        }
        false
    }

    /// Moves to a better state, and fits the shared prior to it.
    fn take(&mut self, mut state: State) {
        let (old, counts) = (self.weights(), self.problem().counts(&state.components));
        let new = old.learned_from(&counts);
        let gain = new.ln_evidence(&counts, 0.0) - old.ln_evidence(&counts, 0.0);
        if gain > 0.0 {
            (self.settings.weights, state.bound) = (new, state.bound + gain);
        }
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
        let deal = Deal::new(&problem, components, &mut self.rng);
        let untried = |k: usize| !failures.iter().any(|f| f.covers(kind, &components[k]));
        let trials: Vec<(usize, u64)> = (0..components.len())
            .filter(|&k| {
                untried(k) && (kind != Move::Remove || components[k].count() < self.proven_count)
            })
            .map(|k| (k, self.rng.random()))
            .collect();
        let outcomes: Vec<Option<Proposal>> = (trials.par_iter())
            .map(|&(k, seed)| match kind {
                Move::Merge => deal.merge(k, self.state.entropy),
                Move::Remove => deal.remove(k),
                Move::Split => deal.split(k, room + 1, seed),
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
        rest: 0.0,
    }
}
