//! Moves of whole clusters, with their parameters integrated out.
//!
//! Two rows are drawn. If they share a cluster it is split between them, and otherwise their clusters merge.

use crm_math::special::{ln_1p_exp, ln_beta};
use rand::RngExt;
use rand::seq::index;
use rand_distr::Exp1;

use super::chain::alone;
use super::{Chain, ClusterModel};

/// The two sides are fitted to their rows this often before a split is drawn.
const ROUNDS: usize = 2;

/// The rows of one cluster or two.
struct Pair {
    anchors: [usize; 2],
    others: Vec<usize>,
}

impl<M: ClusterModel> Chain<'_, M> {
    pub(super) fn split_or_merge(&mut self) {
        if self.labels.len() < 2 {
            return;
        }
        let drawn = index::sample(&mut self.rng, self.labels.len(), 2);
        let anchors = [drawn.index(0), drawn.index(1)];
        let own = anchors.map(|row| self.labels[row]);
        let is_other = |row: &usize| own.contains(&self.labels[*row]) && !anchors.contains(row);
        let pair = Pair {
            anchors,
            others: (0..self.labels.len()).filter(is_other).collect(),
        };
        // A blind split is seldom accepted, but only its reverse can merge two clusters that lie on each other.
        let is_blind = self.rng.random();
        let threshold = -self.rng.sample::<f64, _>(Exp1);
        let [first, second] = own.map(|label| label as usize);
        if first == second {
            self.try_split(&pair, first, is_blind, threshold);
        } else {
            self.try_merge(&pair, [first, second], is_blind, threshold);
        }
    }

    fn try_split(&mut self, pair: &Pair, at: usize, is_blind: bool, threshold: f64) {
        let odds = (!is_blind).then(|| self.launch(pair));
        let sides = self.draw_sides(pair, odds.as_deref());
        let (summaries, sizes) = self.summarize_sides(pair, &sides);
        let whole = self.weights.atoms[at];
        let parts = self.weights.propose_split(&whole, sizes, &mut self.rng);
        let ln_ratio = self
            .weights
            .ln_split_ratio(&whole, parts, self.cluster_count())
            + self.ln_split_evidence(&self.summaries[at], summaries.each_ref());
        if ln_ratio - ln_proposal(&sides, odds.as_deref()) > threshold {
            let (label, [first, second]) = (self.cluster_count() as u32, summaries);
            let moved = pair
                .others
                .iter()
                .zip(sides)
                .filter(|moved| moved.1)
                .map(|moved| *moved.0);
            moved
                .chain([pair.anchors[1]])
                .for_each(|row| self.labels[row] = label);
            (self.weights.atoms[at], self.summaries[at]) = (parts[0], first);
            self.weights.atoms.push(parts[1]);
            self.summaries.push(second);
        }
    }

    fn try_merge(
        &mut self,
        pair: &Pair,
        [first, second]: [usize; 2],
        is_blind: bool,
        threshold: f64,
    ) {
        let rows = || pair.others.iter().chain(&pair.anchors);
        let mut summary = self.model.empty();
        rows().for_each(|&row| self.model.add(&mut summary, row));
        let parts = [first, second].map(|at| self.weights.atoms[at]);
        let whole = self.weights.merged(parts);
        let ln_ratio = -self
            .weights
            .ln_split_ratio(&whole, parts, self.cluster_count() - 1)
            - self.ln_split_evidence(&summary, [first, second].map(|at| &self.summaries[at]));
        // The chance of proposing the present split can only lower it.
        if !(ln_ratio > threshold) {
            return;
        }
        let odds = (!is_blind).then(|| self.launch(pair));
        let sides: Vec<_> = pair
            .others
            .iter()
            .map(|&row| self.labels[row] as usize == second)
            .collect();
        if ln_ratio + ln_proposal(&sides, odds.as_deref()) > threshold {
            rows().for_each(|&row| self.labels[row] = first as u32);
            (self.weights.atoms[first], self.summaries[first]) = (whole, summary);
            self.summaries.swap_remove(second);
            self.remove(second);
        }
    }

    fn ln_split_evidence(&self, whole: &M::Summary, [a, b]: [&M::Summary; 2]) -> f64 {
        self.model.ln_evidence(a) + self.model.ln_evidence(b) - self.model.ln_evidence(whole)
    }

    /// The log odds of each other row for the second anchor, after a few sweeps from the anchors alone.
    fn launch(&mut self, pair: &Pair) -> Vec<f64> {
        let (mut summaries, mut sizes) = (pair.anchors.map(|row| alone(&self.model, row)), [1; 2]);
        let mut odds = Vec::new();
        let mut scores = [0; 2].map(|_| vec![0.0; self.labels.len()]);
        for round in 0..=ROUNDS {
            if round > 0 {
                let sides = self.draw_sides(pair, Some(&odds));
                (summaries, sizes) = self.summarize_sides(pair, &sides);
            }
            for (summary, scores) in summaries.iter().zip(&mut scores) {
                self.model
                    .ln_likelihoods(&self.model.draw(summary, &mut self.rng), 0, scores);
            }
            let prior = (sizes[1] as f64 / sizes[0] as f64).ln();
            odds = pair
                .others
                .iter()
                .map(|&row| prior + scores[1][row] - scores[0][row])
                .collect();
        }
        odds
    }

    /// Whether each other row goes with the second anchor: by its `odds`, or else by one uniform chance.
    fn draw_sides(&mut self, pair: &Pair, odds: Option<&[f64]>) -> Vec<bool> {
        let mut uniforms = vec![0.0; pair.others.len()];
        self.rng.uniforms(&mut uniforms);
        let Some(odds) = odds else {
            let chance: f64 = self.rng.random();
            return uniforms.iter().map(|&uniform| uniform < chance).collect();
        };
        let mut ratios = odds.to_vec();
        crm_math::vector::exp_in_place(&mut ratios);
        (uniforms.iter().zip(ratios))
            .map(|(uniform, ratio)| *uniform < (1.0 - uniform) * ratio)
            .collect()
    }

    fn summarize_sides(&self, pair: &Pair, sides: &[bool]) -> ([M::Summary; 2], [usize; 2]) {
        let (mut summaries, mut sizes) = (pair.anchors.map(|row| alone(&self.model, row)), [1; 2]);
        for (&row, &side) in pair.others.iter().zip(sides) {
            self.model.add(&mut summaries[usize::from(side)], row);
            sizes[usize::from(side)] += 1;
        }
        (summaries, sizes)
    }
}

/// The log chance of drawing just these `sides`.
fn ln_proposal(sides: &[bool], odds: Option<&[f64]>) -> f64 {
    let Some(odds) = odds else {
        let seconds = sides.iter().filter(|&&side| side).count();
        return ln_beta(seconds as f64 + 1.0, (sides.len() - seconds) as f64 + 1.0);
    };
    let against = sides
        .iter()
        .zip(odds)
        .map(|(&side, &odds)| if side { -odds } else { odds });
    -against.map(ln_1p_exp).sum::<f64>()
}
