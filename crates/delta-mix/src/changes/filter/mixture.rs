//! A few weighted nodes, each a guess at the last change.
//!
//! One bank guesses that the level moved, and the other that everything did. A new guess takes the
//! lane of a hopeless one or, failing that, of one of the two that are nearest in age. So the ages
//! spread out geometrically, and a change whose evidence comes slowly still has a node near it.

use super::Belief;
use super::bank::{Bank, EMPTY, LANES};
use super::node::{LN_WEIGHT, Node, Parts, Shock, WEIGHT};
use crate::changes::model::prior::MIN_LENGTH;
use crate::changes::model::{Model, Row};

/// Each bank takes a guess at least this often, and also where the values jump.
const STRIDES: [usize; 2] = [8, 24];
/// A jump is this many times the usual move.
const JUMP: f64 = 2.5;
/// The second bank waits for a jump that is larger by this factor, and its guesses, which can fit
/// anything for a while, cost this many nats more.
const JUMPS: [f64; 2] = [1.0, 1.5];
const HANDICAP: f64 = 4.5;
/// Nor may the end of a slope be cheap, or a ramp would turn into a staircase.
const FLAT_HANDICAP: f64 = 3.0;
/// A node this many nats behind the leader will not recover.
const HOPELESS: f64 = 40.0;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mixture {
    banks: [Bank; 2],
    /// For each node: where its last change was, and that change's place in `trail`.
    guesses: [[Guess; LANES]; 2],
    /// Changes that have led at some time, each with the place of the one before it.
    trail: Vec<(Shock, Option<usize>)>,
    parts: [Parts; 2],
    /// The lanes of each bank, oldest guess first.
    by_age: [[usize; LANES]; 2],
    /// The position of the next row, and of the last guess.
    next: usize,
    last_guess: [usize; 2],
    last_value: f64,
    /// The mean step from row to row, and the mean distance of a step from that.
    usual_rise: f64,
    usual_move: f64,
}

#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Guess {
    shock: Shock,
    parent: Option<usize>,
    /// Its own place in the trail, once it has a child.
    entry: Option<usize>,
}

impl Mixture {
    /// A mixture that starts from `nodes`, which have taken their `shocks` but not yet that row.
    pub fn new(starts: [(Node, Shock); 2], allowed: Parts) -> Self {
        let level = if allowed.has(Parts::LEVEL) {
            Parts::LEVEL
        } else {
            allowed
        };
        let banks = starts.map(|(node, _)| {
            let mut bank = Bank::of(&node);
            bank.ln_weights()[1..].fill(EMPTY);
            bank
        });
        let at = starts[0].1.at;
        Self {
            banks,
            guesses: starts.map(|(_, shock)| {
                [Guess {
                    shock,
                    parent: None,
                    entry: None,
                }; LANES]
            }),
            trail: Vec::new(),
            parts: [level, allowed],
            by_age: [std::array::from_fn(|lane| lane); 2],
            next: at,
            last_guess: [at; 2],
            last_value: 0.0,
            usual_rise: 0.0,
            usual_move: 0.0,
        }
    }

    /// A mixture whose one node is that of `root`.
    pub fn from(root: super::Cursor, allowed: Parts) -> Self {
        let (node, shock) = (
            root.node.with_ln_weight(0.0),
            Shock {
                at: root.at,
                parts: Parts::NONE,
            },
        );
        Self::new(
            [(node, shock), (node.with_ln_weight(EMPTY), shock)],
            allowed,
        )
    }

    /// Takes in one row, and returns the log density that it had.
    #[inline]
    pub fn step(&mut self, model: &Model, row: &Row, cost: f64) -> f64 {
        if let Some(banks) = self.due(row) {
            self.guess(model, row, cost, banks);
            self.normalize();
        }
        self.next += 1;
        Bank::run(&mut self.banks, model, std::slice::from_ref(row));
        self.normalize()
    }

    /// Scales the weights to a sum of 1, and returns the logarithm of the sum that they had.
    fn normalize(&mut self) -> f64 {
        Bank::normalize(&mut self.banks)
    }

    /// The signal `gap` steps on, where the season is `season`.
    #[inline]
    pub fn belief(&self, model: &Model, gap: f64, season: f64) -> Belief {
        Bank::belief(&self.banks, model, gap, season)
    }

