//! Eight nodes in the lanes of a vector, and the step that moves them.
//!
//! The step is a Kalman filter's. Where the noise is not Gaussian, the posterior is replaced by the
//! Gaussian with its moments: assumed density filtering.

use std::f64::consts::TAU;

use crm_math::vector::{exp_m1, exp_normal, ln_normal, own_frame};
use fearless_simd::{Level, dispatch, f64x8, prelude::*};

use super::node::*;
use crate::changes::model::prior;
use crate::changes::model::{Component, Link, MAX_COMPONENTS, Model, Row};

pub const LANES: usize = 8;
/// The log weight of a lane that holds no guess. No density is large enough to move it.
pub const EMPTY: f64 = -1e300;

/// The scale stays above this, in the model's units, so that the covariance keeps its digits.
const MIN_SCALE: f64 = 1e-6;
const MIN_RATE: f64 = 1e-9;
/// The rows whose densities are multiplied before a logarithm is taken.
const BATCH: usize = 9;
/// Under Gaussian noise, a value whose squared standard error is below this is never wild.
const TAME: f64 = 14.0;
const MAX_SCALE: f64 = 1e20;

/// A loop over 0 to 3, unrolled so that every field's place is a constant.
macro_rules! each_part {
    ($i:ident => $body:expr) => {{
        {
            let $i = 0;
            $body;
        }
        {
            let $i = 1;
            $body;
        }
        {
            let $i = 2;
            $body;
        }
        {
            let $i = 3;
            $body;
        }
    }};
}

