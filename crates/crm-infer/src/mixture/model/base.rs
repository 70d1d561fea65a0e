//! The prior that all components share, and how it is learned from them.

use std::sync::Arc;

use crm_math::roots;
use crm_math::special::{digamma, ln_gamma};
use nalgebra::{DMatrix, DVector};

use super::{Categories, Component, Moments, Whitening};

/// The limit on κ₀. A prior that learned just where the means lie would make clusters so cheap that
/// each stray row got its own.
const MAX_MEAN_STRENGTH: f64 = 0.003;

/// Σ ~ InverseWishart(Ψ₀, ν₀) and μ ~ N(0, Σ/κ₀), on centred and scaled columns.
#[derive(Clone, Debug)]
pub struct Base {
    /// Ψ₀.
    pub scale: DMatrix<f64>,
    /// Of Ψ₀.
    pub whitening: Whitening,
    /// ν₀.
    pub freedom: f64,
    /// κ₀.
    pub mean_strength: f64,
    /// Each column's variance from rounding. A row stands for its whole cell, so no component can
    /// collapse onto one repeated value.
    pub noise: DVector<f64>,
    pub categories: Arc<Categories>,
    pub ln_normalizer: f64,
}

impl Base {
    /// A weak prior, under which a component is somewhat narrower than the data.
    pub fn vague(noise: DVector<f64>, categories: Categories) -> Self {
        let size = noise.len();
        Self::new(
            DMatrix::identity(size, size),
            size as f64 + 2.0,
            MAX_MEAN_STRENGTH,
            noise,
            Arc::new(categories),
        )
    }

    pub fn new(
        scale: DMatrix<f64>,
        freedom: f64,
        mean_strength: f64,
        noise: DVector<f64>,
        categories: Arc<Categories>,
    ) -> Self {
        let (size, whitening) = (noise.len(), Whitening::of(&scale));
        let ln_normalizer = ln_gamma_sum(freedom, size)
            - 0.5 * freedom * whitening.ln_determinant
            - 0.5 * size as f64 * mean_strength.ln();
        Self {
            scale,
            whitening,
            freedom,
            mean_strength,
            noise,
            categories,
            ln_normalizer,
        }
    }

    /// The posterior mean of Σ.
    pub fn covariance(&self, component: &Component) -> DMatrix<f64> {
        self.posterior_scale(&component.moments)
            / (component.freedom - self.noise.len() as f64 - 1.0)
    }

    /// Ψ, after rows with these moments.
    pub fn posterior_scale(&self, moments: &Moments) -> DMatrix<f64> {
        let pull = self.mean_strength * moments.count / (self.mean_strength + moments.count);
        let mut scale = &self.scale + &moments.scatter;
        scale.ger(pull, &moments.mean, &moments.mean, 1.0);
        scale.set_diagonal(&(scale.diagonal() + moments.count * &self.noise));
        scale
    }

    /// The prior that best explains the components' posteriors: a step of empirical Bayes.
    pub fn learned_from(&self, components: &[Component]) -> Self {
        let (size, count) = (self.noise.len(), components.len() as f64);
        if size == 0 {
            return self.clone();
        }
        let dimension = size as f64;
        let mut precision = DMatrix::zeros(size, size);
        let (mut ln_precision, mut remoteness, mut rows) = (0.0, 0.0, 0.0);
        for component in components {
            let whitened_mean = &component.whitening.matrix * &component.mean;
            precision += component.whitening.precision() * (component.freedom / count);
            ln_precision += component.mean_ln_precision() / count;
            remoteness += component.freedom * whitened_mean.norm_squared()
                + dimension / component.mean_strength;
            rows += component.count();
        }
        let mean_strength = (count * dimension / remoteness).clamp(1e-10, MAX_MEAN_STRENGTH);

        // Few rows cannot tell the correlations, so the best matrix is mixed with the best
        // diagonal one.
        let doubt = (5.0 * dimension / rows).min(1.0);
        let mut typical = Whitening::of(&precision).precision() * (1.0 - doubt);
        typical.set_diagonal(&(typical.diagonal() + precision.diagonal().map(|p| doubt / p)));

        let fit = ln_precision + Whitening::of(&typical).ln_determinant + dimension
            - typical.dot(&precision);
        let slope = |freedom: f64| fit + dimension * freedom.ln() - digamma_sum(freedom, size);
        // The least gives Σ a mean. Without the greatest, one cluster would make the prior certain.
        let (least, greatest) = (dimension + 2.0, 4.0 * dimension + 10.0);
        let freedom = roots::between(slope, least, greatest, 1e-9)
            .unwrap_or(if slope(least) > 0.0 { greatest } else { least });
        let noise = self.noise.clone();
        Self::new(
            typical * freedom,
            freedom,
            mean_strength,
            noise,
            Arc::clone(&self.categories),
        )
    }
}

/// Σ ln Γ((ν − i)/2) for i below `size`: the multivariate ln Γ(ν/2), less a constant.
pub(super) fn ln_gamma_sum(freedom: f64, size: usize) -> f64 {
    (0..size)
        .map(|i| ln_gamma(0.5 * (freedom - i as f64)))
        .sum()
}

/// Σ ψ((ν − i)/2) for i below `size`.
pub(super) fn digamma_sum(freedom: f64, size: usize) -> f64 {
    (0..size).map(|i| digamma(0.5 * (freedom - i as f64))).sum()
}
