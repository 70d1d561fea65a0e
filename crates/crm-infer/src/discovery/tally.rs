//! What the observations showed, reduced to what the models need.

use std::collections::BTreeMap;

use crm_core::{Count, check_count};
use crm_math::special::{betainc, ln_gamma_ratio};

use super::Model;
use crate::Error;

/// How often one feature was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Frequency {
    /// How many observations showed it.
    pub observations: u64,
    /// The sum of its counts in them.
    pub total: u64,
}

/// How many features were seen once, twice, and so on.
#[derive(Clone, Debug, PartialEq)]
pub struct Tally {
    observations: u64,
    features: u64,
    /// Each number of observations that showed a feature, and how many features have it.
    by_presence: Vec<(f64, f64)>,
    /// The same for total counts.
    by_total: Vec<(f64, f64)>,
    /// The pairs of features that one and the same observation alone showed, if that is known.
    lone_pairs: Option<f64>,
    are_individuals: bool,
}

impl Tally {
    /// From each feature's frequency in that many `observations`, those that showed nothing included.
    ///
    /// # Errors
    /// If no feature was seen, or a frequency is impossible.
    pub fn new(
        observations: u64,
        frequencies: impl IntoIterator<Item = Frequency>,
    ) -> Result<Self, Error> {
        check_count("observations", observations)?;
        let (mut by_presence, mut by_total) = (BTreeMap::new(), BTreeMap::new());
        for frequency in frequencies
            .into_iter()
            .filter(|f| f.observations > 0 || f.total > 0)
        {
            if !(1..=observations.min(frequency.total)).contains(&frequency.observations) {
                return Err(Error::ImpossibleFrequency {
                    frequency,
                    observations,
                });
            }
            *by_presence.entry(frequency.observations).or_insert(0u64) += 1;
            *by_total.entry(frequency.total).or_insert(0u64) += 1;
        }
        if by_total.is_empty() {
            return Err(Error::NoFeatures);
        }
        Ok(Self {
            observations,
            features: by_total.values().sum(),
            by_presence: as_floats(by_presence),
            by_total: as_floats(by_total),
            lone_pairs: None,
            are_individuals: false,
        })
    }

    /// From entries in any order. Those for the same observation and feature add up.
    ///
    /// # Errors
    /// As for [`Tally::new`].
    pub fn from_counts(
        observations: u64,
        counts: impl IntoIterator<Item = Count>,
    ) -> Result<Self, Error> {
        let mut counts: Vec<Count> = counts.into_iter().filter(|entry| entry.count > 0).collect();
        counts.sort_unstable_by_key(|entry| {
            u128::from(entry.feature) << 64 | u128::from(entry.observation)
        });
        let frequencies = counts
            .chunk_by(|a, b| a.feature == b.feature)
            .map(|entries| Frequency {
                observations: entries
                    .chunk_by(|a, b| a.observation == b.observation)
                    .count() as u64,
                total: entries
                    .iter()
                    .fold(0, |total, entry| entry.count.saturating_add(total)),
            });
        let tally = Self::new(observations, frequencies)?;
        let mut lone: Vec<u64> = (counts.chunk_by(|a, b| a.feature == b.feature))
            .filter(|entries| entries[0].observation == entries[entries.len() - 1].observation)
            .map(|entries| entries[0].observation)
            .collect();
        lone.sort_unstable();
        let pairs = lone
            .chunk_by(|a, b| a == b)
            .map(|same| pairs_among(same.len() as f64));
        Ok(Self {
            lone_pairs: Some(pairs.sum()),
            ..tally
        })
    }

    /// From a sample of individuals, each of which is an observation: pairs of a count, and how many
    /// features have it. Pairs with the same count add up.
    ///
    /// # Errors
    /// If no feature was seen, or there are over 2⁵³ individuals.
    pub fn of_individuals(spectrum: impl IntoIterator<Item = (u64, u64)>) -> Result<Self, Error> {
        let (mut merged, mut observations) = (BTreeMap::new(), 0u64);
        for (count, features) in spectrum.into_iter().filter(|pair| pair.0 > 0 && pair.1 > 0) {
            observations = observations.saturating_add(count.saturating_mul(features));
            check_count("individuals", observations)?;
            *merged.entry(count).or_insert(0) += features;
        }
        if merged.is_empty() {
            return Err(Error::NoFeatures);
        }
        let features = merged.values().sum();
        let by_total = as_floats(merged);
        Ok(Self {
            observations,
            features,
            by_presence: by_total.clone(),
            by_total,
            lone_pairs: None,
            are_individuals: true,
        })
    }

    /// Whether each observation is one individual, of one feature.
    pub fn is_of_individuals(&self) -> bool {
        self.are_individuals
    }

    /// The same features, from another number of observations.
    ///
    /// # Errors
    /// If some feature was shown by more than that.
    pub fn with_observations(self, observations: u64) -> Result<Self, Error> {
        let commonest = self.by_presence.last().map_or(1.0, |&(count, _)| count);
        crm_traits::Interval::at_least(commonest)
            .check("observations", check_count("observations", observations)?)?;
        Ok(Self {
            observations,
            ..self
        })
    }

    /// N.
    pub fn observations(&self) -> u64 {
        self.observations
    }

    /// How many distinct features were seen.
    pub fn features(&self) -> u64 {
        self.features
    }

