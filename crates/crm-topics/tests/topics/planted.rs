//! Corpora drawn from latent Dirichlet allocation.

use std::num::NonZeroU64;

use crm_topics::{Document, Passes, Summary, Topics};
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use rand_distr::Gamma;

pub const ONCE: Passes = Passes::Exactly(NonZeroU64::MIN);

/// Topics over the words `w0`, `w1` and so on.
pub struct Planted {
    pub topics: Vec<Vec<f64>>,
    pub rng: StdRng,
}

/// A document's words, and the shares that they were drawn from.
pub struct Drawn {
    pub text: String,
    pub shares: Vec<f64>,
}

fn dirichlet(size: usize, shape: f64, rng: &mut StdRng) -> Vec<f64> {
    let gamma = Gamma::new(shape, 1.0).unwrap();
    let draws: Vec<f64> = (0..size).map(|_| rng.sample(gamma) + 1e-300).collect();
    let total: f64 = draws.iter().sum();
    draws.iter().map(|draw| draw / total).collect()
}

impl Planted {
    pub fn new(topics: usize, words: usize, smoothing: f64, seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let topics = (0..topics)
            .map(|_| dirichlet(words, smoothing, &mut rng))
            .collect();
        Self { topics, rng }
    }

    /// Documents of `length` words that mix the first `used` topics with this `concentration`.
    pub fn draw(
        &mut self,
        count: usize,
        length: usize,
        used: usize,
        concentration: f64,
    ) -> Vec<Drawn> {
        let laws: Vec<_> = self
            .topics
            .iter()
            .map(|topic| WeightedIndex::new(topic).unwrap())
            .collect();
        let document = |_| {
            let shares = dirichlet(used, concentration / used as f64, &mut self.rng);
            let choice = WeightedIndex::new(&shares).unwrap();
            let word = |_| {
                let law = &laws[self.rng.sample(&choice)];
                format!("w{} ", self.rng.sample(law))
            };
            Drawn {
                text: (0..length).map(word).collect(),
                shares,
            }
        };
        (0..count).map(document).collect()
    }

    /// For each planted topic, the id of the found one that is like it, if one is.
    pub fn ids(&self, summary: &Summary) -> Vec<Option<u64>> {
        let row = |word| {
            summary
                .probabilities(&format!("w{word}"))
                .unwrap_or_default()
        };
        let rows: Vec<_> = (0..self.topics[0].len()).map(row).collect();
        let id = |truth: &Vec<f64>| {
            // Bhattacharyya's coefficient. An even blend of two distinct topics has 0.71 with each.
            let likeness = |place: usize| -> f64 {
                let found = rows.iter().map(|row| row.get(place).unwrap_or(&0.0));
                truth.iter().zip(found).map(|(p, q)| (p * q).sqrt()).sum()
            };
            let place = (0..summary.topics().len()).find(|&place| likeness(place) > 0.8)?;
            Some(summary.topics()[place].id)
        };
        self.topics.iter().map(id).collect()
    }
}

pub fn read(topics: Topics, documents: &[Drawn], passes: Passes) -> Topics {
    let mut corpus = topics.corpus(passes);
    for document in documents {
        corpus.add(Document::Tokens(&document.text)).unwrap();
    }
    corpus.finish(|| {}).unwrap()
}

pub fn fit(documents: &[Drawn], passes: Passes) -> Summary {
    read(Topics::new(), documents, passes)
        .into_summary()
        .unwrap()
}

/// All that a summary says, to the last bit.
pub fn everything(summary: &Summary) -> String {
    let rows: Vec<_> = summary
        .vocabulary()
        .map(|word| (word, summary.probabilities(word)))
        .collect();
    let (learned, truncation) = (summary.hyperparameters(), summary.truncation());
    format!(
        "{:?}",
        (
            summary.topics(),
            summary.merges(),
            summary.periods(),
            learned,
            truncation,
            rows
        )
    )
}
