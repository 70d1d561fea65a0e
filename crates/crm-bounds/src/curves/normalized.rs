//! Normalised measures: the bound 1 − (1 − B)^N, where B is the expected share of the mass removed.
//!
//! Since 1/total = ∫ e^(−t · total) dt, every share is an integral over t, here in y = ln t.

use std::rc::Rc;

use crm_core::{Error, Process, Usage, WeightFunction};
use crm_math::quadrature::{ln_gamma_expectation, ln_peaked_integral};
use crm_math::tables::LazyTable;
use crm_math::{NumericError, roots};
use crm_traits::{Likelihood, Weight};

use super::removed::{LnFunction, Removed, Series};
use super::sticks::ln_any_in_share;
use super::{Curve, INNER, Nested, OUTER, Pulled};
use crate::BoundKind;

pub struct Normalized<'a> {
    ln_observations: f64,
    share: Share<'a>,
}

/// The ways to B.
enum Share<'a> {
    /// (α/(1 + α))^K, for the Dirichlet process by Bondesson's series.
    Geometric(f64),
    /// E ∫ w ν⁺, where w(θ) is the expected share of an added atom θ. This is B if the removed atoms
    /// are independent of the kept ones. For a series it is above B, and is not the theorem.
    Independent {
        removed: Removed<'a>,
        is_theorem: bool,
    },
    Series(Rc<Laplace<'a>>, &'a Series),
}

impl<'a> Normalized<'a> {
    /// `poisson` is the Poisson likelihood seen through the representation's mappings.
    pub fn new(
        process: &'a Process,
        nested: &'a Nested,
        poisson: &'a Pulled,
        observations: f64,
    ) -> Result<Self, Error> {
        let is_plain = poisson.mappings.is_empty();
        let is_dirichlet = matches!(
            process.measure().closed_forms().pitman_yor(),
            Some((_, 0.0))
        );
        let laplace = || Laplace::new(process, poisson).map(Rc::new);
        let share = match nested {
            &Nested::Series(Series::Shrunk { rate }) if is_plain && is_dirichlet => {
                Share::Geometric(rate)
            }
            Nested::Series(series @ Series::Shrunk { .. }) if is_plain => {
                Share::Series(laplace()?, series)
            }
            Nested::Series(series @ (Series::Below(_) | Series::Thinned { .. })) => {
                Share::Series(laplace()?, series)
            }
            _ => {
                let removed = Removed::new(process, nested, Rc::new(AddedShare::new(laplace()?)))?;
                Share::Independent {
                    removed,
                    is_theorem: !matches!(nested, Nested::Series(_)),
                }
            }
        };
        Ok(Self {
            ln_observations: observations.ln(),
            share,
        })
    }
}

impl Curve for Normalized<'_> {
    fn kind(&self) -> BoundKind {
        BoundKind::MeanShare
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        let ln_share = match &self.share {
            _ if level == 0 => 0.0,
            Share::Geometric(rate) => -(level as f64) * rate.recip().ln_1p(),
            Share::Independent { removed, .. } => removed.ln_mean(level)?,
            Share::Series(laplace, series) => laplace.ln_series_share(series, level)?,
        };
        Ok(ln_any_in_share(ln_share, self.ln_observations))
    }

    fn ln_theorem(&self, _: u64, ln_error: f64) -> Result<Option<f64>, Error> {
        Ok((!matches!(
            self.share,
            Share::Independent {
                is_theorem: false,
                ..
            }
        ))
        .then_some(ln_error))
    }

    fn ln_closed_form(&self, _: u64, ln_error: f64) -> Option<f64> {
        matches!(self.share, Share::Geometric(_)).then_some(ln_error)
    }
}

/// The Laplace exponent ψ and tψ′, as logarithms against y = ln t.
struct Laplace<'a> {
    process: &'a Process,
    poisson: &'a Pulled,
    ln_exponent: LnFunction<'a>,
    ln_slope: LazyTable<'a>,
    /// The y at which ψ bends, and at which it is 1.
    bend: f64,
    unit: f64,
}

impl<'a> Laplace<'a> {
    fn new(process: &'a Process, poisson: &'a Pulled) -> Result<Self, NumericError> {
        let bend = -poisson
            .image(process.support().weight(process.marks(&[])[0]))
            .ln();
        let integral = |g: &dyn WeightFunction| {
            process
                .ln_scaled_integral(g, 0.0, 0.01 * INNER)
                .unwrap_or(f64::NAN)
        };
        let table = LazyTable::new(
            move |y| integral(&Usage::new(poisson, y)),
            bend,
            0.1 * INNER,
        );
        let ln_exponent = move |y| {
            Usage::new(poisson, y)
                .closed_form(process, 0.0)
                .unwrap_or_else(|| table.value(y))
        };
        let unit = roots::of_rising(&ln_exponent, bend, 0.1)?;
        let ln_slope = LazyTable::new(move |ln_t| integral(&Damped { poisson, ln_t }), bend, INNER);
        Ok(Self {
            process,
            poisson,
            ln_exponent: Box::new(ln_exponent),
            ln_slope,
            bend,
            unit,
        })
    }

