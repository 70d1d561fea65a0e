//! Simulation of the event that a bound is about.

use crm_core::{Approximation, Draw, Error, MAX_COUNT, Process, Usage, check_count};
use crm_math::special::ln_add_exp;
use crm_superpose::SizeBiased;
use crm_traits::Weight;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use crate::curves::{Independent, Pulled, ln_any_in_share};
use crate::model::Model;
use crate::{ErrorModel, Method, Prior};

/// About how many atoms one check draws in all, which takes about a second.
const BUDGET: f64 = 4e7;
const FEWEST_DRAWS: u64 = 20;
const MOST_ATOMS: f64 = 1e7;
/// Removed atoms are drawn until the rest hold this share of the error, or are too many.
const UNSIMULATED_SHARE: f64 = 1e-3;

/// A simulated estimate of the probability that a bound bounds. Made by [`Prior::check`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Check {
    /// The estimate.
    pub rate: f64,
    /// Its standard error. Events much rarer than one in `draws` can escape both.
    pub standard_error: f64,
    /// How many measures were drawn.
    pub draws: u64,
    /// The part of `rate` that is not simulated: no draw has all of the infinitely many removed
    /// atoms, so the bound stands in for the smallest.
    pub unsimulated: f64,
}

impl Prior {
    /// Estimates what [`Prior::bound`] bounds from `draws` simulated measures: at least 20, and no more
    /// than hold 4e7 atoms in all.
    ///
    /// For a nested form it draws past `level`, and averages the chance that some observation uses
    /// one of the later atoms. For Dirichlet(α/K) it is the chance that two clusters share a label.
    /// For the other non-nested forms it is the total variation distance between the laws of the
    /// atoms that are used.
    ///
    /// # Errors
    /// As for [`Prior::bound`], or if a draw would need over 1e7 atoms.
    pub fn check<R: Rng + ?Sized>(
        &self,
        method: Method,
        observations: u64,
        level: u64,
        draws: u64,
        rng: &mut R,
    ) -> Result<Check, Error> {
        let approximation = self.approximation(method)?;
        let model = self.error_model_of(&*approximation)?;
        let n = check_count("observations", observations)?;
        check_count("level", level)?;
        match &model.0 {
            _ if observations == 0 => average(draws, 0.0, 0.0, || 0.0),
            Model::SharedLabels { concentration } => {
                let clusters = concentration * (n / concentration).ln_1p();
                average(draws, clusters, 0.0, || {
                    shared_label_chance(*concentration, n, level as f64, rng)
                })
            }
            Model::Independent {
                process,
                form,
                likelihood,
            } => distance(process, form, likelihood, observations, level, draws, rng),
            _ => self.use_of_later_atoms(&*approximation, &model, observations, level, draws, rng),
        }
    }

    fn use_of_later_atoms<R: Rng + ?Sized>(
        &self,
        approximation: &dyn Approximation,
        model: &ErrorModel,
        observations: u64,
        level: u64,
        draws: u64,
        rng: &mut R,
    ) -> Result<Check, Error> {
        let curve = model.curve(observations)?;
        let ln_enough = curve.ln_error(level)? + UNSIMULATED_SHARE.ln();
        let deeper = |depth: u64| (depth + depth / 2 + 8).min(MAX_COUNT);
        let mut depth = deeper(level);
        while depth < MAX_COUNT
            && curve.ln_error(depth)? > ln_enough
            && approximation.expected_atoms(deeper(depth))? < BUDGET / 2000.0
        {
            depth = deeper(depth);
        }
        let atoms = check_size(approximation.expected_atoms(depth)?)?;
        let (sampler, ln_n) = (approximation.sampler(depth)?, (observations as f64).ln());
        let mut draw = sampler.buffer();
        average(draws, atoms, curve.ln_error(depth)?.exp(), || {
            sampler.fill(rng, &mut draw);
            let (kept, removed) = draw
                .ln_weights()
                .split_at(draw.terms().take_while(|&term| term <= level).count());
            match self.likelihood() {
                Some(likelihood) => {
                    let uses = |&ln_weight: &f64| {
                        (likelihood.ln_rate(Weight::from_ln(ln_weight)) + ln_n).exp()
                    };
                    -(-removed.iter().map(uses).sum::<f64>()).exp_m1()
                }
                None if kept.is_empty() => 1.0,
                None => {
                    let ln_removed = ln_total(removed);
                    let ln_share = ln_removed - ln_add_exp(ln_removed, ln_total(kept));
                    ln_any_in_share(ln_share, ln_n).exp()
                }
            }
        })
    }
}

