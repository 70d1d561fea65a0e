//! Integrals against the atoms that a nested representation removes.

use std::rc::Rc;
use std::sync::Arc;

use crm_core::{Error, InverseTail, Process, Usage, WeightFunction};
use crm_math::NumericError;
use crm_math::quadrature::ln_gamma_expectation;
use crm_math::special::ln_1m_exp;
use crm_math::tables::LazyTable;
use crm_traits::{
    Likelihood, LikelihoodForm, Mapping, RemovedShare, RoundRemainder, SeriesRemainder, Support,
    Tilt, Weight,
};
use rand::Rng;

use super::decay::Decay;
use super::{INNER, OUTER};

/// A function of one number, as a logarithm. It gives NaN where it fails, which the integral
/// around it reports.
pub type LnFunction<'a> = Box<dyn Fn(f64) -> f64 + 'a>;

/// What a nested representation removes, ready to integrate against.
#[derive(Clone, Debug)]
pub enum Nested {
    Series(Series),
    Decayed(Decay),
    Unused(Arc<dyn Likelihood>),
}

#[derive(Clone, Debug)]
pub enum Series {
    Below(Box<InverseTail>),
    Shrunk { rate: f64 },
    Thinned { tilt: Tilt, ln_total: f64 },
    Share(Arc<dyn RemovedShare>),
}

impl Nested {
    pub fn series(remainder: SeriesRemainder) -> Result<Self, Error> {
        Ok(Self::Series(match remainder {
            SeriesRemainder::Below(envelope) => {
                Series::Below(Box::new(InverseTail::new(Process::new(envelope)?)?))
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

    /// The same, set up for very many evaluations.
    pub fn tabulated(self) -> Result<Self, NumericError> {
        Ok(match self {
            Self::Series(Series::Below(envelope)) => {
                Self::Series(Series::Below(Box::new(envelope.tabulated(f64::INFINITY)?)))
            }
            other => other,
        })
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
    /// Against the last arrival G, which bends at the given values.
    Series(LnFunction<'a>, Vec<f64>),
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
            Nested::Series(series) => {
                let kink = match *series {
                    Series::Thinned { ln_total, .. } if process.support().is_bounded() => {
                        (ln_total - process.support().limit().ln()).exp()
                    }
                    Series::Thinned {
                        ln_total,
                        tilt: Tilt::Probability,
                    } => ln_total.exp(),
                    _ => 0.0,
                };
                Self::Series(
                    series.ln_removed(process, g)?,
                    Vec::from_iter((kink > 0.0).then_some(kink)),
                )
            }
            Nested::Decayed(decay) => Self::Decayed(*decay, ln_scaled(process, g), bend),
            Nested::Unused(likelihood) => Self::Unused(process, &**likelihood, g),
        })
    }

    /// ln E ∫ g ν⁺.
    pub fn ln_mean(&self, level: u64) -> Result<f64, NumericError> {
        match self {
            Self::Series(ln_removed, kinks) => {
                ln_gamma_expectation(ln_removed, level as f64, kinks, OUTER)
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

/// A likelihood seen through mappings: π(f(θ)).
#[derive(Debug)]
pub struct Pulled {
    pub likelihood: Arc<dyn Likelihood>,
    pub mappings: Vec<Arc<dyn Mapping>>,
}

impl Pulled {
    pub fn image(&self, weight: Weight) -> Weight {
        self.mappings
            .iter()
            .fold(weight, |weight, mapping| mapping.apply(weight))
    }
}

impl Likelihood for Pulled {
    fn ln_rate(&self, weight: Weight) -> f64 {
        self.likelihood.ln_rate(self.image(weight))
    }

    fn support(&self) -> Support {
        let invert = |limit, mapping: &Arc<dyn Mapping>| mapping.invert(limit);
        Support::up_to(
            self.mappings
                .iter()
                .rev()
                .fold(self.likelihood.support().limit(), invert),
        )
    }

    fn sample_positive(&self, weight: Weight, rng: &mut dyn Rng) -> Option<u64> {
        self.likelihood.sample_positive(self.image(weight), rng)
    }

    fn form(&self) -> Option<LikelihoodForm> {
        self.mappings
            .iter()
            .rev()
            .try_fold(self.likelihood.form()?, |form, mapping| {
                mapping.pull_back(form)
            })
    }
}
