//! The learning rates with the least error.

use crm_math::minimize::simplex;
use crm_traits::Interval;
use rand::SeedableRng;
use rand::rngs::ChaCha12Rng;

use super::{Horizon, LevelModel};
use crate::family::Mean;
use crate::fit::{logistic, logit, sorted_rates};
use crate::simulate::{Generator, Step};
use crate::{Error, Filter};

/// The most nodes for which [`LevelModel::best_rates`] searches.
pub const MAX_BEST_RATES: usize = 12;
/// Below this hazard, a simulation of tolerable length sees too few changes.
const SIMULATED_HAZARDS: Interval = Interval::at_least(1e-5).at_most(1.0);
/// With this many nodes, the adaptive filter's error is the exact filter's to a few parts in 1,000.
const NEARLY_EXACT_NODES: usize = 8;
const SEARCH_SEED: u64 = 1;
const MEASURE_SEED: u64 = 2;

/// The best rates for a fixed filter, and its error beside the least possible.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct BestRates {
    /// The rates, fastest first.
    pub rates: Vec<f64>,
    /// The long-run error of the filter's estimate, as a forecast of the next level.
    pub mean_squared_error: f64,
    /// The same for the exact filter's forecast. `None` for a hazard below 1e-5.
    pub exact_mean_squared_error: Option<f64>,
}

impl LevelModel {
    /// The single rate with the least long-run error, from 1e-15 to 1. It is the lower end where
    /// the best that a rule can do is to average everything.
    ///
    /// # Errors
    /// If the search fails, which no known model makes it do.
    pub fn best_rate(&self) -> Result<f64, Error> {
        let rate = |ln_rate: f64| ln_rate.exp().clamp(1e-15, 1.0);
        let error = |ln_rate: f64| {
            self.rule_error(rate(ln_rate), Horizon::LongRun)
                .unwrap_or(f64::NAN)
        };
        let grid = (0..=140).rev().map(|index| -0.25 * f64::from(index));
        let start = grid
            .min_by(|&a, &b| error(a).total_cmp(&error(b)))
            .unwrap_or(0.0);
        // Reflected at 0, so that the search does not stall on the flat beyond a rate of 1.
        let least = simplex(|point| error(-point[0].abs()), &[start], -0.1, 1e-9)?;
        Ok(rate(-least.point[0].abs()))
    }

    /// The best rates for a fixed filter with this many nodes.
    ///
    /// One rate and its error are exact. A mixture's weights depend on the data, so more rates are
    /// searched for on one simulated stream, starting around the best single rate, and their error
    /// is measured on another. So is the exact filter's, by an adaptive filter with 8 nodes. The
    /// seeds are fixed. The second stream has 400,000 to ten million steps, with 4,000 changes or
    /// more down to a hazard of 4e-4, where the errors are good to about 1%.
    ///
    /// # Errors
    /// Unless `nodes` is from 1 to [`MAX_BEST_RATES`]; or if it is 2 or more and the hazard is
    /// below 1e-5.
    pub fn best_rates(&self, nodes: usize) -> Result<BestRates, Error> {
        Interval::at_least(1.0)
            .at_most(MAX_BEST_RATES as f64)
            .check("nodes", nodes as f64)?;
        let can_simulate = SIMULATED_HAZARDS.check("hazard", self.hazard);
        let single = self.best_rate()?;
        let (rates, mean_squared_error) = if nodes == 1 {
            (vec![single], self.rule_error(single, Horizon::LongRun)?)
        } else {
            can_simulate?;
            let rates = self.search(single, nodes)?;
            let error = self.measure(self.fixed(&rates)?, 1.0)?;
            (rates, error)
        };
        let exact = match can_simulate {
            Ok(_) => {
                let filter = Filter::adaptive(self.centred()?).with_nodes(NEARLY_EXACT_NODES)?;
                Some(self.measure(filter.with_hazard(self.hazard)?, 1.0 - self.hazard)?)
            }
            Err(_) => None,
        };
        Ok(BestRates {
            rates,
            mean_squared_error,
            exact_mean_squared_error: exact,
        })
    }

    /// The family with its prior mean at 0, where the rules start. The long run does not care.
    fn centred(&self) -> Result<Mean, Error> {
        Mean::new()
            .with_noise(self.noise)?
            .with_prior_mean(0.0)?
            .with_prior_sd(self.prior_sd)
    }

