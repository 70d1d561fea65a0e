//! The result of bounding one approximation.

/// Upper bounds on the total variation distance between the laws of N observations under the
/// infinite prior and under a finite one. Always `error` ≤ `theorem` ≤ `closed_form`.
///
/// Each is rounded up by a relative 1e-7, which covers the error of its integrals, and a positive
/// bound is never reported below 2.2e-308.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bound {
    /// The least bound that we have.
    pub error: f64,
    /// The theorem of Campbell, Huggins, How and Broderick (2019), where it applies: 1 − e^(−E m) for
    /// the expected number m of removed atoms that are used, or 1 − (1 − B)^N for the expected share
    /// B of a normalised measure that is removed.
    pub theorem: Option<f64>,
    /// A bound with a formula, where there is one.
    pub closed_form: Option<f64>,
    /// What `error` is.
    pub kind: BoundKind,
}

/// What [`Bound::error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "kebab-case")
)]
#[non_exhaustive]
pub enum BoundKind {
    /// Exactly the probability that some observation uses a removed atom.
    Protobound,
    /// Above that probability, from the expected share of the mass that is removed.
    MeanShare,
    /// For independent weights: the binomial-to-Poisson inequality of Barbour and Hall (1984), plus
    /// the distance between two Poisson processes.
    PoissonApproximation,
    /// For Dirichlet(α/K): the expected number of pairs of clusters that share one of the K labels.
    SharedLabel,
}

impl BoundKind {
    /// The meaning, for a person.
    pub fn description(self) -> &'static str {
        match self {
            Self::Protobound => "the chance that some observation uses a removed atom",
            Self::MeanShare => "at least the chance that some observation uses a removed atom",
            Self::PoissonApproximation => {
                "at least the distance between the laws of the atoms that are used"
            }
            Self::SharedLabel => "at least the chance that two clusters share a label",
        }
    }
}

/// Far above the error of any integral here, and far below what matters.
const MARGIN: f64 = 1e-7;

/// A computed log probability as a number that is not below the truth.
pub(crate) fn round_up(ln_probability: f64) -> f64 {
    (ln_probability + MARGIN)
        .exp()
        .clamp(f64::MIN_POSITIVE, 1.0)
}
