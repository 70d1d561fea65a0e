//! One Markov chain, and its sweep over the rows.

use crm_math::random::Lanes;
use crm_math::special::ln_add_exp;
use crm_math::vector::exp_normal;
use crm_traits::Interval;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use rand::{Rng, RngExt};

use super::weights::Weights;
use super::{ClusterModel, FinitePrior, accepts};
use crate::Error;

/// The rows whose clusters are drawn together.
const TILE: usize = 64;
/// A split or a merge is proposed in one of this many sweeps.
const SPLIT_MERGE_PERIOD: u32 = 8;
/// Before the first sweep, the weights and the missing values are drawn this often.
const SETTLING: usize = 50;

/// A chain on the partitions of the rows of a [`ClusterModel`]. See the [module](super) for an example.
pub struct Chain<'a, M: ClusterModel> {
    pub(super) model: M,
    pub(super) weights: Weights<'a>,
    pub(super) labels: Vec<u32>,
    pub(super) summaries: Vec<M::Summary>,
    parameters: Vec<M::Parameters>,
    /// The log evidence of each row as a cluster of its own.
    ln_alone: Vec<f64>,
    incomplete: Vec<usize>,
    /// For a tile and each cluster, a new one last: the log likelihoods, and the running sums of the weights.
    scores: Vec<[f64; TILE]>,
    sums: Vec<[f64; TILE]>,
    pub(super) rng: Lanes,
}

impl<M: ClusterModel> std::fmt::Debug for Chain<'_, M> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "Chain of {} rows in {} clusters",
            self.labels.len(),
            self.cluster_count()
        )
    }
}

impl<'a, M: ClusterModel> Chain<'a, M> {
    /// Starts from the partition in which rows with equal `labels` are together. If that has more clusters
    /// than the prior has atoms, some are joined.
    ///
    /// # Errors
    /// Unless there is a label for each row and 1 to 2³² − 1 rows, or if an integral misses its accuracy.
    pub fn new<R: Rng + ?Sized>(
        prior: &'a FinitePrior,
        model: M,
        labels: &[usize],
        rng: &mut R,
    ) -> Result<Self, Error> {
        let rows = Interval::at_least(1.0)
            .at_most(u32::MAX.into())
            .check("rows", model.rows() as f64)?;
        Interval::at_least(rows)
            .at_most(rows)
            .check("labels", labels.len() as f64)?;
        let mut distinct = labels.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        let mut sizes = vec![
            0;
            distinct
                .len()
                .min(prior.atoms.map_or(usize::MAX, |atoms| atoms as usize))
        ];
        let renamed = |label| {
            let label = distinct.partition_point(|other| other < label) % sizes.len();
            sizes[label] += 1;
            label as u32
        };
        let mut chain = Self {
            labels: labels.iter().map(renamed).collect(),
            weights: Weights::new(prior, &sizes)?,
            summaries: Vec::new(),
            parameters: Vec::new(),
            ln_alone: (0..model.rows())
                .map(|row| model.ln_evidence(&alone(&model, row)))
                .collect(),
            incomplete: model.incomplete_rows(),
            scores: Vec::new(),
            sums: Vec::new(),
            rng: Lanes::new(rng),
            model,
        };
        for round in 0..SETTLING {
            if round == 0 || !chain.incomplete.is_empty() {
                chain.summarize();
            }
            chain.draw_given_labels();
        }
        chain.summarize();
        Ok(chain)
    }

    /// Draws everything once more.
    ///
    /// # Errors
    /// If an integral of the prior has missed its accuracy.
    pub fn sweep(&mut self) -> Result<(), Error> {
        if self.rng.random_ratio(1, SPLIT_MERGE_PERIOD) {
            self.split_or_merge();
        }
        self.draw_given_labels();
        let mut first = 0;
        while first < self.labels.len() {
            first = self.draw_labels(first);
        }
        self.summarize();
        self.weights
            .failure
            .map_or(Ok(()), |error| Err(error.into()))
    }

