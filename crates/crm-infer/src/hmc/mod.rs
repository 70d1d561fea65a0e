//! Log priors and gradients for Hamiltonian Monte Carlo.
//!
//! [`Coordinates`] turns any approximation with a fixed number of atoms into a density on
//! unconstrained, well-scaled coordinates. You add a likelihood for the log weights.
//!
//! ```
//! use crm_infer::crm_bounds::{Method, Prior};
//! use crm_infer::crm_core::{GammaProcess, Poisson};
//! use crm_infer::hmc::Coordinates;
//!
//! // In 50 observations the first two atoms had counts of 30 and 4, and the others none.
//! let prior = Prior::new(GammaProcess::new(1.0, 1.0, 0.0)?, Poisson)?;
//! let coordinates = Coordinates::new(&*prior.approximation(Method::NonNested)?, 100, 50)?;
//! let ln_likelihood = |ln_weights: &[f64], slopes: &mut [f64]| {
//!     let counts = [30.0, 4.0].into_iter().chain(std::iter::repeat(0.0));
//!     let mut sum = 0.0;
//!     for ((ln_weight, slope), count) in ln_weights.iter().zip(slopes).zip(counts) {
//!         sum += count * ln_weight - 50.0 * ln_weight.exp();
//!         *slope = count - 50.0 * ln_weight.exp();
//!     }
//!     sum
//! };
//!
//! let position = vec![0.0; coordinates.dimension()];
//! let mut gradient = position.clone();
//! assert!(coordinates.ln_posterior(&position, &mut gradient, ln_likelihood).is_finite());
//! assert!(gradient[0] > 0.0);
//! # Ok::<(), crm_infer::Error>(())
//! ```
//!
//! With the `nuts` feature, `Nuts` runs the `nuts-rs` sampler on such a density, as in
//! `examples/nuts.rs`.

mod form;
#[cfg(feature = "nuts")]
mod nuts;
mod stretch;
mod variable;

use std::sync::Arc;

use crm_core::{Approximation, Process, Weight, check_count};
use crm_math::special::ln_gamma_ratio;
use crm_traits::{Interval, Law, Leftover, Mapping, Removal};

#[cfg(feature = "nuts")]
pub use nuts::{Chains, Nuts};

use crate::Error;
use form::Form;
use variable::Variable;

const LEVELS: Interval = Interval::at_least(1.0).at_most(1e7);

/// The prior of an approximation's K weights, as a density on unconstrained coordinates.
///
/// | approximation | coordinates |
/// |---|---|
/// | non-nested, thresholded | one for each weight |
/// | stick-breaking | one for each stick |
/// | inverse Lévy | one for each gap Γₖ − Γₖ₋₁ |
/// | Bondesson | one for each gap, then one for each mark unless the marks are all 1 |
///
/// A weight with density like θ^(a−1) e^(−θ) and a near 0 has, in ln θ, a slope 1/a long that ends
/// at a wall; that is what makes NUTS diverge. Each coordinate here squeezes the slope into a
/// logistic curve, and goes as √θ past the wall, where Poisson and Bernoulli likelihoods are close
/// to Gaussians of unit width. The origin is a fair place to start.
#[derive(Clone, Debug)]
pub struct Coordinates {
    form: Form,
    level: usize,
    mappings: Vec<Arc<dyn Mapping>>,
    is_normalized: bool,
    /// N and −ln E T^N, where the prior is multiplied by T^N for the total T of the variables.
    total_power: Option<(f64, f64)>,
}

/// Everything about one position that the way back to its gradient needs.
struct Trace {
    ln_prior: f64,
    ln_variables: Vec<f64>,
    variable_slopes: Vec<f64>,
    saved: Vec<f64>,
    mapping_slopes: Vec<f64>,
    ln_weights: Vec<f64>,
    ln_total: f64,
}

impl Coordinates {
    /// Coordinates for the weights of `approximation` at `level`. Sticks are always
    /// [normalized](Self::normalized).
    ///
    /// `observations` is about how many will inform the weights. It leaves the prior of the weights
    /// as it is, but data move the wall, and the coordinates are scaled to meet it there.
    ///
    /// # Errors
    /// If the approximation's number of atoms is random, or the level is not from 1 to 10⁷.
    pub fn new(
        approximation: &dyn Approximation,
        level: u64,
        observations: u64,
    ) -> Result<Self, Error> {
        Self::build(approximation, level, observations, false)
    }

    /// The same for the weights divided by their sum. For the non-nested gamma process that is
    /// Dirichlet(α/K, …, α/K).
    ///
    /// # Errors
    /// As for [`Coordinates::new`].
    pub fn normalized(
        approximation: &dyn Approximation,
        level: u64,
        observations: u64,
    ) -> Result<Self, Error> {
        Self::build(approximation, level, observations, true)
    }

