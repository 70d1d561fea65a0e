//! Proposals to split, merge or delete components, each tried on the rows that it concerns.

use rand::{SeedableRng, rngs::ChaCha12Rng};

use super::ascent::{Problem, State};
use super::deal::Deal;
use super::learning::best_merge;
use super::proposal::Proposal;
use super::seeding::{divide, most_pieces};
use crate::mixture::model::Component;

/// Sweeps that a proposal gets to prove itself.
const TRIAL_SWEEPS: u32 = 25;
/// A component is not worth trying to remove if its best merge loses this many nats a row.
const HOPELESS_LOSS: f64 = 2.0;
/// A split must gain this many times what is not worth a sweep. Else a shape that is no mixture of
/// Gaussians would take ever more of them as the rows grow, for no gain that anyone could see.
const SPLIT_GAIN: f64 = 60.0;
/// Splits in two find most. A grid or a ring of clusters looks no better in two, hence the others.
const PIECES: [usize; 3] = [2, 3, 8];
const MAX_PIECES: usize = 64;

impl Deal<'_> {
    /// The best way found to divide component `k` into at most `room` pieces, which is 2 or more.
    pub fn split(&self, k: usize, room: usize, seed: u64) -> Option<Proposal> {
        let mut rng = ChaCha12Rng::seed_from_u64(seed);
        self.propose(vec![k], |part, _| {
            let most = most_pieces(part.rows).clamp(2, room);
            // One that is as large as many others may hold many, which no few pieces would show.
            let mut counts = self.whole.counts(self.components);
            let middle = counts.len() / 2;
            let usual = *counts.select_nth_unstable_by(middle, f64::total_cmp).1;
            let many = ((self.components[k].count() / usual) as usize).min(MAX_PIECES);
            let many = (many > PIECES[2]).then_some(many);
            let pieces = PIECES.into_iter().chain(many);
            let mut pieces: Vec<_> = pieces.map(|pieces| pieces.min(most)).collect();
            pieces.dedup();
            // Halves are the likeliest, and so get a second try.
            let pieces = [2].into_iter().chain(pieces);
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
        let at = neighbourhood[1..]
            .iter()
            .position(|&neighbour| neighbour == other)?;
        self.propose(neighbourhood, |part, components| {
            let others = &components[1..];
            let mut with_merged = others.to_vec();
            with_merged[at] = merged;
            vec![part.step(&with_merged), part.step(others)]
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
            rest: others.map(|k| self.components[k].count()).sum(),
            ..*self.whole
        };
        let present: Vec<Component> =
            (replaced.iter().map(|&k| self.components[k].clone())).collect();
        let unchanged = part.climb(part.step(&present), f64::NEG_INFINITY, 2);
        let is_split = replaced.len() == 1;
        let least_gain = 0.1 + f64::from(is_split) * SPLIT_GAIN * part.negligible();
        let (mut best, mut bound) = (None, unchanged.bound + least_gain);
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
