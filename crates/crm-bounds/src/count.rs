//! How many clusters or features a prior expects.

use crm_core::{
    Approximation, Draw, Error, MAX_COUNT, PitmanYor, Poisson, Process, Sampler, check_count,
};
use crm_math::roots;
use crm_math::special::{gammainc, harmonic_sums, ln_gamma_ratio};
use crm_superpose::SizeBiased;
use crm_traits::Interval;
use rand::distr::Open01;
use rand::rngs::ChaCha12Rng;
use rand::{RngExt, SeedableRng};

use crate::Prior;

/// The most steps of an exact recursion, and the most atoms in all runs of a simulation.
const MAX_STEPS: f64 = 1e8;
const MAX_ATOMS: f64 = 2e6;
const RUNS: std::ops::RangeInclusive<usize> = 100..=4000;
/// Probabilities below this are dropped from the recursion.
const NEGLIGIBLE: f64 = 1e-18;

/// The prior law of the number of clusters, or of features, in N observations.
///
/// It is exact for features, and for a Dirichlet or Pitman-Yor process. For any other normalised measure it
/// comes from up to 4,000 seeded draws of the exact data.
#[derive(Clone, Debug, PartialEq)]
pub struct CountLaw(Form);

#[derive(Clone, Debug, PartialEq)]
enum Form {
    Poisson(f64),
    /// The probabilities from `first` on, and the number of runs if they are simulated.
    Table {
        first: u64,
        probabilities: Vec<f64>,
        runs: Option<usize>,
    },
}

impl CountLaw {
    /// The expected number.
    pub fn mean(&self) -> f64 {
        self.moment(0.0, 1)
    }

    /// The standard error of [`mean`](Self::mean), which is 0 unless the law was simulated.
    pub fn standard_error(&self) -> f64 {
        match self.0 {
            Form::Table {
                runs: Some(runs), ..
            } => (self.moment(self.mean(), 2) / (runs - 1) as f64).sqrt(),
            _ => 0.0,
        }
    }

    /// The probability of just `count`.
    pub fn probability(&self, count: u64) -> f64 {
        match &self.0 {
            Form::Poisson(_) => (self.at_most(count)
                - count.checked_sub(1).map_or(0.0, |less| self.at_most(less)))
            .max(0.0),
            Form::Table {
                first,
                probabilities,
                ..
            } => {
                let at = count
                    .checked_sub(*first)
                    .and_then(|at| usize::try_from(at).ok());
                at.and_then(|at| probabilities.get(at))
                    .copied()
                    .unwrap_or(0.0)
            }
        }
    }

    /// The least number that is not passed with at least this `probability`, up to 2⁵³.
    pub fn quantile(&self, probability: f64) -> u64 {
        let is_reached = |count: u64| {
            Ok::<_, std::convert::Infallible>(
                self.at_most(count - 1) >= probability.min(1.0 - 1e-9),
            )
        };
        let Ok(past) = roots::first_true(is_reached, 0, MAX_COUNT + 1);
        past - 1
    }

    fn at_most(&self, count: u64) -> f64 {
        match &self.0 {
            Form::Poisson(mean) => 1.0 - gammainc(count as f64 + 1.0, *mean),
            Form::Table {
                first,
                probabilities,
                ..
            } => (*first..=count).zip(probabilities).map(|pair| pair.1).sum(),
        }
    }

    fn moment(&self, centre: f64, power: i32) -> f64 {
        match &self.0 {
            Form::Poisson(mean) => *mean,
            Form::Table {
                first,
                probabilities,
                ..
            } => (*first..)
                .zip(probabilities)
                .map(|(count, p)| p * (count as f64 - centre).powi(power))
                .sum(),
        }
    }
}

