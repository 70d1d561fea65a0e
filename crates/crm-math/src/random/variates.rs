//! Exponential, normal and gamma variates from uniform ones.

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::lanes::Stream;
use crate::vector::{exp, ln, ln_1p, ln_normal, own_frame, polynomial};

/// Below this shape nearly every proposal of the two-piece method is accepted at once.
const TINY_SHAPE: f64 = 0.05;
/// Above this shape the test is all rounding error, and the proposal is exact to 1e-10.
const HUGE_SHAPE: f64 = 1e9;

/// Taylor's series of sin(x)/x, in x².
const SINE_SERIES: [f64; 11] = {
    let mut series = [1.0; 11];
    let mut i = 1;
    while i < series.len() {
        series[i] = -series[i - 1] / (2 * i * (2 * i + 1)) as f64;
        i += 1;
    }
    series
};

impl<S: Simd> Stream<S> {
    /// Exponential with mean 1.
    #[inline(always)]
    fn exponential(&mut self) -> f64x8<S> {
        -ln_normal(self.uniform())
    }

    /// Box and Muller's transform, on half a turn.
    #[inline(always)]
    fn normal(&mut self) -> f64x8<S> {
        own_frame(
            self.token(),
            #[inline(always)]
            || {
                let angle = (self.uniform() - 0.5) * std::f64::consts::PI;
                (self.exponential() * 2.0).sqrt() * angle * polynomial(angle * angle, &SINE_SERIES)
            },
        )
    }

    /// The logarithm of a Gamma(`shape`, 1) variate, finite even where the variate underflows.
    /// Each lane's shape must be positive and finite.
    #[inline(always)]
    pub fn ln_gamma(&mut self, shape: f64x8<S>) -> f64x8<S> {
        if shape.simd_lt(TINY_SHAPE).all_true() {
            return self.ln_tiny_gamma(shape);
        }
        // A Gamma(a + 1) variate times U^(1/a) is a Gamma(a) one.
        let small = shape.simd_lt(1.0);
        let ln_value = self.ln_large_gamma(small.select(shape + 1.0, shape));
        if small.any_true() {
            return small.select(ln_value - self.exponential() / shape, ln_value);
        }
        ln_value
    }

    /// Marsaglia and Tsang (2000), for shapes from 1 up.
    #[inline(always)]
    fn ln_large_gamma(&mut self, shape: f64x8<S>) -> f64x8<S> {
        let centre = shape - 1.0 / 3.0;
        let spread = (centre * 9.0).sqrt().recip();
        let (mut ln_cube, mut done) = (shape, mask64x8::splat(shape.token(), false));
        while done.any_false() {
            let normal = self.normal();
            let step = (normal * spread).max(f64::EPSILON - 1.0);
            let proposal = ln_1p(step) * 3.0;
            let growth = step * (step * (step + 3.0) + 3.0);
            let ln_chance = (proposal - growth).mul_add(centre, normal * normal * 0.5);
            ln_cube = done.select(ln_cube, proposal);
            done |= ln_normal(self.uniform()).simd_le(ln_chance) | !shape.simd_lt(HUGE_SHAPE);
        }
        ln_normal(centre) + ln_cube
    }

    /// Ahrens and Dieter (1974): x^(a−1) covers the density below 1, and e^(−x) above.
    #[inline(always)]
    fn ln_tiny_gamma(&mut self, shape: f64x8<S>) -> f64x8<S> {
        let cover = shape.mul_add(std::f64::consts::E.recip(), 1.0);
        let (mut ln_value, mut done) = (shape, mask64x8::splat(shape.token(), false));
        while done.any_false() {
            let (place, test) = (self.uniform() * cover, self.uniform());
            let mut proposal = ln_normal(place) / shape;
            // e^(−x) > 0.9999 for ln x < −9.3, which spares most of the arithmetic.
            let mut accepted = proposal.simd_lt(-9.3) & test.simd_lt(0.9999);
            if (accepted | done).any_false() {
                let below = place.simd_le(1.0);
                let ln_chance = -exp(proposal.min(0.0));
                proposal = below.select(proposal, ln(-ln(((cover - place) / shape).min(0.5))));
                accepted =
                    ln_normal(test).simd_le(below.select(ln_chance, (shape - 1.0) * proposal));
            }
            ln_value = done.select(ln_value, proposal);
            done |= accepted;
        }
        ln_value
    }
}
