//! Polynomial kernels for `exp` and `ln`, within a few units in the last place of `std`.

use std::f64::consts::{FRAC_1_SQRT_2, LOG2_E};

use fearless_simd::prelude::*;

use super::{Floats, own_frame};

/// ln 2 in two parts; the first has 32 bits, so its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// Adding 1.5 · 2⁵² rounds to a whole number, and leaves it in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;
const TWO_TO_52: f64 = 4_503_599_627_370_496.0;

/// Chebyshev fit of (eʳ − 1 − r)/r² for |r| ≤ (ln 2)/2.
const EXP_SERIES: [f64; 10] = [
    0.500_000_000_000_000_1,
    0.166_666_666_666_666_69,
    0.041_666_666_666_624_13,
    0.008_333_333_333_330_062,
    0.001_388_888_891_721_371_7,
    0.000_198_412_698_630_536_18,
    2.480_152_129_595_437_6e-5,
    2.755_726_845_999_706_4e-6,
    2.762_008_844_540_974_6e-7,
    2.510_038_549_551_032e-8,
];

/// Chebyshev fit of (2 atanh(s)/s − 2)/s², in s², for |s| ≤ 3 − 2√2.
const LN_SERIES: [f64; 7] = [
    0.666_666_666_666_667,
    0.399_999_999_998_994_44,
    0.285_714_286_260_032_7,
    0.222_222_111_302_598_78,
    0.181_828_894_556_749_47,
    0.153_317_106_182_107_73,
    0.146_165_854_248_886_23,
];

/// Σ cᵢ xⁱ. The even and odd terms are summed apart, which halves the chain of dependent steps.
#[inline(always)]
pub fn polynomial<S: Simd, V: Floats<S>, const N: usize>(x: V, coefficients: &[f64; N]) -> V {
    const { assert!(N >= 2) };
    let square = x * x;
    let mut last = V::splat(x.token(), coefficients[N - 1]);
    let mut other = V::splat(x.token(), coefficients[N - 2]);
    for i in (0..N - 2).rev() {
        (last, other) = (other, last.mul_add(square, coefficients[i]));
    }
    last.mul_add(x, other)
}

/// Splits eˣ as 2ᵏ (1 + p). Returns k plus [`ROUNDER`], and p.
#[inline(always)]
fn reduce<S: Simd, V: Floats<S>>(x: V) -> (V, V) {
    let rounded = x.mul_add(LOG2_E, ROUNDER);
    let k = rounded - ROUNDER;
    let r = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x));
    (rounded, polynomial(r, &EXP_SERIES).mul_add(r * r, r))
}

/// 2ᵏ from k plus [`ROUNDER`], for −1022 ≤ k ≤ 1023.
#[inline(always)]
fn power_of_two<S: Simd, V: Floats<S>>(rounded: V) -> V {
    V::from_bits((rounded.to_bits() << 52) + 1f64.to_bits())
}

/// eˣ for −708 ≤ x ≤ 709, where it is a normal float. Faster than [`exp`]; nonsense elsewhere.
#[inline(always)]
pub fn exp_normal<S: Simd, V: Floats<S>>(x: V) -> V {
    own_frame(
        x.token(),
        #[inline(always)]
        || {
            let (rounded, p) = reduce(x);
            let scale = power_of_two(rounded);
            p.mul_add(scale, scale)
        },
    )
}

/// eˣ, for every x.
#[inline(always)]
pub fn exp<S: Simd, V: Floats<S>>(x: V) -> V {
    own_frame(
        x.token(),
        #[inline(always)]
        || {
            if x.abs().simd_le(708.0).all_true() {
                return exp_normal(x);
            }
            let splat = |value| V::splat(x.token(), value);
            // Lanes that round to 0 are kept out of the arithmetic, since subnormal results are slow.
            let vanishes = x.simd_lt(-745.2);
            let (rounded, p) =
                reduce(vanishes.select(splat(0.0), x.simd_gt(710.0).select(splat(710.0), x)));
            // 2ᵏ may not be a float, so it is applied in halves.
            let half = (rounded - ROUNDER).mul_add(0.5, ROUNDER);
            let scale = power_of_two(half);
            let value = p.mul_add(scale, scale) * power_of_two(rounded - half + ROUNDER);
            vanishes.select(splat(0.0), value)
        },
    )
}

/// eˣ − 1 for x ≤ 709, accurate near 0.
#[inline(always)]
pub fn exp_m1<S: Simd, V: Floats<S>>(x: V) -> V {
    own_frame(
        x.token(),
        #[inline(always)]
        || {
            let (rounded, p) = reduce(x.simd_lt(-40.0).select(V::splat(x.token(), -40.0), x));
            let scale = power_of_two(rounded);
            p.mul_add(scale, scale - 1.0)
        },
    )
}

/// ln x for positive normal x. Faster than [`ln`]; nonsense elsewhere.
#[inline(always)]
pub fn ln_normal<S: Simd, V: Floats<S>>(x: V) -> V {
    own_frame(
        x.token(),
        #[inline(always)]
        || {
            // The shift makes the exponent k step at √2, so that x = 2ᵏ (1 + f) with 1 + f near 1.
            let shifted = x.to_bits() + (1f64.to_bits() - FRAC_1_SQRT_2.to_bits());
            let k = V::from_bits((shifted >> 52) | TWO_TO_52.to_bits()) - (TWO_TO_52 + 1023.0);
            let f = V::from_bits((shifted & ((1 << 52) - 1)) + FRAC_1_SQRT_2.to_bits()) - 1.0;
            let s = f / (f + 2.0);
            let square = s * s;
            let ln_mantissa = s.mul_add(polynomial(square, &LN_SERIES).mul_sub(square, f), f);
            k.mul_add(std::f64::consts::LN_2, ln_mantissa)
        },
    )
}

/// ln x, for every x.
#[inline(always)]
pub fn ln<S: Simd, V: Floats<S>>(x: V) -> V {
    own_frame(
        x.token(),
        #[inline(always)]
        || {
            let splat = |value| V::splat(x.token(), value);
            let (normal, finite) = (x.simd_ge(f64::MIN_POSITIVE), x.simd_le(f64::MAX));
            if (normal & finite).all_true() {
                return ln_normal(x);
            }
            let value = ln_normal(normal.select(x, x * TWO_TO_52))
                - normal.select(splat(0.0), splat(52.0 * std::f64::consts::LN_2));
            let not_positive = x
                .simd_eq(0.0)
                .select(splat(f64::NEG_INFINITY), splat(f64::NAN));
            x.simd_gt(0.0).select(finite.select(value, x), not_positive)
        },
    )
}

/// ln(1 + x) for finite x > −1, accurate near 0.
#[inline(always)]
pub fn ln_1p<S: Simd, V: Floats<S>>(x: V) -> V {
    let sum = x + 1.0;
    // The second term puts back what rounding the sum took away.
    ln_normal(sum) + (x - (sum - 1.0)) / sum
}

/// ln(1 + eˣ), for every x.
#[inline(always)]
pub fn ln_1p_exp<S: Simd, V: Floats<S>>(x: V) -> V {
    x.max(0.0) + ln_1p(exp(-x.abs()))
}
