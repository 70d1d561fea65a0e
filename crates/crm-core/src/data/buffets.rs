//! The marginal processes of the beta-Bernoulli and gamma-Poisson models.
//!
//! New features arrive as a Poisson process with cumulative intensity Φ. After that each feature's
//! counts follow a Pólya urn of its own, which is drawn through its limit, the posterior weight.

use std::sync::Arc;

use crm_math::random::Lanes;
use crm_math::roots;
use crm_traits::{Likelihood, Weight};
use rand::Rng;

use crate::sampling::check_atoms;
use crate::{
    Bernoulli, BetaProcess, Error, GammaProcess, Observations, Poisson, PoissonProcess, Process,
};

/// The three-parameter Indian buffet process: exact beta-Bernoulli data, with no truncation.
///
/// After n observations, the next has a feature that m of them had with probability
/// (m − d)/(n + α), and Poisson(Φ(n + 1) − Φ(n)) new ones (Teh and Görür, 2009).
///
/// ```
/// use crm_core::{BetaProcess, IndianBuffet};
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let buffet = IndianBuffet::new(BetaProcess::new(5.0, 2.0, 0.3)?);
/// for entry in buffet.observe(100, &mut StdRng::seed_from_u64(1))? {
///     assert_eq!(entry?.count, 1);
/// }
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct IndianBuffet(BetaProcess);

impl IndianBuffet {
    /// The marginal process of `process` with the Bernoulli likelihood.
    pub fn new(process: BetaProcess) -> Self {
        Self(process)
    }

    /// Draws that many observations. Features are numbered in order of first appearance.
    ///
    /// # Errors
    /// If they would have more than [`MAX_ATOMS`](crate::sampling::MAX_ATOMS) features.
    pub fn observe<R: Rng + ?Sized>(
        &self,
        observations: u64,
        rng: &mut R,
    ) -> Result<Observations, Error> {
        let (process, d) = (Process::new(self.0)?, self.0.discount());
        let features = |n: u64| process.features(Bernoulli, n);
        // The observation that brings the latest feature, counted from 1, and Φ there.
        let (mut newcomer, mut reached) = (0, 0.0);
        let mut lanes = Lanes::new(rng);
        observe(&process, Bernoulli, observations, rng, |arrival| {
            if arrival > reached {
                newcomer = roots::first_true(
                    |n| features(n).map(|phi| phi >= arrival),
                    newcomer,
                    observations,
                )?;
                reached = features(newcomer)?;
            }
            let mut ln_parts = [1.0 - d, self.0.shape() + newcomer.saturating_sub(1) as f64];
            lanes.ln_gammas(&mut ln_parts);
            Ok((
                newcomer.saturating_sub(1),
                Weight::from_ln_odds(ln_parts[0] - ln_parts[1]),
            ))
        })
    }
}

/// The gamma-Poisson marginal process: exact data, with no truncation.
///
/// After n observations, a feature with total count m has a weight with law
/// Gamma(m − d, rate λ + n), and the next observation has Poisson(Φ(n + 1) − Φ(n)) new features
/// (Titsias, 2007; Broderick, Wilson and Jordan, 2018).
///
/// ```
/// use crm_core::{GammaPoisson, GammaProcess};
/// use rand::{SeedableRng, rngs::StdRng};
///
/// let model = GammaPoisson::new(GammaProcess::new(5.0, 1.0, 0.5)?);
/// let data: Vec<_> = model.observe(20, &mut StdRng::seed_from_u64(1))?.collect::<Result<_, _>>()?;
/// assert!(data.is_sorted_by_key(|entry| entry.observation));
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct GammaPoisson(GammaProcess);

impl GammaPoisson {
    /// The marginal process of `process` with the Poisson likelihood.
    pub fn new(process: GammaProcess) -> Self {
        Self(process)
    }

    /// Draws that many observations. Features are numbered in order of first appearance.
    ///
    /// # Errors
    /// If they would have more than [`MAX_ATOMS`](crate::sampling::MAX_ATOMS) features.
    pub fn observe<R: Rng + ?Sized>(
        &self,
        observations: u64,
        rng: &mut R,
    ) -> Result<Observations, Error> {
        let mut lanes = Lanes::new(rng);
        observe(
            &Process::new(self.0)?,
            Poisson,
            observations,
            rng,
            |arrival| {
                // A feature first seen at time t, within observation ⌊t⌋, has rate λ + t.
                let (rate, ln_stretch) = (self.0.rate(), self.0.ln_stretch_at(arrival));
                let mut ln_gamma = [1.0 - self.0.discount()];
                lanes.ln_gammas(&mut ln_gamma);
                let first = ((rate * ln_stretch.exp_m1()) as u64).min(observations - 1);
                Ok((first, Weight::from_ln(ln_gamma[0] - rate.ln() - ln_stretch)))
            },
        )
    }
}

/// Data whose features are made by `feature` from the unit-rate points below Φ(N).
fn observe<R: Rng + ?Sized>(
    process: &Process,
    likelihood: impl Likelihood + Copy,
    observations: u64,
    rng: &mut R,
    feature: impl FnMut(f64) -> Result<(u64, Weight), Error>,
) -> Result<Observations, Error> {
    let expected = check_atoms(process.features(likelihood, observations)?)?;
    let arrivals = PoissonProcess::new(1.0)?
        .points(rng)
        .take_while(|&arrival| arrival < expected);
    let first_uses: Vec<_> = arrivals.map(feature).collect::<Result<_, _>>()?;
    Observations::from_first_uses(first_uses, Arc::new(likelihood), observations, rng)
}
