//! A completely random measure, given the counts that observations gave its atoms.

use std::collections::BTreeMap;
use std::sync::Arc;

use crm_math::quadrature::Cumulative;
use crm_math::random::Lanes;
use crm_math::special::ln_gamma;
use crm_traits::{Interval, LevyMeasure, Likelihood, Weight};
use rand::Rng;
use rand::distr::Distribution;

use crate::sampling::WeightLaw;
use crate::{Error, Process, Usage, WeightFunction, check_count};

const TOLERANCE: f64 = 1e-10;

/// The posterior of a measure: a fixed atom for each feature seen, and an independent process of
/// the atoms not yet seen ([James, 2017](https://arxiv.org/abs/1411.2936)).
///
/// ```
/// use crm_core::{GammaProcess, Poisson, Posterior};
///
/// // Of 9 observations, two gave one feature counts of 2 and 3, and one gave another a count of 1.
/// let counts = [vec![2, 3], vec![1]];
/// let posterior = Posterior::new(GammaProcess::new(1.0, 1.0, 0.0)?, Poisson, 9, counts)?;
/// assert!((posterior.fixed_atoms()[0].mean()? - 0.5).abs() < 1e-9);
/// assert!((posterior.remaining().mean_mass().unwrap() - 0.1).abs() < 1e-9);
/// # Ok::<(), crm_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Posterior {
    fixed_atoms: Vec<FixedAtom>,
    remaining: Process,
    ln_probability: f64,
}

impl Posterior {
    /// `counts` has, for each feature, the counts that the `observations` gave it. Zeros may be left out.
    ///
    /// # Errors
    /// As for [`Process::new`] and [`FixedAtom::new`].
    pub fn new(
        measure: impl LevyMeasure,
        likelihood: impl Likelihood,
        observations: u64,
        counts: impl IntoIterator<Item: AsRef<[u64]>>,
    ) -> Result<Self, Error> {
        let (process, likelihood) = (Process::new(measure)?, Arc::new(likelihood));
        let unseen = process.features(likelihood.clone(), observations)?;
        let atom =
            |counts: &[u64]| FixedAtom::new(&process, likelihood.clone(), observations, counts);
        let fixed_atoms: Vec<_> =
            (counts.into_iter().map(|counts| atom(counts.as_ref()))).collect::<Result<_, _>>()?;
        let seen: f64 = fixed_atoms.iter().map(FixedAtom::ln_intensity).sum();
        Ok(Self {
            ln_probability: seen - unseen - ln_gamma(fixed_atoms.len() as f64 + 1.0),
            remaining: process.unused(likelihood, observations as f64)?,
            fixed_atoms,
        })
    }

    /// The features seen, in the order given.
    pub fn fixed_atoms(&self) -> &[FixedAtom] {
        &self.fixed_atoms
    }

    /// The atoms not yet seen, with intensity πᴺ ν. Plan and draw its [measure](Process::measure) like any other.
    pub fn remaining(&self) -> &Process {
        &self.remaining
    }

    /// The log probability of the feature allocation: of a table of observations by features that has
    /// these counts in given rows, with its columns in random order.
    pub fn ln_probability(&self) -> f64 {
        self.ln_probability
    }
}

/// The law of the weight of a feature that was seen: ν(θ) times the likelihood of its counts.
#[derive(Clone, Debug)]
pub struct FixedAtom {
    process: Process,
    likelihood: Arc<dyn Likelihood>,
    /// Each count, with the number of observations that gave it.
    counts: Vec<(u64, f64)>,
    marks: [f64; 5],
    tolerance: f64,
    ln_intensity: f64,
}

