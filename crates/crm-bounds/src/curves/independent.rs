//! Non-nested forms: K independent weights.
//!
//! The atoms that the data use are a binomial process under ν_K, and a Poisson process under ν. One
//! term goes from the binomial process to a Poisson one with the same mean, and another from there.

use crm_core::{Error, InverseTail, Process, Usage, WeightFunction};
use crm_finite::NonNested;
use crm_math::special::{harmonic_sums, ln_1m_exp, ln_1m_exp_neg_exp, ln_add_exp, ln_exp_m1};
use crm_traits::Weight;

use super::{Curve, INNER, ln_any_in_share};
use crate::BoundKind;

/// Past this power c/K the integrands are all rounding error, and the only bound left is 1.
const GREATEST_POWER: f64 = 1e8;

#[derive(Clone, Debug)]
pub enum Independent {
    NonNested(NonNested),
    Thresholded(Box<InverseTail>),
}

impl Independent {
    pub fn curve<'a>(&'a self, process: &'a Process, usage: Usage<'a>) -> impl Curve + 'a {
        IndependentCurve {
            form: self,
            process,
            usage,
        }
    }

    /// ln(Kν_K/ν) as a function of the weight.
    pub fn ln_ratio(
        &self,
        process: &Process,
        level: u64,
    ) -> Result<Box<dyn Fn(Weight) -> f64>, Error> {
        Ok(match self {
            Self::NonNested(form) => {
                let (tilt, power, ln_excess) =
                    (process.tilt(), form.power(level)?, form.ln_excess(level)?);
                Box::new(move |weight| power * tilt.ln_value(weight) - ln_excess)
            }
            Self::Thresholded(inverse) => {
                let threshold = inverse.weight(level as f64)?.ln();
                Box::new(move |weight| {
                    if weight.ln() < threshold {
                        f64::NEG_INFINITY
                    } else {
                        0.0
                    }
                })
            }
        })
    }

    /// ln ∫ u Kν_K, the expected number of atoms used, and the log distance between the two Poisson
    /// processes.
    pub fn ln_used_and_distance(
        &self,
        process: &Process,
        usage: &Usage,
        level: u64,
    ) -> Result<(f64, f64), Error> {
        let edge = process.support().coordinate(usage.edge());
        let ln_usage = |weight| usage.ln_value(weight);
        match self {
            Self::Thresholded(inverse) => {
                let threshold = inverse.coordinate(level as f64)?;
                let ln_lost = process.ln_integral_over(
                    f64::NEG_INFINITY..threshold,
                    ln_usage,
                    &[edge],
                    INNER,
                )?;
                Ok((
                    process.ln_integral_over(threshold..f64::INFINITY, ln_usage, &[edge], INNER)?,
                    ln_1m_exp_neg_exp(ln_lost),
                ))
            }
            Self::NonNested(form) => {
                let (power, ln_ratio) = (form.power(level)?, self.ln_ratio(process, level)?);
                let crossing = process.tilt().invert(form.ln_excess(level)? / power);
                let marks = [
                    form.marks(power)?,
                    vec![edge, process.support().coordinate(crossing)],
                ]
                .concat();
                let ln_used = process.ln_integral(
                    |weight| ln_usage(weight) + ln_ratio(weight),
                    &marks,
                    INNER,
                )?;
                let ln_root_gap = |half: f64| {
                    if half < 0.0 {
                        ln_1m_exp(half)
                    } else {
                        ln_exp_m1(half)
                    }
                };
                let gap = |weight| ln_usage(weight) + 2.0 * ln_root_gap(0.5 * ln_ratio(weight));
                // Hellinger's distance bounds total variation by √(1 − e^(−∫ u (√(Kν_K) − √ν)²)).
                Ok((
                    ln_used,
                    0.5 * ln_1m_exp_neg_exp(process.ln_integral(gap, &marks, INNER)?),
                ))
            }
        }
    }
}

struct IndependentCurve<'a> {
    form: &'a Independent,
    process: &'a Process,
    usage: Usage<'a>,
}

impl Curve for IndependentCurve<'_> {
    fn kind(&self) -> BoundKind {
        BoundKind::PoissonApproximation
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        let ln_any = || {
            let ln_features = self.process.ln_scaled_integral(&self.usage, 0.0, INNER)?;
            Ok::<_, Error>(ln_1m_exp_neg_exp(ln_features))
        };
        if level == 0 {
            return ln_any();
        }
        let (ln_used, ln_distance) = match self.form {
            Independent::NonNested(form) if form.power(level)? > GREATEST_POWER => return Ok(0.0),
            form => form.ln_used_and_distance(self.process, &self.usage, level)?,
        };
        // Barbour and Hall: p (1 − e^(−Kp)), where p is the chance that one atom is used.
        let ln_level = (level as f64).ln();
        let ln_binomial = ln_used - ln_level + ln_1m_exp_neg_exp(ln_used);
        // Both laws can give empty data, so they differ by no more than the greater chance of any
        // other. That helps where K is far below c, and there the formula alone can rise with K.
        let ln_ceiling = match self.form {
            Independent::NonNested(_) => {
                ln_any()?.max(ln_any_in_share(ln_used - ln_level, ln_level))
            }
            Independent::Thresholded(_) => 0.0,
        };
        Ok(ln_add_exp(ln_binomial, ln_distance).min(ln_ceiling))
    }
}

/// Dirichlet(α/K) is the Dirichlet process with a uniform label on each cluster.
pub struct SharedLabels {
    pub concentration: f64,
    pub observations: f64,
}

impl Curve for SharedLabels {
    fn kind(&self) -> BoundKind {
        BoundKind::SharedLabel
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        if level == 0 {
            return Ok(0.0);
        }
        // Observation i opens a cluster with chance α/(α + i), and the first always does.
        let alpha = self.concentration;
        let (first, second) = harmonic_sums(alpha + 1.0, self.observations - 1.0);
        let (later, squares) = (alpha * first, alpha * alpha * second);
        let pairs = later + 0.5 * (later * later - squares).max(0.0);
        Ok((pairs / level as f64).ln().min(0.0))
    }

    fn ln_closed_form(&self, _: u64, ln_error: f64) -> Option<f64> {
        Some(ln_error)
    }
}