    /// ln B for a series.
    ///
    /// Weighting by e^(−t · total) thins the points of the series, so its Kth point is the u at which
    /// the thinned intensity u − ψ(t) + ψ⁺_u(t) reaches G ~ Gamma(K, 1). Then
    /// B = ∫ e^(−ψ(t)) E ψ⁺_u′(t) dt.
    fn ln_series_share(&self, series: &Series, level: u64) -> Result<f64, NumericError> {
        let at = |y: f64| {
            let exponent = (self.ln_exponent)(y).exp();
            if exponent > 1e8 {
                return Ok(-exponent);
            }
            let (ln_removed, ln_slope): (LnFunction, LnFunction) = match *series {
                Series::Shrunk { rate } => (
                    Box::new(move |u| (self.ln_exponent)(y - u / rate)),
                    Box::new(move |u| self.ln_slope.value(y - u / rate)),
                ),
                _ => (
                    series.ln_removed(self.process, Rc::new(Usage::new(self.poisson, y)))?,
                    series.ln_removed(
                        self.process,
                        Rc::new(Damped {
                            poisson: self.poisson,
                            ln_t: y,
                        }),
                    )?,
                ),
            };
            let ln_term = |g: f64| ln_slope(thinned_arrival(&ln_removed, exponent, g));
            Ok::<_, NumericError>(
                ln_gamma_expectation(ln_term, level as f64, &[], OUTER)? - exponent,
            )
        };
        ln_peaked_integral(
            |y| at(y).unwrap_or(f64::NAN),
            self.unit,
            1.0,
            &[self.bend],
            10.0 * OUTER,
        )
    }
}

/// Solves u − ψ + ψ⁺(u) = g. The left side is convex, so secants from above close in from above.
fn thinned_arrival(ln_removed: &LnFunction, exponent: f64, g: f64) -> f64 {
    let most = g + exponent;
    let (mut u, mut removed, mut slope) = (most, ln_removed(most).exp(), 1.0);
    for _ in 0..100 {
        let excess = u - most + removed;
        let next = (u - excess / slope).max(g);
        if !(next < u) {
            break;
        }
        let next_removed = ln_removed(next).exp();
        slope = 1.0 - (next_removed - removed) / (u - next);
        let is_settled = next_removed - removed <= 1e-7 * removed;
        (u, removed) = (next, next_removed);
        if is_settled {
            break;
        }
    }
    u
}

/// tθ e^(−tθ), whose integral is tψ′(t).
struct Damped<'a> {
    poisson: &'a Pulled,
    ln_t: f64,
}

impl WeightFunction for Damped<'_> {
    fn ln_value(&self, weight: Weight) -> f64 {
        let ln_product = (self.poisson.ln_rate(weight) + self.ln_t).min(700.0);
        ln_product - ln_product.exp()
    }

    fn edge(&self) -> Weight {
        Usage::new(self.poisson, self.ln_t).edge()
    }
}

/// w(θ) = E θ/(θ + total) = ∫ θ e^(−tθ − ψ(t)) dt.
struct AddedShare<'a> {
    laplace: Rc<Laplace<'a>>,
    table: LazyTable<'a>,
}

impl<'a> AddedShare<'a> {
    fn new(laplace: Rc<Laplace<'a>>) -> Self {
        let shared = laplace.clone();
        let ln_share = move |x: f64| {
            let integrand = |y: f64| x + y - (x + y).exp() - (shared.ln_exponent)(y).exp();
            ln_peaked_integral(
                integrand,
                shared.unit.min(-x),
                1.0,
                &[-x, shared.bend],
                INNER,
            )
            .unwrap_or(f64::NAN)
        };
        Self {
            table: LazyTable::new(ln_share, -laplace.unit.min(laplace.bend), 10.0 * INNER),
            laplace,
        }
    }
}

impl WeightFunction for AddedShare<'_> {
    fn ln_value(&self, weight: Weight) -> f64 {
        let ln_image = self.laplace.poisson.image(weight).ln();
        if ln_image > 1e6 {
            0.0
        } else {
            self.table.value(ln_image)
        }
    }

    fn edge(&self) -> Weight {
        Usage::new(self.laplace.poisson, self.laplace.unit).edge()
    }
}
