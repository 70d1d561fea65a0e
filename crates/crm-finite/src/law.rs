//! The law that each of the K weights has.

use std::collections::BTreeMap;

use crm_core::sampling::{Atoms, Terms, WeightLaw};
use crm_core::{Error, InverseTail, Process, Usage};
use crm_math::quadrature::{ln_integral, peak_marks};
use crm_math::random::Lanes;
use crm_math::special::ln_1m_exp;
use crm_traits::{Interval, Law, Likelihood, ParameterError, Support, Tilt, Weight};
use rand::distr::Distribution;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

use crate::Conjugate;

/// The law of one weight: a prior ν_K, or its posterior.
///
/// ```
/// use crm_finite::NonNested;
/// use crm_finite::crm_core::GammaProcess;
/// use rand::{RngExt, SeedableRng, rngs::StdRng};
///
/// // At this level nearly every weight underflows, but its logarithm and density do not.
/// let law = NonNested::new(GammaProcess::new(1.0, 1.0, 0.0)?)?.law(1_000_000)?;
/// assert!(law.ln_density(StdRng::seed_from_u64(1).sample(&law)).is_finite());
/// # Ok::<(), crm_finite::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct AtomLaw(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Standard(Law),
    /// q^power ν / Z.
    Tilted {
        process: Process,
        tilt: Tilt,
        power: f64,
        ln_normalizer: f64,
        sampler: WeightLaw,
    },
    /// ν above ν⁻(level), over the level.
    Above {
        inverse: Box<InverseTail>,
        level: f64,
        threshold: Weight,
    },
}

impl AtomLaw {
    /// The log density with respect to θ. It is finite at the law's own draws.
    pub fn ln_density(&self, weight: Weight) -> f64 {
        match &self.0 {
            Kind::Standard(law) => WeightLaw::ln_density(*law, weight),
            Kind::Tilted {
                process,
                tilt,
                power,
                ln_normalizer,
                ..
            } => process.ln_density(weight) + power * tilt.ln_value(weight) - ln_normalizer,
            // A draw at the very edge may be below it by the inverse's own error.
            Kind::Above { threshold, .. }
                if weight.ln() < threshold.ln() - 1e-11 * (1.0 + threshold.ln().abs()) =>
            {
                f64::NEG_INFINITY
            }
            Kind::Above { inverse, level, .. } => inverse.process().ln_density(weight) - level.ln(),
        }
    }

    /// The gamma, beta or beta prime law that this is, if it is one.
    pub fn standard(&self) -> Option<Law> {
        match self.0 {
            Kind::Standard(law) => Some(law),
            _ => None,
        }
    }

    /// The least weight that it gives: ν⁻(K) for the thresholded form, and otherwise 0.
    pub fn threshold(&self) -> Weight {
        match self.0 {
            Kind::Above { threshold, .. } => threshold,
            _ => Weight::new(0.0),
        }
    }

    /// The law after `observations` gave this atom counts that sum to `total`, or `None` if this is
    /// not the standard law that is conjugate to the likelihood.
    ///
    /// # Errors
    /// If the likelihood cannot give that total.
    pub fn posterior(
        &self,
        likelihood: &impl Conjugate,
        observations: u64,
        total: u64,
    ) -> Result<Option<Self>, ParameterError> {
        let most = if observations == 0 {
            0.0
        } else {
            likelihood.greatest_count() * observations as f64
        };
        Interval::at_least(0.0)
            .at_most(most)
            .check("total", total as f64)?;
        let updated = self
            .standard()
            .and_then(|prior| likelihood.update(prior, observations, total));
        Ok(updated.map(|law| Self(Kind::Standard(law))))
    }

    /// E θ.
    ///
    /// # Errors
    /// If it is infinite, or its integral misses its accuracy.
    pub fn mean(&self) -> Result<f64, Error> {
        Ok(match self.0 {
            Kind::Standard(Law::Gamma { shape, rate }) => shape / rate,
            Kind::Standard(Law::Beta { a, b }) => a / (a + b),
            Kind::Standard(Law::BetaPrime { a, b }) => {
                a / (Interval::above(1.0).check("concentration", b)? - 1.0)
            }
            _ => self.ln_expectation(|weight| weight.ln())?.exp(),
        })
    }

