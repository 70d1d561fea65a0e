//! The built-in mappings.

use crm_math::vector::{ln_1p_exp, map_in_place};
use crm_traits::{LikelihoodForm, Mapping, ParameterError, Support, Weight};
use fearless_simd::{Level, dispatch, f64x8};

use crate::measures::check_positive;

/// θ ↦ θ/(1 − θ), which turns the beta process into the beta prime process.
///
/// A drawn weight within 1e-308 of 1 is taken to be that far from it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Odds;

impl Mapping for Odds {
    fn apply(&self, weight: Weight) -> Weight {
        Weight::from_ln(weight.ln_odds())
    }

    fn apply_in_place(&self, ln_weights: &mut [f64]) {
        for ln_weight in ln_weights
            .iter_mut()
            .filter(|ln_weight| **ln_weight > -37.0)
        {
            *ln_weight = Weight::from_ln(ln_weight.min(-f64::MIN_POSITIVE)).ln_odds();
        }
    }

    fn invert(&self, image: Weight) -> Weight {
        Probability.apply(image)
    }

    fn ln_slope(&self, weight: Weight) -> f64 {
        -2.0 * weight.ln_complement()
    }

    fn domain(&self) -> Support {
        Support::UNIT
    }

    fn pull_back(&self, form: LikelihoodForm) -> Option<LikelihoodForm> {
        match form {
            LikelihoodForm::Odds(power) => Some(LikelihoodForm::Complement(power)),
            _ => None,
        }
    }
}

/// θ ↦ θ/(1 + θ), the inverse of [`Odds`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Probability;

impl Mapping for Probability {
    fn apply(&self, weight: Weight) -> Weight {
        Weight::from_ln_odds(weight.ln())
    }

    fn apply_in_place(&self, ln_weights: &mut [f64]) {
        dispatch!(Level::new(), simd => map_in_place(simd, ln_weights, #[inline(always)] |x: f64x8<_>| -ln_1p_exp(-x)));
    }

    fn invert(&self, image: Weight) -> Weight {
        Odds.apply(image)
    }

    fn ln_slope(&self, weight: Weight) -> f64 {
        2.0 * self.apply(weight).ln_complement()
    }

    fn pull_back(&self, form: LikelihoodForm) -> Option<LikelihoodForm> {
        match form {
            LikelihoodForm::Complement(power) => Some(LikelihoodForm::Odds(power)),
            _ => None,
        }
    }
}

/// θ ↦ aθ.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    ln_factor: f64,
}

impl Scale {
    /// The mapping with a = `factor`.
    ///
    /// # Errors
    /// Unless it lies between 1e-100 and 1e100.
    pub fn new(factor: f64) -> Result<Self, ParameterError> {
        Ok(Self::from_ln(check_positive("factor", factor)?.ln()))
    }

    pub(crate) fn from_ln(ln_factor: f64) -> Self {
        Self { ln_factor }
    }
}

impl Mapping for Scale {
    fn apply(&self, weight: Weight) -> Weight {
        Weight::from_ln(weight.ln() + self.ln_factor)
    }

    fn invert(&self, image: Weight) -> Weight {
        Weight::from_ln(image.ln() - self.ln_factor)
    }

    fn ln_slope(&self, _: Weight) -> f64 {
        self.ln_factor
    }
}

/// θ ↦ θᵖ, which divides the discount by p.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Power {
    exponent: f64,
}

impl Power {
    /// The mapping with p = `exponent`.
    ///
    /// # Errors
    /// Unless it lies between 1e-100 and 1e100.
    pub fn new(exponent: f64) -> Result<Self, ParameterError> {
        Ok(Self {
            exponent: check_positive("exponent", exponent)?,
        })
    }
}

impl Mapping for Power {
    fn apply(&self, weight: Weight) -> Weight {
        Weight::from_ln(weight.ln() * self.exponent)
    }

    fn invert(&self, image: Weight) -> Weight {
        Weight::from_ln(image.ln() / self.exponent)
    }

    fn ln_slope(&self, weight: Weight) -> f64 {
        self.exponent.ln() + (self.exponent - 1.0) * weight.ln()
    }
}
