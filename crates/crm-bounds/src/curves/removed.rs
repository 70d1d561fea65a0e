//! Integrals against the atoms that a nested representation removes.

use std::rc::Rc;
use std::sync::Arc;

use crm_core::{Error, InverseTail, Process, Usage, WeightFunction};
use crm_math::NumericError;
use crm_math::quadrature::ln_gamma_expectation;
use crm_math::special::{ln_1m_exp, ln_add_exp};
use crm_math::tables::LazyTable;
use crm_traits::{LevyMeasure, Likelihood, RemovedShare, RoundRemainder, SeriesRemainder, Tilt};

use super::decay::Decay;
use super::{INNER, OUTER};

/// A function of one number, as a logarithm. It gives NaN where it fails, which the integral
/// around it reports.
pub type LnFunction<'a> = Box<dyn Fn(f64) -> f64 + 'a>;

/// From this level up, an average over a thinning series takes only two evaluations.
pub const TWO_POINTS_FROM: u64 = 100_000;

/// What a nested representation removes, ready to integrate against.
#[derive(Clone, Debug)]
pub enum Nested {
    Series(Series),
    Decayed(Decay),
    Unused(Arc<dyn Likelihood>),
}

#[derive(Clone, Debug)]
pub enum Series {
    Below(Box<Envelope>),
    Shrunk { rate: f64 },
    Thinned { tilt: Tilt, ln_total: f64 },
    Share(Arc<dyn RemovedShare>),
}

#[derive(Clone, Debug)]
pub struct Envelope {
    pub inverse: InverseTail,
    /// Whether it is the measure itself, so that no term is rejected.
    is_exact: bool,
}

impl Envelope {
    /// The expected number of rejected terms above `z`.
    pub fn rejected(&self, process: &Process, z: f64) -> Result<f64, NumericError> {
        if self.is_exact {
            return Ok(0.0);
        }
        let envelope = self.inverse.process();
        let ln_all =
            envelope.ln_tail_mass(envelope.support().coordinate(process.support().weight(z)))?;
        Ok((ln_all.exp() - process.ln_tail_mass(z)?.exp()).max(0.0))
    }
}

impl Nested {
    pub fn series(
        measure: &Arc<dyn LevyMeasure>,
        remainder: SeriesRemainder,
    ) -> Result<Self, Error> {
        Ok(Self::Series(match remainder {
            SeriesRemainder::Below(envelope) => {
                let is_exact = Arc::ptr_eq(measure, &envelope);
                Series::Below(Box::new(Envelope {
                    inverse: InverseTail::new(Process::new(envelope)?)?,
                    is_exact,
                }))
            }
            SeriesRemainder::Shrunk { rate } => Series::Shrunk { rate },
            SeriesRemainder::Thinned { tilt, ln_total } => Series::Thinned { tilt, ln_total },
            SeriesRemainder::Share(share) => Series::Share(share),
        }))
    }

    pub fn rounds(remainder: RoundRemainder) -> Self {
        match remainder {
            RoundRemainder::Decayed { rate, discount } => Self::Decayed(Decay { rate, discount }),
            RoundRemainder::Unused(likelihood) => Self::Unused(likelihood),
        }
    }

    /// The decay of the removed atoms, if they are ν scaled at random.
    pub fn decay(&self) -> Option<Decay> {
        match *self {
            Self::Series(Series::Shrunk { rate }) => Some(Decay {
                rate,
                discount: 0.0,
            }),
            Self::Decayed(decay) => Some(decay),
            _ => None,
        }
    }
}

