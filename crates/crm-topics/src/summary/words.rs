//! The words that name a topic.

use rayon::prelude::*;

use super::background::Listing;
use crate::constants::MIN_INFORMATION;
use crate::model::{Column, Model};

const LIST_WORDS: usize = 10;

/// For each listed topic, the words that most set it apart from the whole corpus, by their terms of
/// the Kullback-Leibler divergence. A word is left out if the passages that have it are about much
/// the same topics as all passages are.
pub fn lists(model: &Model, columns: &[Column], listing: &Listing) -> Vec<Vec<String>> {
    let total = model.words();
    let mut counts = vec![0.0; model.vocabulary.slots().len()];
    (columns.iter().flatten()).for_each(|&(word, count)| counts[word as usize] += f64::from(count));

    let information = |company: &[f64]| -> f64 {
        let pairs = company.iter().zip(&listing.sizes);
        pairs
            .map(|(share, size)| share * (share * total / size).ln())
            .sum()
    };
    let own = (listing.topics.iter().zip(&listing.sizes))
        .map(|(&topic, size)| information(&listing.company[topic]) * size / total);
    let least = MIN_INFORMATION * own.sum::<f64>();
    let is_telling = |word: u32| {
        let mut company = vec![0.0; listing.topics.len()];
        let all: f64 = model
            .counts
            .holders(word)
            .map(|(_, parts)| f64::from(parts))
            .sum();
        for (topic, parts) in model.counts.holders(word) {
            let weight = f64::from(parts) / all;
            (company.iter_mut().zip(&listing.company[topic]))
                .for_each(|(sum, s)| *sum += weight * s);
        }
        // With one topic there is nothing to tell apart, and its commonest words are listed.
        company.len() == 1 || information(&company) >= least
    };

    let list = |&topic: &usize| {
        let (column, size): (&Column, _) = (&columns[topic], model.topics[topic].words());
        let score = |&(word, count): &(u32, f32)| {
            let count = f64::from(count);
            let lift = count / size * total / counts[word as usize];
            (word, count * lift.ln(), count)
        };
        let mut scored: Vec<_> = column.iter().map(score).collect();
        if listing.topics.len() == 1 {
            scored
                .iter_mut()
                .for_each(|(_, score, count)| *score = *count);
        }
        scored.retain(|&(_, score, _)| score > 0.0);
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let words = scored
            .into_iter()
            .map(|(word, ..)| word)
            .filter(|&word| is_telling(word));
        let text = |word: u32| model.vocabulary.slots()[word as usize].text.to_string();
        words.take(LIST_WORDS).map(text).collect()
    };
    listing.topics.par_iter().map(list).collect()
}