    /// The number of clusters that hold rows.
    pub fn cluster_count(&self) -> usize {
        self.weights.atoms.len()
    }

    /// Each row's cluster, from 0 to under their number. A cluster may have another label after a sweep.
    pub fn labels(&self) -> &[u32] {
        &self.labels
    }

    /// For each cluster: about the chance that a new row joins it, the summary of its rows, and its parameters.
    /// What is left of 1 goes to a new cluster.
    pub fn clusters(&self) -> impl Iterator<Item = (f64, &M::Summary, &M::Parameters)> {
        let ln_weights = self.weights.atoms.iter().map(|atom| atom.weight.ln());
        let ln_total = ln_weights
            .clone()
            .fold(self.weights.ln_new_weight(self.cluster_count()), ln_add_exp);
        (ln_weights.zip(&self.summaries).zip(&self.parameters)).map(
            move |((ln_weight, summary), parameters)| {
                ((ln_weight - ln_total).exp(), summary, parameters)
            },
        )
    }

    /// The log likelihood of the partition, with the clusters' parameters integrated out.
    pub fn ln_likelihood(&self) -> f64 {
        self.summaries
            .iter()
            .map(|summary| self.model.ln_evidence(summary))
            .sum()
    }

    /// The model, with its missing values as they were last drawn.
    pub fn model(&self) -> &M {
        &self.model
    }

    fn summarize(&mut self) {
        self.summaries.clear();
        self.summaries
            .resize_with(self.weights.atoms.len(), || self.model.empty());
        self.model.add_all(&mut self.summaries, &self.labels);
    }

    fn draw_given_labels(&mut self) {
        self.weights.update(&mut self.rng);
        self.parameters.clear();
        (self.parameters).extend(
            self.summaries
                .iter()
                .map(|summary| self.model.draw(summary, &mut self.rng)),
        );
        for &row in &self.incomplete {
            self.model.impute(
                row,
                &self.parameters[self.labels[row] as usize],
                &mut self.rng,
            );
            self.ln_alone[row] = self.model.ln_evidence(&alone(&self.model, row));
        }
    }

    /// Draws the labels of a tile from the row `first` on, until the clusters change. Returns the next row.
    fn draw_labels(&mut self, first: usize) -> usize {
        let (count, len) = (self.cluster_count(), TILE.min(self.labels.len() - first));
        self.scores.resize(count + 1, [0.0; TILE]);
        self.sums.resize(count + 1, [0.0; TILE]);
        for (parameters, scores) in self.parameters.iter().zip(&mut self.scores) {
            self.model
                .ln_likelihoods(parameters, first, &mut scores[..len]);
        }
        self.scores[count][..len].copy_from_slice(&self.ln_alone[first..first + len]);
        let choices = self.choices(len.next_multiple_of(8));
        for (lane, row) in (first..first + len).enumerate() {
            let (old, new) = (self.labels[row] as usize, choices[lane] as u32 as usize);
            let atoms = &mut self.weights.atoms;
            if atoms[old].size > 1 && new < count {
                if new != old {
                    atoms[old].size -= 1;
                    atoms[new].size += 1;
                    self.labels[row] = new as u32;
                }
            } else if self.open_or_close(row, lane) {
                return row + 1;
            }
        }
        first + len
    }

