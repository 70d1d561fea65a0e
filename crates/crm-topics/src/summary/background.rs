//! Sets apart the topics that tell no documents apart.
//!
//! The model gathers the words that all documents use, such as "the" or "think", into topics of
//! their own. Under a Dirichlet law the words of every topic cluster in passages to the same degree,
//! 1 / (1 + α), whatever its size. The words of these cluster far less. They are not listed: each
//! listed topic takes the share of them that it keeps company with.

use crate::constants::MIN_COHESION;
use crate::model::Model;

#[derive(Clone, Debug)]
pub struct Listing {
    /// The listed topics, largest first, and their words with those of the background.
    pub topics: Vec<usize>,
    pub sizes: Vec<f64>,
    /// For each topic of the model, the shares of the listed ones in the passages where it is used.
    pub company: Vec<Vec<f64>>,
    pub background: Vec<usize>,
    pub background_share: f64,
    /// For each topic of the model, its words over its words and smoothing.
    scales: Vec<f64>,
}

impl Listing {
    pub fn new(model: &Model) -> Self {
        let (total, words) = (model.words(), |topic: usize| model.topics[topic].words());
        let cohesion = model.cohesion();
        let used: Vec<usize> = (0..model.topics.len())
            .filter(|&topic| words(topic) > 0.0)
            .collect();
        let is_background = |&topic: &usize| cohesion[topic] < MIN_COHESION;
        let (background, topics): (Vec<_>, Vec<_>) = used.into_iter().partition(is_background);

        let company_of = |topic: usize, listed: &[usize]| -> Vec<f64> {
            // One word's worth of the overall shares serves a topic that has no company.
            let with =
                |&other: &usize| model.topics[topic].company[other].max(0.0) + words(other) / total;
            let sum: f64 = listed.iter().map(with).sum();
            listed.iter().map(|other| with(other) / sum).collect()
        };
        let mut sizes: Vec<f64> = topics.iter().map(|&topic| words(topic)).collect();
        for &topic in &background {
            let shares = company_of(topic, &topics);
            (sizes.iter_mut().zip(shares)).for_each(|(size, share)| *size += share * words(topic));
        }
        let mut listed: Vec<_> = topics.into_iter().zip(sizes).collect();
        listed.sort_by(|a, b| b.1.total_cmp(&a.1));
        let (topics, sizes): (Vec<_>, _) = listed.into_iter().unzip();
        let (all, smoothing) = (0..model.topics.len(), model.total_smoothing());
        Self {
            company: all
                .clone()
                .map(|topic| company_of(topic, &topics))
                .collect(),
            scales: all
                .map(|topic| words(topic) / (words(topic) + smoothing))
                .collect(),
            background_share: background
                .iter()
                .fold(0.0, |sum, &topic| sum + words(topic) / total),
            topics,
            sizes,
            background,
        }
    }

    /// Each listed topic's `amount` of something, with its part of the background's.
    pub fn spread(&self, amount: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut amounts: Vec<f64> = self.topics.iter().map(|&topic| amount(topic)).collect();
        for &topic in &self.background {
            let (amount, company) = (amount(topic), &self.company[topic]);
            (amounts.iter_mut().zip(company)).for_each(|(sum, share)| *sum += share * amount);
        }
        amounts
    }

    /// The probability of `word` in each listed topic, with its part of the background.
    pub fn probabilities(&self, model: &Model, word: u32) -> Vec<f64> {
        let eta = model.smoothing_of(word);
        let mass = |topic: usize| (model.count(word, topic) + eta) * self.scales[topic];
        let mut masses = self.spread(mass);
        (masses.iter_mut().zip(&self.sizes)).for_each(|(mass, size)| *mass /= size);
        masses
    }
}
