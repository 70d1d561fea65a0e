//! Four xoshiro256++ generators (Blackman and Vigna, 2021) that step together.

use std::convert::Infallible;

use fearless_simd::{Level, dispatch, f64x8, prelude::*, u64x4};
use rand::{Rng, TryRng};

use crate::vector::{accumulate, ln_normal, map_in_place, own_frame};

const SPARE: usize = 16;

/// A fast generator, seeded from the caller's for the length of one draw.
///
/// Its lanes are the same on every processor, so a seed gives the same variates everywhere, up to
/// rounding. It is also a plain [`Rng`].
#[derive(Clone, Debug)]
pub struct Lanes {
    state: [[u64; 4]; 4],
    spare: [u64; SPARE],
    used: usize,
}

/// [`Lanes`] held in vector registers, inside a kernel.
pub(super) struct Stream<S: Simd> {
    state: [u64x4<S>; 4],
}

impl<S: Simd> Stream<S> {
    #[inline(always)]
    pub fn token(&self) -> S {
        self.state[0].token()
    }

    #[inline(always)]
    fn bits(&mut self) -> u64x4<S> {
        let [a, b, c, d] = self.state;
        let sum = a + d;
        let (c, d) = (c ^ a, d ^ b);
        self.state = [a ^ d, b ^ c, c ^ (b << 17), (d << 45) | (d >> 19)];
        ((sum << 23) | (sum >> 41)) + a
    }

    /// Uniform on (0, 1), never at either end.
    #[inline(always)]
    pub fn uniform(&mut self) -> f64x8<S> {
        own_frame(
            self.token(),
            #[inline(always)]
            || {
                let bits = self.bits().combine(self.bits());
                f64x8::from_bits((bits >> 12) | 1f64.to_bits()) - (1.0 - 0.5 * f64::EPSILON)
            },
        )
    }
}

impl Lanes {
    /// Takes 1,024 bits of seed from `rng`.
    pub fn new<R: Rng + ?Sized>(rng: &mut R) -> Self {
        let mut state = [[0; 4]; 4].map(|word| word.map(|_: u64| rng.next_u64()));
        // A lane that is all zeros would stay so.
        state[1] = state[1].map(|word| word | 1);
        Self {
            state,
            spare: [0; SPARE],
            used: SPARE,
        }
    }

    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> Stream<S> {
        let [a, b, c, d] = self.state;
        Stream {
            state: [
                a.simd_into(simd),
                b.simd_into(simd),
                c.simd_into(simd),
                d.simd_into(simd),
            ],
        }
    }

    #[inline(always)]
    fn store<S: Simd>(
        &mut self,
        Stream {
            state: [a, b, c, d],
        }: Stream<S>,
    ) {
        self.state = [a.into(), b.into(), c.into(), d.into()];
    }

    /// Replaces `values` by `kernel` of them, eight at a time.
    #[inline(always)]
    fn map<S: Simd>(
        &mut self,
        simd: S,
        values: &mut [f64],
        mut kernel: impl FnMut(&mut Stream<S>, f64x8<S>) -> f64x8<S>,
    ) {
        let mut stream = self.load(simd);
        map_in_place(
            simd,
            values,
            #[inline(always)]
            |old| kernel(&mut stream, old),
        );
        self.store(stream);
    }

    /// Fills `out` with uniform variates on (0, 1).
    pub fn uniforms(&mut self, out: &mut [f64]) {
        dispatch!(Level::new(), simd => self.map(simd, out, #[inline(always)] |stream, _| stream.uniform()));
    }

    /// Fills `out` with exponential variates of mean 1.
    pub fn exponentials(&mut self, out: &mut [f64]) {
        self.uniforms(out);
        dispatch!(Level::new(), simd => map_in_place(simd, out, #[inline(always)] |u: f64x8<_>| -ln_normal(u)));
    }

    /// Fills `out` with the points that follow `start` in a Poisson process with mean gap `gap`,
    /// which may be negative. Returns the last, or `start` if there is no room for any.
    pub fn arrivals(&mut self, start: f64, gap: f64, out: &mut [f64]) -> f64 {
        self.exponentials(out);
        accumulate(start, gap, out);
        out.last().copied().unwrap_or(start)
    }

    /// Replaces each shape, which must be positive, by the logarithm of a Gamma(shape, 1) variate.
    /// That is finite even where the variate underflows.
    pub fn ln_gammas(&mut self, shapes: &mut [f64]) {
        dispatch!(Level::new(), simd => self.map(simd, shapes, #[inline(always)] |stream, shape| stream.ln_gamma(shape)));
    }

    fn refill(&mut self) {
        dispatch!(Level::new(), simd => {
            let mut stream = self.load(simd);
            for words in self.spare.chunks_exact_mut(4) {
                stream.bits().store_slice(words);
            }
            self.store(stream);
        });
        self.used = 0;
    }
}

impl TryRng for Lanes {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok((self.next_u64() >> 32) as u32)
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        if self.used >= SPARE {
            self.refill();
        }
        self.used += 1;
        Ok(self.spare[self.used - 1])
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u64())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::{StdRng, Xoshiro256PlusPlus};

    use super::*;

    #[test]
    fn each_lane_is_the_published_generator() {
        let mut lanes = Lanes::new(&mut StdRng::seed_from_u64(1));
        let mut singles: [_; 4] = std::array::from_fn(|lane| {
            let seed = lanes.state.map(|word| word[lane].to_le_bytes());
            Xoshiro256PlusPlus::from_seed(seed.as_flattened().try_into().unwrap())
        });
        for i in 0..400 {
            assert_eq!(lanes.next_u64(), singles[i % 4].next_u64());
        }
    }
}
