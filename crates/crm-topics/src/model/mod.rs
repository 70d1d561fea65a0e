//! The hierarchical Dirichlet process of [Teh et al. (2006)](https://doi.org/10.1198/016214506000000302),
//! held as expected counts.

mod counts;
mod kernel;
mod sequential;
mod shared;
mod sweep;

pub use kernel::{Kernel, Predictive};
pub use shared::{SharedPrior, Truncation};
pub use sweep::{Fit, Mode};

use crate::constants::{FIRST_SMOOTHING, MIN_GAUGE_TOPICS, SEARCH_CONCENTRATION};
use crate::corpus::{BANDS, PARTS, Passage, Vocabulary};
pub use counts::Column;
use counts::Counts;

/// What the passages hold of one topic, in all.
#[derive(Clone, Debug, Default)]
pub struct Totals {
    /// The sum of its counts.
    pub parts: i64,
    /// Σ over passages of its tables.
    pub tables: f64,
    /// Σ over passages of its share.
    pub presence: f64,
    /// For each topic, Σ over passages of that one's words times this one's share.
    pub company: Vec<f64>,
}

impl Totals {
    /// The chance that another word of a passage has this topic, given that one has. `topic` is its
    /// own number.
    pub fn purity(&self, topic: usize) -> f64 {
        let all: f64 = self.company.iter().sum();
        (self.alone(topic) / (all - self.presence).max(f64::MIN_POSITIVE)).min(1.0)
    }

    /// Its company with itself, where no word is its own company.
    pub fn alone(&self, topic: usize) -> f64 {
        (self.company[topic] - self.presence).max(0.0)
    }

    fn add(&mut self, parts: i64) {
        self.parts = self.parts.saturating_add(parts).max(0);
    }

    pub fn words(&self) -> f64 {
        self.parts as f64 / f64::from(PARTS)
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub vocabulary: Vocabulary,
    pub counts: Counts,
    pub topics: Vec<Totals>,
    /// η, for each band of words.
    pub smoothing: [f64; BANDS],
    /// α, of a document's shares.
    pub concentration: f64,
    /// Σ over passages of their exposure.
    pub exposure: f64,
    pub prior: SharedPrior,
}

impl Model {
    /// A model with one empty topic.
    pub fn new(prior: SharedPrior) -> Self {
        let mut model = Self {
            vocabulary: Vocabulary::default(),
            counts: Counts::default(),
            topics: Vec::new(),
            smoothing: [FIRST_SMOOTHING; BANDS],
            concentration: 1.0,
            exposure: 0.0,
            prior,
        };
        model.add_topics(1);
        model
    }

    /// η, for one word.
    #[inline(always)]
    pub fn smoothing_of(&self, word: u32) -> f64 {
        self.smoothing[self.vocabulary.band(word)]
    }

    /// η, summed over the vocabulary.
    pub fn total_smoothing(&self) -> f64 {
        let bands = self.vocabulary.band_sizes().iter().zip(&self.smoothing);
        bands.map(|(&size, eta)| f64::from(size) * eta).sum()
    }

    /// The expected count of a word in a topic.
    #[inline(always)]
    pub fn count(&self, word: u32, topic: usize) -> f64 {
        f64::from(self.counts.get(word, topic)) / f64::from(PARTS)
    }

    pub fn words(&self) -> f64 {
        self.topics.iter().map(Totals::words).sum()
    }

    pub fn tables(&self) -> Vec<f64> {
        self.topics.iter().map(|topic| topic.tables).collect()
    }

    /// How much each topic's words cluster in passages, as a multiple of the mean over words. Under
    /// a Dirichlet law it is 1 for every topic, whatever its size.
    pub fn cohesion(&self) -> Vec<f64> {
        let total = self.words().max(f64::MIN_POSITIVE);
        let shares = || self.topics.iter().map(|topic| topic.words() / total);
        let of_topic = |(topic, share): (usize, f64)| {
            let excess = (self.topics[topic].purity(topic) - share).max(0.0);
            excess / (1.0 - share).max(f64::EPSILON)
        };
        let cohesion: Vec<f64> = shares().enumerate().map(of_topic).collect();
        let mean: f64 = shares().zip(&cohesion).map(|(share, c)| share * c).sum();
        let relative = |c: &f64| if mean > 0.0 { c / mean } else { 1.0 };
        cohesion.iter().map(relative).collect()
    }

