//! The predictive law of the next observation.

use crm_math::roots;
use crm_traits::Interval;
use crm_traits::family::{ConjugateFamily, Node};

use super::Filter;
use super::readout::mixture;
use crate::Error;
use crate::engine::Method;

/// What the next observation is expected to be.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// Its mean.
    pub mean: f64,
    /// Its standard deviation.
    pub sd: f64,
    /// The lower end of the central interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl<F: ConjugateFamily> Filter<F> {
    /// The next observation's predictive law, which allows for a change, with the central interval
    /// that has probability `coverage` (at least that, for whole numbers).
    ///
    /// # Errors
    /// Unless `coverage` is above 0 and at most 1 − 1e-9; or if there is no estimate yet.
    pub fn forecast(&self, coverage: f64) -> Result<Forecast, Error> {
        Interval::POSITIVE
            .at_most(1.0 - 1e-9)
            .check("coverage", coverage)?;
        if !self.is_informed() {
            return Err(Error::TooFewValues {
                task: "a forecast",
                needs: "a value or a given prior",
            });
        }
        let family = &self.model.family;
        let parts = self.next_nodes();
        let (mean, sd) = mixture(
            parts
                .iter()
                .map(|&(weight, node)| (weight, family.predict(node))),
        );
        let quantile = |probability: f64| -> Result<f64, Error> {
            // No spread has been seen, or none that floats can resolve at this level.
            if mean + sd == mean || sd == 0.0 {
                return Ok(mean);
            }
            let cdf = |x: f64| -> f64 {
                parts
                    .iter()
                    .map(|&(weight, node)| weight * family.cdf(node, x))
                    .sum()
            };
            let tolerance = if family.is_discrete() {
                0.1 / sd
            } else {
                1e-12
            };
            let root =
                mean + sd * roots::of_rising(|z| cdf(mean + sd * z) - probability, 0.0, tolerance)?;
            Ok(if family.is_discrete() {
                (root + 0.25).floor()
            } else {
                root
            })
        };
        Ok(Forecast {
            mean,
            sd,
            low: quantile(0.5 - 0.5 * coverage)?,
            high: quantile(0.5 + 0.5 * coverage)?,
        })
    }

    /// The nodes that will predict the next value, with their weights.
    fn next_nodes(&self) -> Vec<(f64, Node<f64>)> {
        let (family, hazard) = (&self.model.family, self.hazard());
        let prior = self.prior_node();
        let mut parts: Vec<_> = (self.slots())
            .map(|slot| {
                (
                    (1.0 - hazard) * slot.weight,
                    family.refresh(slot.posterior, prior),
                )
            })
            .collect();
        if let Method::Fixed(rules) = &self.model.method {
            let mut inflow = hazard;
            for ((weight, _), advance) in parts.iter_mut().zip(rules.advance().as_flattened()) {
                (*weight, inflow) = (*weight * (1.0 - advance) + inflow, *weight * advance);
            }
        } else {
            parts.push((hazard, prior));
        }
        parts.retain(|&(weight, _)| weight > 0.0);
        parts
    }
}
