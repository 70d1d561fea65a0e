//! The stored form of a stream: a type of its own, so that the working types are free to change.

use serde::{Deserialize, Serialize};

use super::journal::Record;
use super::lineage::Identity;
use super::{Journal, Lineage, Merge, Tally, Topics};
use crate::Error;
use crate::constants::{MAX_TOPICS, MAX_VOCABULARY};
use crate::corpus::{
    Assignment, BANDS, MAX_PASSAGE_WORDS, PARTS, Passage, Usage, Vocabulary, Word,
};
use crate::model::{Model, Totals};

const VERSION: u64 = 1;
/// No count or sum of a real stream comes near this, and arithmetic below it cannot overflow.
const MAX_NUMBER: f64 = 1e17;

/// All that [`Topics`] has learned, for any `serde` format that keeps floats exactly. It holds no
/// settings. It does hold the words of the newest documents, though not their order.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Stored {
    version: u64,
    documents: u64,
    passages: u64,
    words: u64,
    clock: u64,
    rounds: u64,
    forgotten: u64,
    highest_concentration: f64,
    document_concentration: f64,
    exposure: f64,
    smoothing: [f64; BANDS],
    next_key: u64,
    next_id: u64,
    published: u64,
    period: u64,
    unread: usize,
    /// From, into, and the document.
    merges: Vec<[u64; 3]>,
    topics: Vec<StoredTopic>,
    vocabulary: Vec<Option<StoredWord>>,
    window: Vec<StoredPassage>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredTopic {
    key: u64,
    id: Option<u64>,
    born: u64,
    is_tested: bool,
    parts: i64,
    tables: f64,
    presence: f64,
    company: Vec<f64>,
    first: Option<u64>,
    typical: Vec<(u64, f32)>,
    periods: Vec<f64>,
}

/// Its text, how many passages have it, the first of them, and its topics with their counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredWord(Box<str>, u64, u64, Vec<(usize, i32)>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct StoredPassage {
    document: u64,
    serial: u64,
    length: u32,
    exposure: f32,
    ln_likelihood: f32,
    words: Vec<u32>,
    counts: Vec<u16>,
    /// From the high bits down: 12 for the word's place, 12 for the topic, and 8 for its sixteenths.
    assignments: Vec<u32>,
    /// A topic, its words and its tables.
    usage: Vec<(u32, f32, f32)>,
}

impl Topics {
    /// What it has learned, from which [`resume`](Self::resume) goes on exactly.
    pub fn store(&self) -> Stored {
        let Self {
            model,
            lineage,
            journal,
            tally,
            ..
        } = self;
        let topic = |((totals, identity), record): ((&Totals, &Identity), &Record)| StoredTopic {
            key: identity.key,
            id: identity.id,
            born: identity.born,
            is_tested: identity.is_tested,
            parts: totals.parts,
            tables: totals.tables,
            presence: totals.presence,
            company: totals.company.clone(),
            first: record.first,
            typical: record.typical.clone(),
            periods: record.words.to_vec(),
        };
        let word = |(slot, word): (u32, &Word)| {
            let counts = model.counts.holders(slot).collect();
            (word.passages > 0)
                .then(|| StoredWord(word.text.clone(), word.passages, word.since, counts))
        };
        let passage = |passage: &Passage| StoredPassage {
            document: passage.document,
            serial: passage.serial,
            length: passage.length,
            exposure: passage.exposure,
            ln_likelihood: passage.ln_likelihood,
            words: passage.words.clone(),
            counts: passage.counts.clone(),
            assignments: passage.assignments.iter().map(|a| a.0).collect(),
            usage: passage
                .usage
                .iter()
                .map(|u| (u.topic, u.words, u.tables))
                .collect(),
        };
        Stored {
            version: VERSION,
            documents: tally.documents,
            passages: tally.passages,
            words: tally.words,
            clock: tally.clock,
            rounds: tally.rounds,
            forgotten: tally.forgotten,
            highest_concentration: tally.highest_concentration,
            document_concentration: model.concentration,
            exposure: model.exposure,
            smoothing: model.smoothing,
            next_key: lineage.next_key,
            next_id: lineage.next_id,
            published: lineage.published,
            period: journal.period,
            unread: self.unread,
            merges: lineage
                .merges
                .iter()
                .map(|m| [m.from, m.into, m.document])
                .collect(),
            topics: (model
                .topics
                .iter()
                .zip(&lineage.topics)
                .zip(&journal.topics))
            .map(topic)
            .collect(),
            vocabulary: (0..).zip(model.vocabulary.slots()).map(word).collect(),
            window: self.window.iter().map(passage).collect(),
        }
    }

