//! Which rows each component has, and which components are next to each other.

use rand::{Rng, RngExt};

use super::ascent::Problem;
use crate::mixture::kernel::{TILE, for_each_tile};
use crate::mixture::model::Component;

/// The components that count as next to one.
const NEIGHBOURS: usize = 4;

/// The table dealt out to the components of a state.
pub struct Deal<'a> {
    pub whole: &'a Problem<'a>,
    pub components: &'a [Component],
    pub members: Vec<Vec<usize>>,
    /// For each component, how many of its rows have each other one as their next choice.
    next_choices: Vec<Vec<usize>>,
}

impl<'a> Deal<'a> {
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
    pub fn neighbourhood(&self, k: usize) -> Vec<usize> {
        let votes = &self.next_choices[k];
        let mut neighbours: Vec<usize> = (0..votes.len())
            .filter(|&other| other != k && votes[other] > 0)
            .collect();
        neighbours.sort_by_key(|&other| std::cmp::Reverse(votes[other]));
        neighbours.truncate(NEIGHBOURS);
        neighbours.insert(0, k);
        neighbours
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