    fn fixed(&self, rates: &[f64]) -> Result<Filter<Mean>, Error> {
        Filter::fixed(self.centred()?, rates)?.with_hazard(self.hazard)
    }

    fn stream(
        &self,
        seed: u64,
        changes: f64,
        steps: [f64; 2],
    ) -> Result<impl Iterator<Item = Step> + use<>, Error> {
        let generator = Generator::new(
            self.centred()?,
            self.hazard,
            ChaCha12Rng::seed_from_u64(seed),
        )?;
        Ok(generator.take((changes / self.hazard).clamp(steps[0], steps[1]) as usize))
    }

    fn search(&self, single: f64, nodes: usize) -> Result<Vec<f64>, Error> {
        let stream = self.stream(SEARCH_SEED, 300.0, [1e5, 1e6])?;
        let (values, levels): (Vec<_>, Vec<_>) =
            stream.map(|step| (step.value, step.segment.mean)).unzip();
        let error = |point: &[f64]| -> Result<f64, Error> {
            let rates: Vec<_> = point.iter().map(|&x| logistic(x)).collect();
            let sum = self.sum_errors(&mut self.fixed(&rates)?, 1.0, &values, &levels)?;
            // The pull toward the middle stops a rate that no longer matters from wandering.
            Ok(sum * (1.0 + 1e-6 * point.iter().map(|x| x * x).sum::<f64>()))
        };
        let loss = |point: &[f64]| error(point).unwrap_or(f64::NAN);
        // A rule that starts too slow is never reached, and the search could not bring it back. So
        // it starts from the best of several even spreads around the single rate.
        let middle = logit(single.clamp(1e-4, 0.9));
        let mut start = (f64::INFINITY, vec![middle; nodes]);
        for above in [0.5, 1.5, 3.0, 4.5] {
            for below in [0.7, 1.4, 2.1, 3.0, 4.0] {
                let gap = (above + below) / (nodes - 1) as f64;
                let point: Vec<_> = (0..nodes)
                    .map(|index| middle + above - gap * index as f64)
                    .collect();
                let value = loss(&point);
                if value < start.0 {
                    start = (value, point);
                }
            }
        }
        let least = simplex(loss, &start.1, 0.4, 0.05)?;
        Ok(sorted_rates(&least.point))
    }

    /// The long-run error of `shrinkage` times the filter's estimate, as a forecast.
    fn measure(&self, mut filter: Filter<Mean>, shrinkage: f64) -> Result<f64, Error> {
        let mut stream = self.stream(MEASURE_SEED, 4000.0, [4e5, 1e7])?;
        let (mut sum, mut steps) = (0.0, 0);
        loop {
            let piece = stream.by_ref().take(4096);
            let (values, levels): (Vec<_>, Vec<_>) =
                piece.map(|step| (step.value, step.segment.mean)).unzip();
            if values.is_empty() {
                return Ok(sum / steps as f64);
            }
            sum += self.sum_errors(&mut filter, shrinkage, &values, &levels)?;
            steps += values.len();
        }
    }

    /// Sums the forecasts' squared errors. Whether the next step is a change, and how large, is
    /// averaged out exactly, and E m² is replaced by s². That removes most of the randomness.
    fn sum_errors(
        &self,
        filter: &mut Filter<Mean>,
        shrinkage: f64,
        values: &[f64],
        levels: &[f64],
    ) -> Result<f64, Error> {
        let stays = 1.0 - self.hazard;
        let unavoidable =
            self.prior_sd.powi(2) * ((1.0 - shrinkage).powi(2) + 2.0 * self.hazard * shrinkage);
        let mut estimates = [0.0; 1024];
        let (mut squares, mut products) = (0.0, 0.0);
        for (values, levels) in values.chunks(1024).zip(levels.chunks(1024)) {
            filter.run(values, &mut estimates[..values.len()])?;
            for (estimate, level) in estimates.iter().zip(levels) {
                squares += (estimate - level).powi(2);
                products += (estimate - level) * level;
            }
        }
        let avoidable = shrinkage * (shrinkage * squares + 2.0 * (shrinkage - stays) * products);
        Ok(unavoidable * values.len() as f64 + avoidable)
    }
}
