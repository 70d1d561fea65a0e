//! A fixed filter fitted to someone's predictions, as Wilson, Nassar and Gold (2013) did.

use std::f64::consts::TAU;

use crm_math::minimize::{Minimum, simplex};
use crm_traits::Interval;

use super::{anchored, logistic, logit, sorted_rates};
use crate::analysis::MAX_BEST_RATES;
use crate::family::ConjugateFamily;
use crate::{Error, Filter, check_length};

/// The hazards from which a search starts.
const FIRST_HAZARDS: [f64; 2] = [0.02, 0.2];
/// Residuals below this fraction of the values' range are rounding, which more nodes must not chase.
const RESOLUTION: f64 = 1e-6;

/// The best fixed filter with one number of nodes.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct RulesFit {
    /// The learning rates, fastest first.
    pub rates: Vec<f64>,
    /// The hazard. `None` for one node, where it has no effect.
    pub hazard: Option<f64>,
    /// The standard deviation of the predictions about the filter's estimates.
    pub response_sd: f64,
    /// The Bayesian information criterion, k ln n − 2 ln L. The least is best.
    pub bic: f64,
}

/// The fits for each number of nodes, and the one that the Bayesian information criterion prefers.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct SubjectFit {
    /// The fit with the least criterion.
    pub best: RulesFit,
    /// The fits with 1, 2, … nodes.
    pub by_nodes: Vec<RulesFit>,
}

/// Fits a fixed filter's rates and hazard to a subject's predictions, for 1 to `max_nodes` nodes.
///
/// `predictions[t]` is what the subject expected next after seeing `values[t]`, and is modelled as
/// the filter's estimate plus normal noise. NaN is a missing value or prediction. Give `family`
/// what the subject knew: the noise, and the first prediction as its prior mean.
///
/// ```
/// use delta_mix::{family::Mean, fit};
///
/// let values = [4.0, 8.0, 6.0, 1.0, 2.0, 9.0, 7.0, 8.0];
/// // This subject moves halfway to each value, and rounds.
/// let predictions = [2.0, 5.0, 5.5, 3.3, 2.6, 5.8, 6.4, 7.2];
/// let family = Mean::new().with_noise(2.0)?.with_prior_mean(0.0)?;
/// let fitted = fit::predictions(&family, &values, &predictions, 2)?;
/// assert!((fitted.by_nodes[0].rates[0] - 0.5).abs() < 0.01);
/// # Ok::<(), delta_mix::Error>(())
/// ```
///
/// # Errors
/// If the slices differ in length, `max_nodes` is not from 1 to [`MAX_BEST_RATES`], a value is
/// impossible in the family, a prediction is infinite, or there are no more predictions than
/// parameters.
pub fn predictions<F: ConjugateFamily>(
    family: &F,
    values: &[f64],
    predictions: &[f64],
    max_nodes: usize,
) -> Result<SubjectFit, Error> {
    check_length("predictions", predictions.len(), values.len())?;
    Interval::at_least(1.0)
        .at_most(MAX_BEST_RATES as f64)
        .check("max_nodes", max_nodes as f64)?;
    let mut subject = Subject::new(family, values, predictions)?;
    if subject.count <= (max_nodes + 2) as f64 {
        return Err(Error::TooFewValues {
            task: "a fit",
            needs: "more predictions than parameters",
        });
    }
    let mut by_nodes: Vec<RulesFit> = Vec::new();
    for _ in 0..max_nodes {
        let fit = subject.fit_after(by_nodes.last())?;
        by_nodes.push(fit);
    }
    let better = |best: RulesFit, fit: &RulesFit| {
        if fit.bic < best.bic {
            fit.clone()
        } else {
            best
        }
    };
    Ok(SubjectFit {
        best: by_nodes.iter().fold(by_nodes[0].clone(), better),
        by_nodes,
    })
}