fn ln_total(ln_weights: &[f64]) -> f64 {
    ln_weights
        .iter()
        .copied()
        .map(Weight::from_ln)
        .collect::<Draw>()
        .ln_total_mass()
}

fn check_size(atoms: f64) -> Result<f64, Error> {
    if atoms <= MOST_ATOMS {
        Ok(atoms)
    } else {
        Err(Error::TooManyAtoms {
            atoms,
            limit: MOST_ATOMS,
        })
    }
}

/// The mean of `chance`, each call of which draws about `atoms` atoms, or else an independent event.
fn average(
    most_draws: u64,
    atoms: f64,
    unsimulated: f64,
    mut chance: impl FnMut() -> f64,
) -> Result<Check, Error> {
    let draws = most_draws
        .min((BUDGET / check_size(atoms)?.max(1.0)) as u64)
        .max(FEWEST_DRAWS) as f64;
    let chances: Vec<f64> = (0..draws as u64).map(|_| chance()).collect();
    let mean = chances.iter().sum::<f64>() / draws;
    let variance = chances
        .iter()
        .map(|chance| (chance - mean).powi(2))
        .sum::<f64>()
        / (draws - 1.0);
    let (standard_error, unsimulated) = (
        (variance / draws).sqrt() * (1.0 - unsimulated),
        unsimulated * (1.0 - mean),
    );
    Ok(Check {
        rate: mean + unsimulated,
        standard_error,
        draws: draws as u64,
        unsimulated,
    })
}

/// The chance that the clusters of one simulated data set do not all get different labels.
fn shared_label_chance<R: Rng + ?Sized>(
    alpha: f64,
    observations: f64,
    labels: f64,
    rng: &mut R,
) -> f64 {
    if labels == 0.0 {
        return 1.0;
    }
    // Observation i opens a cluster with chance α/(α + i). That falls, so candidates are drawn at
    // the present chance and thinned.
    let (mut seen, mut clusters, mut ln_distinct) = (1.0, 1.0, 0.0f64);
    loop {
        let candidate = seen + (rng.sample::<f64, _>(Exp1) / (alpha / seen).ln_1p()).floor();
        if candidate >= observations || clusters > labels {
            return -ln_distinct.exp_m1();
        }
        if rng.random::<f64>() * (alpha + candidate) < alpha + seen {
            ln_distinct += (-clusters / labels).ln_1p();
            clusters += 1.0;
        }
        seen = candidate + 1.0;
    }
}

/// E (1 − L)₊ over the atoms that data from the whole measure use, where L is their likelihood under
/// K independent weights over that under the whole measure.
fn distance<R: Rng + ?Sized>(
    process: &Process,
    form: &Independent,
    likelihood: &std::sync::Arc<Pulled>,
    observations: u64,
    level: u64,
    draws: u64,
    rng: &mut R,
) -> Result<Check, Error> {
    let used = SizeBiased::new(process.measure().clone(), likelihood.likelihood.clone())?;
    let features = check_size(used.expected_atoms(observations)?)?;
    let sampler = used.sampler(observations)?;
    if level == 0 {
        return average(draws, features, 0.0, || {
            f64::from(!rng.sample(&sampler).is_empty())
        });
    }
    let (usage, k) = (
        Usage::new(&**likelihood, (observations as f64).ln()),
        level as f64,
    );
    let (ln_used, _) = form.ln_used_and_distance(process, &usage, level)?;
    let ln_unused = (-(ln_used.exp() / k).min(1.0 - f64::EPSILON)).ln_1p();
    let ln_ratio = form.ln_ratio(process, level)?;
    average(draws, features, 0.0, || {
        let draw = rng.sample(&sampler);
        let each = |(i, &ln_weight): (usize, &f64)| {
            (-(i as f64 / k).min(1.0)).ln_1p() + ln_ratio(Weight::from_ln(ln_weight))
        };
        let ln_likelihood_ratio = features
            + (k - draw.len() as f64) * ln_unused
            + draw.ln_weights().iter().enumerate().map(each).sum::<f64>();
        -ln_likelihood_ratio.min(0.0).exp_m1()
    })
}
