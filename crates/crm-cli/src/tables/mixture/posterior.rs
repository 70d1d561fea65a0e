//! What `--method gibbs` adds to the report.

use std::fmt::{self, Display};

use crm_infer::mixture::GibbsFit;
use serde::Serialize;

use crate::output::{TextTable, number};

/// A readable report leaves out the numbers of clusters that are less likely than this share of the likeliest.
const SHOWN: f64 = 0.02;

#[derive(Serialize)]
pub struct Posterior {
    cluster_count: Vec<Count>,
    r_hat: Quantities,
    effective_size: Quantities,
}

#[derive(Serialize)]
struct Count {
    count: usize,
    probability: f64,
}

#[derive(Serialize)]
struct Quantities {
    cluster_count: f64,
    ln_likelihood: f64,
}

impl Posterior {
    pub fn new(fit: &GibbsFit) -> Self {
        let counts = fit
            .cluster_count()
            .iter()
            .enumerate()
            .filter(|pair| *pair.1 > 0.0);
        let (count, likelihood) = (fit.count_mixing(), fit.likelihood_mixing());
        Self {
            cluster_count: counts
                .map(|(count, &probability)| Count { count, probability })
                .collect(),
            r_hat: Quantities {
                cluster_count: count.r_hat,
                ln_likelihood: likelihood.r_hat,
            },
            effective_size: Quantities {
                cluster_count: count.effective_size,
                ln_likelihood: likelihood.effective_size,
            },
        }
    }
}

impl Display for Posterior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let most = self
            .cluster_count
            .iter()
            .fold(0.0, |most, count| count.probability.max(most));
        let mut table = TextTable::new(["clusters", "probability"]);
        for Count { count, probability } in self
            .cluster_count
            .iter()
            .filter(|count| count.probability > SHOWN * most)
        {
            table.row([count.to_string(), format!("{probability:.3}")]);
        }
        writeln!(f, "\n{table}")?;
        let (r_hat, size) = (&self.r_hat, &self.effective_size);
        let rows = [
            (
                "number of clusters",
                r_hat.cluster_count,
                size.cluster_count,
            ),
            ("log likelihood", r_hat.ln_likelihood, size.ln_likelihood),
        ];
        rows.into_iter()
            .try_for_each(|(name, r_hat, size)| match r_hat.is_nan() {
                true => writeln!(f, "The {name} never changed."),
                false => writeln!(
                    f,
                    "For the {name}, R-hat is {} and the effective sample size {size:.0}.",
                    number(r_hat)
                ),
            })
    }
}
