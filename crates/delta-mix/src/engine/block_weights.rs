//! The weights of the published filter, through a block of values.

use crm_traits::family::Real;
use fearless_simd::Simd;

use super::lanes::Lanes;
use super::weigh::normalized;
use super::{Chunk, Layout, OneStream, Rules};

/// More rules than this take the general step.
pub(super) const MOST_RULES: usize = 12;
/// A density this far below the fastest rule's counts as 0.
const LEAST_EXPONENT: f64 = -300.0;
/// One this far above it is cut off, and takes the weights' sum so high that the block is refused.
const MOST_EXPONENT: f64 = 500.0;
/// The weights are normalized only when their sum leaves 1/this to this.
const DRIFT: f64 = 1e20;
/// If one round takes it beyond this, cutting the densities off may have mattered.
const SAFE: f64 = 1e80;

/// What the four rules of a chunk make of a round of four values.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(super) struct Round {
    /// By rule, then step: the factor of the density over the fastest rule's. [`Weights::prepare`]
    /// makes it the multiplier of the rule's own weight.
    pub factors: [[f64; 4]; 4],
    /// The exponent of that ratio, and then the multiplier of the weight of the rule before.
    pub exponents: [[f64; 4]; 4],
    /// By step, then rule.
    pub estimates: [[f64; 4]; 4],
}

/// The rules' weights, not normalized. Each fills a vector of its own: passing weight between the
/// lanes of one would double the time that a step waits for the one before.
pub(super) struct Weights<S: Simd> {
    layout: OneStream<S>,
    pub each: [Lanes<S>; MOST_RULES],
    /// The chances that weight stays on a rule, moves to the next, or goes to the first.
    stay: [Lanes<S>; MOST_RULES],
    advance: [Lanes<S>; MOST_RULES],
    hazard: Lanes<S>,
    /// The sum of all but the first.
    others: Lanes<S>,
    pub total: f64,
    pub previous_total: f64,
    /// The logarithm of all that they have been divided by.
    pub ln_removed: f64,
}

impl<S: Simd> Weights<S> {
    #[inline(always)]
    pub fn new(
        layout: OneStream<S>,
        count: usize,
        rules: &Rules,
        hazard: f64,
        chunks: &[Chunk<f64>],
    ) -> Self {
        let mut others = layout.load(0.0);
        let [mut each, mut stay, mut advance] = [[others; MOST_RULES]; 3];
        for rule in 0..count {
            let chance = rules.advance()[rule / 4][rule % 4];
            each[rule] = layout.load(chunks[rule / 4].slots.weight[rule % 4]);
            stay[rule] = layout.load((1.0 - hazard) * (1.0 - chance));
            advance[rule] = layout.load((1.0 - hazard) * chance);
            if rule > 0 {
                others = others + each[rule];
            }
        }
        stay[0] = stay[0] + hazard;
        Self {
            layout,
            each,
            stay,
            advance,
            hazard: layout.load(hazard),
            others,
            total: 1.0,
            previous_total: 1.0,
            ln_removed: 0.0,
        }
    }

    /// Does for four steps of a rule all that does not depend on the weights.
    #[inline(always)]
    pub fn prepare(&self, rule: usize, chunks: &mut [Round]) {
        let (layout, chunk, lane) = (self.layout, &mut chunks[rule / 4], rule % 4);
        let exponent = layout.load_nodes(chunk.exponents[lane]);
        let ratio = layout.load_nodes(chunk.factors[lane]) * exponent.at_most(MOST_EXPONENT).exp();
        let ratio = Lanes::select(exponent.is_above(LEAST_EXPONENT), ratio, layout.load(0.0));
        chunk.factors[lane] = OneStream::store_nodes(ratio * self.stay[rule]);
        chunk.exponents[lane] = OneStream::store_nodes(ratio * self.advance[rule - 1]);
    }

    /// Takes one step of a prepared round, and returns the weighted sum of the estimates and the
    /// sum of the weights.
    #[inline(always)]
    pub fn step(&mut self, count: usize, chunks: &[Round], step: usize) -> (f64, f64) {
        let mut source = self.each[0];
        self.each[0] = self.others.mul_add(self.hazard, source * self.stay[0]);
        let mut moment = self.each[0] * chunks[0].estimates[step][0];
        for rule in 1..count {
            let (chunk, lane) = (&chunks[rule / 4], rule % 4);
            let staying = self.each[rule] * chunk.factors[lane][step];
            let weight = source.mul_add(self.layout.load(chunk.exponents[lane][step]), staying);
            source = std::mem::replace(&mut self.each[rule], weight);
            moment = weight.mul_add(self.layout.load(chunk.estimates[step][lane]), moment);
            self.others = if rule == 1 {
                weight
            } else {
                self.others + weight
            };
        }
        let total = OneStream::store(self.each[0] + self.others);
        self.previous_total = std::mem::replace(&mut self.total, total);
        (OneStream::store(moment), total)
    }

    /// Ends a round. `None` if its densities were too extreme for this path.
    #[inline(always)]
    pub fn end_round(&mut self, count: usize) -> Option<()> {
        let is_within = |range: f64| range.recip() < self.total && self.total < range;
        if !is_within(DRIFT) {
            if !is_within(SAFE) {
                return None;
            }
            self.normalize(count);
        }
        Some(())
    }

    #[inline(always)]
    pub fn normalize(&mut self, count: usize) {
        let scale = self.layout.load(self.total.recip());
        self.ln_removed += OneStream::store(self.layout.load(self.total).ln());
        for rule in 0..count {
            self.each[rule] = normalized(self.each[rule], scale);
        }
        self.others = self.others * scale;
        self.previous_total /= std::mem::replace(&mut self.total, 1.0);
    }
}
