//! The evidence for one change: where it is, what it moves, and whether it is there at all.
//!
//! Sixteen nodes run over the same rows. Eleven take the change at different rows, four take it
//! with one part more or less, and one does not take it.

use super::bank::{Bank, LANES};
use super::node::{LN_WEIGHT, Node, Parts, SLOPE, Shock};
use crate::changes::model::prior::MIN_LENGTH;
use crate::changes::model::{Model, Row};

/// The rows that are tried, in strides from the present guess.
const OFFSETS: [isize; PLACES] = [-9, -5, -3, -2, -1, 0, 1, 2, 3, 5, 9];
const PLACES: usize = 11;
const CENTRE: usize = PLACES / 2;
const NO_CHANGE: usize = 2 * LANES - 1;
const ZOOM: usize = 4;
const MAX_PASSES: usize = 10;
/// More rows cannot overturn this many nats.
const DECISIVE: f64 = 30.0;
/// Nor will more passes make up this many.
const HOPELESS: f64 = 6.0;
/// The posterior that the credible range leaves out on each side.
const TAIL: f64 = 0.02;

/// A node that is about to take the row `at`.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Cursor {
    pub node: Node,
    pub at: usize,
}

impl Cursor {
    pub fn advanced(&self, model: &Model, rows: &[Row], to: usize) -> Self {
        let mut banks = [Bank::of(&self.node)];
        Bank::run(&mut banks, model, &rows[self.at..to]);
        Self {
            node: banks[0].node(0),
            at: to,
        }
    }

    pub fn after(&self, model: &Model, rows: &[Row], shock: Shock) -> Self {
        let node = self.advanced(model, rows, shock.at).node;
        Self {
            node: node.shocked(model, shock.parts, &rows[shock.at]),
            at: shock.at,
        }
    }
}

/// What the rows say of a change.
#[derive(Clone, Copy, Debug)]
pub struct Verdict {
    pub shock: Shock,
    /// The log Bayes factor against no change, summed over the rows at which it may be.
    pub evidence: f64,
    /// What that sum adds to the evidence at the best row.
    pub latitude: f64,
    /// What was gained by moving it from where it was first put.
    pub improvement: f64,
    /// A range that holds at least 95% of the posterior of its row.
    pub earliest: usize,
    pub latest: usize,
}

impl Verdict {
    /// The same, where `rows` more come before it.
    pub fn moved_on(self, rows: usize) -> Self {
        Self {
            shock: Shock {
                at: self.shock.at + rows,
                ..self.shock
            },
            earliest: self.earliest + rows,
            latest: self.latest + rows,
            ..self
        }
    }

    pub fn unweighed(shock: Shock) -> Self {
        Self {
            shock,
            evidence: 0.0,
            latitude: 0.0,
            improvement: 0.0,
            earliest: shock.at,
            latest: shock.at,
        }
    }
}

/// Rows under a model, and what a change in them may move.
#[derive(Clone, Copy, Debug)]
pub struct Weigher<'a> {
    pub model: &'a Model,
    pub rows: &'a [Row],
    pub movable: Parts,
}

