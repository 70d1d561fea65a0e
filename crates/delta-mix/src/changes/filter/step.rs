//! The Kalman filter's step, for all the nodes of a bank at once.

use crm_math::vector::{exp_m1, own_frame};
use fearless_simd::{f64x8, prelude::*};

use super::bank::Bank;
use super::node::*;
use crate::changes::model::prior::{self, TAME};
use crate::changes::model::{Component, Link, Row};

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
pub(super) use each_part;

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

/// A bank, read and written as vectors.
pub struct Lanes<'a, S: Simd> {
    pub simd: S,
    bank: &'a mut Bank,
    /// Which parts of the state are in use.
    pub has: [bool; 4],
}

impl<'a, S: Simd> Lanes<'a, S> {
    #[inline(always)]
    pub fn of(simd: S, bank: &'a mut Bank, has: [bool; 4]) -> Self {
        Self { simd, bank, has }
    }

    #[inline(always)]
    pub fn get(&self, field: usize) -> f64x8<S> {
        f64x8::from_slice(self.simd, &self.bank.0[field])
    }

    #[inline(always)]
    pub fn put(&mut self, field: usize, value: f64x8<S>) {
        value.store_slice(&mut self.bank.0[field]);
    }

    #[inline(always)]
    pub fn add(&mut self, field: usize, value: f64x8<S>) {
        self.put(field, self.get(field) + value);
    }

    #[inline(always)]
    pub fn times(&mut self, field: usize, factor: f64x8<S>) {
        self.put(field, self.get(field) * factor);
    }

    #[inline(always)]
    pub fn splat(&self, value: f64) -> f64x8<S> {
        f64x8::splat(self.simd, value)
    }

    /// The signal's mean and variance, and its covariance with each part of the state.
    #[inline(always)]
    pub fn signal(&self, season: f64) -> (f64x8<S>, f64x8<S>, [f64x8<S>; 4]) {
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

    /// Takes in `row`. Also returns the square of what is left of its density, for the weight.
    #[inline(always)]
    pub fn step(&mut self, link: Link, noise: &[Component], row: &Row) -> (Glance, f64x8<S>) {
        self.predict(row.gap);
        let (signal, uncertainty, gains) = self.signal(row.season);
        let (error, scale) = (self.splat(row.value) - signal, self.get(SCALE));
        let noise_variance = (self.splat(1.0) - self.get(DRIFT_SHARE)) * scale;
        let variance = noise_variance + row.rounding + uncertainty;
        let evidence = own_frame(
            self.simd,
            #[inline(always)]
            || {
                if link.is_discrete() {
                    self.weigh_count(link, row.value, signal, uncertainty)
                } else if noise.len() == 1 && (error * error).simd_lt(variance * TAME).all_true() {
                    self.weigh_gaussian(error, variance)
                } else {
                    self.weigh_real(noise, error, variance, &gains)
                }
            },
        );
        self.update(&gains, evidence.score, evidence.information);
        if link.is_discrete() {
            // A count's variance follows its mean, and so does that of the estimate.
            let after = self.count_variance(link, uncertainty.mul_add(evidence.score, signal));
            let ratio = (after / self.count_variance(link, signal)).min(self.splat(100.0));
            each_part!(b => each_part!(a => if a <= b { self.times(covariance(a, b), ratio); }));
            self.put(SCALE, after);
        }
        let mut rarity = self.get(WILD)[0];
        each_part!(j => if noise.get(j).is_some_and(|part| part.weight < prior::RARE) { rarity += self.get(SHARES + j)[0]; });
        let glance = Glance {
            error: error[0],
            variance: noise_variance[0] + uncertainty[0],
            scale: scale[0],
            rarity,
        };
        (glance, evidence.square)
    }

    /// Kalman's update, by a value whose covariance with each part of the state is in `gains`.
    #[inline(always)]
    pub fn update(&mut self, gains: &[f64x8<S>; 4], score: f64x8<S>, information: f64x8<S>) {
        each_part!(b => if self.has[b] {
            self.put(b, gains[b].mul_add(score, self.get(b)));
            each_part!(a => if a <= b {
                self.put(covariance(a, b), (-(gains[a] * gains[b])).mul_add(information, self.get(covariance(a, b))));
            });
        });
    }

    #[inline(always)]
    pub fn predict(&mut self, gap: f64) {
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
}
