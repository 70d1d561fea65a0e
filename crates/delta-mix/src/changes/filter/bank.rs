//! Eight nodes, stored so that each field fills a vector.

use crm_math::vector::{exp_normal, ln_normal, own_frame};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::block::{self, Block};
use super::node::*;
use super::step::{Glance, Lanes};
use crate::changes::model::{Model, Row};

pub const LANES: usize = 8;
/// The log weight of a lane that holds no guess. No density is large enough to move it.
pub const EMPTY: f64 = -1e300;
/// The rows whose densities are multiplied before a logarithm is taken.
const BATCH: usize = 8;

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(align(64))]
pub struct Bank(pub(super) [[f64; LANES]; FIELDS]);

impl Bank {
    pub fn of(node: &Node) -> Self {
        Self(node.0.map(|field| [field; LANES]))
    }

    #[inline]
    pub fn node(&self, lane: usize) -> Node {
        Node(std::array::from_fn(|field| self.0[field][lane % LANES]))
    }

    pub fn set(&mut self, lane: usize, node: &Node) {
        for (lanes, &field) in self.0.iter_mut().zip(&node.0) {
            lanes[lane] = field;
        }
    }

    /// The same, for a node that has the lane's dynamics.
    #[inline]
    pub fn set_state(&mut self, lane: usize, node: &Node) {
        for field in 0..DRIFT_SHARE {
            self.0[field][lane % LANES] = node.0[field];
        }
    }

    pub fn shock(&mut self, lane: usize, model: &Model, parts: Parts, row: &Row) {
        self.set_state(lane, &self.node(lane).shocked(model, parts, row));
    }

    /// Empties the lanes lighter than `least`. They shadow `stand_in`, which keeps them off the slow path.
    pub fn empty_below(&mut self, least: f64, stand_in: &Node) {
        if !self.0[LN_WEIGHT].iter().fold(false, |any, &weight| {
            any | ((weight > EMPTY) & (weight < least))
        }) {
            return;
        }
        for lane in 0..LANES {
            if (EMPTY.next_up()..least).contains(&self.0[LN_WEIGHT][lane]) {
                self.set_state(lane, &stand_in.with_ln_weight(EMPTY));
            }
        }
    }

    pub fn field(&self, field: usize) -> &[f64; LANES] {
        &self.0[field]
    }

    pub fn ln_weights(&mut self) -> &mut [f64; LANES] {
        &mut self.0[LN_WEIGHT]
    }

    /// Scales the weights of `banks` to a sum of 1, and returns the logarithm of the sum that they had.
    pub fn normalize(banks: &mut [Self; 2]) -> f64 {
        dispatch!(Level::new(), simd => {
            let logs = [f64x8::from_slice(simd, &banks[0].0[LN_WEIGHT]), f64x8::from_slice(simd, &banks[1].0[LN_WEIGHT])];
            let (most, least) = (logs[0].max(logs[1]).reduce_max(), f64x8::splat(simd, -300.0));
            let weights = [exp_normal((logs[0] - most).max(least)), exp_normal((logs[1] - most).max(least))];
            let sum = (weights[0] + weights[1]).reduce_sum();
            let ln_sum = most + sum.ln();
            for i in 0..2 {
                (logs[i] - ln_sum).store_slice(&mut banks[i].0[LN_WEIGHT]);
                (weights[i] * sum.recip()).store_slice(&mut banks[i].0[WEIGHT]);
            }
            ln_sum
        })
    }