#[derive(Clone, Debug)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[repr(align(64))]
pub struct Bank([[f64; LANES]; FIELDS]);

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
                let mut lanes = Lanes::load(simd, bank, [true, true, model.dynamics.drift > 0.0, !model.seasons.is_empty()]);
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
        Self::run_watched(banks, model, rows, |_| {});
    }

    /// The same, with a look at the first node after each row.
    pub fn run_watched<const N: usize>(
        banks: &mut [Self; N],
        model: &Model,
        rows: &[Row],
        mut watch: impl FnMut(Glance),
    ) {
        let has_drift = banks
            .iter()
            .map(|bank| {
                bank.0[DRIFT_SHARE]
                    .iter()
                    .fold(0, |any, share| any | share.to_bits())
            })
            .any(|bits| bits != 0);
        let (has_season, link) = (!model.seasons.is_empty(), model.transform.link);
        dispatch!(Level::new(), simd => {
            // Copies that the compiler can keep in registers.
            let has = [true, true, has_drift, has_season];
            let mut all = [Lanes::load(simd, &banks[0], has); N];
            for (lanes, bank) in all.iter_mut().zip(banks.iter()).skip(1) {
                *lanes = Lanes::load(simd, bank, has);
            }
            for batch in rows.chunks(BATCH) {
                for row in batch {
                    for (i, lanes) in all.iter_mut().enumerate() {
                        let glance = own_frame(simd, #[inline(always)] || lanes.step(link, &model.noise.0, &Row { rounding: row.rounding + model.blur, ..*row }));
                        if i == 0 {
                            watch(glance);
                        }
                    }
                }
                for lanes in &mut all {
                    lanes.add(LN_WEIGHT, ln_normal(lanes.product) * 0.5);
                    lanes.product = lanes.splat(1.0);
                }
            }
            for (lanes, bank) in all.iter().zip(banks.iter_mut()) {
                for (lanes, stored) in lanes.state[..DRIFT_SHARE].iter().zip(&mut bank.0) {
                    lanes.store_slice(stored);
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

/// What a node made of a row.
#[derive(Clone, Copy, Debug)]
pub struct Glance {
    pub error: f64,
    /// The forecast's variance under the narrowest component, rounding aside, and the scale in it.
    pub variance: f64,
    pub scale: f64,
    /// The chance that the value was wild, or came from a rare component.
    pub rarity: f64,
}

#[derive(Clone, Copy)]
struct Lanes<S: Simd> {
    simd: S,
    state: [f64x8<S>; FIELDS],
    /// Which parts of the state are in use.
    has: [bool; 4],
    /// Squared factors of the weights, whose logarithm is taken once a batch.
    product: f64x8<S>,
}

/// What a value says of the signal: the density, and the first two derivatives of its logarithm.
struct Evidence<S: Simd> {
    score: f64x8<S>,
    information: f64x8<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn load(simd: S, bank: &Bank, has: [bool; 4]) -> Self {
        let mut state = [f64x8::splat(simd, 1.0); FIELDS];
        for (lanes, stored) in state.iter_mut().zip(&bank.0) {
            *lanes = f64x8::from_slice(simd, stored);
        }
        Self {
            simd,
            state,
            has,
            product: f64x8::splat(simd, 1.0),
        }
    }

    #[inline(always)]
    fn get(&self, field: usize) -> f64x8<S> {
        self.state[field]
    }

    #[inline(always)]
    fn put(&mut self, field: usize, value: f64x8<S>) {
        self.state[field] = value;
    }

    #[inline(always)]
    fn add(&mut self, field: usize, value: f64x8<S>) {
        self.put(field, self.get(field) + value);
    }

    #[inline(always)]
    fn times(&mut self, field: usize, factor: f64x8<S>) {
        self.put(field, self.get(field) * factor);
    }

    #[inline(always)]
    fn splat(&self, value: f64) -> f64x8<S> {
        f64x8::splat(self.simd, value)
    }

    /// The signal's mean and variance, and its covariance with each part of the state.
    #[inline(always)]
    fn signal(&self, season: f64) -> (f64x8<S>, f64x8<S>, [f64x8<S>; 4]) {
        let mut signal = self.get(LEVEL);
        let mut gains = [signal; 4];
        each_part!(a => gains[a] = self.get(covariance(LEVEL, a)));
        let season = self.splat(season);
        if self.has[DRIFT] {
            signal += self.get(DRIFT);
            each_part!(a => gains[a] += self.get(covariance(DRIFT, a)));
        }
        if self.has[AMPLITUDE] {
            signal = self.get(AMPLITUDE).mul_add(season, signal);
            each_part!(a => gains[a] = self.get(covariance(AMPLITUDE, a)).mul_add(season, gains[a]));
        }
        let mut uncertainty = gains[LEVEL];
        if self.has[DRIFT] || self.has[AMPLITUDE] {
            uncertainty = gains[AMPLITUDE].mul_add(season, uncertainty + gains[DRIFT]);
        }
        (signal, uncertainty.abs(), gains)
    }

    #[inline(always)]
    fn step(&mut self, link: Link, noise: &[Component], row: &Row) -> Glance {
        self.predict(row.gap);
        let (signal, uncertainty, gains) = self.signal(row.season);
        let (error, scale) = (self.splat(row.value) - signal, self.get(SCALE));
        let noise_variance = (self.splat(1.0) - self.get(DRIFT_SHARE)) * scale;
        let evidence = if link.is_discrete() {
            own_frame(
                self.simd,
                #[inline(always)]
                || self.weigh_count(link, row.value, signal, uncertainty),
            )
        } else {
            let variance = noise_variance + row.rounding + uncertainty;
            let precision = variance.recip();
            let (score, standard) = (error * precision, error * error * precision);
            if noise.len() == 1 && standard.simd_lt(TAME).all_true() {
                // Plain Gaussian noise needs no exponential, which would hold up the next step.
                self.product *= precision * TAU.recip();
                self.add(LN_WEIGHT, standard * -0.5);
                self.put(WILD, self.splat(0.0));
                self.learn_scale(
                    scale * precision,
                    scale * precision * standard,
                    self.splat(0.0),
                );
                Evidence {
                    score,
                    information: precision,
                }
            } else {
                own_frame(
                    self.simd,
                    #[inline(always)]
                    || self.weigh_real(noise, error, variance, &gains),
                )
            }
        };
        each_part!(b => if self.has[b] {
            self.put(b, gains[b].mul_add(evidence.score, self.get(b)));
            each_part!(a => if a <= b {
                self.put(covariance(a, b), (-(gains[a] * gains[b])).mul_add(evidence.information, self.get(covariance(a, b))));
            });
        });
        if link.is_discrete() {
            // A count's variance follows its mean, and so does that of the estimate.
            let after = self.count_variance(link, uncertainty.mul_add(evidence.score, signal));
            let ratio = (after / self.count_variance(link, signal)).min(self.splat(100.0));
            each_part!(b => each_part!(a => if a <= b { self.times(covariance(a, b), ratio); }));
            self.put(SCALE, after);
        }
        let mut rarity = self.get(WILD)[0];
        each_part!(j => if noise.get(j).is_some_and(|part| part.weight < prior::RARE) { rarity += self.get(SHARES + j)[0]; });
        Glance {
            error: error[0],
            variance: noise_variance[0] + uncertainty[0],
            scale: scale[0],
            rarity,
        }
    }

    #[inline(always)]
    fn predict(&mut self, gap: f64) {
        let (scale, steps) = (self.get(SCALE), self.splat(gap));
        let (cross, slope) = (
            self.get(covariance(LEVEL, SLOPE)),
            self.get(covariance(SLOPE, SLOPE)),
        );
        self.put(LEVEL, steps.mul_add(self.get(SLOPE), self.get(LEVEL)));
        let growth = slope.mul_add(steps, cross + cross);
        self.put(
            covariance(LEVEL, LEVEL),
            steps.mul_add(growth, self.get(covariance(LEVEL, LEVEL))),
        );
        self.put(covariance(LEVEL, SLOPE), steps.mul_add(slope, cross));
        self.put(
            covariance(SLOPE, SLOPE),
            scale.mul_add(steps * self.get(CURVATURE), slope),
        );
        each_part!(a => if a > SLOPE && self.has[a] {
            self.put(covariance(LEVEL, a), steps.mul_add(self.get(covariance(SLOPE, a)), self.get(covariance(LEVEL, a))));
        });
        if self.has[DRIFT] {
            let (mut decay, mut share) = (self.get(DECAY), self.get(DRIFT_SHARE));
            if gap != 1.0 {
                let loss = exp_m1(self.get(REVERSION) * -gap);
                share *= loss * (loss + 2.0) / exp_m1(self.get(REVERSION) * -2.0);
                decay = loss + 1.0;
            }
            self.times(DRIFT, decay);
            each_part!(a => if a != DRIFT { self.times(covariance(DRIFT, a), decay); });
            self.put(
                covariance(DRIFT, DRIFT),
                self.get(covariance(DRIFT, DRIFT))
                    .mul_add(decay * decay, share * scale),
            );
        }
    }

    /// The density of a wild value at `error`, where others have the variance `variance`.
    #[inline(always)]
    fn wild_density(&self, error: f64x8<S>, variance: f64x8<S>) -> f64x8<S> {
        let chance = self
            .get(WILD)
            .mul_add(prior::WILD_AGAIN, self.splat(prior::WILD));
        chance / variance.sqrt().mul_add(4.0, error.abs())
    }

    /// Weighs a real value under each component of the noise, the first of variance `narrowest`.
    #[inline(always)]
    fn weigh_real(
        &mut self,
        noise: &[Component],
        error: f64x8<S>,
        narrowest: f64x8<S>,
        gains: &[f64x8<S>; 4],
    ) -> Evidence<S> {
        let (zero, one, scale) = (self.splat(0.0), self.splat(1.0), self.get(SCALE));
        let mut wild = self.wild_density(error, narrowest);
        if noise.len() == 1 {
            wild = (error * error).simd_lt(narrowest * TAME).select(zero, wild);
        }
        let (stickiness, carry) = (self.get(STICKINESS), self.get(CARRY));
        let mut density = wild;
        let mut densities = [zero; MAX_COMPONENTS];
        // Sums over the components, each term times its density.
        let [
            mut score,
            mut curve,
            mut carried,
            mut cross,
            mut square,
            mut heard,
            mut size,
        ] = [zero; 7];
        each_part!(j => if let Some(part) = noise.get(j) {
            let excess = scale * part.excess;
            let (distance, precision) = (error - part.mean, (narrowest + excess).recip());
            let pull = distance * precision;
            let standard = distance * pull;
            let weight = stickiness.mul_add(self.get(SHARES + j) - part.weight, self.splat(part.weight));
            let term = exp_normal((standard * -0.5).max(self.splat(-300.0))) * ((precision * TAU.recip()).sqrt() * weight);
            densities[j] = term;
            density += term;
            score = term.mul_add(pull, score);
            curve = term.mul_add(pull.mul_sub(pull, precision), curve);
            let voice = (scale + excess) * precision;
            heard = term.mul_add(voice, heard);
            size = term.mul_add(voice * standard, size);
            if j > 0 {
                let (lasting, moved) = (carry * excess, carry * excess.mul_add(pull, self.splat(part.mean)));
                carried = term.mul_add(moved, carried);
                cross = term.mul_add(pull.mul_sub(moved, lasting * precision), cross);
                square = term.mul_add(moved.mul_add(moved, lasting * (one - lasting * precision)), square);
            }
        });
        let inverse = density.recip();
        let (score, wild) = (score * inverse, wild * inverse);
        self.put(WILD, wild);
        self.add(LN_WEIGHT, ln_normal(density));
        each_part!(j => if let Some(part) = noise.get(j) {
            self.put(SHARES + j, densities[j].mul_add(inverse, wild * part.weight));
        });
        if self.has[DRIFT] && noise.len() > 1 {
            let carried = carried * inverse;
            let cross = cross.mul_sub(inverse, score * carried);
            self.add(DRIFT, carried);
            each_part!(a => self.add(covariance(DRIFT, a), gains[a] * cross));
            self.add(
                covariance(DRIFT, DRIFT),
                gains[DRIFT].mul_add(cross, square.mul_sub(inverse, carried * carried)),
            );
        }
        self.learn_scale(heard * inverse, size * inverse, wild);
        Evidence {
            score,
            information: score.mul_sub(score, curve * inverse),
        }
    }

    /// The conjugate update, by a squared error of `size` where `heard` was expected of the scale.
    /// A wild value counts as a large one. Neither it nor a tiny one makes the scale surer, so a
    /// scale that is far off closes the gap geometrically.
    #[inline(always)]
    fn learn_scale(&mut self, heard: f64x8<S>, size: f64x8<S>, wild: f64x8<S>) {
        let shape = (self.get(SHAPE) * (self.splat(1.0) - self.get(VOLATILITY)))
            .max(self.splat(prior::FRESH_SHAPE));
        let (scale, misfit) = (
            self.get(SCALE),
            wild.mul_add(8.0, size - heard.min(self.splat(2.0))),
        );
        let moved = misfit.mul_add(scale / shape.mul_add(2.0, self.splat(1.0)), scale);
        self.put(
            SCALE,
            moved.max(self.splat(MIN_SCALE)).min(self.splat(MAX_SCALE)),
        );
        self.put(SHAPE, heard.min(size * 30.0).mul_add(0.5, shape));
    }

    #[inline(always)]
    fn count_variance(&self, link: Link, mean: f64x8<S>) -> f64x8<S> {
        let variance = if link == Link::Binary {
            mean * (self.splat(1.0) - mean)
        } else {
            mean
        };
        variance.max(self.splat(MIN_RATE))
    }

    /// Weighs a count under the negative binomial law that a gamma law on its rate gives, or one
    /// of two values by its chance.
    #[inline(always)]
    fn weigh_count(
        &mut self,
        link: Link,
        count: f64,
        signal: f64x8<S>,
        uncertainty: f64x8<S>,
    ) -> Evidence<S> {
        let one = self.splat(1.0);
        // A rate is never much nearer to 0 than it is uncertain.
        let mean = signal
            .max(uncertainty.sqrt() * 0.1)
            .max(self.splat(MIN_RATE));
        let (chance, variance);
        if link == Link::Binary {
            let mean = mean
                .min(one - uncertainty.sqrt() * 0.1)
                .clamp(self.splat(MIN_RATE), one - MIN_RATE);
            chance = if count > 0.5 { mean } else { one - mean };
            variance = (mean * (one - mean)).max(uncertainty * 1.1);
        } else {
            let spread = (self.get(VOLATILITY) * mean)
                .mul_add(mean * 30.0, uncertainty)
                .max(mean * 1e-6);
            let (shape, odds) = (mean * mean / spread, spread / mean);
            variance = mean + spread;
            // ln Γ(shape + count) − ln Γ(shape) − ln count!: the first factors, then Stirling's series.
            let (few, ln_base) = (count.min(4.0), ln_normal(odds + 1.0));
            let mut product = one;
            for i in 0..few as u8 {
                product *= (shape + f64::from(i)) * odds / ((odds + 1.0) * f64::from(i + 1));
            }
            let mut exponent = -(shape * ln_base);
            if count > few {
                let (low, high) = (shape + few, shape + count);
                exponent += (low - 0.5) * ln_normal(high / low)
                    + (ln_normal(high * odds) - ln_base - 1.0) * (count - few)
                    + (high.recip() - low.recip()) * (1.0 / 12.0)
                    - (crm_math::special::ln_gamma(count + 1.0) - 24f64.ln());
            }
            chance = product * exp_normal(exponent.clamp(self.splat(-300.0), self.splat(20.0)));
        }
        let error = self.splat(count) - mean;
        let wild = self.wild_density(error, variance.max(one));
        let density = chance + wild;
        let inverse = density.recip();
        self.put(WILD, wild * inverse);
        let information = chance * inverse / variance;
        self.add(LN_WEIGHT, ln_normal(density));
        Evidence {
            score: error * information,
            information,
        }
    }
}