impl Weigher<'_> {
    pub fn up_to(self, end: usize) -> Self {
        Self {
            rows: &self.rows[..end],
            ..self
        }
    }

    /// Moves `shock` to its best row and parts, between the change that `start` has just taken and
    /// `next`. It gives up on one that is far from the evidence `needed`. Also returns a cursor at or
    /// before it, which saves going over the rows again.
    pub fn weigh(
        &self,
        start: &Cursor,
        mut shock: Shock,
        next: Option<Shock>,
        needed: f64,
    ) -> Option<(Verdict, Cursor)> {
        let first = start.at + MIN_LENGTH;
        let last = next
            .map_or(self.rows.len().checked_sub(1), |next| {
                next.at.checked_sub(MIN_LENGTH)
            })
            .filter(|&last| last >= first)?;
        let (mut cursor, mut stride, mut verdict) = (*start, 1, None);
        let (mut is_zooming_in, mut improvement) = (false, 0.0);
        for _ in 0..MAX_PASSES {
            let places = OFFSETS.map(|offset| {
                let at = shock
                    .at
                    .saturating_add_signed(offset * stride as isize)
                    .clamp(first, last);
                (first..=at)
                    .rfind(|&at| self.rows[at].is_news)
                    .unwrap_or(first)
            });
            cursor = if cursor.at <= places[0] {
                cursor
            } else {
                *start
            }
            .advanced(self.model, self.rows, places[0]);
            let mut neighbours = shock.parts.neighbours(self.movable, &cursor.node);
            let others = std::array::from_fn(|_| neighbours.next());
            let weights = self.race(&cursor, &places, shock.parts, others, next);
            let best = (0..PLACES).fold(
                CENTRE,
                |best, i| if weights[i] > weights[best] { i } else { best },
            );
            let (found, [goes_earlier, goes_later]) = summary(&places, &weights, best, shock.parts);
            verdict = verdict.filter(|_| is_zooming_in).or(Some(found));
            shock.at = places[best];

            let gains = others
                .iter()
                .zip(&weights[PLACES..])
                .filter_map(|(&parts, weight)| {
                    let more = parts?.extras() - shock.parts.extras();
                    Some((
                        weight - weights[CENTRE] - self.model.surcharge * more,
                        parts?,
                    ))
                });
            let better = gains
                .filter(|gain| gain.0 > 0.0)
                .max_by(|a, b| a.0.total_cmp(&b.0));
            let (moved, width) = (
                weights[best] - weights[CENTRE],
                found.latest - found.earliest,
            );
            // The gains of moving and of changing parts overlap, so only the larger is sure.
            improvement += better.map_or(moved, |better| better.0.max(moved));
            let is_cut_short =
                goes_earlier && places[0] > first || goes_later && shock.at + 9 * stride < last;
            if let Some((_, parts)) = better {
                (shock.parts, is_zooming_in) = (parts, false);
            } else if found.evidence + moved + HOPELESS < needed {
                break;
            } else if is_cut_short && !is_zooming_in {
                stride *= ZOOM;
            } else if stride > 1 && width <= 8 * stride {
                // The range and the evidence stand, unless the posterior lies within a few strides.
                is_zooming_in |= width > 3 * stride;
                stride /= ZOOM;
            } else if stride > 1 || best.abs_diff(CENTRE) <= 2 {
                break;
            }
        }
        let verdict: Verdict = verdict?;
        let is_news = |&at: &usize| self.rows[at].is_news;
        let earliest = (verdict.earliest..shock.at)
            .find(is_news)
            .unwrap_or(shock.at);
        let latest = (shock.at..=verdict.latest)
            .rfind(is_news)
            .unwrap_or(shock.at);
        Some((
            Verdict {
                shock,
                earliest,
                latest,
                improvement,
                ..verdict
            },
            cursor,
        ))
    }

    /// The log weight of each of the sixteen nodes.
    fn race(
        &self,
        cursor: &Cursor,
        places: &[usize; PLACES],
        parts: Parts,
        others: [Option<Parts>; 4],
        next: Option<Shock>,
    ) -> [f64; 2 * LANES] {
        let Self { model, rows, .. } = *self;
        let bank = Bank::of(&cursor.node.with_ln_weight(0.0));
        let (mut banks, mut at) = ([bank.clone(), bank], cursor.at);
        let moved = places
            .iter()
            .enumerate()
            .map(|(lane, &at)| (lane, at, parts));
        let others = (PLACES..)
            .zip(others)
            .filter_map(|(lane, parts)| Some((lane, places[CENTRE], parts?)));
        for (lane, place, parts) in moved
            .clone()
            .take(CENTRE)
            .chain(others)
            .chain(moved.skip(CENTRE))
        {
            Bank::run(
                &mut banks,
                model,
                &rows[std::mem::replace(&mut at, place)..place],
            );
            banks[lane / LANES].shock(lane % LANES, model, parts, &rows[place]);
        }
        let weights = |banks: &[Bank; 2]| {
            std::array::from_fn(|lane| banks[lane / LANES].field(LN_WEIGHT)[lane % LANES])
        };
        let (end, mut length) = (next.map_or(rows.len(), |next| next.at), 16);
        while at < end {
            let to = end.min(at + length);
            Bank::run(&mut banks, model, &rows[std::mem::replace(&mut at, to)..to]);
            let weights: [f64; 2 * LANES] = weights(&banks);
            // Only a slope that is known to be 0 cannot show itself later.
            if parts == Parts::LEVEL
                && weights[CENTRE] > weights[NO_CHANGE] + DECISIVE
                && (cursor.node.0[SLOPE] == 0.0 || length > 256)
            {
                return weights;
            }
            length += length / 2;
        }
        // What this change leaves wrong, the next may not mend.
        if let Some(next) = next {
            (0..2 * LANES).for_each(|lane| {
                banks[lane / LANES].shock(lane % LANES, model, next.parts, &rows[end])
            });
            Bank::run(&mut banks, model, &rows[end..]);
        }
        weights(&banks)
    }
}

/// The verdict of a race, and whether the posterior goes on past each end of `places`.
fn summary(
    places: &[usize; PLACES],
    weights: &[f64],
    best: usize,
    parts: Parts,
) -> (Verdict, [bool; 2]) {
    // Each place stands for the rows that are nearest to it.
    let edge = |i: usize| match i {
        0 => places[0],
        PLACES => places[PLACES - 1] + 1,
        _ => (places[i - 1] + places[i]) / 2 + 1,
    };
    let masses: [f64; PLACES] = std::array::from_fn(|i| {
        (edge(i + 1) - edge(i)) as f64 * (weights[i] - weights[best]).exp()
    });
    let total: f64 = masses.iter().sum();
    let past_tail = |order: &mut dyn Iterator<Item = usize>| {
        let mut sum = 0.0;
        let mut kept = order.skip_while(|&i| {
            sum += masses[i];
            sum < TAIL * total
        });
        kept.next().unwrap_or(best)
    };
    let (low, high) = (
        past_tail(&mut (0..PLACES)),
        past_tail(&mut (0..PLACES).rev()),
    );
    let verdict = Verdict {
        shock: Shock {
            at: places[best],
            parts,
        },
        evidence: weights[best] + total.ln() - weights[NO_CHANGE],
        latitude: total.ln(),
        improvement: 0.0,
        earliest: edge(low),
        latest: edge(high + 1).max(edge(low) + 1) - 1,
    };
    (
        verdict,
        [masses[0], masses[PLACES - 1]].map(|mass| mass > TAIL * total),
    )
}