    /// Whether some observation showed a feature more than once.
    pub fn has_repeats(&self) -> bool {
        self.by_presence != self.by_total
    }

    /// [`Model::Gamma`] for individuals, or if there are repeats and they look like Poisson counts, and otherwise
    /// [`Model::Beta`].
    ///
    /// A word that a document uses once, it tends to use again. Such bursts would make rare features
    /// look common to the gamma model, and its forecast too low. They show as features that are
    /// spread over fewer observations than their totals imply, by over two standard deviations.
    pub fn suitable_model(&self) -> Model {
        let n = self.observations as f64;
        let (mut expected, mut variance) = (0.0, 0.0);
        for &(total, features) in &self.by_total {
            let reached = -n * (total * (-n.recip()).ln_1p()).exp_m1();
            expected += features * reached;
            variance += features * (total - reached).min(n - reached);
        }
        let is_bursty = expected - self.entries(Model::Beta) > 2.0 * (variance + 1.0).sqrt();
        if self.are_individuals || self.has_repeats() && !is_bursty {
            Model::Gamma
        } else {
            Model::Beta
        }
    }

    /// The variance over the mean of the number of features that an observation alone showed. It is
    /// above 1 where observations differ in size, as documents do.
    ///
    /// It is given as 1, as the models have it, unless the excess is over four standard deviations.
    /// Only [`Tally::from_counts`] can tell it.
    pub fn dispersion(&self) -> f64 {
        let (n, lone) = (
            self.observations as f64,
            self.features_with(Model::Beta, 1.0),
        );
        let expected = pairs_among(lone) / n;
        match self.lone_pairs.map(|pairs| pairs - expected) {
            Some(excess) if excess > 4.0 * (expected + 1.0).sqrt() && n > 1.0 => {
                1.0 + 2.0 * excess / lone * n / (n - 1.0)
            }
            _ => 1.0,
        }
    }

    /// Whether `empty` further observations could have shown nothing, by chance.
    pub fn could_have_missed(&self, empty: u64) -> bool {
        // With independent features, the chance of none is at most e^(−their mean number).
        let all = self.observations as f64 + empty as f64;
        let expected = all * (-self.entries(Model::Beta) / all).exp();
        empty as f64 <= expected + 4.0 * (expected + 0.1).sqrt()
    }

    /// The mean number of features in so many of the observations, chosen at random: the
    /// rarefaction curve.
    pub fn rarefied(&self, observations: u64) -> f64 {
        let (all, rest) = (
            self.observations as f64,
            self.observations.saturating_sub(observations) as f64,
        );
        let found = |count: f64| match count > rest {
            true => 1.0,
            false => {
                -(ln_gamma_ratio(all + 1.0, -count) - ln_gamma_ratio(rest + 1.0, -count)).exp_m1()
            }
        };
        self.by_presence
            .iter()
            .map(|&(count, features)| features * found(count))
            .sum()
    }

    /// The Good-Toulmin estimate of the new features in `ahead` more observations, which assumes no
    /// model: −Σ (−t)ⁱ fᵢ, where t = M/N and fᵢ features have the count i under the
    /// [suitable model](Self::suitable_model).
    ///
    /// Past t = 1 that series swings wildly, so term i is damped by P(L ≥ i) for a binomial L
    /// (Orlitsky, Suresh and Wu, 2016). It is `None` past t = ln n, for n entries, where no
    /// such estimate is of use.
    pub fn good_toulmin(&self, ahead: u64) -> Option<f64> {
        let t = ahead as f64 / self.observations as f64;
        let model = self.suitable_model();
        let trials = (0.5 * (self.entries(model) * t * t / (t - 1.0)).log(3.0)).ceil();
        let size = |i: f64| match t <= 1.0 {
            true => t.powf(i),
            false if i > trials => 0.0,
            false => t.powf(i) * betainc(i, trials - i + 1.0, 2.0 / (t + 2.0)),
        };
        let sign = |i: f64| if i % 2.0 == 1.0 { 1.0 } else { -1.0 };
        let terms =
            (self.spectrum(model).iter()).map(|&(i, features)| sign(i) * size(i) * features);
        (t <= self.entries(model).ln().max(1.0)).then(|| terms.sum::<f64>().max(0.0))
    }

    /// The sum of the features' counts.
    pub(super) fn entries(&self, model: Model) -> f64 {
        self.spectrum(model)
            .iter()
            .map(|(count, features)| count * features)
            .sum()
    }

    /// How many features have this count.
    pub(super) fn features_with(&self, model: Model, count: f64) -> f64 {
        let mut rare = self
            .spectrum(model)
            .iter()
            .take_while(|entry| entry.0 <= count);
        rare.find(|entry| entry.0 == count)
            .map_or(0.0, |entry| entry.1)
    }

    pub(super) fn spectrum(&self, model: Model) -> &[(f64, f64)] {
        match model {
            Model::Beta => &self.by_presence,
            Model::Gamma => &self.by_total,
        }
    }
}

fn as_floats(spectrum: BTreeMap<u64, u64>) -> Vec<(f64, f64)> {
    spectrum
        .into_iter()
        .map(|(count, features)| (count as f64, features as f64))
        .collect()
}

fn pairs_among(count: f64) -> f64 {
    0.5 * count * (count - 1.0)
}
