//! First guesses at how some rows divide.

use nalgebra::DVector;
use rand::{Rng, RngExt};

use super::ascent::{Problem, State};
use crate::mixture::kernel::{Distance, Rows, Scorer, for_each_tile};

/// Rounds of moving each centre to the mean of the rows nearest to it.
const ROUNDS: usize = 3;
/// So steep a score gives each row to its nearest centre alone.
const STEEPNESS: f64 = 1e3;

/// More pieces than this would have too few rows to show their shapes.
pub fn most_pieces(rows: &Rows) -> usize {
    rows.len()
        .div_ceil(5 + rows.columns() / 2 + rows.columns().pow(2) / 100)
}

/// Up to `pieces` components by k-means++ (Arthur and Vassilvitskii 2007), with distances measured
/// in the shape of a typical component.
pub fn divide(problem: &Problem, pieces: usize, rng: &mut impl Rng) -> State {
    let (rows, base) = (problem.rows, problem.base);
    // A category counts as its indicators.
    let around = |centre: &DVector<f64>, shares: DVector<f64>| Scorer {
        height: 0.0,
        distance: Distance::new(centre, &base.whitening.matrix, STEEPNESS * base.freedom),
        slots: {
            let mut slots = DVector::zeros(shares.len());
            for span in base.categories.spans() {
                let squares = shares.rows_range(span.clone()).norm_squared();
                span.clone().for_each(|slot| {
                    slots[slot] = STEEPNESS * (2.0 * shares[slot] - 1.0 - squares)
                });
            }
            slots
        },
    };
    let around_row = |row: usize| {
        let value = |column| Some(rows.get(row, column)).filter(|value| !value.is_nan());
        let centre = DVector::from_fn(rows.columns(), |column, _| value(column).unwrap_or(0.0));
        let mut shares = DVector::zeros(base.categories.slots());
        rows.slots(row)
            .iter()
            .for_each(|&slot| shares[slot as usize] = 1.0);
        around(&centre, shares)
    };
    let mut seeds = vec![around_row(rng.random_range(0..rows.len()))];
    let mut nearest = vec![f64::INFINITY; rows.len()];
    for _ in 1..pieces.min(rows.len()) {
        for_each_tile(rows, &seeds[seeds.len() - 1..], |tile, scores| {
            for (nearest, score) in nearest[tile].iter_mut().zip(scores[0].0) {
                *nearest = nearest.min(-score).max(0.0);
            }
        });
        let total: f64 = nearest.iter().sum();
        if !(total > 1.0) {
            break;
        }
        let mut left = total * rng.random::<f64>();
        let row = nearest.iter().position(|distance| {
            left -= distance;
            left < 0.0
        });
        let Some(row) = row else { break };
        // Rounding can leave a wild row far from its own copy, where it would be drawn every time.
        nearest[row] = 0.0;
        let seed = around_row(row);
        let is_same = |other: &Scorer| {
            other.distance.centre() == seed.distance.centre() && other.slots == seed.slots
        };
        if !seeds.iter().any(is_same) {
            seeds.push(seed);
        }
    }
    (0..ROUNDS).fold(problem.assign(seeds), |state, _| {
        let centres = state
            .components
            .iter()
            .map(|c| around(&c.moments.mean, &c.moments.tallies / c.count()));
        problem.assign(centres.collect())
    })
}
