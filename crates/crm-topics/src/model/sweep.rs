//! Visits passages in batches, and learns from them.
//!
//! Within a batch the model stands still, so the result does not depend on the number of threads.

use rayon::prelude::*;

use super::kernel::{Findings, Kernel, Predictive, tables};
use super::{Column, Model};
use crate::Error;
use crate::constants::{FIRST_SMOOTHING, MAX_BATCH_PASSAGES, MIN_CONCENTRATION};
use crate::corpus::{BANDS, Passage};

/// A batch is cut into tasks of this many passages, which threads take in any order.
const TASK_PASSAGES: usize = 16;

/// How a sweep treats a passage's shares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// As the model says.
    Final,
    /// With α held down, which keeps coarse topics apart enough to be split.
    Search,
    /// As `Search`, and small topics get the same hearing as large ones.
    Scatter,
}

/// How well the model foretold some words, each with its own passage left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct Fit {
    pub words: f64,
    pub ln_likelihood: f64,
}

impl Fit {
    /// In nats.
    pub fn per_word(self) -> f64 {
        self.ln_likelihood / self.words.max(1.0)
    }

    pub fn add(&mut self, other: &Self) {
        self.words += other.words;
        self.ln_likelihood += other.ln_likelihood;
    }
}

/// A task's work space and results, kept from batch to batch.
#[derive(Default)]
struct Task {
    kernel: Kernel,
    findings: Findings,
}

impl Model {
    /// β: the shared weight of each topic.
    pub fn weights(&self) -> Result<Vec<f64>, Error> {
        self.prior.weights(&self.tables())
    }

    /// Visits each of `passages` once, then moves α towards its best value.
    pub fn sweep(&mut self, passages: &mut [Passage], mode: Mode) -> Result<Fit, Error> {
        if passages.is_empty() {
            return Ok(Fit::default());
        }
        let weights = self.weights()?;
        // Several batches, so that even a few passages learn from each other within the sweep.
        let batch = (passages.len() / 8).clamp(1, MAX_BATCH_PASSAGES);
        let mut tasks = Vec::new();
        tasks.resize_with(batch.div_ceil(TASK_PASSAGES), Task::default);
        let mut fit = Fit::default();
        for passages in passages.chunks_mut(batch) {
            passages.iter().for_each(|p| self.count_usage(p, -1.0));
            let predictive = Predictive::new(self, &weights, mode);
            let tasks = &mut tasks[..passages.len().div_ceil(TASK_PASSAGES)];
            (passages.par_chunks_mut(TASK_PASSAGES).zip(&mut *tasks)).for_each(
                |(passages, task)| {
                    let findings = &mut task.findings;
                    findings.changes.clear();
                    (findings.parts, findings.fit) = (vec![0; self.topics.len()], Fit::default());
                    for passage in passages {
                        task.kernel.visit(self, &predictive, passage, findings);
                    }
                },
            );
            let changes: Vec<_> = tasks.iter().map(|task| &task.findings.changes).collect();
            self.counts.apply(&changes);
            for Task { findings, .. } in tasks {
                fit.add(&findings.fit);
                for (topic, change) in self.topics.iter_mut().zip(&findings.parts) {
                    topic.add(*change);
                }
            }
            passages.iter().for_each(|p| self.count_usage(p, 1.0));
        }
        self.tune_concentration();
        Ok(fit)
    }

    /// One step of [Minka's (2000)](https://tminka.github.io/papers/dirichlet/) fixed point for α,
    /// with a prior worth one table.
    fn tune_concentration(&mut self) {
        let tables: f64 = self.topics.iter().map(|topic| topic.tables).sum();
        let concentration = (tables.max(0.0) + 1.0) / (self.exposure.max(0.0) + 1.0);
        self.concentration = concentration.max(MIN_CONCENTRATION);
    }

    /// Each topic's words and their counts, by slot.
    pub fn columns(&self) -> Vec<Column> {
        let blocks = (0..self.counts.blocks()).into_par_iter();
        let mut columns: Vec<_> = blocks
            .flat_map_iter(|block| self.counts.columns(block))
            .collect();
        columns.truncate(self.topics.len());
        columns
    }

    /// One step of the same fixed point for η, which may be `most` on average. A band with little
    /// evidence gets the η of them all.
    pub fn tune_smoothing(&mut self, columns: &[Column], most: f64) {
        let count = |column: &Column| {
            let mut sums = [0.0; BANDS];
            for &(word, count) in column {
                let band = self.vocabulary.band(word);
                sums[band] += f64::from(tables(count, self.smoothing[band] as f32));
            }
            sums
        };
        let by_topic: Vec<_> = columns.par_iter().map(count).collect();
        let tables: [f64; BANDS] =
            std::array::from_fn(|band| by_topic.iter().map(|t| t[band]).sum());
        let sizes = self.vocabulary.band_sizes().map(f64::from);
        let words = self.vocabulary.len() as f64;
        let total = self.total_smoothing().max(f64::MIN_POSITIVE);
        let exposure: f64 = self
            .topics
            .iter()
            .map(|t| (t.words() / total).ln_1p())
            .sum();
        let common =
            (tables.iter().sum::<f64>() + 1.0) / (words * exposure + 1.0 / FIRST_SMOOTHING);
        self.smoothing =
            std::array::from_fn(|b| (tables[b] + 1.0) / (sizes[b] * exposure + 1.0 / common));
        let excess = (self.total_smoothing() / (words * most)).max(1.0);
        self.smoothing.iter_mut().for_each(|eta| *eta /= excess);
    }
}
