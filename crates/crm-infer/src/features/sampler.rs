//! The accelerated Gibbs sampler of [Doshi-Velez and Ghahramani (2009)](https://doi.org/10.1145/1553374.1553409).
//!
//! The features are integrated out. Their posterior is carried from row to row by rank-one updates.

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::{Exp1, Gamma, Poisson, StandardNormal};

use super::MAX_FEATURES;
use super::search::{MIN_VARIANCE, Problem, Solution, Variances, inverse_gram};
use crate::Error;

pub struct Sampler<'a> {
    problem: &'a Problem<'a>,
    owners: DMatrix<f64>,
    counts: Vec<usize>,
    /// The data, with a draw in place of each missing value.
    filled: DMatrix<f64>,
    /// The features' posterior: its mean, and its covariance over the noise's variance.
    means: DMatrix<f64>,
    inverse: DMatrix<f64>,
    pub variances: Variances,
    /// What the measure is multiplied by.
    pub factor: f64,
}

/// What the other rows say of one row, as its features are flipped.
struct Forecast {
    has: DVector<f64>,
    /// `inverse` times `has`.
    gain: DVector<f64>,
    /// The row less its mean, and 0 where it is missing.
    error: DVector<f64>,
}

impl<'a> Sampler<'a> {
    pub fn new(problem: &'a Problem<'a>, start: &Solution) -> Self {
        let (inverse, _) = inverse_gram(&start.owners, start.variances);
        Self {
            problem,
            counts: start
                .owners
                .column_iter()
                .map(|column| column.sum() as usize)
                .collect(),
            means: &start.filled * &start.owners * &inverse,
            inverse,
            owners: start.owners.clone(),
            filled: start.filled.clone(),
            variances: start.variances,
            factor: 1.0,
        }
    }

    pub fn features(&self) -> usize {
        self.counts.len()
    }

    /// Draws everything once more, and returns the mean of the data without their noise.
    pub fn sweep(&mut self, rng: &mut impl Rng) -> Result<DMatrix<f64>, Error> {
        let prior = self.problem.prior;
        if prior.learns_mass {
            self.factor = gamma(1.0 + self.features() as f64, rng) / (1.0 + prior.expected);
        }
        let births = Poisson::new(self.factor * prior.ln_intensity(1).exp()).ok();
        let mut order = Vec::new();
        for row in 0..self.filled.ncols() {
            self.draw_row(row, births, &mut order, rng)?;
        }
        let signal = &self.means * self.owners.transpose();
        if self.problem.given.is_none() {
            self.draw_variances(rng);
        }
        self.inverse = inverse_gram(&self.owners, self.variances).0;
        self.means = &self.filled * &self.owners * &self.inverse;
        Ok(signal)
    }

    /// Each has an inverse gamma prior that is worth two values: of next to no noise, and of the data's spread.
    fn draw_variances(&mut self, rng: &mut impl Rng) {
        let root = nalgebra::Cholesky::new_unchecked(self.inverse.clone()).unpack();
        let normals = DMatrix::from_fn(self.means.nrows(), self.features(), |_, _| {
            rng.sample::<f64, _>(StandardNormal)
        });
        let features = &self.means + normals * root.transpose() * self.variances.noise.sqrt();
        let residual = (&self.filled - &features * self.owners.transpose()).norm_squared();
        let mut draw = |squares: f64, count: usize| {
            (0.5 * squares / gamma(1.0 + 0.5 * count as f64, rng)).max(MIN_VARIANCE)
        };
        self.variances = Variances {
            noise: draw(residual, self.filled.len()),
            feature: draw(features.norm_squared() + 2.0, features.len()),
        };
    }