struct Subject<'a, F> {
    family: &'a F,
    values: &'a [f64],
    predictions: &'a [f64],
    estimates: Vec<f64>,
    /// The number of steps that have both a prediction and an estimate.
    count: f64,
    least_variance: f64,
}

impl<'a, F: ConjugateFamily> Subject<'a, F> {
    fn new(family: &'a F, values: &'a [f64], predictions: &'a [f64]) -> Result<Self, Error> {
        for &prediction in predictions.iter().filter(|prediction| !prediction.is_nan()) {
            Interval::FINITE.check("predictions", prediction)?;
        }
        let mut estimates = vec![0.0; values.len()];
        Filter::fixed(family.clone(), &[1.0])?.run(values, &mut estimates)?;
        let pairs = estimates.iter().zip(predictions);
        let count = pairs.filter(|&(a, b)| !(a - b).is_nan()).count() as f64;
        let extreme = |pick: fn(f64, f64) -> f64| predictions.iter().copied().fold(f64::NAN, pick);
        let range = extreme(f64::max) - extreme(f64::min);
        Ok(Self {
            family,
            values,
            predictions,
            estimates,
            count,
            least_variance: (RESOLUTION * range).powi(2).max(f64::MIN_POSITIVE),
        })
    }

    /// The mean squared residual at a point: the logits of the hazard and of the rates.
    fn variance(&mut self, point: &[f64]) -> Result<f64, Error> {
        let filter = Filter::fixed(self.family.clone(), &sorted_rates(&point[1..]))?;
        filter
            .with_hazard(logistic(point[0]))?
            .run(self.values, &mut self.estimates)?;
        let residuals = self
            .estimates
            .iter()
            .zip(self.predictions)
            .map(|(a, b)| (a - b).powi(2));
        let sum: f64 = residuals.filter(|square| !square.is_nan()).sum();
        Ok((sum / self.count).max(self.least_variance))
    }

    /// The best fit with one more node than `fewer`, whose rates seed the searches.
    fn fit_after(&mut self, fewer: Option<&RulesFit>) -> Result<RulesFit, Error> {
        let mut best: Option<Minimum> = None;
        for start in starts(fewer) {
            let half_count = 0.5 * self.count;
            let loss = anchored(&start, |point| {
                self.variance(point)
                    .map_or(f64::NAN, |v| half_count * v.ln())
            });
            let found = simplex(loss, &start, 0.5, 1e-3)?;
            if best.as_ref().is_none_or(|best| found.value < best.value) {
                best = Some(found);
            }
        }
        let point = best.expect("there is a start").point;
        let variance = self.variance(&point)?;
        let hazard = fewer.map(|_| logistic(point[0]));
        // The response noise is a parameter too.
        let parameters = point.len() + usize::from(hazard.is_some());
        Ok(RulesFit {
            rates: sorted_rates(&point[1..]),
            hazard,
            response_sd: variance.sqrt(),
            bic: parameters as f64 * self.count.ln() + self.count * ((TAU * variance).ln() + 1.0),
        })
    }
}

/// Starting points that put one new rate above, between or below those of `fewer`.
fn starts(fewer: Option<&RulesFit>) -> Vec<Vec<f64>> {
    let Some(fewer) = fewer else {
        return vec![vec![0.0, logit(0.3)]];
    };
    let moderate = |p: f64| logit(p).clamp(-8.0, 4.0);
    let old: Vec<_> = fewer.rates.iter().map(|&rate| moderate(rate)).collect();
    let between = old.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
    let new = between.chain([old[0] + 2.0, old[old.len() - 1] - 2.0]);
    let hazards = fewer
        .hazard
        .map_or(FIRST_HAZARDS.to_vec(), |hazard| vec![hazard]);
    let mut starts = Vec::new();
    for rate in new {
        for &hazard in &hazards {
            starts.push([&[moderate(hazard), rate], old.as_slice()].concat());
        }
    }
    starts
}
