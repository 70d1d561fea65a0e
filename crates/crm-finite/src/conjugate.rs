//! Conjugate updates.

use crm_core::{Bernoulli, NegativeBinomial, OddsBernoulli, Poisson};
use crm_traits::Law;

/// A likelihood with a conjugate prior. Use it through [`AtomLaw::posterior`](crate::AtomLaw::posterior).
///
/// After n observations whose counts sum to m:
///
/// | likelihood | prior | posterior |
/// |---|---|---|
/// | Poisson | Gamma(a, λ) | Gamma(a + m, λ + n) |
/// | Bernoulli | Beta(a, b) | Beta(a + m, b + n − m) |
/// | negative binomial | Beta(a, b) | Beta(a + m, b + sn) |
/// | odds-Bernoulli | BetaPrime(a, b) | BetaPrime(a + m, b + n − m) |
pub trait Conjugate {
    /// The posterior, or `None` if `prior` is of another family.
    fn update(&self, prior: Law, observations: u64, total: u64) -> Option<Law>;

    /// The greatest count that one observation can give.
    fn greatest_count(&self) -> f64 {
        f64::INFINITY
    }
}

impl Conjugate for Poisson {
    fn update(&self, prior: Law, observations: u64, total: u64) -> Option<Law> {
        let Law::Gamma { shape, rate } = prior else {
            return None;
        };
        Some(Law::Gamma {
            shape: shape + total as f64,
            rate: rate + observations as f64,
        })
    }
}

impl Conjugate for NegativeBinomial {
    fn update(&self, prior: Law, observations: u64, total: u64) -> Option<Law> {
        let Law::Beta { a, b } = prior else {
            return None;
        };
        Some(Law::Beta {
            a: a + total as f64,
            b: b + self.failures() * observations as f64,
        })
    }
}

impl Conjugate for Bernoulli {
    fn update(&self, prior: Law, observations: u64, total: u64) -> Option<Law> {
        let Law::Beta { a, b } = prior else {
            return None;
        };
        Some(Law::Beta {
            a: a + total as f64,
            b: b + observations.checked_sub(total)? as f64,
        })
    }

    fn greatest_count(&self) -> f64 {
        1.0
    }
}

impl Conjugate for OddsBernoulli {
    fn update(&self, prior: Law, observations: u64, total: u64) -> Option<Law> {
        let Law::BetaPrime { a, b } = prior else {
            return None;
        };
        Some(Law::BetaPrime {
            a: a + total as f64,
            b: b + observations.checked_sub(total)? as f64,
        })
    }

    fn greatest_count(&self) -> f64 {
        1.0
    }
}
