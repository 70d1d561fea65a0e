//! Vector `exp` and `ln`, for whichever instructions the processor has.
//!
//! The functions on [`Floats`] are building blocks for kernels: call them inside
//! [`fearless_simd::dispatch!`], from functions marked `#[inline(always)]`. The functions on slices
//! choose the instructions themselves.
//!
//! ```
//! let mut values = [0.0, 800.0, -800.0];
//! crm_math::vector::exp_in_place(&mut values);
//! assert_eq!(values, [1.0, f64::INFINITY, 0.0]);
//! ```

mod elementary;

use fearless_simd::{Level, dispatch, f64x8, prelude::*};

pub use elementary::{exp, exp_m1, exp_normal, ln, ln_1p, ln_1p_exp, ln_normal, polynomial};

/// A vector of `f64` of any width: `S::f64s`, `f64x4<S>` and so on.
pub trait Floats<S: Simd>: SimdFloat<S, Element = f64> {}

impl<S: Simd, V: SimdFloat<S, Element = f64>> Floats<S> for V {}

/// Every instruction set that this processor has, best first, so that tests can try each.
pub fn available_levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    if best.as_sse2().is_some() {
        let levels = [
            best.as_avx512().map(Level::Avx512),
            best.as_avx2().map(Level::Avx2),
            best.as_sse4_2().map(Level::Sse4_2),
            best.as_sse2().map(Level::Sse2),
        ];
        return levels.into_iter().flatten().collect();
    }
    vec![best]
}

/// Runs a part of a kernel, in a stack frame of its own if this is a debug build.
///
/// Without optimisation every inlined temporary keeps its own place on the stack, and a whole kernel
/// can overflow a thread's 2 MB. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn own_frame<S: Simd, T>(simd: S, part: impl FnOnce() -> T) -> T {
    if cfg!(debug_assertions) {
        simd.vectorize(part)
    } else {
        part()
    }
}

/// Replaces `values` by `f` of them, a vector at a time. A short last vector is padded with copies
/// of its first value.
///
/// Pass a closure marked `#[inline(always)]`. A function passed by name is called through a shim that
/// is compiled without the vector instructions, and runs some twenty times slower.
#[inline(always)]
pub fn map_in_place<S: Simd, V: Floats<S>>(simd: S, values: &mut [f64], mut f: impl FnMut(V) -> V) {
    let mut chunks = values.chunks_exact_mut(V::LEN);
    for chunk in &mut chunks {
        f(V::from_slice(simd, chunk)).store_slice(chunk);
    }
    let rest = chunks.into_remainder();
    if let Some(&first) = rest.first() {
        let padded = V::from_fn(simd, |lane| rest.get(lane).copied().unwrap_or(first));
        rest.copy_from_slice(&f(padded).as_slice()[..rest.len()]);
    }
}

/// Replaces each value by `start` plus `factor` times the sum of the values up to and including it.
pub fn accumulate(start: f64, factor: f64, values: &mut [f64]) {
    dispatch!(Level::new(), simd => {
        let (zero, mut carry) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, start));
        map_in_place(simd, values, #[inline(always)] |terms: f64x8<_>| {
            let sums = terms + zero.slide::<7>(terms);
            let sums = sums + zero.slide::<6>(sums);
            let sums = (sums + zero.slide::<4>(sums)) * factor;
            let before = carry;
            carry += sums[7];
            before + sums
        });
    });
}

/// Replaces each value by its exponential.
pub fn exp_in_place(values: &mut [f64]) {
    dispatch!(Level::new(), simd => map_in_place(simd, values, #[inline(always)] |x: f64x8<_>| exp(x)));
}

/// Replaces each value by its natural logarithm.
pub fn ln_in_place(values: &mut [f64]) {
    dispatch!(Level::new(), simd => map_in_place(simd, values, #[inline(always)] |x: f64x8<_>| ln(x)));
}