    fn draw_row(
        &mut self,
        row: usize,
        births: Option<Poisson<f64>>,
        order: &mut Vec<usize>,
        rng: &mut impl Rng,
    ) -> Result<(), Error> {
        let (problem, Variances { noise, feature }) = (self.problem, self.variances);
        self.update(self.forecast(row), -1.0);
        let mut own = 0.0;
        for k in (0..self.features()).rev() {
            if self.counts[k] == 0 {
                self.remove(k);
                own += 1.0;
            }
        }
        let (gaps, mut forecast) = (&problem.missing[row], self.forecast(row));
        gaps.iter().for_each(|&j| forecast.error[j] = 0.0);
        let present = (forecast.error.len() - gaps.len()) as f64;
        let ln_likelihood = |squares: f64, leverage: f64, own: f64| {
            let variance = noise * (1.0 + leverage) + own * feature;
            -0.5 * (squares / variance + present * variance.ln())
        };
        let (mut squares, mut leverage) = (
            forecast.error.norm_squared(),
            forecast.gain.dot(&forecast.has),
        );
        let mut now = ln_likelihood(squares, leverage, own);
        // The order of the features depends on their history, so a fixed scan would be biased.
        order.clear();
        order.extend(0..self.features());
        order.shuffle(rng);
        for &k in &*order {
            let (sign, mean) = (1.0 - 2.0 * forecast.has[k], self.means.column(k));
            let length = mean.norm_squared() - gaps.iter().map(|&j| mean[j] * mean[j]).sum::<f64>();
            let flipped = [
                squares - 2.0 * sign * mean.dot(&forecast.error) + length,
                leverage + 2.0 * sign * forecast.gain[k] + self.inverse[(k, k)],
            ];
            let then = ln_likelihood(flipped[0], flipped[1], own);
            let ln_odds = then - now + sign * problem.prior.ln_odds(self.counts[k]);
            if rng.random::<f64>() * (1.0 + (-ln_odds).exp()) < 1.0 {
                ([squares, leverage], now) = (flipped, then);
                forecast.has[k] += sign;
                forecast.gain.axpy(sign, &self.inverse.column(k), 1.0);
                forecast.error.axpy(-sign, &mean, 1.0);
                gaps.iter().for_each(|&j| forecast.error[j] = 0.0);
            }
        }
        self.owners.row_mut(row).tr_copy_from(&forecast.has);
        let proposed = births.map_or(0.0, |law| rng.sample(law));
        if proposed != own
            && ln_likelihood(squares, leverage, proposed) - now > -rng.sample::<f64, _>(Exp1)
        {
            own = proposed;
        }
        let sd = (noise * (1.0 + leverage) + own * feature).sqrt();
        for &j in gaps {
            self.filled[(j, row)] =
                self.means.row(j).tr_dot(&forecast.has) + sd * rng.sample::<f64, _>(StandardNormal);
        }
        if own + self.features() as f64 > MAX_FEATURES as f64 {
            return Err(Error::TooManyFeatures { most: MAX_FEATURES });
        }
        (0..own as usize).for_each(|_| self.add(row));
        let is_stale = own > 0.0 || !gaps.is_empty();
        self.update(
            if is_stale {
                self.forecast(row)
            } else {
                forecast
            },
            1.0,
        );
        Ok(())
    }

    fn forecast(&self, row: usize) -> Forecast {
        let has = self.owners.row(row).transpose();
        let mut error = self.filled.column(row).into_owned();
        error.gemv(-1.0, &self.means, &has, 1.0);
        Forecast {
            gain: &self.inverse * &has,
            error,
            has,
        }
    }

    /// Takes a row into the posterior, or with a `sign` of −1 out of it.
    fn update(&mut self, Forecast { has, gain, error }: Forecast, sign: f64) {
        let step = sign / (1.0 + sign * gain.dot(&has));
        self.means.ger(step, &error, &gain, 1.0);
        self.inverse.ger(-step, &gain, &gain, 1.0);
        (self.counts.iter_mut().zip(&has))
            .for_each(|(count, has)| *count = (*count as f64 + sign * has) as usize);
    }

    fn remove(&mut self, k: usize) {
        self.counts.remove(k);
        self.owners = std::mem::take(&mut self.owners).remove_column(k);
        self.means = std::mem::take(&mut self.means).remove_column(k);
        self.inverse = std::mem::take(&mut self.inverse)
            .remove_column(k)
            .remove_row(k);
    }

    /// A feature of `row` alone, which has its prior until that row is taken in.
    fn add(&mut self, row: usize) {
        let k = self.features();
        self.counts.push(0);
        self.owners.resize_horizontally_mut(k + 1, 0.0);
        self.means.resize_horizontally_mut(k + 1, 0.0);
        self.inverse.resize_mut(k + 1, k + 1, 0.0);
        (self.owners[(row, k)], self.inverse[(k, k)]) =
            (1.0, self.variances.feature / self.variances.noise);
    }
}

fn gamma(shape: f64, rng: &mut impl Rng) -> f64 {
    Gamma::new(shape, 1.0).map_or(f64::NAN, |law| rng.sample(law))
}
