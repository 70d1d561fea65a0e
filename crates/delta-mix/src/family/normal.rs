//! How the three families with normal noise learn their location and scale.

use crm_traits::family::{HUGE, Learning, Mask, Memory, Node, Real, TINY};

use super::given::{Noise, PriorLevel, PriorSd};
use super::{is_far, least_spread, pace, prior_learning};
use crate::engine::fieldwise;

/// The most that the noise's precision may be dispersed: its predictive variance is still finite.
pub(super) const MAX_DISPERSION: f64 = 2.0 / 3.0;
/// Learning starts afresh after about this many steps in a row that the noise cannot explain.
const MAX_MISFITS: f64 = 9.5;

/// What is given of a normal model. The rest is learned.
#[derive(Clone, Copy)]
pub(super) struct Normal {
    pub noise: Option<f64>,
    pub mean: Option<f64>,
    pub sd: Option<f64>,
    /// Whether the level differs between segments.
    pub has_levels: bool,
}

impl Normal {
    #[inline(always)]
    pub fn with_levels(
        noise: Option<Noise>,
        mean: Option<PriorLevel>,
        sd: Option<PriorSd>,
    ) -> Self {
        Self {
            noise: noise.map(|given| given.0),
            mean: mean.map(|given| given.0),
            sd: sd.map(|given| given.0),
            has_levels: true,
        }
    }

    #[inline(always)]
    pub fn learning(self) -> Learning {
        match self.noise {
            Some(_) => prior_learning(self.mean, self.sd),
            None => Learning::Likelihood,
        }
    }

    #[inline(always)]
    pub fn noise_variance<R: Real>(self, memory: &Memory<R>) -> R {
        match self.noise {
            Some(noise) => memory.age.constant(noise * noise),
            None => memory.noise_variance.at_least(TINY),
        }
    }

    #[inline(always)]
    pub fn mean<R: Real>(self, memory: &Memory<R>) -> R {
        match self.mean {
            Some(mean) => memory.age.constant(mean),
            None => memory.mean,
        }
    }

    /// The prior on the level, with the noise's precision and no dispersion.
    #[inline(always)]
    pub fn prior<R: Real>(self, memory: &Memory<R>) -> Node<R> {
        let precision = self.noise_variance(memory).recip();
        let rate = match self.sd {
            Some(sd) => precision * (sd * sd),
            None => (memory.spread * precision).max(least_spread(memory, 16.0, 0.25)),
        };
        Node {
            mean: self.mean(memory),
            rate: rate.at_least(1e-30).at_most(1e100),
            precision,
            dispersion: precision.constant(0.0),
        }
    }

    /// `updated`, unless a learned prior was too narrow for `x`.
    #[inline(always)]
    pub fn open<R: Real>(self, prior: Node<R>, updated: Node<R>, x: R) -> Node<R> {
        if self.sd.is_some() {
            return updated;
        }
        let far = is_far(x - prior.mean, (prior.rate + 1.0) / prior.precision);
        let alone = Node {
            mean: x,
            rate: x.constant(1.0),
            ..prior
        };
        fieldwise!(a in alone, b in updated => R::select(far, a, b))
    }

    /// A location takes one value to learn, and a scale takes two that differ.
    #[inline(always)]
    pub fn is_blind<R: Real>(self, memory: &Memory<R>) -> R::Mask {
        match (self.noise, self.mean) {
            (None, _) => !memory.noise_variance.is_above(0.0),
            (_, None) => memory.age.is_below(1.0),
            _ => memory.age.is_below(0.0),
        }
    }

    /// Takes the location from the first value, and the scale from the first that differs from
    /// the one before. `origin` stands before the first.
    #[inline(always)]
    pub fn bootstrap<R: Real>(self, mut memory: Memory<R>, origin: R, x: R) -> Memory<R> {
        let first = memory.age.is_below(1.0);
        memory.mean = R::select(first, x, memory.mean);
        if self.noise.is_some() {
            return memory;
        }
        let before = R::select(first, origin, memory.last);
        // The longer that a stream was constant, the less its first move looks like noise.
        let variance = (x - before).square() / (memory.age + 1.0).at_most(30.0);
        let moves = variance.is_above(2.0 * TINY);
        let restarted = restart(memory, variance, memory.mean);
        fieldwise!(a in restarted, b in memory => R::select(moves, a, b))
    }

