//! One run of the filter over a series whose changes are given.

use crate::changes::filter::{Bank, Node, Shock};
use crate::changes::model::{Model, Residual, Row};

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
    pub fn new(model: &Model, rows: &[Row], mut node: Node, changes: &[Shock]) -> Self {
        let shocks = [
            &[Shock {
                at: 0,
                parts: crate::changes::filter::Parts::NONE,
            }],
            changes,
        ]
        .concat();
        let mut trace = Self {
            residuals: Vec::new(),
            outliers: Vec::new(),
            ends: Vec::new(),
            inflation: 0.0,
        };
        let mut sampled = crate::robust::spread_out(rows.len(), 2048);
        let mut next_sampled = sampled.next().unwrap_or(0);
        for (i, shock) in shocks.iter().enumerate() {
            if i > 0 {
                node = node.shocked(model, shock.parts, &rows[shock.at]);
            }
            let end = shocks.get(i + 1).map_or(rows.len(), |next| next.at);
            let mut banks = [Bank::of(&node)];
            let mut at = shock.at;
            Bank::run_watched(
                &mut banks,
                model,
                &rows[shock.at..end],
                #[inline(always)]
                |glance| {
                    if at == next_sampled {
                        trace.inflation += (glance.variance / glance.scale).min(4.0);
                        trace.residuals.push(Residual {
                            error: glance.error,
                            scale: glance.variance,
                            floor: rows[at].rounding + model.blur,
                        });
                        next_sampled = sampled.next().unwrap_or(usize::MAX);
                    }
                    if glance.rarity > 0.5 && glance.error.powi(2) > 9.0 * glance.variance {
                        trace.outliers.push(at);
                    }
                    at += 1;
                },
            );
            node = banks[0].node(0);
            trace.ends.push(node);
        }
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
            trust * crate::robust::quantile(&mut errors, share)
                + (1.0 - trust) * 1.2 * crm_math::special::ndtri(share)
        })
    }

    pub fn ln_likelihood(&self) -> f64 {
        self.ends.last().map_or(0.0, Node::ln_weight)
    }
}