    /// The weighted mean, over the nodes, of a function of where their last change was.
    #[inline]
    pub fn mean_over_changes(&self, of_position: impl Fn(usize) -> u64) -> f64 {
        let lanes = self
            .banks
            .iter()
            .zip(&self.guesses)
            .flat_map(|(bank, guesses)| bank.field(WEIGHT).iter().zip(guesses));
        lanes
            .filter(|(weight, _)| **weight > 1e-9)
            .map(|(weight, guess)| weight * of_position(guess.shock.at) as f64)
            .sum()
    }

    /// Whether it can have taken in `rows` rows, and holds only numbers.
    #[cfg(feature = "serde")]
    pub fn is_sound(&self, rows: usize) -> bool {
        let is_earlier = |entry: Option<usize>, than: usize| entry.is_none_or(|entry| entry < than);
        let is_guess = |guess: &Guess| {
            guess.shock.at <= rows && is_earlier(guess.parent.max(guess.entry), self.trail.len())
        };
        (self.next == rows
            && self.last_guess.iter().all(|&at| at <= rows)
            && (self.last_value + self.usual_rise + self.usual_move).is_finite())
            && self
                .banks
                .iter()
                .all(|bank| (0..LANES).all(|lane| bank.node(lane).is_finite()))
            && self.by_age.iter().flatten().all(|&lane| lane < LANES)
            && self.guesses.iter().flatten().all(is_guess)
            && self
                .trail
                .iter()
                .enumerate()
                .all(|(i, &(shock, parent))| shock.at <= rows && is_earlier(parent, i))
    }

    /// If a node that holds a new change outweighs all that hold none by `margin` nats, the rows
    /// since its last change.
    #[inline]
    pub fn contested(&self, margin: f64) -> Option<usize> {
        let (mut calm, mut changed, mut at) = (EMPTY, EMPTY, 0);
        for (bank, guesses) in self.banks.iter().zip(&self.guesses) {
            for (&weight, guess) in bank.field(LN_WEIGHT).iter().zip(guesses) {
                if guess.parent.is_none() {
                    calm = calm.max(weight);
                } else if weight > changed {
                    (changed, at) = (weight, guess.shock.at);
                }
            }
        }
        (changed > EMPTY && changed > calm + margin).then(|| self.next - at)
    }

    /// Counts positions from the `count`th row on.
    pub fn forget(&mut self, count: usize) {
        let shocks = self
            .guesses
            .iter_mut()
            .flatten()
            .map(|guess| &mut guess.shock)
            .chain(self.trail.iter_mut().map(|(shock, _)| shock));
        for at in shocks
            .map(|shock| &mut shock.at)
            .chain([&mut self.next])
            .chain(&mut self.last_guess)
        {
            *at = at.saturating_sub(count);
        }
    }

    /// Takes in `rows`, before each of which a change costs `cost`. Returns the leader's log evidence.
    pub fn run(&mut self, model: &Model, rows: &[Row], cost: f64) -> f64 {
        let mut done = 0;
        for (i, row) in rows.iter().enumerate() {
            if let Some(banks) = self.due(row) {
                Bank::run(&mut self.banks, model, &rows[done..i]);
                done = i;
                self.guess(model, row, cost, banks);
            }
            self.next += 1;
        }
        Bank::run(&mut self.banks, model, &rows[done..]);
        let ln_evidence = self.normalize();
        ln_evidence + self.leading().ln_weight()
    }

    /// How many of the banks take a guess at `row`, if any do.
    #[inline]
    fn due(&mut self, row: &Row) -> Option<usize> {
        let value = row.level();
        let surprise = value - std::mem::replace(&mut self.last_value, value) - self.usual_rise;
        let (moved, limit) = (surprise.abs(), JUMP * self.usual_move);
        // A spike must not blind it to the next jump.
        let counted = if limit > 0.0 {
            moved.min(4.0 * limit)
        } else {
            moved
        };
        self.usual_move += (counted - self.usual_move) / 16.0;
        self.usual_rise += counted.copysign(surprise) / 16.0;
        let is_due = |bank: usize| {
            moved > JUMPS[bank] * limit || self.next >= self.last_guess[bank] + STRIDES[bank]
        };
        (row.is_news && is_due(0)).then(|| 1 + usize::from(is_due(1)))
    }