    /// The squared distance of a node's level from the prior's mean, in expectation.
    #[inline(always)]
    pub fn spread_lesson<R: Real>(prior: Node<R>, node: Node<R>) -> R {
        let gap = node.mean - prior.mean;
        gap.mul_add(gap, node.rate * prior.precision.recip())
            .at_most(HUGE)
    }

    /// Moves the level's mean toward `x`, its variance toward `spread`, and the noise's variance
    /// toward `noise_ratio` times itself. A wild value at most doubles either variance.
    ///
    /// The noise is learned afresh if step after step is over `misfit` times as large as it should
    /// be, or a thirtieth as large.
    #[inline(always)]
    pub fn learn<R: Real>(
        self,
        old: Memory<R>,
        spread: R,
        noise_ratio: R,
        misfit: f64,
        x: R,
    ) -> Memory<R> {
        let (pace, noise_variance) = (pace(&old), self.noise_variance(&old));
        let total = old.spread + noise_variance;
        let (gap, step) = (x - old.mean, (x - old.last).square());
        let reach = (total * 25.0).sqrt();
        let mut new = Memory {
            mean: gap.max(-reach).min(reach).mul_add(pace * 0.5, old.mean),
            spread: (old.spread + ((spread - old.spread) * pace).min(total)).at_most(HUGE),
            last: x,
            ..old
        };
        // Two values in a row far beyond the prior: it belongs to another regime.
        let moved = (step + total * 1e4)
            .at_most(HUGE * 1e10)
            .is_less(gap.square() * 1e-4);
        new.mean = R::select(moved, x, new.mean);
        if self.noise.is_some() {
            return new;
        }
        // At first the nodes are no better than the noise that shaped them, so steps count more.
        let by_steps = (step * 0.5).min(old.noise_variance * 8.0);
        let target =
            (old.noise_variance * noise_ratio).blend(by_steps, (pace * 6.0).at_most(1.0).square());
        let variance = old.noise_variance.blend(target, pace);
        let zero = x.constant(0.0);
        new.noise_variance = R::select(
            variance.is_above(2.0 * TINY),
            variance.at_most(0.5 * HUGE),
            zero,
        );
        let mut is_misfit = (noise_variance * (misfit * misfit)).is_less(step)
            | step.is_less(noise_variance * (1.0 / 900.0));
        if !self.has_levels && self.mean.is_none() {
            // Values that stay closer to each other than to the centre have another centre.
            is_misfit = is_misfit | (step * 4.0).is_less(gap.square());
        }
        let misfits = R::select(is_misfit, old.misfits + 1.0, zero);
        // A repeated value says little about the scale, since the data may be rounded.
        let repeated = (old.misfits - 0.125).at_least(0.0);
        new.misfits = R::select(step.is_above(2.0 * TINY), misfits, repeated);
        let lost = new.misfits.is_above(MAX_MISFITS);
        if lost.any() {
            let restarted = restart(new, (step * 0.5).at_least(2.0 * TINY), x);
            new = fieldwise!(a in restarted, b in new => R::select(lost, a, b));
        }
        new
    }
}

/// A memory that starts again from this noise and mean.
#[inline(always)]
fn restart<R: Real>(memory: Memory<R>, noise_variance: R, mean: R) -> Memory<R> {
    let zero = mean.constant(0.0);
    Memory {
        age: memory.age.at_most(1.0),
        changes: zero,
        mean,
        spread: zero,
        noise_variance: noise_variance.at_most(0.5 * HUGE),
        dispersion: zero,
        last: memory.last,
        misfits: zero,
    }
}
