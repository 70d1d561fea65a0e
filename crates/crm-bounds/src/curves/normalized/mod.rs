//! Normalised measures: the bound 1 − (1 − B)^N, where B is the expected share of the mass removed.
//!
//! Since 1/total = ∫ e^(−t · total) dt, every share is an integral over t, here in y = ln t.

mod laplace;
mod series;

use std::rc::Rc;

use crm_core::{Error, Process};
use crm_traits::LikelihoodForm;

use super::removed::{Removed, Series};
use super::sticks::ln_any_in_share;
use super::{Curve, Nested, Pulled};
use crate::BoundKind;
use laplace::{AddedShare, Laplace};
use series::SeriesShare;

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
    /// Size-biased rounds in Poisson order, where ψ⁺′(t) = ψ′(K + t).
    Shifted(Laplace<'a>),
    Series(SeriesShare<'a>),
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
        let laplace = || Laplace::new(process, poisson);
        let share = match nested {
            &Nested::Series(Series::Shrunk { rate }) if is_plain && is_dirichlet => {
                Share::Geometric(rate)
            }
            Nested::Series(series @ Series::Shrunk { .. }) if is_plain => {
                Share::Series(SeriesShare::new(laplace()?, series))
            }
            Nested::Series(series @ (Series::Below(_) | Series::Thinned { .. })) => {
                Share::Series(SeriesShare::new(laplace()?, series))
            }
            Nested::Unused(order)
                if is_plain && order.form() == Some(LikelihoodForm::Exponential) =>
            {
                Share::Shifted(laplace()?)
            }
            _ => {
                let removed = Removed::new(
                    process,
                    nested,
                    Rc::new(AddedShare::new(Rc::new(laplace()?))),
                )?;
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
            Share::Shifted(laplace) => laplace.ln_shifted_share((level as f64).ln())?,
            Share::Series(series) => series.ln_share(level)?,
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
