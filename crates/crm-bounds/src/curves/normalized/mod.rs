//! Normalised measures: the bound 1 − (1 − B)^N, where B is the expected share of the mass removed.
//!
//! Since 1/total = ∫ e^(−t · total) dt, every share is an integral over t, here in y = ln t.

mod laplace;
mod series;
mod sorted;

use std::cell::OnceCell;
use std::rc::Rc;

use crm_core::{Error, MAX_COUNT, Process};
use crm_traits::LikelihoodForm;

use super::removed::{Removed, Series, TWO_POINTS_FROM};
use super::sticks::ln_any_in_share;
use super::{Curve, Nested, Pulled};
use crate::BoundKind;
use laplace::{AddedShare, Laplace};
use series::SeriesShare;

pub struct Normalized<'a> {
    ln_observations: f64,
    share: Share<'a>,
    /// About the level at which a geometric decay underflows; the greatest, for a slow decay.
    first_rung: u64,
    ln_share_at_first_rung: OnceCell<Result<f64, Error>>,
    origin: u64,
}

/// Even 2⁵³ observations do not lift a share below this into the range of floats.
const LN_UNDERFLOW: f64 = -750.0;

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
        let is_thinned = matches!(nested, Nested::Series(Series::Thinned { .. }));
        let is_slow =
            process.discount() > 0.05 || is_thinned || matches!(nested, Nested::Unused(_));
        let c = process.ln_coefficient().exp();
        let levels_per_nat = nested.decay().map_or(1.0 + c, |decay| {
            (c.min(1.0) / decay.rate.abs()).ln_1p().recip()
        });
        // With a tiny discount, rejection spends billions of terms before it keeps one.
        let rejected = match nested {
            Nested::Series(Series::Below(envelope)) => {
                envelope.rejected(process, process.marks(&[])[0] - 3.0)?
            }
            _ => 0.0,
        };
        let first_rung = if is_slow {
            f64::INFINITY
        } else {
            rejected + 50.0 * rejected.sqrt() + 1200.0 * levels_per_nat
        };
        let origin = if is_thinned {
            TWO_POINTS_FROM
        } else {
            ((rejected - 3.0 * rejected.sqrt()) as u64).min(MAX_COUNT)
        };
        Ok(Self {
            first_rung: first_rung.ceil() as u64,
            ln_share_at_first_rung: OnceCell::new(),
            origin,
            ln_observations: observations.ln(),
            share,
        })
    }

    fn ln_share(&self, level: u64) -> Result<f64, Error> {
        Ok(match &self.share {
            _ if level == 0 => 0.0,
            Share::Geometric(rate) => -(level as f64) * rate.recip().ln_1p(),
            Share::Independent { removed, .. } => removed.ln_mean(level)?,
            Share::Shifted(laplace) => laplace.ln_shifted_share((level as f64).ln())?,
            Share::Series(series) => series.ln_share(level)?,
        })
    }
}

impl Curve for Normalized<'_> {
    fn kind(&self) -> BoundKind {
        BoundKind::MeanShare
    }

    fn ln_error(&self, level: u64) -> Result<f64, Error> {
        // B falls with the level, so once it is past the range of floats a lower level's will do.
        let mut rung = self.first_rung;
        let ln_share = loop {
            if level / 2 < rung {
                break self.ln_share(level)?;
            }
            let at_rung = || self.ln_share(rung);
            let ln_share = if rung == self.first_rung {
                self.ln_share_at_first_rung.get_or_init(at_rung).clone()
            } else {
                at_rung()
            };
            match ln_share? {
                ln_share @ ..LN_UNDERFLOW => break ln_share,
                ..-100.0 => rung = rung.saturating_mul(4),
                _ => rung = u64::MAX,
            }
        };
        Ok(ln_any_in_share(ln_share, self.ln_observations))
    }

    fn origin(&self) -> u64 {
        self.origin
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
