//! Reads the same documents several times, in the same memory.
//!
//! A passage's last assignments wait with it on disk. So each visit takes exactly its own words out
//! of the counts, and puts the new ones in.

use std::num::NonZeroU64;

use super::{Spool, Topics};
use crate::constants::{MAX_SEARCH_PASSES, MAX_UNPRUNED_GROWTH, SETTLED_GAIN, SETTLED_GROWTH};
use crate::corpus::Passage;
use crate::model::{Fit, Mode};
use crate::{Document, Error};

/// How often the documents of a [`Corpus`] are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Passes {
    /// Until a pass gains little and adds few topics.
    UntilSettled,
    /// So many times. Once is the same as [`Topics::learn`].
    Exactly(NonZeroU64),
}

/// Documents that a model will read several times. They wait in a temporary file, at some 25 bytes
/// a word. Made by [`Topics::corpus`].
#[derive(Debug)]
pub struct Corpus {
    topics: Topics,
    passes: Passes,
    spool: Spool,
    earlier_passages: u64,
}

/// What a pass does beside visiting.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stage {
    /// Splits and prunes.
    Search,
    /// Only prunes, so that the youngest topics are judged on all the documents.
    Close,
    /// Changes no topic, and fills the journal.
    Last,
}

impl Topics {
    /// Starts on documents that are read `passes` times. They follow those learned so far.
    pub fn corpus(self, passes: Passes) -> Corpus {
        Corpus {
            earlier_passages: self.tally.passages,
            topics: self,
            passes,
            spool: Spool::default(),
        }
    }
}

impl Corpus {
    /// Reads a document for the first time.
    ///
    /// # Errors
    /// As for [`Topics::learn`], or if the temporary file cannot be written.
    pub fn add(&mut self, document: Document) -> Result<(), Error> {
        let spool = (!self.is_read_once()).then_some(&mut self.spool);
        self.topics.read(document, spool)
    }

    /// Makes the other passes, and returns the model, which can go on learning. `on_pass` is called
    /// after each.
    ///
    /// # Errors
    /// As for [`add`](Self::add).
    pub fn finish(mut self, mut on_pass: impl FnMut() + Send) -> Result<Topics, Error> {
        if !self.is_read_once() && self.topics.tally.passages > self.earlier_passages {
            rayon::scope(|_| self.reread(&mut on_pass))?;
        }
        Ok(self.topics)
    }

    fn is_read_once(&self) -> bool {
        self.passes == Passes::Exactly(NonZeroU64::MIN)
    }

    fn reread(&mut self, on_pass: &mut dyn FnMut()) -> Result<(), Error> {
        self.topics.visit_unread()?;
        let total = match self.passes {
            Passes::UntilSettled => MAX_SEARCH_PASSES + 3,
            Passes::Exactly(passes) => passes.get(),
        };
        self.topics.restart()?;
        for _ in 0..total.saturating_sub(3) {
            let before = self.topics.model.topics.len() as f64;
            let gain = self.pass(Stage::Search)?;
            on_pass();
            let after = self.topics.model.topics.len() as f64;
            let is_changing = after.max(before) > SETTLED_GROWTH * after.min(before);
            let is_gaining = gain > SETTLED_GAIN;
            if self.passes == Passes::UntilSettled && !is_changing && !is_gaining {
                break;
            }
        }
        for stage in [Stage::Close, Stage::Last]
            .into_iter()
            .skip(usize::from(total == 2))
        {
            self.pass(stage)?;
            on_pass();
        }
        self.topics.publish()
    }

    /// Returns how much better the words were foretold than at their last visit, in nats each.
    fn pass(&mut self, stage: Stage) -> Result<f64, Error> {
        let topics = &mut self.topics;
        let mode = if stage == Stage::Last {
            Mode::Final
        } else {
            Mode::Search
        };
        let (mut fit, mut last) = (Fit::default(), 0.0);
        let mut visit = |topics: &mut Topics, passages: &mut [Passage]| -> Result<(), Error> {
            topics.tally.clock += passages.iter().map(|p| u64::from(p.length)).sum::<u64>();
            if stage == Stage::Search {
                topics.split(passages);
            }
            last += passages
                .iter()
                .map(|p| f64::from(p.ln_likelihood))
                .sum::<f64>();
            fit.add(&topics.model.sweep(passages, mode)?);
            Ok(())
        };
        let mut pruned = topics.model.topics.len();
        let mut replay = std::mem::take(&mut self.spool).replay()?;
        loop {
            let mut passages = replay.read(topics.capacity(), &topics.lineage, &self.spool)?;
            if passages.is_empty() {
                break;
            }
            if topics.tally.forgotten > 0 {
                (passages.iter_mut())
                    .for_each(|passage| passage.retain_known(&topics.model.vocabulary));
            }
            visit(topics, &mut passages)?;
            match stage {
                Stage::Last => topics.journal.record(&passages, &topics.tally),
                _ => self.spool.write(&passages, &topics.lineage)?,
            }
            // Most children are twins, so that unchecked their number would follow the documents'.
            if topics.model.topics.len() as f64 > MAX_UNPRUNED_GROWTH * pruned as f64 {
                topics.prune(Some(&mut self.spool))?;
                pruned = topics.model.topics.len();
            }
        }
        topics.on_window(visit)?;
        while stage != Stage::Last && topics.prune(Some(&mut self.spool))? && stage == Stage::Close
        {
        }
        fit.ln_likelihood -= last;
        Ok(fit.per_word())
    }
}