    fn build(
        approximation: &dyn Approximation,
        level: u64,
        observations: u64,
        is_normalized: bool,
    ) -> Result<Self, Error> {
        LEVELS.check("level", level as f64)?;
        let observations = check_count("observations", observations)?;
        let with = |form, mappings, is_normalized, total_power| Self {
            form,
            level: level as usize,
            mappings,
            is_normalized,
            total_power,
        };
        let (measure, mappings, removal) = match approximation.leftover() {
            Leftover::Sticks {
                concentration,
                discount,
            } => {
                return Ok(with(
                    Form::sticks(concentration, discount, level),
                    Vec::new(),
                    true,
                    None,
                ));
            }
            Leftover::Atoms {
                measure,
                mappings,
                removal,
            } => (measure, mappings, removal),
        };
        let is_plain =
            is_normalized && mappings.is_empty() && matches!(removal, Removal::NonNested);
        if let (true, Some((concentration, 0.0))) = (is_plain, measure.closed_forms().pitman_yor())
        {
            // Gamma variables' total is independent of their shares, so it may have any law. With
            // Gamma(α + N), N draws from the shares leave the variables independent.
            let each = Variable::standard(
                Law::Gamma {
                    shape: concentration / level as f64,
                    rate: 1.0,
                },
                0.0,
            );
            let power = (observations, -ln_gamma_ratio(concentration, observations));
            return Ok(with(Form::Independent(each), mappings, true, Some(power)));
        }
        let process = Process::new(measure)?;
        let total = process.mean_mass().filter(|_| is_normalized).unwrap_or(1.0);
        match Form::atoms(process, &removal, level, observations / total)? {
            Some(form) if approximation.has_fixed_count() => {
                Ok(with(form, mappings, is_normalized, None))
            }
            _ => Err(Error::Unsupported {
                method: approximation.name(),
                task: "HMC",
                supported: "stick-breaking, inverse-levy, bondesson, non-nested or thresholded",
            }),
        }
    }

    /// How many coordinates there are. A position or a gradient may be longer, to hold your own
    /// parameters after these; the rest of it is left alone.
    pub fn dimension(&self) -> usize {
        self.level * self.form.variables_an_atom()
    }

    /// The K log weights at `position`.
    ///
    /// # Panics
    /// If `position` is shorter than the [dimension](Self::dimension).
    pub fn ln_weights(&self, position: &[f64]) -> Vec<f64> {
        self.trace(position, &mut vec![0.0; self.dimension()])
            .ln_weights
    }

    /// The log prior density of `position`, with its normalizing constant. Its gradient is written
    /// to `gradient`.
    ///
    /// # Panics
    /// If a slice is shorter than the [dimension](Self::dimension).
    pub fn ln_prior(&self, position: &[f64], gradient: &mut [f64]) -> f64 {
        self.ln_posterior(position, gradient, |_, _| 0.0)
    }

    /// The log prior plus a log likelihood, with the gradient of the sum written to `gradient`.
    ///
    /// `ln_likelihood` gets the K log weights and K zeros. It returns its value, and replaces the
    /// zeros by its derivatives with respect to the log weights.
    ///
    /// # Panics
    /// If a slice is shorter than the [dimension](Self::dimension).
    pub fn ln_posterior(
        &self,
        position: &[f64],
        gradient: &mut [f64],
        ln_likelihood: impl FnOnce(&[f64], &mut [f64]) -> f64,
    ) -> f64 {
        let trace = self.trace(position, gradient);
        let mut slopes = vec![0.0; self.level];
        let mut value = trace.ln_prior + ln_likelihood(&trace.ln_weights, &mut slopes);
        if self.is_normalized {
            let (power, ln_constant) = self.total_power.unwrap_or_default();
            value += power * trace.ln_total + ln_constant;
            let of_total = power - slopes.iter().sum::<f64>();
            for (slope, ln_weight) in slopes.iter_mut().zip(&trace.ln_weights) {
                *slope += of_total * ln_weight.exp();
            }
        }
        (slopes.iter_mut().zip(&trace.mapping_slopes)).for_each(|(slope, factor)| *slope *= factor);
        self.form
            .pull_back(&trace.ln_variables, &trace.saved, &mut slopes);
        for ((entry, slope), factor) in gradient.iter_mut().zip(slopes).zip(trace.variable_slopes) {
            *entry += slope * factor;
        }
        value
    }

    /// Writes the gradient of the variables' own densities on the way.
    fn trace(&self, position: &[f64], gradient: &mut [f64]) -> Trace {
        let size = self.dimension();
        let mut ln_prior = 0.0;
        let (ln_variables, variable_slopes): (Vec<f64>, Vec<f64>) = (position[..size]
            .iter()
            .zip(&mut gradient[..size])
            .enumerate())
        .map(|(index, (&z, entry))| {
            let (ln_variable, ln_density) = self.form.variable(index, self.level).at(z);
            ln_prior += ln_density.value;
            *entry = ln_density.slope;
            (ln_variable.value, ln_variable.slope)
        })
        .unzip();
        let (mut ln_weights, saved) = self.form.forward(&ln_variables);
        let mut mapping_slopes = Vec::new();
        for mapping in &self.mappings {
            mapping_slopes.resize(self.level, 1.0);
            for (ln_weight, slope) in ln_weights.iter_mut().zip(&mut mapping_slopes) {
                let weight = Weight::from_ln(*ln_weight);
                *ln_weight = mapping.apply(weight).ln();
                *slope *= (mapping.ln_slope(weight) + weight.ln() - *ln_weight).exp();
            }
        }
        let mut ln_total = 0.0;
        if self.is_normalized {
            let top = ln_weights.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            ln_total = top
                + ln_weights
                    .iter()
                    .map(|ln| (ln - top).exp())
                    .sum::<f64>()
                    .ln();
            ln_weights.iter_mut().for_each(|ln| *ln -= ln_total);
        }
        Trace {
            ln_prior,
            ln_variables,
            variable_slopes,
            saved,
            mapping_slopes,
            ln_weights,
            ln_total,
        }
    }
}
