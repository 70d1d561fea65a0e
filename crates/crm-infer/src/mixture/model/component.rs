//! One Gaussian component: the moments of its rows, and its normal-inverse-Wishart posterior.

use std::f64::consts::PI;

use nalgebra::{DMatrix, DVector};

use super::base::{Base, digamma_sum, ln_gamma_sum};
use super::whitening::{ROUNDING, Whitening};
use crate::mixture::kernel::{Distance, Scorer, Sums};

/// The weighted count, mean and scatter of some rows.
#[derive(Clone, Debug)]
pub struct Moments {
    pub count: f64,
    pub mean: DVector<f64>,
    pub scatter: DMatrix<f64>,
    /// The count in each slot of the categories.
    pub tallies: DVector<f64>,
    /// Of the numbers that are missing.
    pub entropy: f64,
}

impl Moments {
    /// Of no rows.
    pub fn none(base: &Base) -> Self {
        let size = base.noise.len();
        Self {
            count: 0.0,
            mean: DVector::zeros(size),
            scatter: DMatrix::zeros(size, size),
            tallies: DVector::zeros(base.categories.slots()),
            entropy: 0.0,
        }
    }

    /// From what a sweep gathered about `centre`.
    pub fn from_sums(sums: Sums, centre: &DVector<f64>) -> Self {
        let Sums {
            gram,
            tallies,
            entropy,
        } = sums;
        let count = gram[(0, 0)];
        let shift = gram.view_range(1.., 0) / count;
        let mut scatter = gram.view_range(1.., 1..).into_owned();
        scatter.set_diagonal(&(scatter.diagonal() * (1.0 + ROUNDING)));
        scatter.syger(-count, &shift, &shift, 1.0);
        scatter.fill_upper_triangle_with_lower_triangle();
        Self {
            count,
            mean: centre + shift,
            scatter,
            tallies,
            entropy,
        }
    }

    /// With every row's weight multiplied by `factor`.
    pub fn weighted(&self, factor: f64) -> Self {
        Self {
            count: factor * self.count,
            mean: self.mean.clone(),
            scatter: factor * &self.scatter,
            tallies: factor * &self.tallies,
            entropy: factor * self.entropy,
        }
    }

    pub fn merged(&self, other: &Self) -> Self {
        let count = self.count + other.count;
        let gap = &other.mean - &self.mean;
        let mut scatter = &self.scatter + &other.scatter;
        scatter.ger(self.count * other.count / count, &gap, &gap, 1.0);
        Self {
            count,
            mean: &self.mean + gap * (other.count / count),
            scatter,
            tallies: self
                .tallies
                .zip_map(&other.tallies, |a, b| (a + b).max(0.0)),
            entropy: self.entropy + other.entropy,
        }
    }
}

/// The posterior Σ ~ InverseWishart(Ψ, ν), μ ~ N(m, Σ/κ) that some moments give.
#[derive(Clone, Debug)]
pub struct Component {
    pub moments: Moments,
    /// m.
    pub mean: DVector<f64>,
    /// κ.
    pub mean_strength: f64,
    /// ν.
    pub freedom: f64,
    /// Of Ψ.
    pub whitening: Whitening,
    /// The log marginal likelihood of the rows, or a bound on it if numbers are missing.
    pub ln_evidence: f64,
}

impl Component {
    pub fn new(moments: Moments, base: &Base) -> Self {
        let (count, size) = (moments.count, moments.mean.len());
        let (mean_strength, freedom) = (base.mean_strength + count, base.freedom + count);
        let whitening = Whitening::of(&base.posterior_scale(&moments));
        let ln_evidence = ln_gamma_sum(freedom, size)
            - 0.5 * freedom * whitening.ln_determinant
            - 0.5 * size as f64 * (mean_strength.ln() + count * PI.ln())
            - base.ln_normalizer
            + base.categories.ln_evidence(&moments.tallies)
            + moments.entropy;
        Self {
            mean: &moments.mean * (count / mean_strength),
            moments,
            mean_strength,
            freedom,
            whitening,
            ln_evidence,
        }
    }

    pub fn count(&self) -> f64 {
        self.moments.count
    }

    /// E ln |Σ⁻¹| − D ln 2.
    pub fn mean_ln_precision(&self) -> f64 {
        digamma_sum(self.freedom, self.mean.len()) - self.whitening.ln_determinant
    }

    /// Scores a row by E ln π + E ln N(x | μ, Σ), up to a term that all components share.
    pub fn scorer(&self, mean_ln_weight: f64, base: &Base) -> Scorer {
        let columns = self.whitening.matrix.column_iter().zip(&base.noise);
        let blur: f64 = columns.map(|(w, noise)| w.norm_squared() * noise).sum();
        let spread = self.mean.len() as f64 / self.mean_strength + self.freedom * blur;
        Scorer {
            height: 0.5 * mean_ln_weight + 0.25 * (self.mean_ln_precision() - spread),
            distance: Distance::new(&self.mean, &self.whitening.matrix, 0.25 * self.freedom),
            slots: 0.5 * base.categories.mean_ln_shares(&self.moments.tallies),
        }
    }
}

#[cfg(test)]
mod tests {
    use crm_math::special::ln_gamma;
    use nalgebra::dvector;

    use super::*;

    #[test]
    fn the_evidence_is_the_product_of_one_step_predictions() {
        let base = Base::vague(DVector::zeros(2), Default::default());
        let (mut kappa, mut nu) = (base.mean_strength, base.freedom);
        let (mut mean, mut scale) = (DVector::zeros(2), base.scale.clone());
        let (mut moments, mut chained) = (Moments::none(&base), 0.0);
        for x in [dvector![1.0, 2.0], dvector![-0.5, 0.3], dvector![4.0, 1.0]] {
            // Student's t, and the update by one row, from the textbook.
            let (gap, freedom) = (&x - &mean, nu - 1.0);
            let spread = &scale * ((kappa + 1.0) / (kappa * freedom));
            let distance = gap.dot(&(spread.clone().try_inverse().unwrap() * &gap));
            chained += ln_gamma(0.5 * freedom + 1.0)
                - ln_gamma(0.5 * freedom)
                - (freedom * PI).ln()
                - 0.5 * spread.determinant().ln()
                - (0.5 * freedom + 1.0) * (distance / freedom).ln_1p();
            scale += &gap * gap.transpose() * (kappa / (kappa + 1.0));
            mean += gap / (kappa + 1.0);
            (kappa, nu) = (kappa + 1.0, nu + 1.0);
            moments = moments.merged(&Moments {
                count: 1.0,
                mean: x,
                ..Moments::none(&base)
            });
        }
        let component = Component::new(moments, &base);
        assert!((component.ln_evidence - chained).abs() < 1e-10);
        assert!((component.mean - mean).amax() < 1e-12);
    }
}