impl FixedAtom {
    /// From the `counts` that some of the `observations` gave it. The others gave 0.
    ///
    /// # Errors
    /// If no count is positive, they are more than the observations, or the likelihood cannot give one or
    /// does not know its [probability](Likelihood::ln_probability).
    pub fn new(
        process: &Process,
        likelihood: impl Likelihood,
        observations: u64,
        counts: &[u64],
    ) -> Result<Self, Error> {
        Usage::check_support(&likelihood, process.support())?;
        let mut tally = BTreeMap::new();
        for &count in counts.iter().filter(|&&count| count > 0) {
            *tally.entry(count).or_insert(0.0) += 1.0;
        }
        let (all, positive) = (
            check_count("observations", observations)?,
            tally.values().sum::<f64>(),
        );
        Interval::at_least(1.0)
            .at_most(all)
            .check("positive counts", positive)?;
        tally.extend((positive < all).then_some((0, all - positive)));
        let edge = Usage::new(&likelihood, all.ln()).edge();
        let start = process.marks(&[process.support().coordinate(edge)])[0];
        let mut size = 0.0;
        for (&count, times) in &tally {
            let ln_probability = likelihood.ln_probability(count, process.support().weight(start));
            let ln_probability = ln_probability.ok_or(Error::NoProbability(count))?;
            if ln_probability == f64::NEG_INFINITY {
                Interval::at_least(0.0)
                    .below(count as f64)
                    .check("count", count as f64)?;
            }
            size -= times * ln_probability;
        }
        let mut atom = Self {
            process: process.clone(),
            likelihood: Arc::new(likelihood),
            counts: tally.into_iter().collect(),
            marks: [start; 5],
            tolerance: TOLERANCE.max(1e-14 * size),
            ln_intensity: 0.0,
        };
        atom.marks = process.peak_marks(|weight| atom.ln_likelihood(weight), start)?;
        atom.ln_intensity = atom.ln_moment(0.0)?;
        Ok(atom)
    }

    /// ln ∫ Π h(count | θ) ν: the log of the expected number of atoms with just these counts.
    pub fn ln_intensity(&self) -> f64 {
        self.ln_intensity
    }

    /// The log density with respect to θ.
    pub fn ln_density(&self, weight: Weight) -> f64 {
        self.process.ln_density(weight) + self.ln_likelihood(weight) - self.ln_intensity
    }

    /// E θ.
    ///
    /// # Errors
    /// If it is infinite.
    pub fn mean(&self) -> Result<f64, Error> {
        Ok((self.ln_moment(1.0)? - self.ln_intensity).exp())
    }

    /// A table to draw weights from.
    ///
    /// # Errors
    /// If the density is too rough to tabulate.
    pub fn sampler(&self) -> Result<impl Distribution<Weight> + Clone + use<>, Error> {
        let ln_density = |z: f64| match self.process.at(z) {
            (_, f64::NEG_INFINITY) => f64::NEG_INFINITY,
            (weight, ln_density) => ln_density + self.ln_likelihood(weight),
        };
        // The table starts where the density is negligible, or else a power of θ.
        let (peak, width) = (self.marks[2], self.marks[3] - self.marks[2]);
        let mut starts = (0..60).map(|doublings| peak - width * 2f64.powi(doublings));
        let start = starts.find(|&z| {
            z < self.process.power_law_below().min(peak - 40.0)
                || ln_density(z) < ln_density(peak) - 40.0
        });
        let start = start.unwrap_or(self.marks[0]);
        let mut marks = self.process.marks(&self.marks);
        marks.retain(|&mark| mark > start);
        let cumulative = Cumulative::new(ln_density, start, &marks, |z| {
            1e-2 * self.tolerance + self.process.noise(z)
        })?;
        Ok(WeightLaw::from_cumulative(
            &cumulative,
            self.process.support(),
        )?)
    }

    fn ln_likelihood(&self, weight: Weight) -> f64 {
        let term = |&(count, times): &(u64, f64)| {
            times
                * self
                    .likelihood
                    .ln_probability(count, weight)
                    .unwrap_or(f64::NAN)
        };
        self.counts.iter().map(term).sum()
    }

    fn ln_moment(&self, power: f64) -> Result<f64, Error> {
        let ln_g = |weight: Weight| power * weight.ln() + self.ln_likelihood(weight);
        Ok(self
            .process
            .ln_integral(ln_g, &self.marks, self.tolerance)?)
    }
}

impl Distribution<Weight> for WeightLaw {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Weight {
        let mut ln_weight = [0.0];
        self.add_ln_weights(&mut Lanes::new(rng), &mut ln_weight);
        Weight::from_ln(ln_weight[0])
    }
}
