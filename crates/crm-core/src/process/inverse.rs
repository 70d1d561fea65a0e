//! The inverse tail mass at many points, in vector code.
//!
//! Let t be the weight that the leading term C θ^(−1−d) alone would give. For small weights,
//! ln θ − ln t is a power series in t, so only the few large weights need a table or a solver.

use std::array::from_fn;
use std::sync::Arc;

use crm_math::NumericError;
use crm_math::tables::{Accuracy, InverseTable};
use crm_math::vector::{exp_normal, ln_1p, map_in_place, polynomial};
use crm_traits::{Expansion, Weight};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::Process;
use crate::sampling::coordinates_to_ln_weights;

const TERMS: usize = Expansion::TERMS;
/// The table starts at this tail mass; a weight above it turns up once in 10,000 draws.
const LEAST_TABULATED: f64 = 1e-4;

/// ν⁻(u), the weight whose tail mass is u, to a relative accuracy of 1e-12. Past a discount of
/// 0.99 that loosens as 1/(1 − d).
///
/// ```
/// use crm_core::{InverseTail, Process, StableProcess};
///
/// let inverse = InverseTail::new(Process::new(StableProcess::new(1.0, 0.5)?)?)?;
/// let mut values = [1.0, 10.0];
/// inverse.sorted_in_place(&mut values);
/// assert!((values[0] - values[1] - 100f64.ln()).abs() < 1e-12);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct InverseTail {
    process: Process,
    /// ln θ − ln t, in powers of t/t₀ from the first. It is accurate up to t₀.
    correction: [f64; TERMS],
    ln_t0: f64,
    /// z and the tail mass where t = t₀, and the reciprocal of C t₀^(−d).
    z0: f64,
    mass0: f64,
    slope0: f64,
    /// −z against the tail mass, above the series' range.
    table: Option<Arc<InverseTable>>,
}

impl InverseTail {
    /// Sets up the series, in about a microsecond. Large weights are solved for one by one.
    ///
    /// # Errors
    /// If the tail mass cannot be computed.
    pub fn new(process: Process) -> Result<Self, NumericError> {
        let outline = &process.0.outline;
        let Expansion {
            ln_coefficient,
            discount,
            ln_scale,
            ..
        } = outline.expansion;
        let mut correction = revert(&outline.expansion);
        let reach = |n: usize| (1e-15 / correction[n - 1].abs()).ln() / n as f64;
        let ln_reach = reach(TERMS)
            .min(reach(TERMS - 1))
            .min(0.0)
            .min(process.support().limit().ln() - ln_scale - 1.0);
        let (ratio, mut power) = (ln_reach.exp(), 1.0);
        for coefficient in &mut correction {
            power *= ratio;
            *coefficient *= power;
        }
        let ln_t0 = ln_scale + ln_reach;
        let z0 = process
            .support()
            .coordinate(Weight::from_ln(ln_t0 + correction.iter().sum::<f64>()));
        let (mass0, slope0) = (
            process.ln_tail_mass(z0)?.exp(),
            (discount * ln_t0 - ln_coefficient).exp(),
        );
        Ok(Self {
            process,
            correction,
            ln_t0,
            z0,
            mass0,
            slope0,
            table: None,
        })
    }

    /// Adds a table for the large weights with tail masses up to `most`. It costs as much as
    /// solving for a few hundred of them, and then they cost no more than the small ones.
    ///
    /// # Errors
    /// If the tail mass cannot be computed, or is too rough to tabulate.
    pub fn tabulated(mut self, most: f64) -> Result<Self, NumericError> {
        let most = most.min(self.mass0);
        if most > 2.0 * LEAST_TABULATED {
            let tail_mass = |w: f64| self.process.ln_tail_mass(-w).map_or(f64::NAN, f64::exp);
            let accuracy = Accuracy {
                argument: 1e-14,
                absolute: 0.0,
                relative: 1e-14f64.max(5e-16 / (1.0 - self.process.discount())),
            };
            let (top, bottom) = (self.coordinate(LEAST_TABULATED)?, self.coordinate(most)?);
            self.table = Some(Arc::new(InverseTable::new(
                tail_mass, -top, -bottom, accuracy,
            )?));
        }
        Ok(self)
    }

    /// The process.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The expected number of weights that are too large for the series.
    pub fn large_weights(&self) -> f64 {
        self.mass0
    }

    /// ν⁻(`tail_mass`).
    ///
    /// # Errors
    /// If the tail mass cannot be computed.
    pub fn weight(&self, tail_mass: f64) -> Result<Weight, NumericError> {
        if tail_mass >= self.mass0 {
            return Ok(self.by_series(tail_mass));
        }
        Ok(self.process.support().weight(self.coordinate(tail_mass)?))
    }