    /// The most that α may be while topics are sought.
    pub fn search_concentration(&self) -> f64 {
        let [base, each] = SEARCH_CONCENTRATION;
        base + each * self.topics.len() as f64
    }

    /// Whether the passages mix more topics than the search allows them, so that the topics may be
    /// too few.
    pub fn is_coarse(&self) -> bool {
        self.topics.len() < MIN_GAUGE_TOPICS || self.concentration > self.search_concentration()
    }

    /// A model of the same words and prior, with one empty topic.
    pub fn emptied(&self) -> Self {
        let mut model = Self::new(self.prior.clone());
        model.vocabulary = self.vocabulary.clone();
        model.counts.reserve(self.vocabulary.slots().len(), 1);
        model
    }

    pub fn add_topics(&mut self, count: usize) {
        let topics = self.topics.len() + count;
        self.topics.resize(topics, Totals::default());
        for topic in &mut self.topics {
            topic.company.resize(topics, 0.0);
        }
        self.counts.reserve(self.vocabulary.slots().len(), topics);
    }

    /// Gives each topic to its heir, or drops it if it has none. The heirs are numbered with no gap.
    pub fn relabel(&mut self, heirs: &[Option<usize>]) {
        let count = heirs.iter().flatten().max().map_or(0, |last| last + 1);
        self.counts.relabel(heirs, count);
        let old = std::mem::take(&mut self.topics);
        self.add_topics(count);
        for (old, heir) in old.iter().zip(heirs) {
            let Some(heir) = *heir else { continue };
            let new = &mut self.topics[heir];
            new.add(old.parts);
            new.tables += old.tables;
            new.presence += old.presence;
            for (company, other) in old.company.iter().zip(heirs) {
                other.inspect(|&other| new.company[other] += company);
            }
        }
    }

    /// Counts a new passage's words in the vocabulary, and gives them rows.
    pub fn admit(&mut self, passage: &Passage) {
        self.vocabulary.count(&passage.words);
        (self.counts).reserve(self.vocabulary.slots().len(), self.topics.len());
    }

    /// Keeps only `keep` words.
    pub fn forget_rarest(&mut self, keep: usize) {
        for word in self.vocabulary.forget_rarest(keep) {
            for (topic, parts) in self.counts.holders(word).collect::<Vec<_>>() {
                self.counts.add(word, topic, -parts);
                self.topics[topic].add((-parts).into());
            }
        }
    }

    /// Moves a passage's words from the topics that it `is_taken` from to another.
    pub fn transfer(&mut self, passage: &mut Passage, is_taken: impl Fn(usize) -> bool, to: usize) {
        for &assignment in passage.assignments.iter().filter(|a| is_taken(a.topic())) {
            let (word, amount) = (
                passage.words[assignment.entry()],
                passage.amount(assignment),
            );
            for (topic, amount) in [(assignment.topic(), -amount), (to, amount)] {
                self.counts.add(word, topic, amount);
                self.topics[topic].add(amount.into());
            }
        }
        self.count_usage(passage, -1.0);
        passage.relabel(|topic| Some(if is_taken(topic) { to } else { topic }));
        self.count_usage(passage, 1.0);
    }

    /// Adds a passage's use of topics to the totals, or with a `sign` of −1 takes it out.
    fn count_usage(&mut self, passage: &Passage, sign: f64) {
        self.exposure += sign * f64::from(passage.exposure);
        for usage in &passage.usage {
            let topic = &mut self.topics[usage.topic as usize];
            let share = sign * f64::from(usage.words) / f64::from(passage.length);
            topic.tables += sign * f64::from(usage.tables);
            topic.presence += share;
            for other in &passage.usage {
                topic.company[other.topic as usize] += share * f64::from(other.words);
            }
        }
    }
}
