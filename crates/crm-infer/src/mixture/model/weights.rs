//! The finite prior on the mixture's weights.
//!
//! Only components that hold rows are listed. The others keep their prior, so they add nothing to
//! the evidence bound and no work to a sweep, however many they are.

use crm_math::roots;
use crm_math::special::{digamma, ln_beta, ln_gamma_ratio};

/// The prior of a learned concentration: ln α is Gaussian about 0, with this variance.
const LN_CONCENTRATION_VARIANCE: f64 = 4.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WeightPrior {
    pub form: Form,
    /// α.
    pub concentration: f64,
    pub is_learned: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Stick k takes a Beta(1 − d, α + kd) share of what is left.
    Sticks { discount: f64 },
    /// Dirichlet(α/K, …, α/K).
    Symmetric { level: f64 },
}

/// A stick's Beta posterior, and the component that has it.
struct Stick {
    component: usize,
    prior: (f64, f64),
    taken: f64,
    left: f64,
}

impl WeightPrior {
    /// The log probability of assignments with these counts, with the weights integrated out, where
    /// `rest` more rows are in later components.
    pub fn ln_evidence(self, counts: &[f64], rest: f64) -> f64 {
        let concentration = self.concentration;
        let ln_prior = match self.is_learned {
            true => -0.5 * concentration.ln().powi(2) / LN_CONCENTRATION_VARIANCE,
            false => 0.0,
        };
        ln_prior
            + match self.form {
                Form::Sticks { discount } => sticks(concentration, discount, counts, rest)
                    .map(|stick| {
                        ln_beta(stick.taken, stick.left) - ln_beta(stick.prior.0, stick.prior.1)
                    })
                    .sum(),
                Form::Symmetric { level } => {
                    // Any of the C(K, L) sets of labels serves as well, and the sets exclude each other.
                    let labels = |k: usize| ((level - k as f64) / (k + 1) as f64).ln();
                    let each = (counts.iter().enumerate()).map(|(k, &count)| {
                        ln_gamma_ratio(concentration / level, count) + labels(k)
                    });
                    each.sum::<f64>()
                        - ln_gamma_ratio(concentration, rest + counts.iter().sum::<f64>())
                }
            }
    }

    /// With the concentration that suits these counts best, unless it is given.
    pub fn learned_from(self, counts: &[f64]) -> Self {
        let with = |ln_concentration: f64| Self {
            concentration: ln_concentration.exp(),
            ..self
        };
        let rise = |at: f64| {
            with(at + 0.01).ln_evidence(counts, 0.0) - with(at - 0.01).ln_evidence(counts, 0.0)
        };
        let best = self
            .is_learned
            .then(|| roots::between(rise, -10.0, 10.0, 1e-3));
        best.and_then(Result::ok).map_or(self, with)
    }

    /// E ln π for each component.
    pub fn mean_ln_weights(self, counts: &[f64], rest: f64) -> Vec<f64> {
        self.expectations(counts, rest, digamma).0
    }

    /// ln E π for each component, and for all the empty ones together.
    pub fn ln_mean_weights(self, counts: &[f64]) -> (Vec<f64>, f64) {
        self.expectations(counts, 0.0, f64::ln)
    }

    /// For V ~ Beta(a, b), E ln V is ψ(a) − ψ(a + b), and ln E V is the same with ln for ψ.
    fn expectations(self, counts: &[f64], rest: f64, log: fn(f64) -> f64) -> (Vec<f64>, f64) {
        let concentration = self.concentration;
        match self.form {
            Form::Sticks { discount } => {
                let (mut weights, mut left) = (vec![0.0; counts.len()], 0.0);
                for stick in sticks(concentration, discount, counts, rest) {
                    let whole = log(stick.taken + stick.left);
                    weights[stick.component] = left + log(stick.taken) - whole;
                    left += log(stick.left) - whole;
                }
                (weights, left)
            }
            Form::Symmetric { level } => {
                let each = concentration / level;
                let whole = log(concentration + rest + counts.iter().sum::<f64>());
                let weights = counts.iter().map(|count| log(each + count) - whole);
                let left = log(each * (level - counts.len() as f64)) - whole;
                (weights.collect(), left)
            }
        }
    }
}

/// The sticks, largest count first, which is the order with the greatest evidence.
fn sticks(
    concentration: f64,
    discount: f64,
    counts: &[f64],
    rest: f64,
) -> impl Iterator<Item = Stick> {
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    let mut later = vec![rest; counts.len()];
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
        WeightPrior {
            form: Form::Sticks { discount: 0.4 },
            concentration: 2.0,
            is_learned: false,
        },
        WeightPrior {
            form: Form::Symmetric { level: 7.0 },
            concentration: 2.0,
            is_learned: false,
        },
    ];

    #[test]
    fn the_evidence_agrees_with_both_kinds_of_expected_weight() {
        for prior in PRIORS {
            let with = |extra: f64| prior.ln_evidence(&[3.0, 20.0, 8.0 + extra], 0.0);
            let (ln_means, ln_rest) = prior.ln_mean_weights(&[3.0, 20.0, 8.0]);
            assert!((with(1.0) - with(0.0) - ln_means[2]).abs() < 1e-12);
            let slope = (with(1e-5) - with(-1e-5)) / 2e-5;
            assert!((slope - prior.mean_ln_weights(&[3.0, 20.0, 8.0], 0.0)[2]).abs() < 1e-8);
            let total: f64 = ln_means.iter().chain([&ln_rest]).map(|ln| ln.exp()).sum();
            assert!((total - 1.0).abs() < 1e-12);
        }
    }

    #[test]
    fn one_row_has_the_chance_of_its_label() {
        // It takes the first stick with chance (1 − d)/(1 + α), and some label for certain.
        assert!((PRIORS[0].ln_evidence(&[1.0], 0.0).exp() - 0.2).abs() < 1e-12);
        assert!(PRIORS[1].ln_evidence(&[1.0], 0.0).abs() < 1e-12);
    }
}
