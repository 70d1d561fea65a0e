//! A passage's likelihood, by the left-to-right estimate of
//! [Wallach et al. (2009)](https://doi.org/10.1145/1553374.1553515) with one soft particle.
//!
//! In a sweep, each of two words can vouch for the other's topic, which flatters a model with too
//! many. Here a word is foretold only from those before it.

use super::Model;
use crate::corpus::{PARTS, Passage};

impl Model {
    /// The log likelihood of `passage` under shared `weights`, with its own counts left out.
    pub fn ln_likelihood(&self, weights: &[f64], passage: &Passage) -> f64 {
        let (topics, smoothing) = (self.topics.len(), self.total_smoothing());
        let mut sizes: Vec<f64> = self.topics.iter().map(|topic| topic.words()).collect();
        let mut own = vec![0.0; passage.words.len() * topics];
        for &held in &passage.assignments {
            let words = f64::from(passage.amount(held)) / f64::from(PARTS);
            own[held.entry() * topics + held.topic()] += words;
            sizes[held.topic()] -= words;
        }
        let mut seated: Vec<f64> = weights
            .iter()
            .map(|weight| weight * self.concentration)
            .collect();
        let mut sum = 0.0;
        for ((&word, &count), own) in
            (passage.words.iter().zip(&passage.counts)).zip(own.chunks(topics))
        {
            let chance = |topic: usize| {
                let others = (self.count(word, topic) - own[topic]).max(0.0);
                seated[topic] * (others + self.smoothing_of(word))
                    / (sizes[topic].max(0.0) + smoothing)
            };
            let chances: Vec<f64> = (0..topics).map(chance).collect();
            let (total, count) = (chances.iter().sum::<f64>(), f64::from(count));
            sum += count * (total / seated.iter().sum::<f64>()).ln();
            (seated.iter_mut().zip(chances))
                .for_each(|(seated, chance)| *seated += count * chance / total);
        }
        sum
    }
}
