//! A second start, from many topics at once.
//!
//! Where each document mixes many topics that share their words, no split of a few coarse topics
//! gains much, and the search stops early. Many random topics still draw apart there.

use super::{Journal, Topics};
use crate::Error;
use crate::constants::{
    MAX_RESTARTED_TOPICS, RESTART_GAIN, RESTART_HOLDOUT, RESTART_SWEEPS, RESTART_TOPICS,
};
use crate::corpus::Passage;
use crate::model::{Fit, Mode};
use crate::moves::Scope;

impl Topics {
    /// Fits the stream afresh if its topics look too coarse, and keeps that fit if it is much better.
    /// That takes all of its passages, so nothing is done once one has left the window.
    pub(super) fn restart(&mut self) -> Result<(), Error> {
        let is_whole = self.window.len() as u64 == self.tally.passages;
        if !is_whole || !self.model.is_coarse() || self.model.topics.len() > MAX_RESTARTED_TOPICS {
            return Ok(());
        }
        let mut other = self.emptied();
        // Many topics can fit noise so well that only passages that they have never seen show it.
        let is_held_out = |passage: &Passage| passage.serial.is_multiple_of(RESTART_HOLDOUT);
        let mut held_out: Vec<_> = other
            .window
            .extract_if(.., |passage| is_held_out(passage))
            .collect();
        other.model.sweep(&mut other.window, Mode::Search)?;
        loop {
            let before = other.model.topics.len();
            other.on_window(|other, window| {
                other.split_at(
                    window,
                    &Scope::Topics((0..before).collect()),
                    f64::NEG_INFINITY,
                    RESTART_TOPICS,
                    0,
                )
            });
            if other.model.topics.len() == before {
                break;
            }
        }
        for mode in [Mode::Scatter, Mode::Search] {
            for _ in 0..RESTART_SWEEPS {
                other.model.sweep(&mut other.window, mode)?;
            }
        }
        loop {
            other.model.sweep(&mut other.window, Mode::Search)?;
            if !other.prune(None)? {
                break;
            }
        }
        let (new, old) = (
            other.score(held_out.iter())?,
            self.score(self.window.iter().filter(|p| is_held_out(p)))?,
        );
        if new > old + RESTART_GAIN {
            other.model.sweep(&mut held_out, Mode::Search)?;
            other.window.append(&mut held_out);
            other.window.sort_by_key(|passage| passage.serial);
            let successors = self.successors(&other);
            (other.lineage).inherit(&self.lineage, &successors, self.tally.documents);
            *self = other;
        }
        Ok(())
    }

    /// How well it foretells `passages`, in nats a word.
    fn score<'a>(&self, passages: impl Iterator<Item = &'a Passage>) -> Result<f64, Error> {
        let (weights, mut fit) = (self.model.weights()?, Fit::default());
        for passage in passages {
            fit.ln_likelihood += self.model.ln_likelihood(&weights, passage);
            fit.words += f64::from(passage.length);
        }
        Ok(fit.per_word())
    }

    /// For each topic, the one of `other` that is most used in the same passages.
    fn successors(&self, other: &Self) -> Vec<usize> {
        let mut overlaps = vec![vec![0.0; other.model.topics.len()]; self.model.topics.len()];
        for (old, new) in self.window.iter().zip(&other.window) {
            for from in &old.usage {
                for to in &new.usage {
                    overlaps[from.topic as usize][to.topic as usize] +=
                        from.words * to.words / old.length as f32;
                }
            }
        }
        let best = |row: &Vec<f32>| (0..row.len()).max_by(|&a, &b| row[a].total_cmp(&row[b]));
        overlaps.iter().filter_map(best).collect()
    }

    /// The same stream with one empty topic.
    fn emptied(&self) -> Self {
        let unassigned = |passage: &Passage| Passage {
            assignments: Vec::new(),
            usage: Vec::new(),
            exposure: 0.0,
            ..passage.clone()
        };
        let mut lineage = self.lineage.clone();
        lineage.topics.clear();
        lineage.add(0, false);
        Self {
            model: self.model.emptied(),
            lineage,
            journal: Journal::new(1),
            window: self.window.iter().map(unassigned).collect(),
            ..*self
        }
    }
}