    /// The free coordinate z of ν⁻(`tail_mass`).
    ///
    /// # Errors
    /// If the tail mass cannot be computed.
    pub fn coordinate(&self, tail_mass: f64) -> Result<f64, NumericError> {
        if tail_mass >= self.mass0 {
            return Ok(self.process.support().coordinate(self.by_series(tail_mass)));
        }
        match &self.table {
            Some(table) if (table.range().0..=table.range().1).contains(&tail_mass) => {
                Ok(-table.value(tail_mass))
            }
            _ => self.solve(tail_mass, self.z0),
        }
    }

    /// Replaces rising tail masses by their log weights. One that cannot be solved for becomes NaN.
    pub fn sorted_in_place(&self, values: &mut [f64]) {
        let (large, small) = values.split_at_mut(values.partition_point(|&mass| mass < self.mass0));
        self.series_in_place(small);
        let support = self.process.support();
        let (low, high) = self
            .table
            .as_ref()
            .map_or((f64::INFINITY, 0.0), |table| table.range());
        let (above, rest) = large.split_at_mut(large.partition_point(|&mass| mass < low));
        let (covered, below) = rest.split_at_mut(rest.partition_point(|&mass| mass <= high));
        if let Some(table) = &self.table {
            table.sorted_in_place(covered);
            covered.iter_mut().for_each(|w| *w = -*w);
            coordinates_to_ln_weights(support, covered);
        }
        let mut z = self.z0;
        for value in below.iter_mut().rev().chain(above.iter_mut().rev()) {
            z = self.solve(*value, z).unwrap_or(f64::NAN);
            *value = support.weight(z).ln();
        }
    }

    /// A little past its range the series is still a far better start than a neighbour's z.
    fn solve(&self, tail_mass: f64, neighbour: f64) -> Result<f64, NumericError> {
        if tail_mass == 0.0 {
            return Ok(f64::INFINITY);
        }
        let near = (self.mass0 - tail_mass) * self.slope0 < 1.4 / (1.0 + self.process.discount());
        let guess = near
            .then(|| self.process.support().coordinate(self.by_series(tail_mass)))
            .filter(|guess| (guess - self.z0).abs() < 4.0);
        self.process
            .solve_tail(tail_mass, guess.unwrap_or(neighbour))
    }

    fn by_series(&self, tail_mass: f64) -> Weight {
        let mut value = [tail_mass];
        self.series_in_place(&mut value);
        Weight::from_ln(value[0])
    }

    fn series_in_place(&self, values: &mut [f64]) {
        let d = self.process.discount();
        let (inverse_d, first) = (d.recip(), from_fn::<f64, 5, _>(|i| self.correction[i]));
        dispatch!(Level::new(), simd => {
            map_in_place(simd, values, #[inline(always)] |mass: f64x8<_>| {
                let excess = (mass - self.mass0) * self.slope0;
                if d == 0.0 { -excess } else { ln_1p((excess * d).min(f64::MAX)) * -inverse_d }
            });
            map_in_place(simd, values, #[inline(always)] |ln_ratio: f64x8<_>| {
                let ln_t = ln_ratio + self.ln_t0;
                if ln_ratio.simd_lt(-37.0).all_true() {
                    return ln_t;
                }
                let ratio = exp_normal(ln_ratio.max(-700.0));
                let is_small = ln_ratio.simd_lt(-5.0).all_true();
                let series = if is_small { polynomial(ratio, &first) } else { polynomial(ratio, &self.correction) };
                series.mul_add(ratio, ln_t)
            });
        });
    }
}

/// The series of ln(θ/t) in t/scale, by Lagrange inversion.
///
/// With y = θ/scale and S = Σ aⱼ yʲ/(j − d), the tail masses agree when θ = t e^L for
/// L = ln(1 − dS)/d. The nth coefficient is then that of yⁿ in e^(nL), over n.
fn revert(expansion: &Expansion) -> [f64; TERMS] {
    let d = expansion.discount;
    let s: [f64; TERMS] = from_fn(|i| expansion.terms[i] / ((i + 1) as f64 - d));
    // The coefficients of y L′.
    let mut slopes = [0.0; TERMS];
    for i in 0..TERMS {
        let mixed: f64 = (0..i).map(|j| s[j] * slopes[i - 1 - j]).sum();
        slopes[i] = d * mixed - (i + 1) as f64 * s[i];
    }
    // Row m holds the coefficient of yᵐ in e^(nL), for every n at once.
    let mut rows = [[1.0; TERMS]; TERMS + 1];
    let orders: [f64; TERMS] = from_fn(|i| (i + 1) as f64);
    dispatch!(Level::new(), _ => for m in 1..=TERMS {
        let mut sum = [0.0; TERMS];
        for (row, slope) in rows[..m].iter().rev().zip(slopes) {
            for (sum, value) in sum.iter_mut().zip(row) {
                *sum += slope * value;
            }
        }
        let share = (m as f64).recip();
        for ((value, sum), order) in rows[m].iter_mut().zip(sum).zip(orders) {
            *value = sum * order * share;
        }
    });
    from_fn(|i| rows[i + 1][i] / orders[i])
}