    /// The bank and lane of the heaviest node whose last change is at least `age` rows old.
    fn leader(&self, age: usize) -> Option<(usize, usize)> {
        let (mut best, mut most) = (None, EMPTY);
        for bank in 0..2 {
            for (lane, &weight) in self.banks[bank].field(LN_WEIGHT).iter().enumerate() {
                if weight > most && self.guesses[bank][lane].shock.at + age <= self.next {
                    (best, most) = (Some((bank, lane)), weight);
                }
            }
        }
        best
    }

    fn guess(&mut self, model: &Model, row: &Row, cost: f64, banks: usize) {
        let Some((bank, lane)) = self.leader(MIN_LENGTH) else {
            return;
        };
        let leader = self.banks[bank].node(lane);
        let Guess {
            shock,
            parent,
            entry,
        } = &mut self.guesses[bank][lane];
        let parent = Some(*entry.get_or_insert_with(|| {
            self.trail.push((*shock, *parent));
            self.trail.len() - 1
        }));
        let may_end = banks > 1 && leader.is_sloped() && self.parts[1].has(Parts::SLOPE);
        let guesses = [
            (0, self.parts[0], 0.0),
            (1, self.parts[1], HANDICAP + model.surcharge),
            (
                1,
                Parts::LEVEL.with(Parts::FLAT),
                FLAT_HANDICAP - model.surcharge,
            ),
        ];
        for &(which, parts, handicap) in &guesses[..banks + usize::from(may_end)] {
            // It stands for all the rows since the last guess.
            let rows = (self.next - self.last_guess[which]).clamp(1, 64) as f32;
            let child =
                leader.with_ln_weight(leader.ln_weight() - cost - handicap + f64::from(rows.ln()));
            self.banks[which].empty_below(leader.ln_weight() - HOPELESS, &leader);
            let free = self.free_lane(which, (which == bank).then_some(lane));
            self.banks[which].set_state(free, &child.shocked(model, parts, row));
            self.guesses[which][free] = Guess {
                shock: Shock {
                    at: self.next,
                    parts,
                },
                parent,
                entry: None,
            };
        }
        self.last_guess[..banks].fill(self.next);
    }

    /// Picks the lane of `bank` for a new guess, and makes it the youngest.
    fn free_lane(&mut self, bank: usize, kept: Option<usize>) -> usize {
        let (weights, order) = (self.banks[bank].ln_weights(), &mut self.by_age[bank]);
        let place = order
            .iter()
            .position(|&lane| weights[lane] == EMPTY)
            .unwrap_or_else(|| {
                let ages =
                    order.map(|lane| (self.next + 1 - self.guesses[bank][lane].shock.at) as u64);
                let nearest = (1..LANES - 1).fold(0, |best, i| {
                    if ages[i + 1] * ages[best] > ages[best + 1] * ages[i] {
                        i
                    } else {
                        best
                    }
                });
                let [older, younger] = [order[nearest], order[nearest + 1]];
                let keeps_older = kept == Some(older)
                    || (kept != Some(younger) && weights[older] > weights[younger]);
                let (heavy, light) = if keeps_older {
                    (older, younger)
                } else {
                    (younger, older)
                };
                if weights[light] > weights[heavy] - 4.0
                    && self.guesses[bank][heavy].parent == self.guesses[bank][light].parent
                {
                    // A parabola is near enough to ln(1 + eˣ).
                    weights[heavy] += (4.0 + weights[light] - weights[heavy]).min(4.0).powi(2)
                        * (2f64.ln() / 16.0);
                }
                nearest + usize::from(keeps_older)
            });
        order[place..].rotate_left(1);
        order[LANES - 1]
    }

    pub fn leading(&self) -> Node {
        let (bank, lane) = self.leader(0).unwrap_or((0, 0));
        self.banks[bank].node(lane)
    }

    /// The changes behind the heaviest node, from the one that the mixture started with.
    pub fn shocks(&self) -> Vec<Shock> {
        let (bank, lane) = self.leader(0).unwrap_or((0, 0));
        let Guess { shock, parent, .. } = self.guesses[bank][lane];
        let earlier = std::iter::successors(parent.map(|i| self.trail[i]), |(_, parent)| {
            parent.map(|i| self.trail[i])
        });
        let mut shocks: Vec<_> = [shock]
            .into_iter()
            .chain(earlier.map(|(shock, _)| shock))
            .collect();
        shocks.reverse();
        shocks
    }
}
