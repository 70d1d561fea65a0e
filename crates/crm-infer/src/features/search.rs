//! A greedy search for the likeliest features.
//!
//! A sampler alone stays for long where two features are mixed up, or one stands for the lack of another.
//! Here a column of the data is one observation, and a column of `features` one feature.

use nalgebra::{DMatrix, DVector};
use rand::{Rng, RngExt};

use super::MAX_FEATURES;
use super::prior::Allocation;

const STARTS: usize = 3;
/// Births that fail in a row before other moves are tried.
const BIRTHS: usize = 4;
/// Rounds of reassigning the rows that a move gets to prove itself.
const ROUNDS: usize = 3;
/// In units of the data's mean square, so that rows without noise can be fitted.
pub const MIN_VARIANCE: f64 = 1e-7;
/// A row also tries two flips at once, among up to this many features.
const MAX_PAIRED: usize = 24;

#[derive(Clone, Copy, Debug)]
pub struct Variances {
    pub noise: f64,
    pub feature: f64,
}

pub struct Problem<'a> {
    /// With 0 for a missing value.
    pub values: DMatrix<f64>,
    /// For each observation, where it has none.
    pub missing: Vec<Vec<usize>>,
    pub prior: &'a Allocation<'a>,
    pub given: Option<Variances>,
    present: f64,
}

#[derive(Clone)]
pub struct Solution {
    /// Z, of 0 and 1.
    pub owners: DMatrix<f64>,
    pub features: DMatrix<f64>,
    /// The data, with the fit in place of each missing value.
    pub filled: DMatrix<f64>,
    pub variances: Variances,
    score: f64,
}

/// (ZᵀZ + ρI)⁻¹ for the ratio ρ of the variances, and the log of its determinant.
pub fn inverse_gram(owners: &DMatrix<f64>, variances: Variances) -> (DMatrix<f64>, f64) {
    let count = owners.ncols();
    let gram = owners.transpose() * owners
        + DMatrix::identity(count, count) * (variances.noise / variances.feature);
    let root = nalgebra::Cholesky::new_unchecked(gram);
    (root.inverse(), -root.ln_determinant())
}

impl<'a> Problem<'a> {
    pub fn new(values: DMatrix<f64>, prior: &'a Allocation<'a>, given: Option<Variances>) -> Self {
        let gaps = |row: usize| {
            (0..values.nrows())
                .filter(|&j| values[(j, row)].is_nan())
                .collect()
        };
        let missing: Vec<Vec<_>> = (0..values.ncols()).map(gaps).collect();
        let present = (values.len() - missing.iter().map(Vec::len).sum::<usize>()) as f64;
        Self {
            values: values.map(|value| if value.is_nan() { 0.0 } else { value }),
            missing,
            prior,
            given,
            present,
        }
    }

    pub fn search(&self, rng: &mut impl Rng) -> Solution {
        let first = self.climb(rng);
        (1..STARTS)
            .map(|_| self.climb(rng))
            .fold(first, |best, other| {
                if other.score > best.score {
                    other
                } else {
                    best
                }
            })
    }

    fn climb(&self, rng: &mut impl Rng) -> Solution {
        let none = Solution {
            owners: DMatrix::zeros(self.values.ncols(), 0),
            features: DMatrix::zeros(self.values.nrows(), 0),
            filled: self.values.clone(),
            variances: self.given.unwrap_or(Variances {
                noise: 1.0,
                feature: 1.0,
            }),
            score: 0.0,
        };
        let mut best = self.fitted(&none, none.owners.clone());
        loop {
            let (before, mut failures) = (best.score, 0);
            while failures < BIRTHS && best.owners.ncols() < MAX_FEATURES {
                let owners = self.with_new_feature(&best, rng);
                failures = if self.try_owners(&mut best, owners, ROUNDS) {
                    0
                } else {
                    failures + 1
                };
            }
            for [k, other] in entangled(&best.owners) {
                if k.max(other) < best.owners.ncols() {
                    let mut owners = best.owners.clone();
                    owners.set_column(
                        k,
                        &(best.owners.column(k) - best.owners.column(other)).abs(),
                    );
                    self.try_owners(&mut best, owners, 1);
                }
            }
            for k in (0..best.owners.ncols()).rev() {
                if k < best.owners.ncols() {
                    let owners = best.owners.clone().remove_column(k);
                    self.try_owners(&mut best, owners, ROUNDS);
                }
            }
            let owners = best.owners.clone();
            self.try_owners(&mut best, owners, 4 * ROUNDS);
            if !(best.score > before + 1.0) {
                return best;
            }
        }
    }

    /// Takes what `owners` become in up to so many `rounds`, if that is better.
    fn try_owners(&self, best: &mut Solution, owners: DMatrix<f64>, rounds: usize) -> bool {
        let mut trial = self.fitted(best, owners);
        for _ in 0..rounds {
            let next = self.fitted(&trial, self.reassigned(&trial));
            if !(next.score > trial.score + 0.1) {
                break;
            }
            trial = next;
        }
        let is_better = trial.score > best.score + 0.1;
        if is_better {
            *best = trial;
        }
        is_better
    }

