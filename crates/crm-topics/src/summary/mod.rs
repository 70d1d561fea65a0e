//! The topics as a reader sees them.

mod background;
mod labels;
mod words;

use crate::constants::SMOOTHING_STEPS;
use crate::model::{Mode, Model, Predictive, Truncation};
use crate::stream::Tally;
use crate::{Error, Merge, Topics};
use background::Listing;

/// One topic.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Topic {
    /// Its name for as long as it lives. Ids count up from 0, and none is used twice.
    pub id: u64,
    /// Its share of all the words.
    pub share: f64,
    /// Its ten most telling words, best first, or as many as it has.
    pub words: Vec<String>,
    /// The first document of which it is a large part, counted from 0 along the whole stream.
    pub first_document: u64,
    /// Up to five documents that are most about it, best first.
    pub typical_documents: Vec<u64>,
}

/// The topics' shares in one stretch of the stream.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Period {
    /// Its documents.
    pub documents: std::ops::Range<u64>,
    /// In the order of [`Summary::topics`].
    pub shares: Vec<f64>,
}

/// What was learned beside the topics.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hyperparameters {
    /// η, on average over the vocabulary: the count of a word that every topic starts with.
    pub smoothing: f64,
    /// α. The larger it is, the more topics a document mixes.
    pub document_concentration: f64,
    /// That of the shared weights, if they are a Dirichlet or Pitman-Yor process.
    pub concentration: Option<f64>,
}

/// The topics at one point of a stream. It labels documents, and learns nothing.
#[derive(Clone, Debug)]
pub struct Summary {
    model: Model,
    predictive: Predictive,
    listing: Listing,
    topics: Vec<Topic>,
    merges: Vec<Merge>,
    periods: Vec<Period>,
    hyperparameters: Hyperparameters,
    truncation: Truncation,
    tally: Tally,
}

impl Summary {
    pub(crate) fn new(stream: Topics) -> Result<Self, Error> {
        let Topics {
            mut model,
            mut lineage,
            mut journal,
            tally,
            tolerance,
            ..
        } = stream;
        lineage.publish(&model, tally.passages);
        let columns = model.columns();
        for _ in 0..SMOOTHING_STEPS {
            model.tune_smoothing(&columns, f64::INFINITY);
        }
        let listing = Listing::new(&model);
        let lists = words::lists(&model, &columns, &listing);
        let total = model.words();
        let topic = |((&topic, size), words): ((&usize, &f64), Vec<String>)| {
            let record = &journal.topics[topic];
            let typical: Vec<u64> = record
                .typical
                .iter()
                .map(|&(document, _)| document)
                .collect();
            Topic {
                id: lineage.topics[topic].id.unwrap_or_default(),
                share: size / total,
                words,
                first_document: (record.first.or(typical.iter().copied().min()))
                    .unwrap_or_default(),
                typical_documents: typical,
            }
        };
        let topics = (listing.topics.iter().zip(&listing.sizes).zip(lists))
            .map(topic)
            .collect();

        journal.reach(tally.documents.saturating_sub(1));
        let period = |index: u64| {
            let words = listing.spread(|topic| journal.topics[topic].words[index as usize]);
            let total: f64 = words.iter().sum();
            (total > 0.0).then(|| Period {
                documents: index * journal.period
                    ..tally.documents.min((index + 1) * journal.period),
                shares: words.iter().map(|words| words / total).collect(),
            })
        };
        let periods = (0..tally.documents.div_ceil(journal.period))
            .filter_map(period)
            .collect();

        let concentration = model.prior.concentration(&model.tables())?;
        let concentrations = [tally.highest_concentration, concentration.unwrap_or(0.0)];
        Ok(Self {
            truncation: (model.prior).truncation(
                concentrations,
                tally.words,
                model.topics.len(),
                tolerance,
            )?,
            hyperparameters: Hyperparameters {
                smoothing: model.total_smoothing() / model.vocabulary.len().max(1) as f64,
                document_concentration: model.concentration,
                concentration,
            },
            predictive: Predictive::new(&model, &model.weights()?, Mode::Final),
            merges: lineage.merges,
            model,
            listing,
            topics,
            periods,
            tally,
        })
    }

    /// The topics, largest first. There are none until a document has had a word.
    pub fn topics(&self) -> &[Topic] {
        &self.topics
    }

    /// The merges so far, oldest first; at most the last 10,000.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// The shares along the stream, in up to 64 periods. Those without a word are left out.
    pub fn periods(&self) -> &[Period] {
        &self.periods
    }

    /// The smoothing and the concentrations.
    pub fn hyperparameters(&self) -> Hyperparameters {
        self.hyperparameters
    }

    /// The level of the shared weights, and its error.
    pub fn truncation(&self) -> Truncation {
        self.truncation
    }

    /// The share of the words that belong to no topic in particular. They are spread over the
    /// topics that they keep company with.
    pub fn background(&self) -> f64 {
        self.listing.background_share
    }

    /// How many documents were read, empty ones included.
    pub fn documents(&self) -> u64 {
        self.tally.documents
    }

    /// How many words they had, repeats included.
    pub fn words(&self) -> u64 {
        self.tally.words
    }

    /// How often a word was dropped from the full vocabulary.
    pub fn forgotten(&self) -> u64 {
        self.tally.forgotten
    }

    /// The known words.
    pub fn vocabulary(&self) -> impl Iterator<Item = &str> {
        self.model.vocabulary.iter().map(|(_, word)| &*word.text)
    }

    /// The probability of a known `word` under each of the [`topics`](Self::topics). Over the
    /// vocabulary, each topic's add up to 1.
    pub fn probabilities(&self, word: &str) -> Option<Vec<f64>> {
        let word = self.model.vocabulary.find(word)?;
        Some(self.listing.probabilities(&self.model, word))
    }
}
