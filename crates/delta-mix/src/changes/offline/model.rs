//! The evidence for one segment, as a log likelihood less the cost of its parameters.

use crm_math::vector::ln_normal;
use fearless_simd::prelude::*;

use super::moments::{Lanes, Moments, TINY};
use crate::FamilyKind;

/// The cost of something that a model does not allow.
pub const BARRED: f64 = f64::INFINITY;
/// The share of a sum of squares that may be rounding, once a trend is taken out of it.
const ROUNDING: f64 = 1e-13;

/// What the search assumes.
#[derive(Clone, Debug)]
pub struct Model {
    pub laws: Vec<Law>,
    /// The cost of a change, in nats.
    pub penalty: f64,
}

impl Model {
    /// For each column, how many times weaker its evidence is than under `other`.
    pub fn weakening<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = f64> + 'a {
        (self.laws.iter().zip(&other.laws)).map(|(new, old)| old.precision() / new.precision())
    }

    /// Whether some column's evidence is at least `factor` times weaker than under `other`, and
    /// no column's is much stronger.
    pub fn is_stricter_than(&self, other: &Self, factor: f64) -> bool {
        self.weakening(other).any(|times| times >= factor)
            && self.weakening(other).all(|times| times > 0.95)
            && !(self.laws.iter().zip(&other.laws)).any(|(new, old)| new.expects_quieter(old))
    }

    pub fn is_close_to(&self, other: &Self) -> bool {
        let gap = |a: f64, b: f64| (a / b).ln().abs();
        self.laws.iter().zip(&other.laws).all(|(new, old)| {
            gap(new.variance, old.variance) + gap(new.weight, old.weight) < 0.15
                && !new.expects_quieter(old)
        })
    }
}

/// What the search assumes of one column.
#[derive(Clone, Copy, Debug)]
pub struct Law {
    pub family: FamilyKind,
    /// What a row is worth: less than 1 when it partly repeats its neighbours or other columns.
    pub weight: f64,
    /// The noise variance that segments share. For counts, its ratio to the family's own.
    pub variance: f64,
    /// The least variance that a segment may claim.
    pub floor: f64,
    /// The prior on a segment's own variance: what it is worth, in rows, and where it is centered.
    pub prior_rows: f64,
    pub prior_variance: f64,
    /// The costs, in nats, of a slope, of the shared variance and of a variance of its own.
    pub slope_cost: f64,
    pub shared_cost: f64,
    pub own_cost: f64,
}

/// The form that suits a segment best.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Form {
    pub sloped: bool,
    pub own_variance: bool,
}

impl Form {
    pub const STEP: Self = Self {
        sloped: false,
        own_variance: false,
    };
}

impl Law {
    /// The evidence that a squared residual carries.
    #[inline(always)]
    fn precision(&self) -> f64 {
        self.weight / self.variance
    }

    fn expects_quieter(&self, other: &Self) -> bool {
        self.own_cost != BARRED && 8.0 * self.prior_variance < other.prior_variance
    }

    /// The evidence for the best form of each lane's segment.
    #[inline(always)]
    pub fn evidence<S: Simd>(&self, moments: &Moments<Lanes<S>>) -> Lanes<S> {
        let [a, b, c, d] = self.forms(moments);
        a.max(b).max(c.max(d))
    }

    #[inline(always)]
    pub fn best_form<S: Simd>(&self, simd: S, moments: &Moments) -> Form {
        let forms = self.forms(&moments.splat(simd));
        let best = (1..4).fold(0, |best, i| {
            if forms[i][0] > forms[best][0] {
                i
            } else {
                best
            }
        });
        Form {
            sloped: best % 2 == 1,
            own_variance: best >= 2,
        }
    }

    /// The evidence for a level and for a line with the shared variance, then with their own.
    #[inline(always)]
    fn forms<S: Simd>(&self, moments: &Moments<Lanes<S>>) -> [Lanes<S>; 4] {
        let mut forms = [Lanes::splat(moments.count.token(), -BARRED); 4];
        let scale = self.precision();
        for (sloped, cost) in [(false, 0.0), (true, self.slope_cost)] {
            if cost == BARRED {
                continue;
            }
            let at = usize::from(sloped);
            if matches!(self.family, FamilyKind::Bernoulli | FamilyKind::Poisson) {
                forms[at] = count_likelihood(self.family, moments, sloped) * scale - cost;
                continue;
            }
            let squares = squares(self.family, moments, sloped) * scale;
            forms[at] = squares * -0.5 - (cost + self.shared_cost);
            if self.own_cost != BARRED {
                // The inverse-gamma posterior at its peak, in units of the shared variance.
                let rows = moments.count * self.weight + self.prior_rows;
                let squares = squares + self.prior_rows * self.prior_variance / self.variance;
                let variance = (squares / rows).max(self.floor / self.variance);
                let prior = self.prior_rows * (1.0 + (self.prior_variance / self.variance).ln());
                let deviance = rows * ln_normal(variance) + squares / variance - prior;
                forms[at + 2] = deviance * -0.5 - (cost + self.own_cost);
            }
        }
        forms
    }
}

/// The sum of squared residuals about a level or a line.
#[inline(always)]
pub fn squares<S: Simd>(family: FamilyKind, moments: &Moments<Lanes<S>>, sloped: bool) -> Lanes<S> {
    if family == FamilyKind::Variance {
        moments.yy + moments.count * moments.mean_y * moments.mean_y
    } else if sloped {
        (moments.yy * (1.0 - ROUNDING) - moments.slope() * moments.ty).max(0.0)
    } else {
        moments.yy
    }
}

/// The log likelihood of counts, up to terms that no cut changes.
///
/// A row with mean m adds m ln m on average, plus the same for 1 − m if it is 0 or 1. Along a line
/// that is summed by Gauss's three-point rule.
#[inline(always)]
fn count_likelihood<S: Simd>(
    family: FamilyKind,
    moments: &Moments<Lanes<S>>,
    sloped: bool,
) -> Lanes<S> {
    let mean = moments.mean_y;
    let mut per_row = negative_entropy(family, mean);
    if sloped {
        let half_rise = (moments.slope() * moments.ty * 3.0 / (moments.count + TINY)).sqrt();
        let mut room = mean;
        if family == FamilyKind::Bernoulli {
            room = room.min(-mean + 1.0);
        }
        let reach = half_rise.min(room) * 0.6f64.sqrt();
        let ends = negative_entropy(family, mean - reach) + negative_entropy(family, mean + reach);
        per_row = per_row * (8.0 / 18.0) + ends * (5.0 / 18.0);
    }
    per_row * moments.count
}

#[inline(always)]
fn negative_entropy<S: Simd>(family: FamilyKind, mean: Lanes<S>) -> Lanes<S> {
    let successes = mean * ln_normal(mean.max(TINY));
    if family == FamilyKind::Poisson {
        return successes;
    }
    let rest = -mean + 1.0;
    successes + rest * ln_normal(rest.max(TINY))
}
