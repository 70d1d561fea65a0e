//! A bag of words, and the topics that they are now assigned to.

use bytemuck::{Pod, Zeroable};

use super::{MAX_PASSAGE_WORDS, Vocabulary};

/// A word is shared among topics in this many whole parts. Whole numbers can be taken out of the
/// counts again exactly, and in any order; finer parts cost time and gain nothing.
pub const PARTS: i32 = 16;

/// So many parts of each occurrence of a passage's word belong to a topic.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub struct Assignment(pub u32);

impl Assignment {
    #[inline(always)]
    pub fn new(entry: usize, topic: usize, parts: i32) -> Self {
        Self((entry as u32) << 20 | (topic as u32) << 8 | parts as u32)
    }

    /// The word's place in [`Passage::words`].
    #[inline(always)]
    pub fn entry(self) -> usize {
        (self.0 >> 20) as usize
    }

    #[inline(always)]
    pub fn topic(self) -> usize {
        (self.0 >> 8 & 0xfff) as usize
    }

    #[inline(always)]
    pub fn parts(self) -> i32 {
        (self.0 & 0xff) as i32
    }
}

/// A passage's use of one topic.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Usage {
    pub topic: u32,
    /// The expected number of its words.
    pub words: f32,
    /// The expected number of draws from the shared weights that chose it: its tables, in the
    /// Chinese restaurant franchise.
    pub tables: f32,
}

/// A document, or a part of a long one.
#[derive(Clone, Debug, Default)]
pub struct Passage {
    /// Its document's place in the stream.
    pub document: u64,
    /// Its own place among the passages.
    pub serial: u64,
    /// The slots of its distinct words.
    pub words: Vec<u32>,
    /// How often each occurs; 0 once the word is forgotten.
    pub counts: Vec<u16>,
    /// How many words it came with.
    pub length: u32,
    pub assignments: Vec<Assignment>,
    pub usage: Vec<Usage>,
    /// The tables that it would have for each unit of the concentration, at its last visit.
    pub exposure: f32,
    /// How well its words were foretold at that visit, each from the others.
    pub ln_likelihood: f32,
}

impl Passage {
    /// An assignment's part of the counts, in parts of a word.
    #[inline(always)]
    pub fn amount(&self, assignment: Assignment) -> i32 {
        i32::from(self.counts[assignment.entry()]) * assignment.parts()
    }

    /// The memory that it takes, in units of one distinct word's.
    pub fn size(&self) -> usize {
        self.words.len() + 12
    }

    /// The expected number of words in its main topic.
    pub fn most_words(&self) -> f32 {
        self.usage
            .iter()
            .map(|usage| usage.words)
            .fold(0.0, f32::max)
    }

    /// Gives each topic's words to its `heir`, or drops them if it has none.
    pub fn relabel(&mut self, heir: impl Fn(usize) -> Option<usize>) {
        self.assignments.retain_mut(|old| {
            let new = heir(old.topic()).map(|to| Assignment::new(old.entry(), to, old.parts()));
            new.map(|new| *old = new).is_some()
        });
        self.usage.retain_mut(|usage| {
            let topic = heir(usage.topic as usize);
            topic.map(|topic| usage.topic = topic as u32).is_some()
        });
        self.usage.sort_by_key(|usage| usage.topic);
        self.usage.dedup_by(|next, kept| {
            let is_same = next.topic == kept.topic;
            if is_same {
                (kept.words, kept.tables) = (kept.words + next.words, kept.tables + next.tables);
            }
            is_same
        });
    }

    /// Drops the words that are no longer in the vocabulary.
    pub fn retain_known(&mut self, vocabulary: &Vocabulary) {
        for (&word, count) in self.words.iter().zip(&mut self.counts) {
            *count = if vocabulary.holds(word, self.serial) {
                *count
            } else {
                0
            };
        }
        (self.assignments).retain(|assignment| self.counts[assignment.entry()] > 0);
    }
}

/// Gathers words into a passage.
#[derive(Clone, Debug, Default)]
pub struct Bag(Vec<u32>);

impl Bag {
    /// Adds a word, and says whether the passage is full.
    #[inline]
    pub fn push(&mut self, slot: u32) -> bool {
        self.0.push(slot);
        self.0.len() == MAX_PASSAGE_WORDS
    }

    /// The words since the last passage, if there are any.
    pub fn take(&mut self) -> Option<Passage> {
        self.0.sort_unstable();
        let runs = self.0.chunk_by(|a, b| a == b);
        let passage = Passage {
            words: runs.clone().map(|run| run[0]).collect(),
            counts: runs.map(|run| run.len() as u16).collect(),
            length: self.0.len() as u32,
            ..Passage::default()
        };
        self.0.clear();
        (passage.length > 0).then_some(passage)
    }
}
