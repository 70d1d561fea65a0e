//! The probability of a partition under a normalised prior.

use std::collections::BTreeMap;

use crm_core::{Error, Poisson, Process, Usage, check_count};
use crm_math::quadrature::ln_peaked_integral;
use crm_math::special::{ln_gamma, ln_gamma_ratio};
use crm_traits::Interval;

use crate::Prior;

impl Prior {
    /// The log probability that the observations fall into one given partition, whose clusters have
    /// these `sizes`: the exchangeable partition probability function.
    ///
    /// For a Lévy measure it is ∫ uᴺ⁻¹ e^(−ψ(u)) Π κ(size, u) du / Γ(N), where κ is the
    /// [tilted moment](Process::ln_tilted_moment) (James, Lijoi and Prünster, 2009).
    ///
    /// ```
    /// use crm_bounds::Prior;
    /// use crm_bounds::crm_core::GammaProcess;
    ///
    /// let prior = Prior::normalized(GammaProcess::new(1.0, 1.0, 0.5)?)?;
    /// let [together, apart] = [&[2][..], &[1, 1]].map(|sizes| prior.ln_partition_probability(sizes));
    /// assert!((together?.exp() + apart?.exp() - 1.0).abs() < 1e-7);
    /// # Ok::<(), crm_bounds::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the prior is not normalised, a size is 0, or an integral misses its accuracy.
    pub fn ln_partition_probability(&self, sizes: &[u64]) -> Result<f64, Error> {
        let mut tally = BTreeMap::new();
        for &size in sizes {
            Interval::at_least(1.0).check("size", check_count("size", size)?)?;
            *tally.entry(size).or_insert(0.0) += 1.0;
        }
        let total: f64 = sizes.iter().map(|&size| size as f64).sum();
        let over_clusters = |term: &dyn Fn(f64) -> f64| -> f64 {
            tally
                .iter()
                .map(|(&size, times)| times * term(size as f64))
                .sum()
        };
        let process = match (self.likelihood(), self.sticks(), self.measure()) {
            (None, ..) if total < 2.0 => return Ok(0.0),
            (None, Some(sticks), _) => {
                let (alpha, d) = (sticks.concentration(), sticks.discount());
                let opened: f64 = (1..sizes.len()).map(|k| (alpha + k as f64 * d).ln()).sum();
                let joined = over_clusters(&|size| ln_gamma_ratio(1.0 - d, size - 1.0));
                return Ok(opened + joined - ln_gamma_ratio(alpha + 1.0, total - 1.0));
            }
            (None, _, Some(measure)) => Process::new(measure.clone())?,
            _ => return Err(Error::OtherPrior("that is normalised")),
        };
        let ln_integrand = |ln_u: f64| {
            let exponent = process.ln_scaled_integral(&Usage::new(&Poisson, ln_u), 0.0, 1e-12);
            let moment = |size| {
                process
                    .ln_tilted_moment_from_ln(size, ln_u)
                    .unwrap_or(f64::NAN)
            };
            match exponent.map_or(f64::NAN, f64::exp) {
                f64::INFINITY => f64::NEG_INFINITY,
                exponent => total * ln_u - exponent + over_clusters(&moment),
            }
        };
        let start = total.ln() - process.support().weight(process.marks(&[])[0]).ln();
        Ok(
            ln_peaked_integral(ln_integrand, start, 1.0, &[], 1e-8 + 1e-11 * total)?
                - ln_gamma(total),
        )
    }
}
