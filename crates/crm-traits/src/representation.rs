//! Finite approximations, described by what they leave out.

use std::fmt::Debug;
use std::sync::Arc;

use crate::{LevyMeasure, Likelihood, Mapping, Weight};

/// A family of finite approximations to one prior, indexed by a level K.
///
/// It says what each level leaves out, and `crm-bounds` integrates that, so a new representation
/// gets its bounds and plans without any code there.
pub trait Representation: Debug + Send + Sync {
    /// Its name in messages and on the command line, such as `"inverse-levy"`.
    fn name(&self) -> &'static str;

    /// What it leaves out.
    fn leftover(&self) -> Leftover;
}

/// How a finite approximation differs from the infinite prior.
#[derive(Clone, Debug)]
pub enum Leftover {
    /// Of a completely random measure.
    Atoms {
        /// The Lévy measure ν, before any mapping.
        measure: Arc<dyn LevyMeasure>,
        /// What each weight is then passed through, in order.
        mappings: Vec<Arc<dyn Mapping>>,
        /// What becomes of ν at level K.
        removal: Removal,
    },
    /// All but the first K sticks of a Pitman-Yor process.
    Sticks {
        /// α.
        concentration: f64,
        /// d.
        discount: f64,
    },
}

/// What level K does to a Lévy measure ν.
#[derive(Clone, Debug)]
pub enum Removal {
    /// Given G = Γ_K ~ Gamma(K, 1), the removed atoms are a Poisson process ν⁺_G.
    Series(SeriesRemainder),
    /// The removed atoms are a Poisson process ν⁺_K.
    Superposition(RoundRemainder),
    /// K independent weights from ν_K ∝ q^(c/K) ν take the place of ν, where c = lim θν(θ).
    /// See [`Tilt`] for q.
    NonNested,
    /// K independent weights from ν above ν⁻(K) take the place of ν.
    Thresholded,
}

/// The intensity ν⁺_G of the atoms past the point G of a series.
#[derive(Clone, Debug)]
pub enum SeriesRemainder {
    /// ν below the weight at which this envelope's tail mass is G.
    Below(Arc<dyn LevyMeasure>),
    /// ν with every weight scaled by e^(−G/rate).
    Shrunk {
        /// Bondesson's c.
        rate: f64,
    },
    /// (1 − G q/total)₊ ν.
    Thinned {
        /// q.
        tilt: Tilt,
        /// ln ∫ q ν.
        ln_total: f64,
    },
    /// Any other share of ν.
    Share(Arc<dyn RemovedShare>),
}

/// A [`SeriesRemainder`] given point by point.
pub trait RemovedShare: Debug + Send + Sync {
    /// ln(ν⁺_G(θ)/ν(θ)) at G = `arrival`. It must not rise with G.
    fn ln_share(&self, weight: Weight, arrival: f64) -> f64;

    /// About the weight below which the share is near 1.
    fn edge(&self, arrival: f64) -> Weight;
}

/// The intensity ν⁺_K of the atoms past round K of a superposition.
#[derive(Clone, Debug)]
pub enum RoundRemainder {
    /// ν with every weight scaled by e^(−T), averaged over T ~ Gamma(K, rate) if d = 0. Otherwise
    /// the average is of e^(dT) times that, over e^(−dT) ~ Beta(rate/d + 1, K).
    Decayed {
        /// Above −d.
        rate: f64,
        /// d.
        discount: f64,
    },
    /// π^K ν: the atoms that K observations with this likelihood do not use.
    Unused(Arc<dyn Likelihood>),
}

/// A rising function q(θ), close to θ near 0, that makes qν a finite measure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tilt {
    /// q = θ, for a measure with a light tail.
    Weight,
    /// q = θ/(1 + θ), for one with a heavy tail.
    Probability,
}

impl Tilt {
    /// ln q(θ).
    pub fn ln_value(self, weight: Weight) -> f64 {
        match self {
            Self::Weight => weight.ln(),
            Self::Probability => Weight::from_ln_odds(weight.ln()).ln(),
        }
    }

    /// The weight at which ln q is `ln_value`; infinite if there is none.
    pub fn invert(self, ln_value: f64) -> Weight {
        let value = Weight::from_ln(ln_value);
        match self {
            Self::Weight => value,
            Self::Probability => Weight::from_ln(value.ln_odds()),
        }
    }
}
