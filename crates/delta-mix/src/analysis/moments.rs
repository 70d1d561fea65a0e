//! The supplement's moments of delta rules, and the errors that follow from them.

use crm_traits::Interval;

use super::LevelModel;
use crate::{Error, check_length};

const RATES: Interval = Interval::at_least(1e-50).at_most(1.0);

/// How many values the rules have seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    /// This many.
    Steps(u64),
    /// The limit of very many.
    LongRun,
}

/// A factor 1 − p by which something shrinks at each step. It is kept as p, which holds the digits.
#[derive(Clone, Copy)]
struct Decay(f64);

impl Decay {
    fn and(self, other: Self) -> Self {
        Self(self.0 + other.0 * (1.0 - self.0))
    }

    /// 1 − (1 − p)ᵗ.
    fn lost(self, horizon: Horizon) -> f64 {
        match horizon {
            Horizon::Steps(0) => 0.0,
            Horizon::Steps(steps) => -(steps as f64 * (-self.0).ln_1p()).exp_m1(),
            Horizon::LongRun => 1.0,
        }
    }

    /// (1 − p)ᵗ.
    fn left(self, horizon: Horizon) -> f64 {
        match horizon {
            Horizon::Steps(0) => 1.0,
            Horizon::Steps(steps) => (steps as f64 * (-self.0).ln_1p()).exp(),
            Horizon::LongRun => 0.0,
        }
    }

    /// Σ (1 − p)ⁿ over n < t.
    fn sum(self, horizon: Horizon) -> f64 {
        self.lost(horizon) / self.0
    }
}

/// Σ (1 − inner)ᵃ (1 − outer)ᵇ over a + b ≤ t − 2: the double sums of equations 16 to 18.
///
/// Their closed forms divide one vanishing difference by another at h = α and at tiny rates. This
/// doubles the number of steps instead, which only adds and multiplies positive terms.
fn double_sum(inner: Decay, outer: Decay, horizon: Horizon) -> f64 {
    let Horizon::Steps(steps) = horizon else {
        return 1.0 / inner.0 / outer.0;
    };
    // After n steps, `edge` is the sum over a + b = n − 1, and `total` that over a + b ≤ n − 2.
    let (mut n, mut edge, mut total) = (0, 0.0, 0.0);
    for bit in (0..u64::BITS - steps.leading_zeros()).rev() {
        let so_far = Horizon::Steps(n);
        total += total * outer.left(so_far) + edge * inner.sum(so_far);
        edge *= inner.left(so_far) + outer.left(so_far);
        n *= 2;
        if steps >> bit & 1 == 1 {
            total += edge;
            edge = edge * (1.0 - outer.0) + inner.left(Horizon::Steps(n));
            n += 1;
        }
    }
    total
}

impl LevelModel {
    /// ⟨m²⟩ = s² + mₚ², the mean square of the true level (equation 1).
    pub fn level_square(&self) -> f64 {
        self.prior_sd.powi(2) + self.prior_mean.powi(2)
    }

    /// ⟨xₐ m⟩ = (1 − h)ⁿ⁺¹ s² + mₚ², for the value n = `age` steps before the latest and the next
    /// level (equations 4 to 6).
    pub fn value_times_level(&self, age: u64) -> f64 {
        self.autocorrelation(age.saturating_add(1))
    }

    /// C(n) = ⟨xₐ xₐ₊ₙ⟩ = (1 − h)ⁿ s² + mₚ², plus σ² at n = 0 (equations 9 to 12).
    pub fn autocorrelation(&self, lag: u64) -> f64 {
        let noise = if lag == 0 { self.noise.powi(2) } else { 0.0 };
        let shared = Decay(self.hazard).left(Horizon::Steps(lag));
        shared * self.prior_sd.powi(2) + self.prior_mean.powi(2) + noise
    }

    /// ⟨μ m⟩, for a rule μ and the next level m (equations 2, 3 and 7).
    ///
    /// # Errors
    /// Unless the rate is from 1e-50 to 1.
    pub fn rule_times_level(&self, rate: f64, horizon: Horizon) -> Result<f64, Error> {
        let rule = Decay(RATES.check("rate", rate)?);
        Ok(self.level_covariance(rule, horizon) + self.prior_mean.powi(2) * rule.lost(horizon))
    }