    /// Goes on from `stored`, with the settings of `self`. What `self` has learned is dropped.
    ///
    /// # Errors
    /// If `stored` is of a later release, or contradicts itself.
    pub fn resume(self, stored: Stored) -> Result<Self, Error> {
        stored.check()?;
        let slot = |word: &Option<StoredWord>| match word {
            Some(StoredWord(text, passages, since, _)) => Word {
                text: text.clone(),
                passages: *passages,
                since: *since,
            },
            None => Word::vacant(),
        };
        let vocabulary = Vocabulary::from_slots(stored.vocabulary.iter().map(slot).collect());
        let mut model = Model {
            vocabulary: vocabulary.ok_or(Error::Stored("words"))?,
            topics: Vec::new(),
            smoothing: stored.smoothing,
            concentration: stored.document_concentration,
            exposure: stored.exposure,
            ..Model::new(self.model.prior)
        };
        model.add_topics(stored.topics.len());
        for (slot, word) in (0..).zip(stored.vocabulary) {
            for (topic, parts) in word.into_iter().flat_map(|word| word.3) {
                model.counts.add(slot, topic, parts);
            }
        }
        let (mut identities, mut records) = (Vec::new(), Vec::new());
        for (totals, topic) in model.topics.iter_mut().zip(stored.topics) {
            let StoredTopic {
                key,
                id,
                born,
                is_tested,
                parts,
                tables,
                presence,
                company,
                first,
                typical,
                periods,
            } = topic;
            *totals = Totals {
                parts,
                tables,
                presence,
                company,
            };
            identities.push(Identity {
                key,
                id,
                born,
                is_tested,
            });
            let words = periods.try_into().map_err(|_| Error::Stored("periods"))?;
            records.push(Record {
                first,
                typical,
                words,
            });
        }
        let window: Vec<Passage> = stored
            .window
            .into_iter()
            .map(StoredPassage::restore)
            .collect();
        let (read, unread) = window.split_at(window.len() - stored.unread);
        let merge = |[from, into, document]: [u64; 3]| Merge {
            from,
            into,
            document,
        };
        let mut topics = Self {
            model,
            lineage: Lineage {
                topics: identities,
                merges: stored.merges.into_iter().map(merge).collect(),
                next_key: stored.next_key,
                next_id: stored.next_id,
                published: stored.published,
            },
            journal: Journal {
                period: stored.period,
                topics: records,
            },
            sizes: [read, unread].map(|passages| passages.iter().map(Passage::size).sum()),
            unread: stored.unread,
            window,
            tally: Tally {
                documents: stored.documents,
                passages: stored.passages,
                words: stored.words,
                clock: stored.clock,
                rounds: stored.rounds,
                forgotten: stored.forgotten,
                highest_concentration: stored.highest_concentration,
            },
            ..self
        };
        topics.cap_vocabulary();
        Ok(topics)
    }
}

fn is_tame(number: f64) -> bool {
    number.abs() < MAX_NUMBER
}

impl Stored {
    fn check(&self) -> Result<(), Error> {
        if self.version != VERSION {
            return Err(Error::Version(self.version));
        }
        let (topics, slots) = (self.topics.len(), self.vocabulary.len());
        let counters = [
            self.documents,
            self.passages,
            self.words,
            self.clock,
            self.rounds,
            self.forgotten,
            self.next_key,
            self.next_id,
            self.period,
        ];
        let is_positive = |&number: &f64| number > 1.0 / MAX_NUMBER && is_tame(number);
        let is_topic = |topic: &StoredTopic| {
            let sums = [topic.tables, topic.presence, topic.parts as f64];
            (sums.iter().chain(&topic.company).chain(&topic.periods)).all(|&sum| is_tame(sum))
                && topic.company.len() == topics
                && topic.parts >= 0
                && topic.key < self.next_key
                && topic.id.is_none_or(|id| id < self.next_id)
        };
        let is_word =
            |word: &StoredWord| word.1 > 0 && word.3.iter().all(|&(topic, _)| topic < topics);
        let is_passage = |passage: &StoredPassage| {
            passage.document < self.documents && passage.fits(topics, slots)
        };
        let checks = [
            (
                "counters",
                counters.iter().all(|&n| is_tame(n as f64)) && self.period > 0,
            ),
            ("smoothing", self.smoothing.iter().all(is_positive)),
            (
                "concentrations",
                is_positive(&self.document_concentration)
                    && is_tame(self.highest_concentration)
                    && is_tame(self.exposure),
            ),
            (
                "totals",
                (1..=MAX_TOPICS).contains(&topics) && self.topics.iter().all(is_topic),
            ),
            (
                "words",
                slots <= MAX_VOCABULARY as usize + MAX_PASSAGE_WORDS
                    && self.vocabulary.iter().flatten().all(is_word),
            ),
            (
                "documents",
                self.unread <= self.window.len() && self.window.iter().all(is_passage),
            ),
        ];
        match checks.into_iter().find(|&(_, holds)| !holds) {
            Some((part, _)) => Err(Error::Stored(part)),
            None => Ok(()),
        }
    }
}

impl StoredPassage {
    fn fits(&self, topics: usize, slots: usize) -> bool {
        let is_assignment = |&bits: &u32| {
            let held = Assignment(bits);
            held.entry() < self.words.len() && held.topic() < topics && held.parts() <= PARTS
        };
        let is_usage = |&(topic, words, tables): &(u32, f32, f32)| {
            (topic as usize) < topics && is_tame(words.into()) && is_tame(tables.into())
        };
        let counted: usize = self.counts.iter().map(|&count| usize::from(count)).sum();
        (self.words.len().max(counted).max(1)..=MAX_PASSAGE_WORDS).contains(&(self.length as usize))
            && self.counts.len() == self.words.len()
            && self.assignments.len() <= self.words.len() * PARTS as usize
            && self.words.iter().all(|&word| (word as usize) < slots)
            && self.assignments.iter().all(is_assignment)
            && self.usage.iter().all(is_usage)
            && is_tame(self.exposure.into())
            && is_tame(self.ln_likelihood.into())
    }

    fn restore(self) -> Passage {
        let usage = |(topic, words, tables)| Usage {
            topic,
            words,
            tables,
        };
        Passage {
            document: self.document,
            serial: self.serial,
            length: self.length,
            exposure: self.exposure,
            ln_likelihood: self.ln_likelihood,
            words: self.words,
            counts: self.counts,
            assignments: self.assignments.into_iter().map(Assignment).collect(),
            usage: self.usage.into_iter().map(usage).collect(),
        }
    }
}