    /// For each of `len` lanes, a cluster drawn by its weight times its likelihood.
    fn choices(&mut self, len: usize) -> [f64; TILE] {
        let (mut choices, mut tops) = ([0.0; TILE], [f64::MIN; TILE]);
        self.rng.uniforms(&mut choices[..len]);
        let (atoms, ln_new) = (
            &self.weights.atoms,
            self.weights.ln_new_weight(self.weights.atoms.len()),
        );
        let ln_weight = |k: usize| atoms.get(k).map_or(ln_new, |atom| atom.weight.ln());
        let (scores, sums) = (&self.scores, &mut self.sums);
        dispatch!(Level::new(), simd => {
            for (k, scores) in scores.iter().enumerate() {
                let ln_weight = ln_weight(k);
                for (top, scores) in tops[..len].chunks_exact_mut(8).zip(scores.chunks_exact(8)) {
                    f64x8::from_slice(simd, top).max(f64x8::from_slice(simd, scores) + ln_weight).store_slice(top);
                }
            }
            let mut totals = [0.0; TILE];
            for (k, (scores, sums)) in scores.iter().zip(sums.iter_mut()).enumerate() {
                let ln_weight = ln_weight(k);
                for lane in (0..len).step_by(8) {
                    let ln_share = f64x8::from_slice(simd, &scores[lane..][..8]) + ln_weight - f64x8::from_slice(simd, &tops[lane..][..8]);
                    let total = f64x8::from_slice(simd, &totals[lane..][..8]) + exp_normal(ln_share.max(-300.0));
                    total.store_slice(&mut totals[lane..][..8]);
                    total.store_slice(&mut sums[lane..][..8]);
                }
            }
            for lane in (0..len).step_by(8) {
                let target = f64x8::from_slice(simd, &choices[lane..][..8]) * f64x8::from_slice(simd, &totals[lane..][..8]);
                let mut choice = f64x8::splat(simd, 0.0);
                for sums in &sums[..sums.len() - 1] {
                    choice = f64x8::from_slice(simd, &sums[lane..][..8]).simd_lt(target).select(choice + 1.0, choice);
                }
                choice.store_slice(&mut choices[lane..][..8]);
            }
        });
        choices
    }

    /// Moves a row that is alone, or that has chosen a new cluster. A new weight comes only from about its
    /// law, which a Metropolis-Hastings step corrects. Returns whether the clusters have changed.
    fn open_or_close(&mut self, row: usize, lane: usize) -> bool {
        let (count, old) = (self.cluster_count(), self.labels[row] as usize);
        let own = self.weights.atoms[old];
        let (mut new, mut ln_ratio) = (count, 0.0);
        if own.size == 1 {
            // The greatest of the log weights plus Gumbel noise is a draw by the weights.
            let mut best = f64::MIN;
            for k in (0..=count).filter(|&k| k != old) {
                let ln_weight = self.weights.atoms.get(k).map_or_else(
                    || self.weights.ln_new_weight(count - 1),
                    |atom| atom.weight.ln(),
                );
                let score = ln_weight + self.scores[k][lane];
                if score > best - 40.0 {
                    let noisy = score - self.rng.sample::<f64, _>(rand_distr::Exp1).ln();
                    (best, new) = if noisy > best {
                        (noisy, k)
                    } else {
                        (best, new)
                    };
                }
            }
            // To draw its weight and parameters again would only cost a new tile.
            if new == count {
                return false;
            }
            ln_ratio = -self.weights.ln_birth_ratio(&own);
        }
        let born = (new == count).then(|| self.weights.propose(1, &mut self.rng));
        ln_ratio += born.map_or(0.0, |atom| self.weights.ln_birth_ratio(&atom));
        if !accepts(ln_ratio, &mut self.rng) {
            return false;
        }
        if let Some(atom) = born {
            self.weights.atoms.push(atom);
            self.parameters
                .push(self.model.draw(&alone(&self.model, row), &mut self.rng));
        } else {
            self.weights.atoms[new].size += 1;
        }
        self.labels[row] = new as u32;
        self.weights.atoms[old].size -= 1;
        if own.size == 1 {
            self.parameters.swap_remove(old);
            self.remove(old);
        }
        true
    }

    /// Drops the atom `at`, which has no rows. The last one takes its label.
    pub(super) fn remove(&mut self, at: usize) {
        self.weights.atoms.swap_remove(at);
        let last = self.weights.atoms.len() as u32;
        for label in &mut self.labels {
            *label = if *label == last { at as u32 } else { *label };
        }
    }
}

pub(super) fn alone<M: ClusterModel>(model: &M, row: usize) -> M::Summary {
    let mut summary = model.empty();
    model.add(&mut summary, row);
    summary
}
