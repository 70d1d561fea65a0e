//! The weights of the published filter, through a block of values.

use crm_traits::family::Real;
use fearless_simd::Simd;

use super::lanes::{Lanes, four};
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

/// The rules' weights, not normalized. They are plain floats: passing weight between the lanes of
/// a vector would double the time that a step waits for the one before.
pub(super) struct Weights {
    pub each: [f64; MOST_RULES],
    /// The chances that weight stays on a rule, moves to the next, or goes to the first.
    stay: [f64; MOST_RULES],
    advance: [f64; MOST_RULES],
    hazard: f64,
    /// The sum of all but the first.
    others: f64,
    pub total: f64,
    pub previous_total: f64,
    /// The logarithm of all that they have been divided by.
    pub ln_removed: f64,
}

impl Weights {
    #[inline(always)]
    pub fn new(count: usize, rules: &Rules, hazard: f64, chunks: &[Chunk<f64>]) -> Self {
        let [mut each, mut stay, mut advance] = [[0.0; MOST_RULES]; 3];
        for rule in 0..count {
            let chance = rules.advance()[rule / 4][rule % 4];
            each[rule] = chunks[rule / 4].slots.weight[rule % 4];
            stay[rule] = (1.0 - hazard) * (1.0 - chance);
            advance[rule] = (1.0 - hazard) * chance;
        }
        stay[0] += hazard;
        let others = each[1..count].iter().sum();
        Self {
            each,
            stay,
            advance,
            hazard,
            others,
            total: each[0] + others,
            previous_total: 0.0,
            ln_removed: 0.0,
        }
    }

    /// Does for four steps at once all that does not depend on the weights.
    #[inline(always)]
    pub fn prepare<S: Simd>(&self, layout: OneStream<S>, count: usize, chunks: &mut [Round]) {
        for rule in 1..count {
            let (chunk, lane) = (&mut chunks[rule / 4], rule % 4);
            let exponent = layout.load_nodes(chunk.exponents[lane]);
            let ratio =
                layout.load_nodes(chunk.factors[lane]) * exponent.at_most(MOST_EXPONENT).exp();
            let ratio = Lanes::select(exponent.is_above(LEAST_EXPONENT), ratio, layout.load(0.0));
            chunk.factors[lane] = OneStream::store_nodes(ratio * self.stay[rule]);
            chunk.exponents[lane] = OneStream::store_nodes(ratio * self.advance[rule - 1]);
        }
    }

    /// Takes four prepared steps. `None` if the densities were too extreme for this path.
    #[inline(always)]
    pub fn round(
        &mut self,
        count: usize,
        chunks: &[Round],
        estimates: &mut [f64; 4],
    ) -> Option<()> {
        four!(step => estimates[step] = self.step(count, chunks, step));
        if !self.is_within(DRIFT) {
            if !self.is_within(SAFE) {
                return None;
            }
            self.normalize(count);
        }
        Some(())
    }

    #[inline(always)]
    fn is_within(&self, range: f64) -> bool {
        range.recip() < self.total && self.total < range
    }

    #[inline(always)]
    fn step(&mut self, count: usize, chunks: &[Round], step: usize) -> f64 {
        let mut source = self.each[0];
        self.each[0] = self.others * self.hazard + source * self.stay[0];
        let mut moment = self.each[0] * chunks[0].estimates[step][0];
        for rule in 1..count {
            let (chunk, lane) = (&chunks[rule / 4], rule % 4);
            let weight =
                self.each[rule] * chunk.factors[lane][step] + source * chunk.exponents[lane][step];
            source = std::mem::replace(&mut self.each[rule], weight);
            moment += weight * chunk.estimates[step][lane];
            self.others = if rule == 1 {
                weight
            } else {
                self.others + weight
            };
        }
        self.previous_total = std::mem::replace(&mut self.total, self.each[0] + self.others);
        moment / self.total
    }

    #[inline(always)]
    pub fn normalize(&mut self, count: usize) {
        let scale = self.total.recip();
        self.ln_removed += self.total.ln();
        for weight in &mut self.each[..count] {
            *weight = normalized(*weight, scale);
        }
        self.others *= scale;
        self.previous_total *= scale;
        self.total = 1.0;
    }
}
