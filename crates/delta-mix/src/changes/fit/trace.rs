//! One run of the filter over a series whose changes are given.

use crate::changes::filter::{Bank, Node, Shock};
use crate::changes::model::{Model, Residual, Row};
use crate::robust::{quantile, spread_out};

/// The errors that the noise is learned from.
const SAMPLE: usize = 2048;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub residuals: Vec<Residual>,
    /// The rows that were taken as wild.
    pub outliers: Vec<usize>,
    /// The state at the last row of each segment. The last one's weight is the log likelihood.
    pub ends: Vec<Node>,
    /// A forecast's variance as a multiple of the scale, at the end.
    pub inflation: f64,
}

impl Trace {
    pub fn new(model: &Model, rows: &[Row], node: Node, changes: &[Shock]) -> Self {
        let (mut trace, mut banks) = (Self::default(), [Bank::of(&node)]);
        let mut sampled = spread_out(rows.len(), SAMPLE).peekable();
        let (mut changes, mut at) = (changes.iter().peekable(), 0);
        while at < rows.len() {
            if let Some(shock) = changes.next_if(|shock| shock.at <= at) {
                trace.ends.push(banks[0].node(0));
                banks = [Bank::of(&banks[0].node(0).shocked(
                    model,
                    shock.parts,
                    &rows[at],
                ))];
            }
            while sampled.next_if(|&row| row < at).is_some() {}
            let is_sampled = sampled.next_if_eq(&at).is_some();
            let change = changes.peek().map_or(rows.len(), |shock| shock.at);
            let mut end = at + 1;
            while is_sampled && end < change && sampled.next_if_eq(&end).is_some() {
                end += 1;
            }
            if !is_sampled {
                end = sampled.peek().map_or(change, |&row| row.min(change));
            }
            Bank::run_watched(
                &mut banks,
                model,
                &rows[at..end],
                !is_sampled,
                #[inline(always)]
                |row, glance| {
                    if is_sampled {
                        trace.inflation += (glance.variance / glance.scale).min(4.0);
                        trace.residuals.push(Residual {
                            error: glance.error,
                            scale: glance.variance,
                            floor: rows[at + row].rounding + model.blur,
                        });
                    }
                    if glance.rarity > 0.5 && glance.error.powi(2) > 9.0 * glance.variance {
                        trace.outliers.push(at + row);
                    }
                },
            );
            at = end;
        }
        trace.ends.push(banks[0].node(0));
        trace.inflation /= trace.residuals.len() as f64;
        trace
    }

    /// The errors, in standard deviations, between which `coverage` of them lie. While there are few,
    /// those of a Gaussian law count too.
    pub fn quantiles(&self, coverage: f64) -> [f64; 2] {
        let mut errors: Vec<_> = self
            .residuals
            .iter()
            .map(|residual| residual.error / (residual.scale + residual.floor).sqrt())
            .collect();
        let trust = errors.len() as f64 / (errors.len() as f64 + 20.0);
        [0.5 - 0.5 * coverage, 0.5 + 0.5 * coverage].map(|share| {
            trust * quantile(&mut errors, share)
                + (1.0 - trust) * 1.2 * crm_math::special::ndtri(share)
        })
    }

    pub fn ln_likelihood(&self) -> f64 {
        self.ends.last().map_or(0.0, Node::ln_weight)
    }
}