/// ∫ g ν⁺ for one g, at any level.
pub enum Removed<'a> {
    /// Against the last arrival G.
    Series(&'a Process, &'a Series, LnFunction<'a>),
    /// Against the log scale, which bends at minus the given value.
    Decayed(Decay, LnFunction<'a>, f64),
    Unused(&'a Process, &'a dyn Likelihood, Rc<dyn WeightFunction + 'a>),
}

impl<'a> Removed<'a> {
    pub fn new(
        process: &'a Process,
        nested: &'a Nested,
        g: Rc<dyn WeightFunction + 'a>,
    ) -> Result<Self, NumericError> {
        let bend = process.support().weight(process.marks(&[])[0]).ln() - g.edge().ln();
        Ok(match nested {
            Nested::Series(series) => Self::Series(process, series, series.ln_removed(process, g)?),
            Nested::Decayed(decay) => Self::Decayed(*decay, ln_scaled(process, g), bend),
            Nested::Unused(likelihood) => Self::Unused(process, &**likelihood, g),
        })
    }

    /// ln E ∫ g ν⁺.
    pub fn ln_mean(&self, level: u64) -> Result<f64, NumericError> {
        match self {
            Self::Series(process, series, ln_removed) => {
                series.ln_average(process, level, ln_removed, OUTER)
            }
            Self::Decayed(decay, ln_scaled, bend) => decay.ln_average(level, *bend, ln_scaled),
            Self::Unused(process, _, g) if level == 0 => {
                process.ln_scaled_integral(&**g, 0.0, INNER)
            }
            Self::Unused(process, likelihood, g) => {
                let ln_level = (level as f64).ln();
                let edges = [g.edge(), Usage::new(*likelihood, ln_level).edge()]
                    .map(|edge| process.support().coordinate(edge));
                process.ln_integral(
                    |weight| g.ln_value(weight) - (likelihood.ln_rate(weight) + ln_level).exp(),
                    &edges,
                    INNER,
                )
            }
        }
    }
}

impl Series {
    /// ln E exp(`ln_f`(G)) for G ~ Gamma(K, 1), where `ln_f` is as smooth as ν⁺_G.
    pub fn ln_average(
        &self,
        process: &Process,
        level: u64,
        mut ln_f: impl FnMut(f64) -> f64,
        tolerance: f64,
    ) -> Result<f64, NumericError> {
        let k = level as f64;
        let Self::Thinned { tilt, ln_total } = *self else {
            return ln_gamma_expectation(ln_f, k, &[], tolerance);
        };
        // Before this arrival no proposal is dropped.
        let kink = (ln_total - tilt.ln_value(process.support().limit())).exp();
        if level < TWO_POINTS_FROM || (k - kink).abs() < 0.5 * k {
            return ln_gamma_expectation(ln_f, k, &[kink][..usize::from(kink > 0.0)], tolerance);
        }
        // Thinning varies only with ln G, so Gauss's two-point rule is exact to O(1/K²).
        let reach = (k + 1.0).sqrt();
        let [low, high] =
            [-1.0, 1.0].map(|side| (0.5 - 0.5 * side / reach).ln() + ln_f(k + 1.0 + side * reach));
        if low.is_nan() || high.is_nan() {
            Err(NumericError::NotANumber { at: k })
        } else {
            Ok(ln_add_exp(low, high))
        }
    }

    /// ln ∫ g ν⁺_G as a function of G.
    pub fn ln_removed<'a>(
        &'a self,
        process: &'a Process,
        g: Rc<dyn WeightFunction + 'a>,
    ) -> Result<LnFunction<'a>, NumericError> {
        let support = process.support();
        let mut marks = vec![support.coordinate(g.edge())];
        Ok(match self {
            Self::Below(envelope) => {
                let below = process.cumulative(|weight| g.ln_value(weight), &marks, INNER)?;
                Box::new(move |arrival| {
                    envelope
                        .inverse
                        .weight(arrival)
                        .map_or(f64::NAN, |edge| below.ln_value(support.coordinate(edge)))
                })
            }
            &Self::Shrunk { rate } => {
                let ln_scaled = ln_scaled(process, g);
                Box::new(move |arrival| ln_scaled(-arrival / rate))
            }
            &Self::Thinned { tilt, ln_total } => {
                marks.extend(process.tilt_marks());
                let below = process.cumulative(|weight| g.ln_value(weight), &marks, 0.1 * INNER)?;
                let tilted = process.cumulative(
                    |weight| g.ln_value(weight) + tilt.ln_value(weight),
                    &marks,
                    0.1 * INNER,
                )?;
                Box::new(move |arrival| {
                    let ln_limit = ln_total - arrival.ln();
                    let edge = support.coordinate(tilt.invert(ln_limit));
                    let ln_below = below.ln_value(edge);
                    ln_below + ln_1m_exp((tilted.ln_value(edge) - ln_limit - ln_below).min(-1e-12))
                })
            }
            Self::Share(share) => Box::new(move |arrival| {
                let marks = [marks[0], support.coordinate(share.edge(arrival))];
                let removed = |weight| g.ln_value(weight) + share.ln_share(weight, arrival);
                process
                    .ln_integral(removed, &marks, 0.1 * INNER)
                    .unwrap_or(f64::NAN)
            }),
        })
    }
}

/// ln ∫ g(sθ) ν(dθ) against ln s: by formula where there is one, and otherwise from a table.
fn ln_scaled<'a>(process: &'a Process, g: Rc<dyn WeightFunction + 'a>) -> LnFunction<'a> {
    let inner = g.clone();
    let integral = move |ln_scale| {
        process
            .ln_scaled_integral(&*inner, ln_scale, INNER)
            .unwrap_or(f64::NAN)
    };
    let table = LazyTable::new(integral, 0.0, 0.1 * OUTER);
    // A log scale of 0 is read from the table's left side, the only one that has a meaning.
    Box::new(move |ln_scale| {
        g.closed_form(process, ln_scale)
            .unwrap_or_else(|| table.value(-ln_scale.abs()))
    })
}
