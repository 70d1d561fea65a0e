//! Keeps the topics in step with the stream: splits them, prunes them, and moves the window on.

use rayon::prelude::*;

use super::{Spool, Topics};
use crate::Error;
use crate::constants::{
    BIRTH_DISCOUNT, FAST_GROWTH, MAX_TOPICS, MIN_PRICE, PRICE_PER_WORD, SEARCH_SMOOTHING,
    SPLIT_DEPTH, WINDOW_PER_WORD, WINDOW_SIZES,
};
use crate::corpus::Passage;
use crate::model::Mode;
use crate::moves::{self, Burden, Fate, Scope};

impl Topics {
    /// The size that the window is cut to.
    pub(super) fn capacity(&self) -> usize {
        (WINDOW_PER_WORD * self.model.vocabulary.len()).clamp(WINDOW_SIZES[0], WINDOW_SIZES[1])
    }

    pub(super) fn review(&mut self, mut spool: Option<&mut Spool>) -> Result<(), Error> {
        self.visit_unread()?;
        if self.sizes[0] > self.capacity() {
            self.restart()?;
        }
        let mut leaving = 0;
        while self.sizes[0] > self.capacity() {
            self.sizes[0] -= self.window[leaving].size();
            leaving += 1;
        }
        match &mut spool {
            Some(spool) => spool.write(&self.window[..leaving], &self.lineage)?,
            None => self.journal.record(&self.window[..leaving], &self.tally),
        }
        self.window.drain(..leaving);
        loop {
            let before = self.model.topics.len() as f64;
            self.on_window(Self::split);
            self.model.sweep(&mut self.window, Mode::Search)?;
            self.prune(spool.as_deref_mut())?;
            if self.model.topics.len() as f64 <= FAST_GROWTH * before {
                break;
            }
        }
        // Topics that will be revised before anyone sees them get no ids yet.
        match spool {
            Some(_) => Ok(()),
            None => self.publish(),
        }
    }

    pub(super) fn on_window<T>(&mut self, work: impl FnOnce(&mut Self, &mut [Passage]) -> T) -> T {
        let mut window = std::mem::take(&mut self.window);
        let result = work(self, &mut window);
        self.window = window;
        result
    }

    /// Gives the new topics their ids.
    pub(super) fn publish(&mut self) -> Result<(), Error> {
        self.lineage.publish(&self.model, self.tally.passages);
        let concentration = self.model.prior.concentration(&self.model.tables())?;
        let highest = &mut self.tally.highest_concentration;
        *highest = highest.max(concentration.unwrap_or(0.0));
        Ok(())
    }

    /// Adds the topics that `passages` call for.
    pub(super) fn split(&mut self, passages: &mut [Passage]) {
        let words: u64 = passages.iter().map(|p| u64::from(p.length)).sum();
        let price = MIN_PRICE + BIRTH_DISCOUNT * PRICE_PER_WORD * words as f64;
        let born = self.tally.clock.saturating_sub(words);
        let mut scope = Scope::Everything;
        for _ in 0..SPLIT_DEPTH {
            let first = self.model.topics.len();
            let parents = self.split_at(passages, &scope, price, MAX_TOPICS, born);
            let mut blends = Vec::new();
            for (child, &parent) in (first..).zip(&parents) {
                let has_sibling = parents.iter().filter(|&&other| other == parent).count() > 1;
                if scope != Scope::Everything {
                    blends.extend(parent.into_iter().chain([child]));
                } else if parent.is_none() || has_sibling {
                    blends.push(child);
                }
            }
            if blends.is_empty() {
                return;
            }
            scope = Scope::Topics(blends);
        }
    }

    /// Adds topics that gain `price`, up to `most`, and dates them from `born`. Returns their
    /// parents. A `price` that is not positive is no test.
    pub(super) fn split_at(
        &mut self,
        passages: &mut [Passage],
        scope: &Scope,
        price: f64,
        most: usize,
        born: u64,
    ) -> Vec<Option<usize>> {
        self.tally.rounds += 1;
        let first = self.model.topics.len();
        let births = moves::split(
            &mut self.model,
            passages,
            scope,
            self.tally.rounds,
            price,
            most,
        );
        // A topic's id stays with most of the words that it had when the id was last shown.
        let mut old_words: Vec<f64> = self.model.topics.iter().map(|t| t.words()).collect();
        for passage in passages
            .iter()
            .filter(|p| p.serial >= self.lineage.published)
        {
            for usage in &passage.usage {
                old_words[usage.topic as usize] -= f64::from(usage.words);
            }
        }
        let mut holders: Vec<usize> = (0..first).collect();
        for (child, &parent) in (first..).zip(&births) {
            self.lineage.add(born, price > 0.0);
            self.journal.add();
            if let Some(parent) = parent
                && old_words[child] > old_words[holders[parent]]
            {
                self.lineage.swap_ids(holders[parent], child);
                holders[parent] = child;
            }
        }
        births
    }

    /// Learns η, and removes the topics that do not pay their price. Says whether there were any.
    pub(super) fn prune(&mut self, spool: Option<&mut Spool>) -> Result<bool, Error> {
        let columns = self.model.columns();
        self.model.tune_smoothing(&columns, SEARCH_SMOOTHING);
        let words = self.model.words();
        let age = |born: u64| (self.tally.clock.saturating_sub(born) as f64).min(words);
        let burdens = self.lineage.topics.iter().map(|topic| Burden {
            price: MIN_PRICE + PRICE_PER_WORD * age(topic.born),
            is_tested: topic.is_tested,
        });
        let burdens: Vec<_> = burdens.collect();
        let fates = moves::prune(&self.model, &self.model.weights()?, &columns, &burdens);
        drop(columns);
        if fates.iter().all(|&fate| fate == Fate::Stays) {
            return Ok(false);
        }
        let heirs = moves::heirs(&fates);
        if let Some(spool) = spool {
            spool.note(&fates, &self.lineage);
        }
        self.lineage
            .settle(&fates, &self.model, self.tally.documents);
        self.lineage.relabel(&fates, &heirs);
        self.journal.relabel(&fates, &heirs);
        self.model.relabel(&heirs);

        // The words of a dissolved topic need a new one before their passages leave the window.
        let is_orphan = |p: &Passage| p.usage.iter().any(|u| heirs[u.topic as usize].is_none());
        let places: Vec<usize> = (0..self.window.len())
            .filter(|&i| is_orphan(&self.window[i]))
            .collect();
        self.window
            .par_iter_mut()
            .for_each(|passage| passage.relabel(|topic| heirs[topic]));
        let mut orphans: Vec<_> = places
            .iter()
            .map(|&i| std::mem::take(&mut self.window[i]))
            .collect();
        let result = self.model.sweep(&mut orphans, Mode::Search);
        (places.into_iter().zip(orphans)).for_each(|(i, passage)| self.window[i] = passage);
        result.map(|_| true)
    }
}
