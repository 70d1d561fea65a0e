//! What a value says of the signal, under each law of the noise.
//!
//! Where that law is not Gaussian, the posterior is replaced by the Gaussian with its moments: assumed
//! density filtering.

use std::f64::consts::TAU;

use crm_math::vector::{exp_normal, ln_normal};
use fearless_simd::{f64x8, prelude::*};

use super::node::*;
use super::step::{Lanes, each_part};
use crate::changes::model::prior::{self, TAME};
use crate::changes::model::{Component, Link, MAX_COMPONENTS};

/// The scale stays between these, in the model's units, so that the covariance keeps its digits.
pub const MIN_SCALE: f64 = 1e-6;
pub const MAX_SCALE: f64 = 1e20;
const MIN_RATE: f64 = 1e-9;
/// A batch of squared densities this small still has a product.
const MIN_SQUARE: f64 = 1e-38;

/// The first two derivatives of a value's log density, and the square of the factor of that density
/// that is not yet in the weight.
pub struct Evidence<S: Simd> {
    pub score: f64x8<S>,
    pub information: f64x8<S>,
    pub square: f64x8<S>,
}

impl<S: Simd> Lanes<'_, S> {
    /// The density of a wild value at `error`, where others have the variance `variance`.
    #[inline(always)]
    fn wild_density(&self, error: f64x8<S>, variance: f64x8<S>) -> f64x8<S> {
        let chance = self
            .get(WILD)
            .mul_add(prior::WILD_AGAIN, self.splat(prior::WILD));
        chance / variance.sqrt().mul_add(4.0, error.abs())
    }

    /// Plain Gaussian noise needs no exponential, which would hold up the next step.
    #[inline(always)]
    pub fn weigh_gaussian(&mut self, error: f64x8<S>, variance: f64x8<S>) -> Evidence<S> {
        let (zero, precision) = (self.splat(0.0), variance.recip());
        let (standard, heard) = (error * error * precision, self.get(SCALE) * precision);
        self.add(LN_WEIGHT, standard * -0.5);
        self.put(WILD, zero);
        self.learn_scale(heard, heard * standard, zero);
        Evidence {
            score: error * precision,
            information: precision,
            square: precision * TAU.recip(),
        }
    }

    /// Weighs a real value under each component of the noise, the first of variance `narrowest`.
    #[inline(always)]
    pub fn weigh_real(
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
            square: (density * density).max(self.splat(MIN_SQUARE)),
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
    pub fn count_variance(&self, link: Link, mean: f64x8<S>) -> f64x8<S> {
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
    pub fn weigh_count(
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
        Evidence {
            score: error * information,
            information,
            square: (density * density).max(self.splat(MIN_SQUARE)),
        }
    }
}
