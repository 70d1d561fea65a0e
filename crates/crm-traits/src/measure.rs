//! Lévy measures, and what may be known about one in closed form.

use std::fmt::Debug;
use std::sync::Arc;

use crate::{LikelihoodForm, Mapping, Support, Weight};

/// The intensity ν(θ) dθ of the atoms' weights in a completely random measure.
///
/// A log density and a support are enough for the representations, bounds and plans of the other
/// crates. The density must
///
/// - tend to C θ^(−1−d) as θ → 0, for some 0 ≤ d < 1. So there are infinitely many atoms, with a
///   finite sum. A measure with finitely many, as a negative discount gives, needs no approximation:
///   draw a Poisson number of independent weights;
/// - keep its digits down to θ = e⁻⁸⁰. Work from [`Weight::ln`], and write 1 − e^(−θ) with `exp_m1`;
/// - be smooth in ln θ on a scale of about 0.1, and have a finite integral above any θ > 0.
///
/// ```
/// use crm_traits::{LevyMeasure, Support, Weight};
///
/// /// ν(θ) = θ^(−3/2) exp(−θ²).
/// #[derive(Debug)]
/// struct Tempered;
///
/// impl LevyMeasure for Tempered {
///     fn ln_density(&self, weight: Weight) -> f64 {
///         -1.5 * weight.ln() - weight.value().powi(2)
///     }
///
///     fn support(&self) -> Support {
///         Support::POSITIVE
///     }
/// }
///
/// assert_eq!(Tempered.ln_density(Weight::new(1.0)), -1.0);
/// ```
pub trait LevyMeasure: Debug + Send + Sync + 'static {
    /// ln ν(θ), for a weight in the support. For ln(1 − θ), use [`Weight::ln_complement`].
    fn ln_density(&self, weight: Weight) -> f64;

    /// Where the weights lie.
    fn support(&self) -> Support;

    /// Shortcuts past the numerical methods. By default there are none.
    fn closed_forms(&self) -> &dyn ClosedForms {
        &NoClosedForms
    }
}

impl<M: LevyMeasure + ?Sized> LevyMeasure for Arc<M> {
    fn ln_density(&self, weight: Weight) -> f64 {
        M::ln_density(self, weight)
    }

    fn support(&self) -> Support {
        M::support(self)
    }

    fn closed_forms(&self) -> &dyn ClosedForms {
        M::closed_forms(self)
    }
}

/// What is known about a [`LevyMeasure`] without numerical work. `None` leaves it to be computed.
pub trait ClosedForms {
    /// The density's power series at 0.
    fn expansion(&self) -> Option<Expansion> {
        None
    }

    /// b, if the tail mass ends like θ^(−b), or like (limit − θ)^b on a bounded support. A tiny b
    /// is lost to rounding in the density's own power, b − 1.
    fn tail_power(&self) -> Option<f64> {
        None
    }

    /// The log tail mass, ln ν[θ, ∞).
    fn ln_tail_mass(&self, _weight: Weight) -> Option<f64> {
        None
    }

    /// ln ∫ (1 − π(sθ)ⁿ) ν(dθ), for a likelihood of the given form, from ln n and ln s ≤ 0.
    fn ln_features(&self, _form: LikelihoodForm, _ln_n: f64, _ln_scale: f64) -> Option<f64> {
        None
    }

    /// ln ψ′(t) = ln ∫ θ e^(−tθ) ν(dθ), from ln t.
    fn ln_laplace_slope(&self, _ln_t: f64) -> Option<f64> {
        None
    }

    /// The expected total mass ∫ θ ν(dθ), which may be infinite.
    fn mean_mass(&self) -> Option<f64> {
        None
    }

    /// The law of Bondesson's mark V, for which P(V > θ) = θν(θ)/c.
    fn bondesson_mark(&self) -> Option<Law> {
        None
    }

    /// What the power-law representation needs. It cannot be found from the density.
    fn power_law(&self) -> Option<PowerLawForm> {
        None
    }

    /// A simpler measure μ ≥ ν, for rejection.
    fn envelope(&self) -> Option<Arc<dyn LevyMeasure>> {
        None
    }

    /// The non-nested law ν_K, where `shape` is c/K.
    fn non_nested(&self, _shape: f64) -> Option<Law> {
        None
    }

    /// Another measure, and a mapping that turns it into this one. It lends its representations.
    fn preimage(&self) -> Option<(Arc<dyn LevyMeasure>, Arc<dyn Mapping>)> {
        None
    }

    /// α and d, if the normalised measure is the Pitman-Yor (at d = 0, Dirichlet) process with them.
    fn pitman_yor(&self) -> Option<(f64, f64)> {
        None
    }
}

struct NoClosedForms;

impl ClosedForms for NoClosedForms {}

/// ν(θ) = C θ^(−1−d) (1 + a₁y + a₂y² + …) near 0, with y = θ/scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Expansion {
    /// ln C.
    pub ln_coefficient: f64,
    /// d.
    pub discount: f64,
    /// The logarithm of the weight near which ν leaves its leading term.
    pub ln_scale: f64,
    /// a₁, a₂, …
    pub terms: [f64; Self::TERMS],
}

impl Expansion {
    /// How many terms are kept.
    pub const TERMS: usize = 20;
}

/// ν as a beta process whose weights are each scaled by an independent mark V.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PowerLawForm {
    /// The beta process's mass: the expected number of atoms in each round.
    pub mass: f64,
    /// Its concentration. Its discount is ν's.
    pub concentration: f64,
    /// The law of V, or `None` for V = 1.
    pub mark: Option<Law>,
}

/// A standard law on the positive numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Law {
    /// Density ∝ θ^(shape−1) e^(−rate θ).
    Gamma {
        /// Positive.
        shape: f64,
        /// Positive.
        rate: f64,
    },
    /// Density ∝ θ^(a−1) (1 − θ)^(b−1) below 1.
    Beta {
        /// Positive.
        a: f64,
        /// Positive. As a Bondesson mark it may be 0, for θ = 1.
        b: f64,
    },
    /// Density ∝ θ^(a−1) (1 + θ)^(−a−b): the odds of a beta variate.
    BetaPrime {
        /// Positive.
        a: f64,
        /// Positive.
        b: f64,
    },
}
