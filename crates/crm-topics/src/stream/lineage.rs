//! The topics' ids, and what became of those that are gone.

use crate::constants::{MAX_MERGES, MIN_ELDER_SHARE};
use crate::model::Model;
use crate::moves::{Fate, survivors};

/// The end of a topic: another now stands for its words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Merge {
    /// The id that has ended. It is never used again.
    pub from: u64,
    /// The id that lives on.
    pub into: u64,
    /// How many documents had been read.
    pub document: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Identity {
    /// A name for its counts, which outlasts changes of its number in the model.
    pub key: u64,
    /// The name that users see. It is given when they first might.
    pub id: Option<u64>,
    /// The stream's clock at its birth.
    pub born: u64,
    /// Whether it passed the test of a split, and was not scattered by a restart.
    pub is_tested: bool,
}

#[derive(Clone, Debug)]
pub struct Lineage {
    pub topics: Vec<Identity>,
    pub merges: Vec<Merge>,
    pub next_key: u64,
    pub next_id: u64,
    /// How many passages there were when ids were last given.
    pub published: u64,
}

impl Lineage {
    /// For a model with one topic.
    pub fn new() -> Self {
        Self {
            topics: vec![Identity {
                key: 0,
                id: None,
                born: 0,
                is_tested: true,
            }],
            merges: Vec::new(),
            next_key: 1,
            next_id: 0,
            published: 0,
        }
    }

    pub fn add(&mut self, born: u64, is_tested: bool) {
        let key = self.next_key;
        self.next_key += 1;
        self.topics.push(Identity {
            key,
            id: None,
            born,
            is_tested,
        });
    }

    pub fn swap_ids(&mut self, a: usize, b: usize) {
        (self.topics[a].id, self.topics[b].id) = (self.topics[b].id, self.topics[a].id);
    }

    /// Gives ids to the topics that have none, largest first.
    pub fn publish(&mut self, model: &Model, passages: u64) {
        let mut new: Vec<usize> = (0..self.topics.len()).collect();
        new.retain(|&topic| self.topics[topic].id.is_none());
        new.sort_by_key(|&topic| -model.topics[topic].parts);
        for topic in new {
            self.topics[topic].id = Some(self.next_id);
            self.next_id += 1;
        }
        self.published = passages;
    }

    /// Hands on the ids of the topics that are about to go, or records their ends.
    pub fn settle(&mut self, fates: &[Fate], model: &Model, document: u64) {
        for (topic, fate) in fates.iter().enumerate() {
            let Some(successor) = fate.successor() else {
                continue;
            };
            let leaving = self.topics[topic];
            let staying = &mut self.topics[successor];
            staying.born = staying.born.min(leaving.born);
            let (Some(mut from), Some(mut into)) = (leaving.id, staying.id) else {
                staying.id = staying.id.or(leaving.id);
                continue;
            };
            let [words, others] = [topic, successor].map(|topic| model.topics[topic].words());
            if from < into && words >= MIN_ELDER_SHARE * others {
                (from, into) = (into, from);
            }
            staying.id = Some(into);
            self.merges.push(Merge {
                from,
                into,
                document,
            });
        }
        self.merges
            .drain(..self.merges.len().saturating_sub(MAX_MERGES));
    }

    /// Takes over the ids of `old`, each for the topic that succeeds its holder.
    pub fn inherit(&mut self, old: &Self, successors: &[usize], document: u64) {
        let ids =
            (old.topics.iter().zip(successors)).filter_map(|(topic, &to)| Some((topic.id?, to)));
        let mut ids: Vec<_> = ids.collect();
        ids.sort_unstable();
        for (from, successor) in ids {
            let into = *self.topics[successor].id.get_or_insert(from);
            if into != from {
                self.merges.push(Merge {
                    from,
                    into,
                    document,
                });
            }
        }
    }

    pub fn relabel(&mut self, fates: &[Fate], heirs: &[Option<usize>]) {
        self.topics = survivors(std::mem::take(&mut self.topics), fates, heirs);
    }
}