    /// ⟨μᵢ μⱼ⟩, for two rules on the same stream (equations 8 and 13 to 19).
    ///
    /// # Errors
    /// Unless both rates are from 1e-50 to 1.
    pub fn rule_times_rule(
        &self,
        rate_i: f64,
        rate_j: f64,
        horizon: Horizon,
    ) -> Result<f64, Error> {
        let (i, j) = (
            Decay(RATES.check("rate_i", rate_i)?),
            Decay(RATES.check("rate_j", rate_j)?),
        );
        let means = self.prior_mean.powi(2) * i.lost(horizon) * j.lost(horizon);
        Ok(self.rule_covariance(i, j, horizon) + means)
    }

    /// One rule's mean squared error, ⟨m²⟩ − 2⟨μ m⟩ + ⟨μ²⟩.
    ///
    /// # Errors
    /// Unless the rate is from 1e-50 to 1.
    pub fn rule_error(&self, rate: f64, horizon: Horizon) -> Result<f64, Error> {
        self.blend_error(&[RATES.check("rate", rate)?], &[1.0], horizon)
    }

    /// The mean squared error of Σ wᵢ μᵢ, for weights that do not depend on the data. They need
    /// not sum to 1.
    ///
    /// # Errors
    /// Unless each rate is from 1e-50 to 1, and has a finite weight.
    pub fn blend_error(
        &self,
        rates: &[f64],
        weights: &[f64],
        horizon: Horizon,
    ) -> Result<f64, Error> {
        check_length("weights", weights.len(), rates.len())?;
        let mut rules = Vec::with_capacity(rates.len());
        for (&rate, &weight) in rates.iter().zip(weights) {
            let weight = Interval::FINITE.check("weights", weight)?;
            rules.push((Decay(RATES.check("rates", rate)?), weight));
        }
        // The error is Σ wᵢ (m − μᵢ) + (1 − Σ wᵢ) m. Its terms are small when the error is, so
        // this loses fewer digits than the three moments would.
        let rest = 1.0 - weights.iter().sum::<f64>();
        let level_variance = self.prior_sd.powi(2);
        let (mut bias, mut variance) = (rest, rest * rest * level_variance);
        for &(i, weight) in &rules {
            bias += weight * i.left(horizon);
            variance += 2.0 * rest * weight * level_variance * self.shortfall(i, horizon);
            for &(j, other) in &rules {
                variance += weight * other * self.error_covariance(i, j, horizon);
            }
        }
        Ok(variance + (bias * self.prior_mean).powi(2))
    }

    /// The covariance of a rule and the next level.
    fn level_covariance(&self, rule: Decay, horizon: Horizon) -> f64 {
        let kernel = rule.0 * rule.and(Decay(self.hazard)).sum(horizon);
        self.prior_sd.powi(2) * (1.0 - self.hazard) * kernel
    }

    /// 1 − Cov(μ, m)/s², as a sum of positive terms.
    fn shortfall(&self, rule: Decay, horizon: Horizon) -> f64 {
        let both = rule.and(Decay(self.hazard));
        self.hazard * both.sum(horizon) + both.left(horizon)
    }

    fn rule_covariance(&self, i: Decay, j: Decay, horizon: Horizon) -> f64 {
        let (hazard, both) = (Decay(self.hazard), i.and(j));
        let lagged = |rule: Decay| (1.0 - rule.0) * double_sum(rule.and(hazard), both, horizon);
        let same_step = (self.prior_sd.powi(2) + self.noise.powi(2)) * both.sum(horizon);
        let apart = self.prior_sd.powi(2) * (1.0 - self.hazard) * (lagged(i) + lagged(j));
        i.0 * j.0 * (same_step + apart)
    }

    /// The covariance of m − μᵢ and m − μⱼ. At each step both shrink by their rates, take in the
    /// noise, and take in the level's jump.
    fn error_covariance(&self, i: Decay, j: Decay, horizon: Horizon) -> f64 {
        let (hazard, both) = (Decay(self.hazard), i.and(j));
        let lagged =
            |rule: Decay| rule.0 * (1.0 - rule.0) * double_sum(rule.and(hazard), both, horizon);
        let jumps = (i.0 + j.0) * both.sum(horizon) + (1.0 - self.hazard) * (lagged(i) + lagged(j));
        let noise = self.noise.powi(2) * i.0 * (j.0 * both.sum(horizon));
        self.prior_sd.powi(2) * (both.left(horizon) + self.hazard * jumps) + noise
    }
}