impl Prior {
    /// The law of the number of clusters, or of features, in N = `observations`.
    ///
    /// ```
    /// use crm_bounds::Prior;
    /// use crm_bounds::crm_core::PitmanYor;
    ///
    /// let law = Prior::pitman_yor(PitmanYor::dirichlet(1.0)?).count_law(100)?;
    /// assert!((law.probability(1) - 0.01).abs() < 1e-12);
    /// assert_eq!((law.quantile(0.05), law.quantile(0.95)), (2, 8));
    /// # Ok::<(), crm_bounds::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::TooManyAtoms`] if a normalised prior would take more than about a second: past some 10⁶
    /// observations with sticks, or 10⁴ clusters. Also if its total mass is too often under 10⁻¹⁶.
    pub fn count_law(&self, observations: u64) -> Result<CountLaw, Error> {
        check_count("observations", observations)?;
        let process = || {
            Process::new(
                self.measure()
                    .ok_or(Error::OtherPrior("with a Lévy measure"))?
                    .clone(),
            )
        };
        Ok(CountLaw(match (self.likelihood(), self.sticks()) {
            _ if observations == 0 => Form::Poisson(0.0),
            (Some(likelihood), _) => {
                Form::Poisson(process()?.features(likelihood.clone(), observations)?)
            }
            (None, Some(sticks)) => by_restaurant(sticks, observations)?,
            (None, None) => by_simulation(&process()?, observations)?,
        }))
    }

    /// The mean of [`Prior::count_law`]. With sticks it has a formula, for any N.
    ///
    /// # Errors
    /// As for [`Prior::count_law`].
    pub fn expected_count(&self, observations: u64) -> Result<f64, Error> {
        let Some(sticks) = self.sticks().filter(|_| observations > 0) else {
            return Ok(self.count_law(observations)?.mean());
        };
        let (alpha, d) = (sticks.concentration(), sticks.discount());
        let later = check_count("observations", observations)? - 1.0;
        // The quotient loses its digits as d falls, where its limit is as good.
        let growth = match d < 1e-8 || alpha > 1e8 * later {
            true => harmonic_sums(alpha + 1.0, later).0,
            false => {
                (ln_gamma_ratio(alpha + 1.0 + later, d) - ln_gamma_ratio(alpha + 1.0, d)).exp_m1()
                    / d
            }
        };
        Ok(1.0 + (alpha + d) * growth)
    }
}

/// The positive number x at which `prior(x)` expects `count` clusters or features in N = `observations`.
/// They must rise with x, as they do with a mass, or with a concentration plus the discount.
///
/// ```
/// use crm_bounds::crm_core::PitmanYor;
/// use crm_bounds::{Prior, parameter_for_count};
///
/// let dirichlet = |alpha| Ok(Prior::pitman_yor(PitmanYor::dirichlet(alpha)?));
/// assert!((parameter_for_count(dirichlet, 1000, 10.0)? - 1.45).abs() < 0.01);
/// # Ok::<(), crm_bounds::Error>(())
/// ```
///
/// # Errors
/// [`Error::NoSuchCount`] if there is none between 10⁻²⁰ and 10²⁰; also those of `prior`, and as for
/// [`Prior::expected_count`].
pub fn parameter_for_count(
    prior: impl Fn(f64) -> Result<Prior, Error>,
    observations: u64,
    count: f64,
) -> Result<f64, Error> {
    let (ln_count, first) = (
        Interval::POSITIVE.check("expected", count)?.ln(),
        prior(1.0)?,
    );
    let is_normalized = first.likelihood().is_none();
    if is_normalized {
        Interval::above(1.0)
            .below(observations as f64)
            .check("expected", count)?;
    }
    let tolerance = if is_normalized && first.sticks().is_none() {
        0.01
    } else {
        1e-12
    };
    let excess =
        |ln_x: f64| match prior(ln_x.exp()).and_then(|prior| prior.expected_count(observations)) {
            _ if ln_x.abs() > 46.0 => f64::NAN,
            Ok(expected) => expected.ln() - ln_count,
            // A wide step may land where there are too many clusters to simulate, or too little mass.
            Err(_) => ln_x,
        };
    let root = roots::of_rising(excess, 0.0, tolerance)
        .map_err(|_| Error::NoSuchCount(count))?
        .exp();
    let is_met = (prior(root)?.expected_count(observations)? / count - 1.0).abs() < 0.05;
    is_met.then_some(root).ok_or(Error::NoSuchCount(count))
}

