//! Proposals to split, merge or delete components, each tried on the rows that it concerns.

use rand::{Rng, RngExt, SeedableRng, rngs::StdRng};

use super::ascent::{Problem, State};
use super::learning::best_merge;
use super::proposal::Proposal;
use super::seeding::{divide, most_pieces};
use crate::mixture::kernel::{TILE, for_each_tile};
use crate::mixture::model::Component;

/// Sweeps that a proposal gets to prove itself.
const TRIAL_SWEEPS: u32 = 25;
/// Neighbours that may take over a deleted component's rows.
const HEIRS: usize = 4;
/// A component is not worth trying to remove if its best merge loses this many nats a row.
const HOPELESS_LOSS: f64 = 2.0;
/// Splits in two find most. A grid or a ring of clusters looks no better in two, hence the others.
const PIECES: [usize; 4] = [2, 2, 3, 8];

/// The table dealt out to the components of a state.
pub struct Workshop<'a> {
    whole: &'a Problem<'a>,
    components: &'a [Component],
    members: Vec<Vec<usize>>,
    /// For each component, how many of its rows have each other one as their next choice.
    next_choices: Vec<Vec<usize>>,
}

impl<'a> Workshop<'a> {
    /// Each row goes to a component drawn by its shares. The likeliest component would not do:
    /// that cuts the tails off overlapping ones, which then look far from Gaussian.
    pub fn new(whole: &'a Problem<'a>, components: &'a [Component], rng: &mut impl Rng) -> Self {
        let count = components.len();
        let mut members = vec![Vec::new(); count];
        let mut next_choices = vec![vec![0; count]; count];
        for_each_tile(whole.rows, &whole.scorers(components), |tile, scores| {
            for (row, lane) in tile.zip(0..TILE) {
                let score = |k: usize| scores[k].0[lane];
                let (best, second) = two_greatest(count, score);
                let mut drawn = best;
                if score(best) - score(second) < 5.0 {
                    let mut total = 1.0;
                    for k in (0..count).filter(|&k| k != best && score(best) - score(k) < 5.0) {
                        let share = (2.0 * (score(k) - score(best))).exp();
                        total += share;
                        if rng.random::<f64>() * total < share {
                            drawn = k;
                        }
                    }
                }
                members[drawn].push(row);
                next_choices[drawn][if drawn == best { second } else { best }] += 1;
            }
        });
        Self {
            whole,
            components,
            members,
            next_choices,
        }
    }

    /// Component `k`, and then those that its rows would most often go to without it.
    fn neighbourhood(&self, k: usize) -> Vec<usize> {
        let votes = &self.next_choices[k];
        let mut heirs: Vec<usize> = (0..votes.len())
            .filter(|&other| other != k && votes[other] > 0)
            .collect();
        heirs.sort_by_key(|&other| std::cmp::Reverse(votes[other]));
        heirs.truncate(HEIRS);
        heirs.insert(0, k);
        heirs
    }

    /// The best way found to divide component `k` into at most `room` pieces, which is 2 or more.
    pub fn split(&self, k: usize, room: usize, seed: u64) -> Option<Proposal> {
        let mut rng = StdRng::seed_from_u64(seed);
        self.propose(vec![k], |part, _| {
            let most = most_pieces(part.rows).clamp(2, room);
            let pieces = PIECES.iter().map(|&pieces| pieces.min(most));
            let starts = pieces.map(|pieces| divide(part, pieces, &mut rng));
            starts.collect()
        })
    }

    /// Merging component `k` with a neighbour, if that gains even at the loss of all the `entropy`.
    /// It takes no pass over the rows.
    pub fn merge(&self, k: usize, entropy: f64) -> Option<Proposal> {
        let (gain, other, merged) = self.best_merge(k)?;
        (gain > entropy).then(|| Proposal {
            replaced: vec![k, other],
            components: vec![merged],
            gain,
        })
    }

    fn best_merge(&self, k: usize) -> Option<(f64, usize, Component)> {
        best_merge(
            self.components,
            k,
            self.neighbourhood(k).into_iter().skip(1),
            self.whole.base,
        )
    }

    /// The better of deleting component `k` and merging it with the neighbour that suits it best.
    pub fn remove(&self, k: usize) -> Option<Proposal> {
        let (gain, other, merged) = self.best_merge(k)?;
        if gain < -HOPELESS_LOSS * (self.components[k].count() + 20.0) {
            return None;
        }
        let neighbourhood = self.neighbourhood(k);
        let at = neighbourhood[1..].iter().position(|&heir| heir == other)?;
        self.propose(neighbourhood, |part, components| {
            let heirs = &components[1..];
            let mut with_merged = heirs.to_vec();
            with_merged[at] = merged;
            vec![part.step(&with_merged), part.step(heirs)]
        })
    }

    /// Refits the rows of `replaced` as they are and from each of `starts`, and keeps the best.
    fn propose(
        &self,
        replaced: Vec<usize>,
        starts: impl FnOnce(&Problem, &[Component]) -> Vec<State>,
    ) -> Option<Proposal> {
        let members = replaced.iter().flat_map(|&k| &self.members[k]);
        let members: Vec<usize> = members.copied().collect();
        if members.len() < replaced.len() {
            return None;
        }
        let others = (0..self.components.len()).filter(|k| !replaced.contains(k));
        let part = Problem {
            rows: &self.whole.rows.select(&members),
            other_counts: &others
                .map(|k| self.components[k].count())
                .collect::<Vec<_>>(),
            ..*self.whole
        };
        let present: Vec<Component> =
            (replaced.iter().map(|&k| self.components[k].clone())).collect();
        let unchanged = part.climb(part.step(&present), f64::NEG_INFINITY, 2);
        let (mut best, mut bound) = (None, unchanged.bound + 0.1);
        for start in starts(&part, &present) {
            let state = part.climb(start, bound, TRIAL_SWEEPS);
            if state.bound > bound && state.components.len() != present.len() {
                (best, bound) = (Some(state.components), state.bound);
            }
        }
        Some(Proposal {
            replaced,
            components: best?,
            gain: bound - unchanged.bound,
        })
    }
}

/// Where the greatest and the next greatest of `count` scores are. With one score, both are 0.
fn two_greatest(count: usize, score: impl Fn(usize) -> f64) -> (usize, usize) {
    let (mut best, mut second) = ((0, score(0)), (0, f64::NEG_INFINITY));
    for k in 1..count {
        let next = (k, score(k));
        if next.1 > second.1 {
            (best, second) = if next.1 > best.1 {
                (next, best)
            } else {
                (best, next)
            };
        }
    }
    (best.0, second.0)
}
