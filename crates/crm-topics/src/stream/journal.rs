//! Where along the stream each topic was used, in a fixed amount of memory.

use super::Tally;
use crate::constants::MIN_APPEARANCE;
use crate::corpus::Passage;
use crate::moves::{Fate, survivors};

/// The stream is cut into at most so many periods of equal length.
pub const PERIODS: usize = 64;
/// How many typical documents are kept for a topic.
const TYPICAL: usize = 5;

#[derive(Clone, Debug)]
pub struct Record {
    pub first: Option<u64>,
    /// Documents and how typical they are, the most typical first.
    pub typical: Vec<(u64, f32)>,
    /// Its words in each period.
    pub words: [f64; PERIODS],
}

impl Record {
    const EMPTY: Self = Self {
        first: None,
        typical: Vec::new(),
        words: [0.0; PERIODS],
    };

    fn appear(&mut self, document: u64) {
        self.first = Some(self.first.map_or(document, |first| first.min(document)));
    }

    fn offer(&mut self, document: u64, score: f32) {
        let place = self.typical.partition_point(|&(_, other)| other >= score);
        if place < TYPICAL
            && self.typical[..place]
                .iter()
                .all(|&(other, _)| other != document)
        {
            self.typical.retain(|&(other, _)| other != document);
            self.typical.insert(place, (document, score));
            self.typical.truncate(TYPICAL);
        }
    }
}

#[derive(Clone, Debug)]
pub struct Journal {
    /// The documents in a period. It doubles as the stream grows.
    pub period: u64,
    pub topics: Vec<Record>,
}

impl Journal {
    pub fn new(topics: usize) -> Self {
        Self {
            period: 1,
            topics: vec![Record::EMPTY; topics],
        }
    }

    pub fn add(&mut self) {
        self.topics.push(Record::EMPTY);
    }

    /// Notes passages whose topics are final.
    pub fn record(&mut self, passages: &[Passage], tally: &Tally) {
        let mean_length = tally.words as f64 / tally.passages.max(1) as f64;
        let least = MIN_APPEARANCE.min(mean_length / 2.0) as f32;
        for passage in passages {
            self.reach(passage.document);
            let least = least.max(passage.most_words() / 2.0);
            for usage in &passage.usage {
                let record = &mut self.topics[usage.topic as usize];
                record.words[(passage.document / self.period) as usize] += f64::from(usage.words);
                // The topic's share, held back in a document that is too short to show much.
                let score = usage.words / (passage.length as f32 + mean_length as f32);
                record.offer(passage.document, score);
                if usage.words >= least {
                    record.appear(passage.document);
                }
            }
        }
    }

    /// Lengthens the periods until one of them has `document`.
    pub fn reach(&mut self, document: u64) {
        while document / self.period >= PERIODS as u64 {
            self.period *= 2;
            for Record { words, .. } in &mut self.topics {
                let pair = |i: usize| words.get(2 * i..2 * i + 2).map_or(0.0, |w| w[0] + w[1]);
                *words = std::array::from_fn(pair);
            }
        }
    }

    pub fn relabel(&mut self, fates: &[Fate], heirs: &[Option<usize>]) {
        for (topic, fate) in fates.iter().enumerate() {
            let Some(successor) = fate.successor() else {
                continue;
            };
            let leaving = std::mem::replace(&mut self.topics[topic], Record::EMPTY);
            let staying = &mut self.topics[successor];
            (staying.words.iter_mut().zip(leaving.words)).for_each(|(sum, words)| *sum += words);
            // A blend's documents were not about any one of its parts.
            if let Fate::Merges(_) = fate {
                leaving.first.inspect(|&first| staying.appear(first));
                (leaving.typical.into_iter())
                    .for_each(|(document, score)| staying.offer(document, score));
            }
        }
        self.topics = survivors(std::mem::take(&mut self.topics), fates, heirs);
    }
}