    /// The features that suit `owners`, and their score: the log posterior, with the features integrated out.
    fn fitted(&self, last: &Solution, owners: DMatrix<f64>) -> Solution {
        let used: Vec<_> = (0..owners.ncols())
            .filter(|&k| owners.column(k).sum() > 0.0)
            .collect();
        let (owners, mut filled) = (owners.select_columns(&used), last.filled.clone());
        let (inverse, ln_determinant) = inverse_gram(&owners, last.variances);
        let features = &filled * &owners * &inverse;
        let signal = &features * owners.transpose();
        for (row, gaps) in self.missing.iter().enumerate() {
            gaps.iter()
                .for_each(|&j| filled[(j, row)] = signal[(j, row)]);
        }
        let (residual, spread) = ((&filled - signal).norm_squared(), features.norm_squared());
        let (size, numbers) = (features.nrows() as f64, features.len() as f64);
        let variances = self.given.unwrap_or_else(|| {
            let noise =
                (residual / (self.present - numbers).max(0.5 * self.present)).max(MIN_VARIANCE);
            Variances {
                noise,
                feature: (spread + size * noise * inverse.trace() + 1.0) / (numbers + 1.0),
            }
        });
        let counts: Vec<_> = owners
            .column_iter()
            .map(|column| column.sum() as usize)
            .collect();
        let misfit = residual / variances.noise + spread / variances.feature;
        let volume = (self.present - numbers) * variances.noise.ln()
            + numbers * variances.feature.ln()
            - size * ln_determinant;
        Solution {
            score: self.prior.ln_probability(&counts) - 0.5 * (misfit + volume),
            owners,
            features,
            filled,
            variances,
        }
    }

    /// Each row's features, after flips for as long as they gain.
    fn reassigned(&self, solution: &Solution) -> DMatrix<f64> {
        let Solution {
            features,
            variances,
            ..
        } = solution;
        let (mut owners, count) = (solution.owners.clone(), features.ncols());
        let (whole, pulls) = (
            features.transpose() * features,
            features.transpose() * &self.values,
        );
        let odds = |k: usize| {
            variances.noise
                * self.prior.ln_odds(
                    (owners.column(k).sum() as usize - 1)
                        .max(1)
                        .min(owners.nrows() - 1),
                )
        };
        let odds: Vec<_> = (0..count)
            .map(|k| if owners.nrows() > 1 { odds(k) } else { 0.0 })
            .collect();
        let (mut gram, mut slopes, mut signs) = (whole.clone(), vec![0.0; count], vec![0.0; count]);
        for (row, gaps) in self.missing.iter().enumerate() {
            for &j in gaps {
                let values = features.row(j).transpose();
                gram.ger(-1.0, &values, &values, 1.0);
            }
            for k in 0..count {
                let fitted: f64 = (0..count)
                    .map(|other| gram[(other, k)] * owners[(row, other)])
                    .sum();
                (slopes[k], signs[k]) = (
                    pulls[(k, row)] + odds[k] - fitted,
                    1.0 - 2.0 * owners[(row, k)],
                );
            }
            for _ in 0..2 * count {
                let gain = |k: usize| signs[k] * slopes[k] - 0.5 * gram[(k, k)];
                let mut best = (1e-9, None);
                for k in 0..count {
                    for other in (if count > MAX_PAIRED { k } else { 0 })..=k {
                        let more = if other == k {
                            0.0
                        } else {
                            gain(other) - signs[k] * signs[other] * gram[(other, k)]
                        };
                        best = if gain(k) + more > best.0 {
                            (gain(k) + more, Some([k, other]))
                        } else {
                            best
                        };
                    }
                }
                let Some([first, second]) = best.1 else { break };
                for k in [first]
                    .into_iter()
                    .chain((second != first).then_some(second))
                {
                    (slopes.iter_mut().zip(gram.column(k)))
                        .for_each(|(slope, entry)| *slope -= signs[k] * entry);
                    (owners[(row, k)], signs[k]) = (owners[(row, k)] + signs[k], -signs[k]);
                }
            }
            if !gaps.is_empty() {
                gram.copy_from(&whole);
            }
        }
        owners
    }

    /// One more feature, which starts as what is left of a row that is badly fitted.
    fn with_new_feature(&self, solution: &Solution, rng: &mut impl Rng) -> DMatrix<f64> {
        let left = &solution.filled - &solution.features * solution.owners.transpose();
        let rows = (0..4).map(|_| rng.random_range(0..left.ncols()));
        let worst = rows.max_by(|&a, &b| left.column(a).norm().total_cmp(&left.column(b).norm()));
        let (mut feature, mut has) = (
            left.column(worst.unwrap_or(0)).into_owned(),
            DVector::zeros(left.ncols()),
        );
        for round in 0..2 * ROUNDS {
            // At first much of the feature is that row's noise.
            let least = if round == 0 { 0.15 } else { 0.5 } * feature.norm_squared();
            has = left.tr_mul(&feature).map(|pull| f64::from(pull > least));
            feature = &left * &has / has.sum().max(1.0);
        }
        let count = solution.owners.ncols();
        let mut owners = solution.owners.clone().insert_column(count, 0.0);
        owners.set_column(count, &has);
        owners
    }
}

/// The pairs of features of which one most plainly lies inside or outside the other. Either's rows can then be
/// replaced by those that have just one of the two, with the same fit.
fn entangled(owners: &DMatrix<f64>) -> Vec<[usize; 2]> {
    let (both, rows, count) = (
        owners.transpose() * owners,
        owners.nrows() as f64,
        owners.ncols(),
    );
    let pairs = (0..count).flat_map(|k| (0..k).map(move |other| [k, other]));
    let mut scored: Vec<_> = pairs
        .filter_map(|[a, b]| {
            let fewer = both[(a, a)].min(both[(b, b)]);
            let is_nested = both[(a, b)] > 0.9 * fewer;
            let is_apart = both[(a, b)] < 0.1 * both[(a, a)] * both[(b, b)] / rows;
            (is_nested || is_apart).then_some((
                if is_nested {
                    fewer
                } else {
                    both[(a, a)] * both[(b, b)] / rows
                },
                [a, b],
            ))
        })
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored
        .into_iter()
        .take(count)
        .flat_map(|(_, [a, b])| [[a, b], [b, a]])
        .collect()
}
