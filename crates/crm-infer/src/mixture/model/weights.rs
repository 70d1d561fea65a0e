//! The finite prior on the mixture's weights.
//!
//! Only components that hold rows are listed. The others keep their prior, so they add nothing to
//! the evidence bound and no work to a sweep, however many they are.

use crm_math::special::{digamma, ln_beta, ln_gamma_ratio};

#[derive(Clone, Copy, Debug)]
pub enum WeightPrior {
    /// Stick k takes a Beta(1 − d, α + kd) share of what is left.
    Sticks { concentration: f64, discount: f64 },
    /// Dirichlet(α/K, …, α/K).
    Symmetric { concentration: f64, level: f64 },
}

/// A stick's Beta posterior, and the component that has it.
struct Stick {
    component: usize,
    prior: (f64, f64),
    taken: f64,
    left: f64,
}

impl WeightPrior {
    /// The log probability of assignments with these counts, with the weights integrated out.
    pub fn ln_evidence(self, counts: &[f64]) -> f64 {
        match self {
            Self::Sticks {
                concentration,
                discount,
            } => sticks(concentration, discount, counts)
                .map(|stick| {
                    ln_beta(stick.taken, stick.left) - ln_beta(stick.prior.0, stick.prior.1)
                })
                .sum(),
            Self::Symmetric {
                concentration,
                level,
            } => {
                // Any of the C(K, L) sets of labels serves as well, and the sets exclude each other.
                let labels = |k: usize| ((level - k as f64) / (k + 1) as f64).ln();
                let each = (counts.iter().enumerate())
                    .map(|(k, &count)| ln_gamma_ratio(concentration / level, count) + labels(k));
                each.sum::<f64>() - ln_gamma_ratio(concentration, counts.iter().sum())
            }
        }
    }

    /// E ln π for each component.
    pub fn mean_ln_weights(self, counts: &[f64]) -> Vec<f64> {
        self.expectations(counts, digamma).0
    }

    /// ln E π for each component, and for all the empty ones together.
    pub fn ln_mean_weights(self, counts: &[f64]) -> (Vec<f64>, f64) {
        self.expectations(counts, f64::ln)
    }

    /// For V ~ Beta(a, b), E ln V is ψ(a) − ψ(a + b), and ln E V is the same with ln for ψ.
    fn expectations(self, counts: &[f64], log: fn(f64) -> f64) -> (Vec<f64>, f64) {
        match self {
            Self::Sticks {
                concentration,
                discount,
            } => {
                let (mut weights, mut rest) = (vec![0.0; counts.len()], 0.0);
                for stick in sticks(concentration, discount, counts) {
                    let whole = log(stick.taken + stick.left);
                    weights[stick.component] = rest + log(stick.taken) - whole;
                    rest += log(stick.left) - whole;
                }
                (weights, rest)
            }
            Self::Symmetric {
                concentration,
                level,
            } => {
                let each = concentration / level;
                let whole = log(concentration + counts.iter().sum::<f64>());
                let weights = counts.iter().map(|count| log(each + count) - whole);
                let rest = log(each * (level - counts.len() as f64)) - whole;
                (weights.collect(), rest)
            }
        }
    }
}

/// The sticks, largest count first, which is the order with the greatest evidence.
fn sticks(concentration: f64, discount: f64, counts: &[f64]) -> impl Iterator<Item = Stick> {
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    let mut later = vec![0.0; counts.len()];
    for k in (1..counts.len()).rev() {
        later[k - 1] = later[k] + counts[order[k]];
    }
    order.into_iter().enumerate().map(move |(k, component)| {
        let prior = (1.0 - discount, concentration + (k + 1) as f64 * discount);
        Stick {
            component,
            prior,
            taken: prior.0 + counts[component],
            left: prior.1 + later[k],
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const PRIORS: [WeightPrior; 2] = [
        WeightPrior::Sticks {
            concentration: 2.0,
            discount: 0.4,
        },
        WeightPrior::Symmetric {
            concentration: 2.0,
            level: 7.0,
        },
    ];

    #[test]
    fn the_evidence_agrees_with_both_kinds_of_expected_weight() {
        for prior in PRIORS {
            let with = |extra: f64| prior.ln_evidence(&[3.0, 20.0, 8.0 + extra]);
            let (ln_means, ln_rest) = prior.ln_mean_weights(&[3.0, 20.0, 8.0]);
            assert!((with(1.0) - with(0.0) - ln_means[2]).abs() < 1e-12);
            let slope = (with(1e-5) - with(-1e-5)) / 2e-5;
            assert!((slope - prior.mean_ln_weights(&[3.0, 20.0, 8.0])[2]).abs() < 1e-8);
            let total: f64 = ln_means.iter().chain([&ln_rest]).map(|ln| ln.exp()).sum();
            assert!((total - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn one_row_has_the_chance_of_its_label() {
        // It takes the first stick with chance (1 − d)/(1 + α), and some label for certain.
        assert!((PRIORS[0].ln_evidence(&[1.0]).exp() - 0.2).abs() < 1e-12);
        assert!(PRIORS[1].ln_evidence(&[1.0]).abs() < 1e-12);
    }
}
