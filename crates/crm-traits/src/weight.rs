//! An atom's weight, and the range that weights lie in.

use crate::{Interval, ParameterError};

/// An atom's weight θ, kept as ln θ because most weights are far below 1e-308.
///
/// A weight below 1 may also carry ln(1 − θ), so that weights very near 1 stay apart.
#[derive(Clone, Copy, Debug)]
pub struct Weight {
    ln: f64,
    ln_complement: Option<f64>,
}

impl Weight {
    /// The weight θ = `value`.
    pub fn new(value: f64) -> Self {
        Self::from_ln(value.ln())
    }

    /// The weight with ln θ = `ln`.
    pub fn from_ln(ln: f64) -> Self {
        Self {
            ln,
            ln_complement: None,
        }
    }

    /// The weight below 1 with ln(θ / (1 − θ)) = `ln_odds`.
    pub fn from_ln_odds(ln_odds: f64) -> Self {
        let shared = (-ln_odds.abs()).exp().ln_1p();
        Self {
            ln: ln_odds.min(0.0) - shared,
            ln_complement: Some((-ln_odds).min(0.0) - shared),
        }
    }

    /// θ, which may underflow to 0.
    pub fn value(self) -> f64 {
        self.ln.exp()
    }

    /// ln θ.
    pub fn ln(self) -> f64 {
        self.ln
    }

    /// ln(1 − θ), accurate at both ends; −∞ from θ = 1 up.
    pub fn ln_complement(self) -> f64 {
        self.ln_complement.unwrap_or_else(|| match self.ln {
            ..-0.7 => (-self.value()).ln_1p(),
            ln => (-ln.min(0.0).exp_m1()).ln(),
        })
    }

    /// ln(θ / (1 − θ)).
    pub fn ln_odds(self) -> f64 {
        self.ln - self.ln_complement()
    }
}

/// The weights from 0 up to a limit, which may be infinite.
///
/// Each support has a *free coordinate* z that runs over the whole line: z = ln θ if there is no
/// limit, and z = ln(θ / (limit − θ)) if there is. Integrals and tables are made in it.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Support {
    ln_limit: f64,
}

impl Support {
    /// Every θ > 0.
    pub const POSITIVE: Self = Self {
        ln_limit: f64::INFINITY,
    };
    /// 0 < θ < 1.
    pub const UNIT: Self = Self { ln_limit: 0.0 };

    /// 0 < θ < `limit`.
    ///
    /// # Errors
    /// Unless the limit is positive and finite.
    pub fn below(limit: f64) -> Result<Self, ParameterError> {
        Ok(Self::up_to(Weight::new(
            Interval::POSITIVE.check("limit", limit)?,
        )))
    }

    /// The weights below `limit`.
    pub fn up_to(limit: Weight) -> Self {
        Self { ln_limit: limit.ln }
    }

    /// The upper end.
    pub fn limit(self) -> Weight {
        Weight::from_ln(self.ln_limit)
    }

    /// Whether there is a limit.
    pub fn is_bounded(self) -> bool {
        self.ln_limit.is_finite()
    }

    /// The weight at free coordinate `z`.
    pub fn weight(self, z: f64) -> Weight {
        self.weight_and_ln_slope(z).0
    }

    /// The weight at free coordinate `z`, and ln(dθ/dz).
    #[inline]
    pub fn weight_and_ln_slope(self, z: f64) -> (Weight, f64) {
        if !self.is_bounded() {
            return (Weight::from_ln(z), z);
        }
        let share = Weight::from_ln_odds(z);
        let weight = if self == Self::UNIT {
            share
        } else {
            Weight::from_ln(share.ln + self.ln_limit)
        };
        (weight, weight.ln + share.ln_complement())
    }

    /// The free coordinate of `weight`; +∞ from the limit up.
    pub fn coordinate(self, weight: Weight) -> f64 {
        match self.ln_limit {
            f64::INFINITY => weight.ln,
            0.0 => weight.ln_odds(),
            ln_limit => Weight::from_ln(weight.ln - ln_limit).ln_odds(),
        }
    }
}
