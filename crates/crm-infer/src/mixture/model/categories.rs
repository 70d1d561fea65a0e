//! Columns of categories: in each component, a categorical law with a Dirichlet prior.
//!
//! The values of all such columns are numbered together as slots. Slot 0 stands for a missing value.

use std::ops::Range;

use crm_math::special::{digamma, ln_gamma_ratio};
use nalgebra::DVector;

/// The prior of a component is the whole table's shares, with the weight of this many rows.
const PRIOR_ROWS: f64 = 2.0;

#[derive(Clone, Debug, Default)]
pub struct Categories {
    /// The slots of each column.
    spans: Vec<Range<usize>>,
    pseudo_counts: Vec<f64>,
}

impl Categories {
    /// From the slots of each column, and how many rows each has.
    pub fn new(spans: Vec<Range<usize>>, tallies: &[f64]) -> Self {
        let mut pseudo_counts = vec![0.0; spans.last().map_or(0, |span| span.end)];
        for span in &spans {
            let counts = || tallies[span.clone()].iter().map(|count| count + 0.5);
            let total: f64 = counts().sum();
            for (slot, count) in span.clone().zip(counts()) {
                pseudo_counts[slot] = PRIOR_ROWS * count / total;
            }
        }
        Self {
            spans,
            pseudo_counts,
        }
    }

    pub fn slots(&self) -> usize {
        self.pseudo_counts.len()
    }

    pub fn pseudo_count(&self, slot: usize) -> f64 {
        self.pseudo_counts[slot]
    }

    pub fn spans(&self) -> &[Range<usize>] {
        &self.spans
    }

    /// The log marginal likelihood of rows with these tallies.
    pub fn ln_evidence(&self, tallies: &DVector<f64>) -> f64 {
        let of_column = |span: &Range<usize>| {
            let seen = span.clone().filter(|&slot| tallies[slot] > 0.0);
            let each = seen.map(|slot| ln_gamma_ratio(self.pseudo_counts[slot], tallies[slot]));
            each.sum::<f64>() - ln_gamma_ratio(PRIOR_ROWS, tallies.rows_range(span.clone()).sum())
        };
        self.spans.iter().map(of_column).sum()
    }

    /// For each slot's probability p: E ln p.
    pub fn mean_ln_shares(&self, tallies: &DVector<f64>) -> DVector<f64> {
        self.expectations(tallies, digamma)
    }

    /// And ln E p.
    pub fn ln_mean_shares(&self, tallies: &DVector<f64>) -> DVector<f64> {
        self.expectations(tallies, f64::ln)
    }

    fn expectations(&self, tallies: &DVector<f64>, log: fn(f64) -> f64) -> DVector<f64> {
        let mut logs = DVector::zeros(self.slots());
        for span in &self.spans {
            let whole = log(PRIOR_ROWS + tallies.rows_range(span.clone()).sum());
            for slot in span.clone() {
                logs[slot] = log(self.pseudo_counts[slot] + tallies[slot]) - whole;
            }
        }
        logs
    }
}