    /// What the nodes of `banks`, by their weights, believe of the signal `gap` steps on.
    pub fn belief(banks: &[Self; 2], model: &Model, gap: f64, season: f64) -> Belief {
        dispatch!(Level::new(), simd => {
            let zero = f64x8::splat(simd, 0.0);
            let (mut signals, [mut mean, mut variance, mut scale]) = ([(zero, zero); 2], [zero; 3]);
            for (bank, kept) in banks.iter().zip(&mut signals) {
                let mut bank = bank.clone();
                let mut lanes = Lanes::of(simd, &mut bank, [true, true, model.dynamics.drift > 0.0, !model.seasons.is_empty()]);
                if gap > 0.0 {
                    lanes.predict(gap);
                }
                // A node that has lost may be so far off that even its weight cannot hide it.
                let weight = lanes.get(WEIGHT).simd_gt(1e-20).select(lanes.get(WEIGHT), zero);
                let (signal, uncertainty, _) = lanes.signal(season);
                mean += weight * signal;
                variance += weight * uncertainty;
                scale += weight * lanes.get(SCALE);
                *kept = (weight, signal);
            }
            let (mean, scale) = (mean.reduce_sum(), scale.reduce_sum());
            for (weight, signal) in signals {
                variance += weight * (signal - mean) * (signal - mean);
            }
            let noise = scale / (1.0 + model.dynamics.drift) + model.blur + model.transform.rounding_near(mean);
            Belief { mean, variance: variance.reduce_sum(), noise, scale }
        })
    }

    /// Moves every node of `banks` over `rows`.
    pub fn run<const N: usize>(banks: &mut [Self; N], model: &Model, rows: &[Row]) {
        Self::run_watched(banks, model, rows, true, |_, _| {});
    }

    /// The same, with a look at the first node after each row that is taken in alone. Every row is,
    /// unless it `may_group` those that cannot be wild.
    pub fn run_watched<const N: usize>(
        banks: &mut [Self; N],
        model: &Model,
        rows: &[Row],
        may_group: bool,
        mut watch: impl FnMut(usize, Glance),
    ) {
        if rows.is_empty() {
            return;
        }
        let (has_season, link) = (!model.seasons.is_empty(), model.transform.link);
        dispatch!(Level::new(), simd => {
            let [mut has_drift, mut is_restless] = [false; 2];
            for bank in banks.iter() {
                let [drift, curvature, volatility] = [DRIFT_SHARE, CURVATURE, VOLATILITY].map(#[inline(always)] |field| f64x8::from_slice(simd, &bank.0[field]));
                has_drift |= drift.simd_gt(0.0).any_true();
                is_restless |= (curvature + volatility).simd_gt(0.0).any_true();
            }
            let has = [true, true, has_drift, has_season];
            let is_plain = may_group && !(has_drift || is_restless || has_season || link.is_discrete()) && model.noise.0.len() == 1;
            for (mut at, rows) in (0..).step_by(block::MAX_ROWS).zip(rows.chunks(block::MAX_ROWS)) {
                let block = if is_plain { Block::of(rows, model.blur) } else { None };
                if let Some(block) = block.filter(#[inline(always)] |block| banks.iter_mut().fold(true, #[inline(always)] |all, bank| all & Lanes::of(simd, bank, has).admits(block))) {
                    for bank in banks.iter_mut() {
                        own_frame(simd, #[inline(always)] || Lanes::of(simd, bank, has).take(&block));
                    }
                    continue;
                }
                for batch in rows.chunks(BATCH) {
                    let mut products = [f64x8::splat(simd, 1.0); N];
                    for row in batch {
                        let row = Row { rounding: row.rounding + model.blur, ..*row };
                        for i in 0..N {
                            let mut lanes = Lanes::of(simd, &mut banks[i], has);
                            let (glance, square) = own_frame(simd, #[inline(always)] || lanes.step(link, &model.noise.0, &row));
                            products[i] *= square;
                            if i == 0 {
                                watch(at, glance);
                            }
                        }
                        at += 1;
                    }
                    for (bank, product) in banks.iter_mut().zip(products) {
                        Lanes::of(simd, bank, has).add(LN_WEIGHT, ln_normal(product) * 0.5);
                    }
                }
            }
        });
    }
}

/// The mean and variance of the signal, the variance of the noise's narrowest component, and its scale.
#[derive(Clone, Copy, Debug)]
pub struct Belief {
    pub mean: f64,
    pub variance: f64,
    pub noise: f64,
    pub scale: f64,
}