/// Seats one observation after another: the next opens a cluster with chance (α + kd)/(α + n).
fn by_restaurant(sticks: PitmanYor, observations: u64) -> Result<Form, Error> {
    let (alpha, d) = (sticks.concentration(), sticks.discount());
    let (mut first, mut probabilities, mut steps) = (1, vec![1.0], 0.0);
    for seated in 1..observations {
        // The table seldom narrows, so this is the least that is left to do.
        let least = steps + (probabilities.len() as f64 + 8.0) * (observations - seated) as f64;
        if least > MAX_STEPS {
            return Err(Error::TooManyAtoms {
                atoms: least,
                limit: MAX_STEPS,
            });
        }
        let (share, mut moved) = ((alpha + seated as f64).recip(), 0.0);
        for (count, probability) in (first..).zip(&mut probabilities) {
            let opened = *probability * (alpha + count as f64 * d) * share;
            *probability += std::mem::replace(&mut moved, opened) - opened;
        }
        probabilities.extend((moved > NEGLIGIBLE).then_some(moved));
        if probabilities[0] < NEGLIGIBLE {
            probabilities.remove(0);
            first += 1;
        }
        steps += probabilities.len() as f64;
    }
    Ok(Form::Table {
        first,
        probabilities,
        runs: None,
    })
}

/// Observations of a normalised measure are the first points of a Poisson process in time, in which an
/// atom of weight θ fires at rate θ. The size-biased rounds hold the atoms that have fired by each time.
fn by_simulation(process: &Process, observations: u64) -> Result<Form, Error> {
    let rounds = SizeBiased::new(process.measure().clone(), Poisson)?;
    let (mut rng, mut samplers) = (ChaCha12Rng::seed_from_u64(0), Vec::<Sampler>::new());
    let (mut counts, mut atoms, mut firsts) = (Vec::new(), 0.0, Vec::new());
    while counts.len() < *RUNS.end() && (atoms < MAX_ATOMS || counts.len() < *RUNS.start()) {
        let mut draw = Draw::default();
        let (mut now, mut rate, mut seen, mut count) = (0.0, 0.0, 0.0, 0);
        'run: for doublings in 0.. {
            if samplers.len() == doublings {
                let level = Some(1 << doublings).filter(|&level| level <= MAX_COUNT);
                let level =
                    level.ok_or(Error::OtherPrior("whose total mass is seldom under 1e-16"))?;
                let (atoms, limit) = (
                    rounds.expected_atoms(level)?,
                    4.0 * MAX_ATOMS / *RUNS.start() as f64,
                );
                if atoms > limit {
                    return Err(Error::TooManyAtoms { atoms, limit });
                }
                samplers.push(rounds.sampler(level)?);
            }
            let known = draw.len();
            samplers[doublings].extend(&mut rng, &mut draw)?;
            firsts.clear();
            for (round, ln_weight) in draw.terms().zip(draw.ln_weights()).skip(known) {
                let weight = ln_weight.exp().clamp(1e-300, 1e300);
                let wait = -(rng.sample::<f64, _>(Open01) * (-weight).exp_m1()).ln_1p() / weight;
                firsts.push(((round - 1) as f64 + wait, weight));
            }
            firsts.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            for &(time, weight) in firsts.iter().chain([&(draw.level() as f64, 0.0)]) {
                let mean = rate * (time - std::mem::replace(&mut now, time));
                seen += rand_distr::Poisson::new(mean).map_or(mean.max(0.0), |law| rng.sample(law));
                if seen >= observations as f64 {
                    break 'run;
                }
                if weight > 0.0 {
                    (rate, seen, count) = (rate + weight, seen + 1.0, count + 1);
                }
            }
        }
        atoms += draw.len() as f64;
        counts.push(count);
    }
    let (first, last) = counts.iter().fold((u64::MAX, 0), |(low, high), &count| {
        (low.min(count), high.max(count))
    });
    let mut probabilities = vec![0.0; (last - first + 1) as usize];
    counts
        .iter()
        .for_each(|count| probabilities[(count - first) as usize] += (counts.len() as f64).recip());
    Ok(Form::Table {
        first,
        probabilities,
        runs: Some(counts.len()),
    })
}
