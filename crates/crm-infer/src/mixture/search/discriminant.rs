//! The line that tells two sets of rows apart best: Fisher's linear discriminant, plus the log
//! likelihood ratio of the categories.

use nalgebra::DVector;

use crate::mixture::kernel::{Completion, Distance, Rows, Scorer, TILE, distances, sweep};
use crate::mixture::model::{Base, Component, Moments, Whitening};

/// A set is shown by at most this many of its rows.
const MAX_ROWS: usize = 1500;
/// The spread that the model expects on the line counts as this many rows.
const PRIOR_ROWS: f64 = 10.0;

/// Where one set lies on the line.
pub struct Places {
    /// With their weights, in order.
    pub places: Vec<(f64, f64)>,
    pub median: f64,
    pub sd: f64,
}

/// Projects two sets, each given as its component and its `members` among `rows`.
///
/// Each row is placed on the line that the others give (Lachenbruch, 1967), since in many columns any
/// few rows can be told from the rest.
pub fn project(base: &Base, rows: &Rows, ends: [(&Component, &[usize]); 2]) -> [Places; 2] {
    let sets = ends.map(|end| sample(rows, end));
    let moments = sets.each_ref().map(|rows| moments(base, rows));
    let scales = moments
        .each_ref()
        .map(|moments| base.posterior_scale(moments));
    let whitening = Whitening::of(&(&scales[0] + &scales[1])).matrix;
    let step = &whitening * (&moments[1].mean - &moments[0].mean);
    let (direction, length) = (whitening.tr_mul(&step), step.norm_squared());
    let freedom = moments[0].count + moments[1].count + 2.0 * base.freedom;
    let ln_shares = ends.map(|end| base.categories.ln_mean_shares(&end.0.moments.tallies));
    let ratios = &ln_shares[1] - &ln_shares[0];
    [0, 1].map(|end| {
        let (rows, Moments { count, mean, .. }) = (&sets[end], &moments[end]);
        let (distance, outward) = (Distance::new(mean, &whitening, 1.0), [-1.0, 1.0][end]);
        let (mut places, mut completion) = (Vec::with_capacity(rows.len()), Completion::default());
        for tile in 0..rows.tiles() {
            let leverages = distances(rows, tile, &distance, &mut completion);
            for (row, leverage) in rows.rows_in(tile).zip(leverages.0) {
                let along = outward
                    * (0..mean.len())
                        .map(|j| (rows.get(row, j) - mean[j]) * direction[j])
                        .sum::<f64>();
                // Without the row, the mean moves away from it by `recoil` of their gap, and the inverse
                // scatter gains `growth` of that gap's square, by Sherman and Morrison's formula.
                let recoil = (count - 1.0).max(1.0).recip();
                let growth = (1.0 + recoil) / (1.0 - (1.0 + recoil) * leverage).max(1e-6);
                let (own, other) = (along - recoil * leverage, along + (2.0 + recoil) * leverage);
                let odds = length - recoil * along + (2.0 + recoil) * own + growth * own * other;
                let categories = rows.slots(row).iter().map(|&slot| ratios[slot as usize]);
                let weight = rows.weight(row) * ends[end].0.count() / count;
                places.push((
                    0.5 * outward * freedom * odds + categories.sum::<f64>(),
                    weight,
                ));
            }
        }
        let mut variance =
            (&scales[end] * &direction).dot(&direction) * freedom.powi(2) / (count + base.freedom);
        for span in base.categories.spans() {
            let term =
                |slot: usize, power: i32| ln_shares[end][slot].exp() * ratios[slot].powi(power);
            let moment = |power| span.clone().map(|slot| term(slot, power)).sum::<f64>();
            variance += moment(2) - moment(1).powi(2);
        }
        Places::new(places, variance)
    })
}

/// Rows that stand for the `members` of `component`, with their missing numbers filled in.
fn sample(rows: &Rows, (component, members): (&Component, &[usize])) -> Rows {
    let taken = members.len().min(MAX_ROWS);
    let rows = rows.select(&Vec::from_iter(
        (0..taken).map(|i| members[i * members.len() / taken]),
    ));
    let (distance, mut completion) = (
        Distance::new(&component.mean, &component.whitening.matrix, 1.0),
        Completion::default(),
    );
    let tiles: Vec<_> = (0..rows.tiles())
        .map(|tile| completion.of(&rows, tile, &distance).to_vec())
        .collect();
    rows.with_numbers(rows.columns(), |row, j| tiles[row / TILE][j].0[row % TILE])
}

fn moments(base: &Base, rows: &Rows) -> Moments {
    let none = Moments::none(base);
    let centre = DVector::from_fn(rows.columns(), |j, _| rows.get(0, j));
    let distance = Distance::new(&centre, &base.whitening.matrix, 1.0);
    let sums = sweep(
        rows,
        &[Scorer {
            height: 0.0,
            distance,
            slots: none.tallies,
        }],
    )
    .components
    .remove(0);
    Moments::from_sums(sums, &centre)
}

impl Places {
    /// The spread is taken from the quantiles, since the model's `variance` is too wide for a heavy
    /// tail. But a few rows say little of it.
    fn new(mut places: Vec<(f64, f64)>, variance: f64) -> Self {
        places.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let total: f64 = places.iter().map(|place| place.1).sum();
        let quantile = |share: f64| {
            let mut left = share * total;
            let reached = places.iter().find(|place| {
                left -= place.1;
                left <= 0.0
            });
            reached.map_or(0.0, |place| place.0)
        };
        let seen = ((quantile(0.8) - quantile(0.2)) / 1.683).powi(2);
        let doubt = (PRIOR_ROWS / total).clamp(0.01, 1.0);
        let sd = (seen + doubt * (variance - seen).max(0.0))
            .max(1e-200)
            .sqrt();
        Self {
            median: quantile(0.5),
            sd,
            places,
        }
    }
}