    /// The log probability that the atom gets these `counts`, one from each observation, with its weight
    /// integrated out.
    ///
    /// # Errors
    /// If the likelihood is not defined at every weight or does not know its
    /// [probabilities](Likelihood::ln_probability), or the integral misses its accuracy.
    pub fn ln_marginal_likelihood(
        &self,
        likelihood: &impl Likelihood,
        counts: &[u64],
    ) -> Result<f64, Error> {
        Usage::check_support(likelihood, self.support())?;
        let mut tally = BTreeMap::new();
        counts
            .iter()
            .for_each(|&count| *tally.entry(count).or_insert(0.0) += 1.0);
        for &count in tally.keys() {
            let ln_probability = likelihood.ln_probability(count, self.support().weight(-1.0));
            if ln_probability.ok_or(Error::NoProbability(count))? == f64::NEG_INFINITY {
                return Ok(f64::NEG_INFINITY);
            }
        }
        let ln_likelihood = |weight| -> f64 {
            let term = |(&count, times): (&u64, &f64)| {
                times * likelihood.ln_probability(count, weight).unwrap_or(f64::NAN)
            };
            tally.iter().map(term).sum()
        };
        if counts.is_empty() {
            return Ok(0.0);
        }
        if counts.iter().all(|&count| count == 0) {
            // At a high level nearly all the mass lies in a tail that is too long to integrate.
            let ln_used = self.ln_expectation(|weight| ln_1m_exp(ln_likelihood(weight)))?;
            if ln_used < -0.1 {
                return Ok(ln_1m_exp(ln_used));
            }
        }
        self.ln_expectation(ln_likelihood)
    }

    fn support(&self) -> Support {
        match &self.0 {
            Kind::Standard(Law::Beta { .. }) => Support::UNIT,
            Kind::Standard(_) => Support::POSITIVE,
            Kind::Tilted { process, .. } => process.support(),
            Kind::Above { inverse, .. } => inverse.process().support(),
        }
    }

    fn ln_expectation(&self, ln_g: impl Fn(Weight) -> f64) -> Result<f64, Error> {
        let (support, floor) = (self.support(), self.support().coordinate(self.threshold()));
        let ln_f = |z: f64| {
            let (weight, ln_slope) = support.weight_and_ln_slope(z);
            match self.ln_density(weight) {
                f64::NEG_INFINITY => f64::NEG_INFINITY,
                ln_density => ln_density + ln_slope + ln_g(weight),
            }
        };
        let peak = peak_marks(ln_f, (floor + 0.1).max(0.0))?;
        let mut marks: Vec<_> = peak
            .into_iter()
            .chain([0.0])
            .filter(|&mark| mark > floor)
            .collect();
        marks.extend([floor, f64::INFINITY]);
        marks.sort_by(f64::total_cmp);
        Ok(ln_integral(ln_f, &marks, 1.0, 1e-10)?)
    }

    /// Fills `ln_weights`, which must hold zeros.
    fn fill(&self, rng: &mut Lanes, ln_weights: &mut [f64]) {
        match &self.0 {
            Kind::Standard(law) => WeightLaw::Standard(*law).add_ln_weights(rng, ln_weights),
            Kind::Tilted { sampler, .. } => sampler.add_ln_weights(rng, ln_weights),
            Kind::Above { inverse, level, .. } => {
                // Sorted uniforms suit the inverse's vector code, and a shuffle makes them independent.
                let end = rng.arrivals(0.0, 1.0, ln_weights) + rng.sample::<f64, _>(Exp1);
                let stretch = level / end;
                ln_weights
                    .iter_mut()
                    .for_each(|tail_mass| *tail_mass *= stretch);
                inverse.sorted_in_place(ln_weights);
                ln_weights.shuffle(rng);
            }
        }
    }
}

impl Distribution<Weight> for AtomLaw {
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> Weight {
        let mut ln_weight = [0.0];
        self.fill(&mut Lanes::new(rng), &mut ln_weight);
        Weight::from_ln(ln_weight[0])
    }
}

impl Terms for AtomLaw {
    fn append(&self, rng: &mut Lanes, _: u64, level: u64, atoms: &mut Atoms) {
        self.fill(rng, atoms.grow(level));
    }

    fn is_nested(&self) -> bool {
        false
    }
}
